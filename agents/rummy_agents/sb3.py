"""Your own MaskablePPO model as an agent."""

import copy
from typing import Any

import numpy as np

from rummy_agents.agent import Agent
from rummy_env.kernels.jit import Array

__all__ = ["SB3Agent"]


class SB3Agent(Agent):
    """Plays the most probable move of a `MaskablePPO`, as `model.predict` would.

    The agent holds a copy of the policy, so further training does not change it. It scales
    observations with the model's `VecNormalize`. A saved model does not include that wrapper, so
    load the model with its env, or pass the wrapper as `normalize`. A model that saw
    other wrappers' changes to observations is refused.
    """

    plays_likeliest = True

    def __init__(self, model: Any, variant: str, seed: int = 0, *, normalize: Any = None) -> None:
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
        space = model.observation_space
        if space.low.any() or not np.array_equal(space.high, game.observation_high):
            raise ValueError(
                "the model was trained on observations that a wrapper had changed, and SB3Agent "
                "repeats only VecNormalize: write an Agent that makes the same change"
            )
        self._scaler = _scaler(model, normalize)
        # Tournaments copy agents, and the distribution that training leaves behind holds a graph
        # of gradients, which cannot be copied. Each call makes a new one.
        left_behind = {id(getattr(model.policy.action_dist, "distribution", None)): None}
        self._policy = copy.deepcopy(model.policy, left_behind).requires_grad_(False)
        self._policy.set_training_mode(False)

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        actions, _ = self._policy.predict(
            self._scaled(observation), action_masks=action_mask.astype(bool), deterministic=True
        )
        return np.asarray(actions, dtype=np.int64)

    def action_probabilities(self, observation: Array, action_mask: Array) -> Array:
        tensor, _ = self._policy.obs_to_tensor(self._scaled(observation))
        masked = self._policy.get_distribution(tensor, action_mask.astype(bool))
        return np.asarray(masked.distribution.probs.detach().cpu().numpy(), dtype=np.float64)

    def estimate_value(self, observation: Array, action_mask: Array, context: Any = None) -> Array:
        tensor, _ = self._policy.obs_to_tensor(self._scaled(observation))
        return np.asarray(self._policy.predict_values(tensor).detach().cpu().numpy()[:, 0])

    def _scaled(self, observation: Array) -> Any:
        if self._scaler is None:
            return observation
        mean, deviation, clip = self._scaler
        return np.clip((observation - mean) / deviation, -clip, clip).astype(np.float32)


def _scaler(model: Any, normalize: Any) -> tuple[Array, Array, float] | None:
    """The mean, the deviation and the bound by which the model's observations were scaled."""
    if normalize is False:
        return None
    normalize = model.get_vec_normalize_env() if normalize is None else normalize
    if normalize is None:
        _check_unscaled(model)
        return None
    if not hasattr(normalize, "norm_obs"):
        raise ValueError(f"normalize must be a VecNormalize, not {type(normalize).__name__}")
    if not normalize.norm_obs:
        return None
    moments = normalize.obs_rms
    return moments.mean.copy(), np.sqrt(moments.var + normalize.epsilon), normalize.clip_obs


def _check_unscaled(model: Any) -> None:
    """SB3 saves the last observation, and under `VecNormalize` alone an unscaled one as well."""
    if model._last_original_obs is None:
        return
    if model._last_obs is None or (model._last_obs % 1).any():  # Loading with an env drops it.
        raise ValueError(
            "the model was trained under VecNormalize, whose statistics are not saved with it: "
            "pass normalize=VecNormalize.load(path, env), or False if it scaled only rewards"
        )
