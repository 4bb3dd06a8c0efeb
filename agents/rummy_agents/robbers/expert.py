"""The `expert` of Robbers' Rummy: one network, which looks one draw ahead to discard."""

from pathlib import Path
from typing import Any

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.reference import make
from rummy_agents.search.expectimax import looking_ahead
from rummy_env.kernels.jit import Array

WEIGHTS = Path(__file__).parents[1] / "weights" / "robbers-expert.safetensors"
_LEAST_CHANCE, _TRUST = 1e-4, 0.001  # Of a discard; and the reward for a unit of its logarithm.


class ExpertAgent(Agent):
    value_reward = "win"

    def __init__(self, variant: str, seed: int | None = 0) -> None:
        super().__init__(variant, seed)
        self._network = make(WEIGHTS, variant)

    def estimate_value(self, observation: Array, action_mask: Array, context: Any = None) -> Any:
        return self._network.estimate_value(observation, action_mask)

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        policy = self._network.probabilities(observation, action_mask)
        return looking_ahead(self._network, observation, policy, _LEAST_CHANCE, _bonus)


def _bonus(observations: Array, discards: Array, chances: Array) -> Array:
    return np.asarray(_TRUST * np.log(chances))
