"""The state of a game of Double Rummy, and what its melds mean."""

import numpy as np

from rummy_env.american.actions import GROUPS
from rummy_env.kernels.bitboards import ACES, BAG, NATURALS, RANKS, SUITS, run_ends, run_of
from rummy_env.kernels.jit import Struct, inlined, popcount
from rummy_env.kernels.meld_generator import MAX_MELDS_OF_A_HAND
from rummy_env.kernels.piles import shared_fields

SEATS, JOKERS, HAND_SIZE = 8, 2, 10
DECK_SIZE = 2 * NATURALS + JOKERS
MAX_MELDS = DECK_SIZE // 3
NO_CARD = -1

MELD = np.dtype(
    [
        ("first", "i1"),  # A run's lowest card; a set's rank.
        ("size", "i1"),
        ("suits", "i1"),  # A bit for each natural card of a set, which has one at least; 0: a run.
        ("wild", "i2"),  # A bit for each rank of a run that a joker stands for.
    ]
)

GAME = np.dtype(
    [
        *shared_fields(SEATS, DECK_SIZE),
        ("single_meld_opening", "?"),
        ("known", BAG, SEATS),  # What everybody knows each hand to hold.
        ("melds", MELD, MAX_MELDS),
        ("meld_count", "i1"),
        ("old_melds", "i1"),  # How many of the melds were laid in earlier turns.
        ("taken", "i1"),  # The card taken from the discards this turn, or NO_CARD.
        ("was_opened", "?"),  # Whether the player had opened before this turn.
        ("must_go_out", "?"),  # The player has added to an old meld without having opened.
        ("pending", "i2"),  # The action that waits for the choice of a meld, or 0.
        ("legal", "i8", len(GROUPS)),
    ]
)

_MAX_ITEMS = MAX_MELDS_OF_A_HAND + MAX_MELDS * 66  # A run of three grows in 65 ways.
_STEP = np.dtype(
    [(name, "i8") for name in ("once", "twice", "jokers", "grown", "points", "cards", "next")]
)

WORK = np.dtype(
    [
        ("trial", GAME, 1),  # A copy of the game on which moves are tried.
        ("item_cards", "i8", _MAX_ITEMS),
        ("item_points", "i8", _MAX_ITEMS),
        ("item_meld", "i8", _MAX_ITEMS),
        ("steps", _STEP, HAND_SIZE + 3),
    ]
)
"""Scratch space, one for each thread."""

_SUIT_BOARDS = np.array(
    [sum(1 << RANKS * suit for suit in range(SUITS) if bits >> suit & 1) for bits in range(16)]
)


@inlined
def is_run(meld: Struct) -> bool:
    return bool(meld.suits == 0)


@inlined
def naturals_of_set(meld: Struct) -> int:
    return int(_SUIT_BOARDS[meld.suits] << meld.first)


@inlined
def lacking(meld: Struct) -> int:
    """The cards of a set's rank that are not among its natural cards."""
    return int(ACES << meld.first & ~naturals_of_set(meld))


@inlined
def jokers_in(meld: Struct) -> int:
    return popcount(meld.wild) if is_run(meld) else int(meld.size - popcount(meld.suits))


@inlined
def wild_cards(meld: Struct) -> int:
    """The cards that the meld's jokers stand for: in a set, any suit that it lacks."""
    if is_run(meld):
        return int(meld.wild << meld.first - meld.first % RANKS)
    return lacking(meld) if jokers_in(meld) else 0


@inlined
def cards_of(meld: Struct) -> int:
    """A board worth as much as the meld: a run's cards, or as many of a set's rank as it has."""
    if is_run(meld):
        return run_of(meld.first, meld.size)
    return int(_SUIT_BOARDS[(1 << meld.size) - 1] << meld.first)


@inlined
def shown_by(meld: Struct) -> int:
    """What a run stands for, or the natural cards of a set."""
    return cards_of(meld) if is_run(meld) else naturals_of_set(meld)


@inlined
def room_in(meld: Struct) -> tuple[int, int, int]:
    """Rule 4: the cards that can join the meld: above a run, below a run, in a set."""
    if is_run(meld):
        above, below = run_ends(cards_of(meld))
        return above, below, 0
    return 0, 0, lacking(meld) if meld.size < SUITS else 0
