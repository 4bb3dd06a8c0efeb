"""A laying as an integer program: the rows, and the columns that are the same for every question.

Each card has a row: the melds through it, less the jokers that stand for it, use up all its copies
but those that are kept. A column's *loss* is what it takes from the laying's worth, reckoned from
a whole hand laid with aces at 1 and jokers at 11.
"""

from itertools import combinations

import numpy as np

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.bitboards import HIGH_ACE_VALUE, NATURALS, RANKS, SUITS

# The rows after those of the cards. For each suit: the places beside a king that are claimed, and
# the player's aces. Then the table's jokers, the player's, and the number of cards kept.
HIGH_PLACES, OWN_ACES = NATURALS, NATURALS + SUITS
TABLE_JOKERS, OWN_JOKERS, KEPT, ROWS = range(OWN_ACES + SUITS, OWN_ACES + SUITS + 4)


# Longer runs can be cut in two. Only J Q K A 2 3 would then have to part an ace from its king.
_RUNS = [bits.run_of(card, size) for size in (3, 4, 5) for card in range(NATURALS)]
_RUNS += [bits.run_of(suit * RANKS + 10, 6) for suit in range(SUITS)]
_SETS = [
    sum(1 << RANKS * suit + rank for suit in suits)
    for rank in range(RANKS)
    for size in (3, 4)
    for suits in combinations(range(SUITS), size)
]


def _columns() -> list[tuple[int, int, int]]:
    """The rows in which each column has a 1, those in which it has a -1, and its loss."""
    cards, suits = list(enumerate(bits.FACE_VALUES.tolist())), range(SUITS)
    high = {1 << RANKS * suit: 1 << HIGH_PLACES + suit for suit in suits}
    own = {1 << RANKS * suit: 1 << OWN_ACES + suit for suit in suits}
    return [
        *((m, high.get(m & bits.ACES, 0) if m & bits.KINGS else 0, 0) for m in _RUNS + _SETS),
        *((1 << card | own.get(1 << card, 0) | 1 << KEPT, 0, face) for card, face in cards),
        *((1 << TABLE_JOKERS, 1 << card, 0) for card, _ in cards),
        *((1 << OWN_JOKERS, 1 << card, HIGH_ACE_VALUE - face) for card, face in cards),
        *((1 << OWN_JOKERS | place, ace, 0) for ace, place in high.items()),
        *((own[ace] | place, 0, 1 - HIGH_ACE_VALUE) for ace, place in high.items()),
        (1 << OWN_JOKERS | 1 << KEPT, 0, HIGH_ACE_VALUE),
        *((1 << row, 0, 0) for row in range(ROWS)),
    ]


PLUS, MINUS, LOSS = np.array(_columns()).T.copy()
COLUMNS, RUNS, MELDS = len(PLUS), len(_RUNS), len(_RUNS + _SETS)

# The first column of each group after the melds. By card: copies kept; jokers of the table; jokers
# of the player's. By suit: the player's jokers as high aces; the player's aces that are high.
# Then the jokers kept, and the slack of each row.
KEEP, TABLE_JOKER, OWN_JOKER, HIGH_JOKER = range(MELDS, MELDS + 4 * NATURALS, NATURALS)
HIGH_ACE, KEEP_JOKER, SLACK = HIGH_JOKER + SUITS, HIGH_JOKER + 2 * SUITS, COLUMNS - ROWS

LANES = ROWS + 1  # A round number, so that loops over the rows fill whole vectors.
MOST_COPIES = 2 + bits.MAX_JOKERS // 3

# Each choice narrows a column, and the columns' ranges add up to less than this.
_CHOICES = MOST_COPIES * MELDS + bits.MAX_JOKERS * (COLUMNS - MELDS) + 2 * NATURALS
_CHOICE = np.dtype([("column", "i8"), ("low", "f8"), ("high", "f8"), ("is_second", "i8")])

PROGRAM = np.dtype(
    [
        # The question: whole amounts within their bounds that give the totals, at a loss allowed.
        ("low", "f8", COLUMNS),
        ("high", "f8", COLUMNS),
        ("totals", "f8", LANES),
        ("loss", "f8", COLUMNS),
        ("allowed", "f8"),
        ("amount", "f8", COLUMNS),  # The answer.
        # The simplex method.
        ("age", "i8"),  # Steps since the inverse was exact; 0 if there is none.
        ("steps", "i8"),  # In all, as a measure of work.
        ("basis", "i8", LANES),
        ("is_basic", "i8", COLUMNS),
        ("inverse", "f8", (LANES, LANES)),  # Of the basis, transposed.
        ("norms", "f8", LANES),  # The squared lengths of its rows.
        ("prices", "f8", LANES),
        ("margin", "f8", COLUMNS),  # Each column's loss, less its worth at those prices.
        ("ray", "f8", LANES),  # The way in which the prices move next,
        ("slope", "f8", COLUMNS),  # and how quickly that shrinks each margin.
        ("change", "f8", LANES),
        # The branching.
        ("choices", _CHOICE, _CHOICES),
        ("blame", "f8", COLUMNS),
    ]
)
