"""In how many ways unseen cards can turn a full hand into ten melded cards.

Ten melded cards split into melds of 3, 3 and 4, or of 5 and 5. A *part* is the held cards of one
such meld. Parts that the hand can supply together make a rummy that *needs* the cards they lack,
less the jokers held. The table's melds are left out of account.
"""

import math

import numpy as np

from rummy_agents.american.card_counting import live
from rummy_agents.american.hand_eval import NO_DISCARD
from rummy_env.american.state import HAND_SIZE, JOKERS
from rummy_env.kernels.bitboards import ACES, NATURALS, RANKS, run_of, without
from rummy_env.kernels.jit import Struct, each, inlined, kernel, popcount

THREES, FOURS, FIVES = range(3)
_MOST_PARTS = 256  # Each of 11 cards is the lowest of at most 16 parts of a size.
_WEIGHT_OF_A_NEED = 0.07  # About the chance of getting one particular card in time.

_MELDS_BY_SIZE = [
    [run_of(card, 3) for card in range(NATURALS)]
    + [ACES << card % RANKS ^ 1 << card for card in range(NATURALS)],
    [run_of(card, 4) for card in range(NATURALS)] + [ACES << rank for rank in range(RANKS)],
    [run_of(card, 5) for card in range(NATURALS)],
]
_MELDS = np.concatenate(_MELDS_BY_SIZE)
_FIRST_MELD = np.cumsum([0, *map(len, _MELDS_BY_SIZE)])

_PART = np.dtype(
    [
        ("cards", "i8"),
        ("wanted", "i8"),
        ("ways", "f8", JOKERS + 1),  # To complete it, with so many jokers.
    ]
)

COMPLETIONS = np.dtype(
    [
        ("parts", _PART, (FIVES + 1, _MOST_PARTS)),
        ("sizes", "i8", FIVES + 1),
        ("two", _PART),  # Scratch: two parts together,
        ("three", _PART),  # and three.
        ("fewest", "i8"),  # The least need of any rummy. Those beyond one more are not counted.
        # By the card discarded, and by the need:
        ("ways", "f8", (NO_DISCARD + 1, HAND_SIZE + 2)),
        ("wanted", "i8", (NO_DISCARD + 1, HAND_SIZE + 2)),
    ]
)


@kernel
def _add_part(ways: Struct, size: int, cards: int, lacking: int, counting: Struct) -> None:
    parts, index = ways.parts[size], 0
    while index < ways.sizes[size] and parts[index].cards != cards:
        index += 1
    part = parts[index]
    if index == ways.sizes[size]:
        ways.sizes[size] += 1
        part.cards, part.wanted = cards, 0
        part.ways[0] = part.ways[1] = part.ways[2] = 0.0
    part.wanted |= lacking
    plain, one_joker, two_jokers = 1.0, 0.0, 0.0
    for card in each(lacking):
        copies = live(counting, 1 << card)
        two_jokers, one_joker = two_jokers * copies + one_joker, one_joker * copies + plain
        plain *= copies
    part.ways[0] += plain
    part.ways[1] += one_joker
    part.ways[2] += two_jokers


@kernel
def _list_parts(hand: Struct, counting: Struct, ways: Struct) -> None:
    for size in range(FIVES + 1):
        ways.sizes[size] = 0
        for meld in _MELDS[_FIRST_MELD[size] : _FIRST_MELD[size + 1]]:
            held = cards = meld & hand.once
            while True:
                if popcount(meld ^ cards) <= 3 + (hand.jokers > 0) and (cards or size == THREES):
                    _add_part(ways, size, cards, meld ^ cards, counting)
                if not cards:
                    break
                cards = (cards - 1) & held


@inlined
def _join(one: Struct, other: Struct, share: float, to: Struct) -> None:
    to.wanted = one.wanted | other.wanted
    for jokers in range(JOKERS + 1):
        total = 0.0
        for used in range(jokers + 1):
            total += one.ways[used] * other.ways[jokers - used]
        to.ways[jokers] = share * total


@inlined
def _credit(rummy: Struct, jokers: int, need: int, spare: int, ways: Struct) -> None:
    """Count a rummy for the whole hand, and for the discard of each card that it can spare."""
    if need < 0 or rummy.ways[jokers] == 0:
        return
    ways.fewest = min(ways.fewest, need)
    for card in each(spare | 1 << NO_DISCARD):
        ways.ways[card, need] += rummy.ways[jokers]
        ways.wanted[card, need] |= rummy.wanted


@kernel
def _finish_two_parts(once: int, twice: int, jokers: int, need: int, ways: Struct) -> None:
    """Join each part of four that the remaining cards can supply."""
    for index in range(ways.sizes[FOURS]):
        part = ways.parts[FOURS, index]
        if not part.cards & ~once and need - popcount(part.cards) <= ways.fewest + 1:
            _join(ways.two, part, 1.0, ways.three)
            spare = without(once, twice, part.cards)[0]
            _credit(ways.three, jokers, need - popcount(part.cards), spare, ways)


@kernel
def count_ways(hand: Struct, counting: Struct, ways: Struct) -> None:
    """Count for a hand of ten or eleven cards, as it is and after each natural discard."""
    _list_parts(hand, counting, ways)
    ways.fewest, jokers = HAND_SIZE, min(hand.jokers, JOKERS)
    for card in range(NO_DISCARD + 1):
        for need in range(HAND_SIZE + 2):
            ways.ways[card, need] = ways.wanted[card, need] = 0
    for size in (THREES, FIVES):
        for first in range(ways.sizes[size]):
            one = ways.parts[size, first]
            left, left_twice = without(hand.once, hand.twice, one.cards)
            for second in range(first, ways.sizes[size]):
                other = ways.parts[size, second]
                need = HAND_SIZE - jokers - popcount(one.cards) - popcount(other.cards)
                if other.cards & ~left or need - (4 if size == THREES else 0) > ways.fewest + 1:
                    continue
                _join(one, other, 0.5 if first == second else 1.0, ways.two)
                once, twice = without(left, left_twice, other.cards)
                if size == THREES:
                    _finish_two_parts(once, twice, jokers, need, ways)
                else:
                    _credit(ways.two, jokers, need, once, ways)


@inlined
def need_after(card: int, ways: Struct) -> int:
    return int(ways.fewest + (ways.ways[card, ways.fewest] == 0))


@inlined
def promise_after(card: int, ways: Struct) -> float:
    """The logarithm of the ways, each weighted by what it needs."""
    near, far = ways.ways[card, ways.fewest], ways.ways[card, ways.fewest + 1]
    total = near + _WEIGHT_OF_A_NEED * (far + 1)
    return float(math.log(total) + ways.fewest * math.log(_WEIGHT_OF_A_NEED))
