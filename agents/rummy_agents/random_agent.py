"""The `random` agent."""

import numpy as np

from rummy_agents.agent import Agent
from rummy_env.kernels.jit import Array, entry
from rummy_env.kernels.slices import QUICK, slices


class RandomAgent(Agent):
    """Takes each legal action with the same probability."""

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        actions = np.empty(len(action_mask), np.int64)
        draws = self.rng.random(len(actions))
        for part in slices(len(actions), QUICK):
            _pick(action_mask[part], draws[part], actions[part])
        return actions

    def action_probabilities(self, observation: Array, action_mask: Array) -> Array:
        legal = action_mask != 0
        chances: Array = legal / legal.sum(axis=1, keepdims=True)
        return chances


@entry
def _pick(masks: Array, draws: Array, actions: Array) -> None:
    for row in range(len(masks)):
        mask = masks[row]
        legal = 0
        for action in range(len(mask)):
            legal += mask[action] != 0
        skipped = int(draws[row] * legal)
        action = -1
        while skipped >= 0:
            action += 1
            skipped -= mask[action] != 0
        actions[row] = action
