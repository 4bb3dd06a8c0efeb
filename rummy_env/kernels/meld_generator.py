"""The meld generator: every meld that a hand can make, as the board of the cards it stands for."""

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Array, each, entry, inlined, kernel, popcount

__all__ = ["MAX_MELDS_OF_A_HAND", "list_melds"]

MAX_MELDS_OF_A_HAND = bits.NATURALS * 10 + bits.SUITS + bits.RANKS * 5
"""Runs of 3 to 12 from every card, a full circle in each suit, and five sets of each rank."""


@inlined
def _three(first: int, second: int, third: int, jokers: int) -> int:
    """Where the three boards, with the jokers, give three cards."""
    if jokers == 0:
        return first & second & third
    if jokers == 1:
        return first & second | (first | second) & third
    return first | second | third if jokers == 2 else bits.DECK


@kernel
def list_melds(held: int, jokers: int, boards: Array) -> int:
    """Write each meld that lacks at most `jokers` cards of `held`; return how many there are."""
    found = 0
    starts = _three(held, bits.down(held), bits.down(bits.down(held)), jokers)
    for first in each(starts):
        longest = bits.RANKS - (first % bits.RANKS > 0)  # A circle is listed once.
        for size in range(3, longest + 1):
            run = bits.run_of(first, size)
            if popcount(run & ~held) > jokers:
                break
            boards[found] = run
            found += 1

    second = bits.across(held)
    left_out = _three(second, bits.across(second), bits.across(bits.across(second)), jokers)
    for card in each(left_out):
        boards[found] = bits.ACES << card % bits.RANKS ^ 1 << card
        found += 1
    for rank in each(bits.ranks_of(left_out)):
        four = bits.ACES << rank
        if popcount(four & ~held) <= jokers:
            boards[found] = four
            found += 1
    return found


@entry
def count_melds(hands: Array, scratch: Array, totals: Array) -> None:
    for row in range(len(hands)):
        totals[row] = list_melds(bits.board_of(hands[row], 1), int(hands[row, bits.JOKER]), scratch)


@entry
def write_melds(hands: Array, boards: Array, jokers: Array, values: Array) -> None:
    done = 0
    for hand in hands:
        held = bits.board_of(hand, 1)
        found = list_melds(held, int(hand[bits.JOKER]), boards[done:])
        for index in range(done, done + found):
            jokers[index] = popcount(boards[index] & ~held)
            values[index] = bits.meld_value(boards[index])
        done += found
