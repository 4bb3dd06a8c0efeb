"""The names of the numbers that the PPO policy gets in Double Rummy."""

import numpy as np

from rummy_agents.networks.inputs import columns
from rummy_env.kernels.jit import inlined, row_viewer

HAND = np.dtype(
    columns("""
        deadwood deadwood_is_1 deadwood_is_2 deadwood_is_3 gains_1 gains_2 gains_3 contested
        out_chance turns hope can_lay points opening_chance partners paired near swaps jokers
        penalty deadwood_penalty
    """)
)
"""A hand after its best discard.

`gains_2` is the chance that a draw shrinks the deadwood by two or more; `contested` counts the
outs that other players seem to want too.
"""

RUMMY = np.dtype(columns("counted need need_is_1 need_is_2 promise near_ways far_ways wanted"))
"""The ways of a full hand to a rummy; zeros for a smaller one."""

CONTEXT = np.dtype(
    [
        ("hand", HAND),
        ("rummy", RUMMY),
        *columns("""
            has_drawn opened was_opened is_opening hand_size opening_gain
            players opening_points rounds stock addable swappable unseen_jokers danger stakes
            next_size next_opened next_known previous_size previous_opened
            least_size others_opened others_near_out others_known others_jokers others_can_add
        """),
    ]
)

MOVE = np.dtype(
    [
        ("hand", HAND),
        ("rummy", RUMMY),
        *columns("""
            need_change promise_change near_promise wanted_change
            draws takes discards melds adds swaps heuristic value near_value goes_out
            deadwood_change gain_change chance_change opens penalty_shed jokers_shed
            gift gift_add gift_swap gift_meld gift_partner gift_pairs gift_copies
            gift_beside gift_rank gift_near
            new_ends closed_ends known_ends new_swaps
        """),
    ]
)

as_context, as_move = row_viewer(CONTEXT), row_viewer(MOVE)


@inlined
def squashed(number: float) -> float:
    return number / (1 + abs(number))
