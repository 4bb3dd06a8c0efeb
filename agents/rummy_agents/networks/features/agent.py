"""The agent that plays a `features` network. It runs in numpy, so it needs no torch."""

import numpy as np

from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.features import encode, network
from rummy_agents.networks.scoring import ScoringAgent
from rummy_env.context import Context
from rummy_env.kernels.jit import Array


class FeaturesAgent(ScoringAgent):
    def __init__(self, variant: str, weights: Tensors, seed: int | None = 0) -> None:
        super().__init__(variant, seed)
        self.weights, width = weights, max(1, np.size(weights.get("hidden.bias", ())))
        if {key: tensor.shape for key, tensor in weights.items()} != network.shapes(variant, width):
            raise ValueError("it is damaged: its tensors do not form a policy")
        for key, tensor in weights.items():
            if tensor.dtype != np.float32 or not np.isfinite(tensor).all():
                raise ValueError(f"it is damaged: {key} is not all finite float32")

    def logits(self, observation: Array, action_mask: Array, context: Context | None) -> Array:
        return network.score_moves(self.weights, encode(self.variant, observation, action_mask))
