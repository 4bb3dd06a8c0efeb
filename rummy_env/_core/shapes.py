"""The meld generator: every meld that a hand can make, as the board of the cards it stands for."""

from rummy_env._core.boards import (
    ACES,
    DECK,
    JOKER,
    NATURALS,
    RANKS,
    SUITS,
    across,
    board_of,
    down,
    meld_value,
    ranks_of,
    run_of,
)
from rummy_env._core.jit import Array, count, entry, inlined, kernel, lowest

MAX_MELDS_OF_A_HAND = NATURALS * 10 + SUITS + RANKS * 5
"""Runs of 3 to 12 from every card, a full circle in each suit, and five sets of each rank."""


@inlined
def _three(first: int, second: int, third: int, jokers: int) -> int:
    """Where the three boards, with the jokers, give three cards."""
    if jokers == 0:
        return first & second & third
    if jokers == 1:
        return first & second | (first | second) & third
    return first | second | third if jokers == 2 else DECK


@kernel
def list_melds(held: int, jokers: int, boards: Array) -> int:
    """Write each meld that lacks at most `jokers` cards of `held`; return how many there are."""
    found = 0
    starts = _three(held, down(held), down(down(held)), jokers)
    while starts:
        first = lowest(starts)
        starts &= starts - 1
        longest = RANKS if first % RANKS == 0 else RANKS - 1  # A circle is listed once.
        for size in range(3, longest + 1):
            run = run_of(first, size)
            if count(run & ~held) > jokers:
                break
            boards[found] = run
            found += 1

    second = across(held)
    left_out = _three(second, across(second), across(across(second)), jokers)
    ranks = ranks_of(left_out)
    while left_out:
        card = lowest(left_out)
        left_out &= left_out - 1
        boards[found] = ACES << card % RANKS ^ 1 << card
        found += 1
    while ranks:
        four = ACES << lowest(ranks)
        ranks &= ranks - 1
        if count(four & ~held) <= jokers:
            boards[found] = four
            found += 1
    return found


@entry
def count_melds(hands: Array, scratch: Array, totals: Array) -> None:
    for row in range(len(hands)):
        totals[row] = list_melds(board_of(hands[row], 1), int(hands[row, JOKER]), scratch)


@entry
def write_melds(hands: Array, boards: Array, jokers: Array, values: Array) -> None:
    done = 0
    for hand in hands:
        held = board_of(hand, 1)
        found = list_melds(held, int(hand[JOKER]), boards[done:])
        for index in range(done, done + found):
            jokers[index] = count(boards[index] & ~held)
            values[index] = meld_value(boards[index])
        done += found
