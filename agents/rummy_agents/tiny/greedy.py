"""The hand-written agent of Tiny Rummy."""

import numpy as np

from rummy_agents.agent import Agent
from rummy_env.kernels.bitboards import FACE_VALUES
from rummy_env.kernels.jit import Array
from rummy_env.tiny.actions import CARDS, DISCARD, DRAW, FIRST_ACTION, MELD, MELDS, TAKE

_VALUES = FACE_VALUES[CARDS]


class GreedyAgent(Agent):
    """Goes out when it can, and else discards its highest card, the first of equals.

    It takes the top discard if that completes a meld, or is lower than a card in its hand.
    """

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        seen = self.spec.view(observation)
        hand, top = seen["hand"][:, CARDS], seen["top_discard"][:, CARDS]
        completes = np.isin((hand + top) @ (1 << CARDS), MELDS)
        wanted = completes | (top @ _VALUES < (hand * _VALUES).max(axis=1))

        liking = np.zeros(action_mask.shape, np.int64)
        liking[:, DRAW], liking[:, TAKE] = 2, np.where(wanted, 3, 1)
        liking[:, FIRST_ACTION[DISCARD] : FIRST_ACTION[MELD]] = _VALUES
        liking[:, FIRST_ACTION[MELD] :] = _VALUES.max() + 1
        return np.asarray((liking * (action_mask != 0)).argmax(axis=1))
