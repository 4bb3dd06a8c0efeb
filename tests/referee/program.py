"""Robbers' layings as an integer program, for tables and hands of any size.

One variable counts the copies of each meld shape. A shape opens places, each a card and its worth
there. Every place is filled by that card or by a joker, from the table or from the hand.
"""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csc_array

from .melds import JOKER, RANKS, SUITS, place_values

# A run of 7 or more can be cut in two at two or more points, so at one that does not part a king
# from an ace, and no card's worth changes. J Q K A 2 3 cannot, which matters only for an opening.
RUNS = [(RANKS * 2)[first : first + size] for first in range(13) for size in (3, 4, 5)]
SETS = [
    [rank + s for s in suits] for rank in RANKS for n in (3, 4) for suits in combinations(SUITS, n)
]
INFEASIBLE = 2


def shapes(cards, valued):
    """The melds that the cards could make, each a list of places."""
    held, jokers = set(cards), cards.count(JOKER)
    runs = [*RUNS, "JQKA23"] if valued else RUNS
    for shape in SETS + [[rank + suit for rank in run] for run in runs for suit in SUITS]:
        if len(shape) - len(held.intersection(shape)) <= jokers:
            worths = place_values([card[0] for card in shape]) if valued else [0] * len(shape)
            yield list(zip(shape, worths, strict=True))


def most_cards(table, laid, hand, *, points=0, one_of=None, maximize=True):
    """How many cards of `hand` can join `laid` on the table; None if no laying holds `laid`.

    The laying must be worth `points`, and use a card of `hand` from `one_of` if that is given.
    Without `maximize` the answer is the count of any such laying.
    """
    if not points:
        table, laid = table + laid, ()
    fixed, needed, available = Counter(table), Counter(laid), Counter(laid + hand)
    melds = list(shapes(table + laid + hand, valued=points > 0))
    columns = [dict.fromkeys(meld, -1) for meld in melds]
    limits = defaultdict(lambda: (0, 0))
    for place in sorted({place for meld in melds for place in meld}):
        for card in (place[0], JOKER):
            if fixed[card]:
                columns.append({place: 1, ("table", card): 1})
            if available[card]:
                wanted = int(card in (one_of or ()))
                columns.append(
                    {place: 1, ("hand", card): 1, "count": 1, "points": place[1], "wanted": wanted}
                )
    limits |= {("table", card): (count, count) for card, count in fixed.items()}
    limits |= {("hand", card): (needed[card], count) for card, count in available.items()}
    limits["count"] = (0, np.inf)
    limits["points"] = (points, np.inf)
    limits["wanted"] = (0 if one_of is None else sum(needed[c] for c in set(one_of)) + 1, np.inf)
    solution = solve(columns, limits, "count" if maximize else None)
    if solution is None:
        return None
    return sum(n for n, column in zip(solution, columns, strict=True) if "count" in column) - len(
        laid
    )


def solve(columns, limits, objective):
    """Whole numbers for the columns that keep each named row within its limits."""
    if not columns:
        return [] if all(low <= 0 for low, _ in limits.values()) else None
    rows = {
        name: row
        for row, name in enumerate(dict.fromkeys([*limits, *(n for c in columns for n in c)]))
    }
    entries = [(rows[name], j, x) for j, column in enumerate(columns) for name, x in column.items()]
    i, j, x = np.array(entries, dtype=np.int32).T
    matrix = csc_array((x.astype(float), (i, j)), shape=(len(rows), len(columns)))
    low, high = np.array([limits[name] for name in rows], dtype=float).T
    result = milp(
        [-column.get(objective, 0) for column in columns],
        constraints=LinearConstraint(matrix, low, high),
        integrality=np.ones(len(columns)),
        bounds=Bounds(0, np.inf),
    )
    if result.status == INFEASIBLE:
        return None
    assert result.success, result.message
    return [round(amount) for amount in result.x]
