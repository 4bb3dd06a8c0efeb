"""Your own MaskablePPO model as an agent."""

import copy
from typing import Any

import numpy as np

from rummy_agents.base import Agent
from rummy_env.kernels.jit import Array

__all__ = ["SB3Agent"]


class SB3Agent(Agent):
    """Plays the most probable move of a `MaskablePPO` trained on plain observations.

    The agent is a copy of the policy as it is now: further training does not change it.
    """

    def __init__(self, model: Any, variant: str, seed: int = 0) -> None:
        super().__init__(variant, seed)
        policy = getattr(model, "policy", None)
        if not hasattr(getattr(policy, "action_dist", None), "apply_masking"):
            raise ValueError(f"SB3Agent needs a MaskablePPO model, not {type(model).__name__}")
        game = self.spec
        shape, actions = model.observation_space.shape, getattr(model.action_space, "n", None)
        if (shape, actions) != ((game.observation_size,), game.num_actions):
            raise ValueError(
                f"the model takes observations of shape {shape} and has {actions} actions, but "
                f"{game.env_id} has shape ({game.observation_size},) and {game.num_actions} actions"
            )
        # Tournaments copy agents, and the distribution that training leaves behind holds a graph
        # of gradients, which cannot be copied. Each call makes a new one.
        left_behind = {id(model.policy.action_dist.distribution): None}
        self._policy = copy.deepcopy(model.policy, left_behind).requires_grad_(False)

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        actions, _ = self._policy.predict(
            observation, action_masks=action_mask.astype(bool), deterministic=True
        )
        return np.asarray(actions, dtype=np.int64)

    def action_probabilities(self, observation: Array, action_mask: Array) -> Array:
        tensor, _ = self._policy.obs_to_tensor(observation)
        masked = self._policy.get_distribution(tensor, action_mask.astype(bool))
        return np.asarray(masked.distribution.probs.detach().cpu().numpy(), dtype=np.float64)
