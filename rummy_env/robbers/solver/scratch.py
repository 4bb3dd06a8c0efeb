"""The solver's questions, answers and scratch space."""

import numpy as np

from rummy_env.kernels.bitboards import BAG, DECK, GAPS, MAX_JOKERS, NATURALS, SUITS
from rummy_env.kernels.jit import Struct, inlined, kernel
from rummy_env.robbers.solver.model import PROGRAM

MAX_MELDS = (2 * NATURALS + MAX_JOKERS) // 3
MAX_PINS = MAX_JOKERS + 2 * SUITS
NOGOODS_OF_A_CARD = 128  # A power of two.
GUIDE_MELDS = 24

NO, YES, UNDECIDED = 0, 1, 2
EFFORT_OF_A_NODE = 40  # Looking at one nogood is 1.

COPIES = np.dtype([("once", "i8"), ("twice", "i8")])
"""Copies of natural cards. A joker that is *pinned* to a meaning counts as a copy of that card, so
there may be more than two: bit `52 + i` of `twice` is then a further copy of `WORK.pinned[i]`."""

POSITION = np.dtype(
    [
        ("must", COPIES),  # The cards that still need a place.
        ("may", COPIES),  # The cards that are available, those included.
        ("waivable", COPIES),  # Cards of `must` that can do without a place, at their price,
        ("slack", "i8"),  # and what is left to pay that price with.
        ("must_jokers", "i8"),
        ("may_jokers", "i8"),
        ("over", COPIES),  # Cards two above the top of a run that has been placed,
        ("under", COPIES),  # and cards two below the bottom of one.
    ]
)

# Some of the guide's melds, as a bit for each, and the cards and jokers in them.
_WHOLE = np.dtype([("melds", "i8"), ("once", "i8"), ("twice", "i8"), ("jokers", "i8")])

GUIDE = np.dtype(
    [
        ("whole", _WHOLE),  # All of them. With zeros here and in `rooms`, there is no guide.
        ("rooms", "i8"),  # The cards that could be added to one.
        ("with_jokers", "i8"),  # A bit for each that has a joker.
        ("naturals", "i8", GUIDE_MELDS),
        ("wilds", "i8", GUIDE_MELDS),
        ("holders", "i1", (NATURALS, 2)),  # The meld that holds each copy of a card.
    ]
)

_NODE = np.dtype(
    [
        ("at", POSITION),
        ("whole", _WHOLE),
        ("near", "i8"),  # Cards close to those placed so far.
        ("card", "i8"),  # The card to be placed next.
        ("options", "i8"),  # The ways of placing it that are left to try.
        ("option", "i8"),  # The one being tried,
        ("naturals", "i8"),  # the cards that it uses,
        ("wild", "i8"),  # and the cards that it uses jokers for.
        ("stuck", "i8"),  # Why the options so far have failed: these cards found no place
        ("wanting", "i8"),  # for want of these.
    ]
)

# `limits.must` has copies that must be there; its other fields have copies that must not.
_NOGOOD = np.dtype([("limits", POSITION), ("stuck", "i8"), ("wanting", "i8")])

_PLAN = np.dtype(
    [
        ("at", POSITION),
        ("aces", COPIES),  # The player's aces on the table that are not yet known to be high.
        ("laid_jokers", "i8"),  # The player's jokers on the table that are not pinned,
        ("hand_jokers", "i8"),  # and those in the hand.
        ("pin_count", "i8"),
        ("core_count", "i8"),
        ("meaning", "i8"),  # The next meaning to try.
        ("hope", "i8"),  # The least gain from further meanings that is known to be enough.
    ]
)

WORK = np.dtype(
    [
        # The question.
        ("question", POSITION),
        ("by_value", "i8"),  # Whether a card's price is its value, with aces at 1, or just 1.
        ("focus", "i8"),  # Where to look first.
        ("pinned", "i8", MAX_JOKERS),
        ("pin_count", "i8"),
        ("cores", "i8", MAX_PINS),  # Runs of three that must be part of the answer,
        ("core_count", "i8"),  # each as `card * OPTIONS + option`.
        ("hurried", "i8"),  # Whether any answer will do.
        ("guide", GUIDE),
        ("effort", "i8"),  # The work of all searches so far,
        ("limit", "i8"),  # and where the present one gives up.
        ("program_only", "i8"),  # Tests set this, to leave every question to the program.
        # The answer.
        ("melds", "i8", MAX_MELDS),
        ("wilds", "i8", MAX_MELDS),
        ("meld_count", "i8"),
        ("spare_jokers", "i8"),  # Jokers that must be melded, have room, and are in no meld.
        ("left", POSITION),  # Its `may` and `may_jokers` are what the melds leave over.
        # The search.
        ("nodes", _NODE, 2 * NATURALS + MAX_PINS + 2),
        ("plans", _PLAN, MAX_PINS + 2),
        ("blame", "i8", NATURALS),  # How often each card could not be placed.
        ("nogoods", _NOGOOD, (NATURALS, NOGOODS_OF_A_CARD)),
        ("nogood_counts", "i8", NATURALS),
        ("ties", _NOGOOD, MAX_JOKERS),  # For each number of jokers, cards that need more.
        ("kept", "i8", GUIDE_MELDS),  # The whole melds of the guide, with cards added.
        ("program", PROGRAM),
        ("gaps", GAPS),
        ("laying", BAG),
        ("given", BAG, 2),  # For callers whose table and hand are in no game.
    ]
)
"""One for each thread."""


@kernel
def _further_copies(work: Struct, flags: int, board: int) -> tuple[int, int]:
    """Of the flagged pins, one for each card of the board that has any; and those cards."""
    chosen = cards = 0
    for pin in range(work.pin_count):
        if flags >> NATURALS + pin & (board & ~cards) >> work.pinned[pin] & 1:
            chosen |= 1 << NATURALS + pin
            cards |= 1 << work.pinned[pin]
    return chosen, cards


@inlined
def add(work: Struct, to: Struct, copies: Struct, board: int) -> None:
    """Make `to` the copies with one more of each card of the board."""
    once, twice = copies.once, copies.twice
    if work.pin_count and twice & board:
        twice |= _further_copies(work, ~twice, twice & board)[0]
    to.once, to.twice = once | board, twice | once & board


@inlined
def subtract(work: Struct, to: Struct, copies: Struct, board: int) -> None:
    """Make `to` the copies with one fewer of each card of the board that they have."""
    once, twice = copies.once, copies.twice
    if twice >> NATURALS:
        flags, cards = _further_copies(work, twice, board)
        twice ^= flags
        board ^= cards
    to.once, to.twice = once & ~board | twice & DECK, twice & ~board


@inlined
def assign(to: Struct, copies: Struct) -> None:
    to.once, to.twice = copies.once, copies.twice


@inlined
def fill(to: Struct, bag: Struct, kinds: int) -> None:
    """Make `to` the bag's natural cards of these kinds."""
    to.once, to.twice = bag.once & kinds, bag.twice & kinds


@inlined
def copy_position(to: Struct, at: Struct) -> None:
    assign(to.must, at.must)
    assign(to.may, at.may)
    assign(to.waivable, at.waivable)
    assign(to.over, at.over)
    assign(to.under, at.under)
    to.slack, to.must_jokers, to.may_jokers = at.slack, at.must_jokers, at.may_jokers
