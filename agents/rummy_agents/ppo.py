"""The agent that plays a checkpoint. It runs in numpy, so it needs no torch."""

from pathlib import Path

import numpy as np

from rummy_agents import checkpoint, policy
from rummy_agents.base import Agent
from rummy_agents.checkpoint import Tensors
from rummy_agents.features import encode
from rummy_env.files import StrPath, printable
from rummy_env.kernels.jit import Array


class PPOAgent(Agent):
    """Plays its policy's most probable move; `probabilities` gives the whole policy."""

    def __init__(self, variant: str, weights: Tensors, seed: int = 0) -> None:
        super().__init__(variant, seed)
        self.weights = weights

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        features = encode(self.variant, observation, action_mask)
        scores = policy.score_moves(self.weights, features)
        return features.actions[policy.best_moves(scores, features.offsets)].astype(np.int64)

    def action_probabilities(self, observation: Array, action_mask: Array) -> Array:
        features = encode(self.variant, observation, action_mask)
        logits = np.full(action_mask.shape, -np.inf)
        logits[np.nonzero(action_mask)] = policy.score_moves(self.weights, features)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares: Array = odds / odds.sum(axis=1, keepdims=True)
        return shares


def load(source: StrPath, variant: str, seed: int = 0) -> PPOAgent:
    """The agent of a checkpoint file, or the one shipped for `variant` if `source` is "ppo"."""
    shipped = Path(__file__).with_name("weights") / f"{variant}.safetensors"
    path = shipped if source == "ppo" else source
    weights, _ = checkpoint.read(path, variant)
    width = max(1, np.size(weights.get("hidden.bias", ())))
    if {key: tensor.shape for key, tensor in weights.items()} != policy.shapes(variant, width):
        raise ValueError(f"{printable(path)} is damaged: its tensors do not form a policy")
    return PPOAgent(variant, weights, seed)
