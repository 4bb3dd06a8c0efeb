"""How far the other hands are from fitting, estimated from the unseen cards."""

import numpy as np

from rummy_env.kernels.bitboards import NATURALS, other_suits, partners, step_from
from rummy_env.kernels.jit import Struct, each, inlined, kernel

_NEIGHBOURS = np.array(
    [[step_from(card, n) for n in (1, 2, -1, -2)] + other_suits(card) for card in range(NATURALS)]
)


@inlined
def _within_reach(analysis: Struct, table: int, card: int, share: float) -> float:
    """The chance that a rival has the card, on the table or in the hand."""
    once, twice = analysis.unseen_once >> card & 1, analysis.unseen_twice >> card & 1
    return float(max(table >> card & 1, share * (once + (1 - share) * twice)))


@kernel
def likely_stuck(analysis: Struct, table: int, cards: int, share: float) -> float:
    """How many of `cards` a rival with a `share` of the unseen ones holds without a meld."""
    expected, cards = 0.0, cards & analysis.unseen_once
    for card in each(cards):
        above = _within_reach(analysis, table, _NEIGHBOURS[card, 0], share)
        top = _within_reach(analysis, table, _NEIGHBOURS[card, 1], share)
        below = _within_reach(analysis, table, _NEIGHBOURS[card, 2], share)
        bottom = _within_reach(analysis, table, _NEIGHBOURS[card, 3], share)
        second = _within_reach(analysis, table, _NEIGHBOURS[card, 4], share)
        third = _within_reach(analysis, table, _NEIGHBOURS[card, 5], share)
        fourth = _within_reach(analysis, table, _NEIGHBOURS[card, 6], share)
        in_run = above * below + above * (1 - below) * top + below * (1 - above) * bottom
        in_set = second * third + (second + third - 2 * second * third) * fourth
        expected += share * (1 + (analysis.unseen_twice >> card & 1)) * (1 - in_run) * (1 - in_set)
    return expected


@kernel
def likely_freed(analysis: Struct, laying: int, share: float) -> float:
    """By how much a laying lowers that number."""
    table = analysis.table.once
    near = partners(laying & ~table)
    before = likely_stuck(analysis, table, near, share)
    return before - likely_stuck(analysis, table | laying, near, share)
