"""The agent that plays a `cards` network. It runs in numpy, so it needs no torch."""

from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from rummy_agents.networks.cards.encoder import Encoder
from rummy_agents.networks.cards.network import Network, layer_sizes
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.inputs import NO_HISTORY, Moves
from rummy_agents.networks.scoring import ScoringAgent
from rummy_env._util.checks import suggestion, whole_number
from rummy_env._util.files import printable
from rummy_env.context import Context
from rummy_env.kernels.jit import Array

_libraries = cache(ThreadpoolController)

OPTIONS: dict[str, Any] = {"width": 48, "depth": 2, "facts": True, "history": 0}


def plan(variant: str, options: dict[str, Any]) -> tuple[Encoder, dict[str, tuple[int, int]]]:
    """The encoder and the layers' sizes for the network's options."""
    for name in options.keys() - OPTIONS.keys():
        raise ValueError(f"cards has no option '{printable(name)}': {suggestion(name, OPTIONS)}")
    width, depth, facts, history = (OPTIONS | options).values()
    encoder = Encoder(variant, facts, whole_number("history", history, 0, 4096))
    width, depth = whole_number("width", width, 1, 1024), whole_number("depth", depth, 0, 32)
    return encoder, layer_sizes(encoder, width, depth)


class CardsAgent(ScoringAgent):
    def __init__(
        self, variant: str, weights: Tensors, seed: int | None, options: dict[str, Any]
    ) -> None:
        super().__init__(variant, seed)
        self.weights, (self._encode, sizes) = weights, plan(variant, options)
        self.history_length, self.options = self._encode.history, options
        shapes: dict[str, Any] = {
            f"layers.{name}.weight": size[::-1] for name, size in sizes.items()
        }
        shapes |= {f"layers.{name}.bias": size[1:] for name, size in sizes.items()}
        if {name: tensor.shape for name, tensor in weights.items()} != shapes:
            raise ValueError("its tensors do not form a cards network")
        self._network = Network(weights)

    def logits(self, observation: Array, action_mask: Array, context: Context | None) -> Array:
        return np.asarray(self._forward(observation, action_mask, context)[0])

    def values(self, observation: Array, action_mask: Array, context: Context | None) -> Array:
        return np.asarray(self._forward(observation, action_mask, context)[1])

    def _forward(
        self, observation: Array, action_mask: Array, context: Context | None
    ) -> tuple[Any, Any]:
        history = NO_HISTORY if context is None else context.history
        inputs = self._encode(observation, action_mask, history)
        moves = Moves.of(inputs, self._encode.kinds)
        # Threads gain nothing on such small products, and on busy cores they crawl.
        with _libraries().limit(limits=1, user_api="blas"):
            return self._network.forward(inputs, moves)[:2]
