"""The actions of Double Rummy: their groups, their names and the melds that they lay."""

from itertools import combinations

import numpy as np

from rummy_env.cards import RANK_NAMES, SUIT_NAMES
from rummy_env.kernels.bitboards import CARDS, JOKER, NATURALS, RANKS, SUITS, step_from
from rummy_env.kernels.layout import Group, action_tables
from rummy_env.variant import Action

DRAW_OR_TAKE, DISCARD, SWAP, ADD, ADD_JOKER_TO_RUN, ADD_JOKER_TO_SET, ONTO, NEW_RUN = range(8)
DRAW, TAKE = 0, 1

RUN_PATTERNS = 7
"""A new run is in group `NEW_RUN + pattern`; a pattern has a bit for each place of a joker."""
NEW_SET = NEW_RUN + RUN_PATTERNS
SET_OF_THREE, SET_OF_NEIGHBOURS, SET_OF_OPPOSITES, SET_OF_ONE = range(NEW_SET, NEW_SET + 4)

# A choice names a meld by all that tells it from another meld that could take the same card.
RUN_BELOW, RUN_ABOVE, ANY_RUN, FIRST_SET = 0, 10, 19, 20
_SET_SHAPES = [
    (suits, size)
    for naturals, size in ((3, 3), (2, 3), (1, 3), (3, 4), (2, 4))
    for suits in combinations(range(SUITS), naturals)
]


def _bits(suits: tuple[int, ...]) -> int:
    return sum(1 << suit for suit in suits)


def _set_choices() -> np.ndarray:
    choices = np.full((16, SUITS + 1), -1)
    for place, (suits, size) in enumerate(_SET_SHAPES):
        choices[_bits(suits), size] = FIRST_SET + place
    return choices


SET_CHOICE = _set_choices()
"""The choice that names a set, by its natural suits and its size."""


def _choice_names() -> list[str]:
    sets = [[SUIT_NAMES[s] for s in suits] + ["JK"] * (n - len(suits)) for suits, n in _SET_SHAPES]
    return [
        *(f"onto run of {size} below" for size in range(3, RANKS)),
        *(f"onto run of {size} above" for size in range(3, RANKS - 1)),
        "onto run",
        *("onto set " + " ".join(parts) for parts in sets),
    ]


def _run_group(pattern: int) -> Group:
    def action(first: int) -> Action:
        meant = tuple(step_from(first, place) for place in range(3))
        cards = (JOKER if pattern >> place & 1 else card for place, card in enumerate(meant))
        return Action.of("meld", *cards, stands_for=meant)

    places = [word for n, word in enumerate(("low", "middle", "high")) if pattern >> n & 1]
    jokers = f" with a joker for the {' and the '.join(places)} card" if places else ""
    return Group(
        "_".join(["run", *(f"joker_{place}" for place in places)]),
        [action(first) for first in range(NATURALS)],
        f"Lay a run of three{jokers}, by its lowest card.",
    )


_SET_OFFSETS = {
    SET_OF_THREE: (1, 2, 3),
    SET_OF_NEIGHBOURS: (0, 1),
    SET_OF_OPPOSITES: (0, 2),
    SET_OF_ONE: (0,),
}


def _set_suits(group: int, suit: int) -> tuple[int, ...]:
    return tuple(sorted((suit + offset) % SUITS for offset in _SET_OFFSETS[group]))


SET_SUITS = np.array([[_bits(_set_suits(g, suit)) for suit in range(SUITS)] for g in _SET_OFFSETS])
"""The natural suits of a new set, by its group counted from `NEW_SET` and its action's suit."""


def _set_group(group: int, name: str, suits: int, doc: str) -> Group:
    def action(card: int) -> Action:
        cards = [suit * RANKS + card % RANKS for suit in _set_suits(group, card // RANKS)]
        return Action.of("meld", *[*cards, JOKER, JOKER][:3])

    return Group(name, [action(card) for card in range(suits * RANKS)], doc)


_JOKERS_TO_RUNS = [Action.of("add", JOKER, stands_for=(card,)) for card in range(NATURALS)]
_JOKERS_TO_SETS = [
    Action(f"add JK={name}", "add", (JOKER,), (rank,)) for rank, name in enumerate(RANK_NAMES)
]

GROUPS = (
    Group(
        "draw_or_take",
        [Action.of("draw"), Action.of("take")],
        "Draw from the stock, or take the top discard.",
    ),
    Group("discard", Action.for_each("discard", range(CARDS)), "Discard a card and end the turn."),
    Group(
        "swap", Action.for_each("swap", range(NATURALS)), "Swap a card for the joker it replaces."
    ),
    Group("add", Action.for_each("add", range(NATURALS)), "Add a card to a meld."),
    Group("add_joker_to_run", _JOKERS_TO_RUNS, "Add a joker to a run."),
    Group("add_joker_to_set", _JOKERS_TO_SETS, "Add a joker to a set."),
    Group(
        "onto",
        [Action(name, "onto") for name in _choice_names()],
        "Choose the meld, when different ones could take the card.",
    ),
    *(_run_group(pattern) for pattern in range(RUN_PATTERNS)),
    _set_group(SET_OF_THREE, "set", 4, "Lay three of a rank, by the card left out."),
    _set_group(
        SET_OF_NEIGHBOURS, "set_joker_next", 4, "Lay a card, its rank in the next suit and a joker."
    ),
    _set_group(
        SET_OF_OPPOSITES,
        "set_joker_across",
        2,
        "Lay a club and a heart, or a diamond and a spade, and a joker.",
    ),
    _set_group(SET_OF_ONE, "set_two_jokers", 4, "Lay a card and two jokers as a set."),
)

FIRST_ACTION, GROUP_OF = action_tables(GROUPS)
