"""The state of a game of Robbers' Rummy, and the solver's scratch space."""

import numpy as np

from rummy_env._core.boards import BAG, NATURALS, SUITS
from rummy_env._core.table import shared_fields
from rummy_env.robbers.actions import GROUPS

SEATS, MAX_JOKERS = 9, 6
DECK_SIZE = 2 * NATURALS + MAX_JOKERS

GAPS = np.dtype([("above", "i8"), ("below", "i8"), ("sets", "i8")])
"""The cards that could join a run at its top, a run at its bottom, and a set."""

GAME = np.dtype(
    [
        *shared_fields(SEATS, DECK_SIZE),
        ("hand_size", "i1"),
        ("discard_pile", "?"),
        ("table", BAG),  # The table can be rearranged freely, so only its cards matter.
        ("table_order", "i1", DECK_SIZE),  # The same cards in the order they came, for display.
        ("laid", BAG),  # Those of them that belong to the laying in progress.
        ("has_laid", "?"),  # At any time this turn.
        ("passes", "i1"),
        ("legal", "i8", len(GROUPS)),
        # What the solver has proved. Forgetting any of it costs time and changes nothing else.
        ("table_fits", "?"),  # The table's cards are known to lie in melds.
        ("gaps", GAPS),  # Where such a table has room.
        ("unplayable", "i8"),  # Cards that cannot be part of the laying in progress.
        ("last_playable", "i8", SEATS),  # What each seat could play when it last laid nothing,
        ("last_table_size", "i1", SEATS),  # on a table of this size,
        ("last_hand_size", "i1", SEATS),  # from a hand of this size.
    ]
)

POSITION = np.dtype(
    [
        # The natural cards that must be melded, and those that may be, which include them.
        ("must_once", "i8"),
        ("must_twice", "i8"),
        ("may_once", "i8"),
        ("may_twice", "i8"),
        ("must_jokers", "i8"),
        ("may_jokers", "i8"),
        ("points", "i8"),  # What the optional natural cards that are melded must be worth.
        ("pins", "i8"),  # A bit for each entry of `WORK.pinned` that must be melded.
    ]
)

MAX_PINS = MAX_JOKERS + 2 * SUITS
MAX_MELDS = DECK_SIZE // 3
MEMO_SIZE = 2**16

_NODE = np.dtype(
    [
        ("at", POSITION),
        ("room", "i8"),  # Bit 0: the melds so far can take one spare joker. Bit 1: two.
        ("near", "i8"),  # Cards close to those melds.
        ("card", "i8"),  # The card to be placed next.
        ("options", "i8"),  # The ways of placing it that are left to try.
        ("meld", "i8"),  # The one being tried; 0 if the card stays in the hand.
        ("wild", "i8"),  # The cards of that meld that jokers stand for.
    ]
)

_FAILURE = np.dtype(
    [(name, "i8") for name in ("must_once", "must_twice", "may_once", "may_twice", "rest")]
)

_PLAN = np.dtype(
    [
        ("at", POSITION),
        ("aces_once", "i8"),  # The player's aces on the table that have no pin.
        ("aces_twice", "i8"),
        ("laid_jokers", "i8"),  # The player's jokers on the table that have no pin,
        ("hand_jokers", "i8"),  # and those in the hand.
        ("meaning", "i8"),  # The next meaning to try.
        ("hope", "i8"),  # The gain from further pins that has been shown to be not too little.
    ]
)

WORK = np.dtype(
    [
        # The question: a position, how cards are counted, and where to look first.
        ("question", POSITION, 1),
        ("by_value", "?"),  # `points` counts values with aces at 1, not cards.
        ("focus", "i8"),
        ("pinned", "i8", MAX_PINS),
        # The answer: its melds, and what they leave over.
        ("melds", "i8", MAX_MELDS),
        ("wilds", "i8", MAX_MELDS),
        ("meld_count", "i8"),
        ("left", BAG),
        ("spare_jokers", "i8"),  # Jokers that must be melded and are in none of `melds`.
        # The search.
        ("given", BAG, 2),  # For callers whose table and hand are in no game.
        ("laying", BAG),
        ("gaps", GAPS),
        ("nodes", _NODE, DECK_SIZE + 2),
        ("plans", _PLAN, MAX_PINS + 2),
        ("blame", "i8", NATURALS),  # How often each card could not be placed.
        ("node_count", "i8"),
        ("era", "i8"),  # Failures of other eras are forgotten.
        ("pin_era", "i8"),
        ("memo_mask", "i8"),
        ("memo", _FAILURE, MEMO_SIZE),
    ],
    align=True,
)
"""Scratch space, one for each thread."""
