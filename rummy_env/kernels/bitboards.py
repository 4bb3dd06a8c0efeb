"""Sets of cards as bits.

A *board* is an integer with bit `13 * suit + rank` set for each natural card in it. Two boards,
`once` and `twice`, hold up to two copies of each card; with a count of jokers they make a *bag*.
"""

import numpy as np

from rummy_env.kernels.jit import Array, Struct, bit_adder, inlined, kernel, popcount

__all__ = ["BAG", "CARDS", "DECK", "JOKER", "NATURALS", "RANKS", "SUITS", "across", "board_of"]
__all__ += ["completers", "down", "meld_value", "meldable", "partners", "run_of", "up", "without"]

RANKS, SUITS, NATURALS, JOKER, CARDS = 13, 4, 52, 52, 53
KING, MAX_JOKERS = 12, 6
HIGH_ACE_VALUE = 11

DECK = (1 << NATURALS) - 1
ONE_SUIT = (1 << RANKS) - 1
ACES = sum(1 << RANKS * suit for suit in range(SUITS))
KINGS = ACES << KING

FACE_VALUES = np.array([min(card % RANKS + 1, 10) for card in range(NATURALS)])
_WORTH_1, _WORTH_2, _WORTH_4, _WORTH_8 = (
    sum(1 << card for card in range(NATURALS) if FACE_VALUES[card] & part) for part in (1, 2, 4, 8)
)

BAG = np.dtype([("once", "i8"), ("twice", "i8"), ("jokers", "i1")])
GAPS = np.dtype([("above", "i8"), ("below", "i8"), ("sets", "i8")])
"""The cards that could join a run at its top, a run at its bottom, and a set."""


@inlined
def run_of(first: int, size: int) -> int:
    """The `size` cards from `first` upwards, round the corner if need be."""
    rank = first % RANKS
    ranks = ((1 << size) - 1) << rank
    return ((ranks | ranks >> RANKS) & ONE_SUIT) << (first - rank)


@inlined
def step_from(card: int, steps: int) -> int:
    """The card `steps` ranks higher in the same suit, for `steps` of -13 or more."""
    rank = card % RANKS
    return card - rank + (rank + steps + RANKS) % RANKS


def other_suits(card: int) -> list[int]:
    """The cards of the same rank, from the next suit on."""
    return [(card + RANKS * suits) % NATURALS for suits in range(1, SUITS)]


@inlined
def up(board: int) -> int:
    """Every card one rank higher; kings become aces."""
    return (board & ~KINGS) << 1 | (board & KINGS) >> KING


@inlined
def down(board: int) -> int:
    """Every card one rank lower; aces become kings."""
    return (board & ~ACES) >> 1 | (board & ACES) << KING


@inlined
def beside(board: int) -> int:
    return up(board) | down(board)


@inlined
def run_ends(run: int) -> tuple[int, int]:
    """Where a run may grow: the card above it and the card below it. A full circle has neither."""
    return up(run) & ~run, down(run) & ~run


@inlined
def across(board: int) -> int:
    """Every card in the suit before its own; clubs become spades."""
    return board >> RANKS | (board & ONE_SUIT) << 3 * RANKS


@inlined
def ranks_of(board: int) -> int:
    """The ranks that occur, as a board of clubs. Multiplied by `ACES` they fill all four suits."""
    board |= board >> 2 * RANKS
    return (board | board >> RANKS) & ONE_SUIT


@inlined
def partners(board: int) -> int:
    """The cards that make a meld with some card of `board` and one joker."""
    above, below, other = up(board), down(board), across(board)
    return above | below | up(above) | down(below) | other | across(other | across(other))


@inlined
def completers(board: int) -> int:
    """The cards that make a meld with two cards of `board`."""
    above, below, second = up(board), down(board), across(board)
    third = across(second)
    runs = above & (up(above) | below) | below & down(below)
    return runs | second & third | (second | third) & across(third)


@inlined
def meldable(board: int, jokers: int) -> int:
    """The cards of `board` that lie in some meld made of it and at most `jokers` jokers."""
    if jokers >= 2:
        return board
    return board & (partners(board) if jokers else completers(board))


@inlined
def prefer(board: int, better: int) -> int:
    """The cards of `board` that are also in `better`; all of them if none is."""
    return board & better if board & better else board


@inlined
def face_value(board: int) -> int:
    """What the cards are worth with aces at 1."""
    low = popcount(board & _WORTH_1) + 2 * popcount(board & _WORTH_2)
    return low + 4 * popcount(board & _WORTH_4) + 8 * popcount(board & _WORTH_8)


@inlined
def high_value(board: int) -> int:
    """What the cards are worth with aces at 11."""
    return face_value(board) + (HIGH_ACE_VALUE - 1) * popcount(board & ACES)


@inlined
def meld_value(board: int) -> int:
    """The value of the meld that stands for these cards: an ace is 11 beside a king, else 1."""
    return high_value(board) if board & KINGS else face_value(board)


@inlined
def without(once: int, twice: int, board: int) -> tuple[int, int]:
    """The two boards after one copy of each card of `board` has left."""
    return once & ~board | twice, twice & ~board


@inlined
def together(once: int, twice: int, board: int) -> tuple[int, int]:
    """The two boards after one copy of each card of `board` has joined."""
    return once | board, twice | once & board


@inlined
def size_of(bag: Struct) -> int:
    return popcount(bag.once) + popcount(bag.twice) + int(bag.jokers)


@inlined
def kinds_in(bag: Struct) -> int:
    """The cards of which the bag holds a copy, the joker as bit 52."""
    return int(bag.once | (bag.jokers > 0) << JOKER)


@inlined
def empty(bag: Struct) -> None:
    bag.once = bag.twice = bag.jokers = 0


@inlined
def copy_bag(to: Struct, bag: Struct) -> None:
    to.once, to.twice, to.jokers = bag.once, bag.twice, bag.jokers


@inlined
def put(bag: Struct, card: int) -> None:
    if card == JOKER:
        bag.jokers += 1
    else:
        bag.once, bag.twice = together(bag.once, bag.twice, 1 << card)


@inlined
def remove(bag: Struct, card: int) -> None:
    """Take one copy out, if there is one."""
    if card == JOKER:
        bag.jokers = max(bag.jokers - 1, 0)
    else:
        bag.once, bag.twice = without(bag.once, bag.twice, 1 << card)


tally = bit_adder(NATURALS)
"""`tally(counts, board)` adds one to the count of each card of the board."""


@kernel
def write_counts(counts: Array, bag: Struct) -> None:
    """Add the bag to 53 counts."""
    tally(counts, bag.once)
    tally(counts, bag.twice)
    counts[JOKER] += bag.jokers


@kernel
def board_of(counts: Array, copies: int) -> int:
    """The natural cards whose count is at least `copies`."""
    board = 0
    for card in range(NATURALS):
        board |= (counts[card] >= copies) << card
    return board


@kernel
def marked(flags: Array) -> int:
    """The first place that is not zero, or -1."""
    for index in range(len(flags)):
        if flags[index]:
            return index
    return -1


@kernel
def read_counts(bag: Struct, counts: Array) -> None:
    """Fill the bag from 53 counts."""
    bag.once, bag.twice = board_of(counts, 1), board_of(counts, 2)
    bag.jokers = counts[JOKER]
