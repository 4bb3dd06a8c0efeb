"""How far the other hands are from fitting, estimated from the unseen cards."""

import numpy as np

from rummy_env._core.boards import NATURALS, RANKS, SUITS, partners, shifted
from rummy_env._core.jit import Struct, inlined, kernel, lowest

_NEIGHBOURS = np.array(
    [
        [shifted(card, steps) for steps in (1, 2, -1, -2)]
        + [(card + RANKS * suits) % NATURALS for suits in range(1, SUITS)]
        for card in range(NATURALS)
    ]
)


@inlined
def _within_reach(reading: Struct, table: int, card: int, share: float) -> float:
    """The chance that a rival has the card, on the table or in the hand."""
    once, twice = reading.unseen_once >> card & 1, reading.unseen_twice >> card & 1
    return float(max(table >> card & 1, share * (once + (1 - share) * twice)))


@kernel
def likely_stuck(reading: Struct, table: int, cards: int, share: float) -> float:
    """How many of `cards` a rival with a `share` of the unseen ones holds without a meld."""
    expected, cards = 0.0, cards & reading.unseen_once
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        above = _within_reach(reading, table, _NEIGHBOURS[card, 0], share)
        top = _within_reach(reading, table, _NEIGHBOURS[card, 1], share)
        below = _within_reach(reading, table, _NEIGHBOURS[card, 2], share)
        bottom = _within_reach(reading, table, _NEIGHBOURS[card, 3], share)
        second = _within_reach(reading, table, _NEIGHBOURS[card, 4], share)
        third = _within_reach(reading, table, _NEIGHBOURS[card, 5], share)
        fourth = _within_reach(reading, table, _NEIGHBOURS[card, 6], share)
        in_run = above * below + above * (1 - below) * top + below * (1 - above) * bottom
        in_set = second * third + (second + third - 2 * second * third) * fourth
        expected += share * (1 + (reading.unseen_twice >> card & 1)) * (1 - in_run) * (1 - in_set)
    return expected


@kernel
def likely_freed(reading: Struct, laying: int, share: float) -> float:
    """By how much a laying lowers that number."""
    table = reading.table.once
    near = partners(laying & ~table)
    before = likely_stuck(reading, table, near, share)
    return before - likely_stuck(reading, table | laying, near, share)
