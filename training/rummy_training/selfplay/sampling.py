"""Drawing moves from a network's logits, and a `cards` network that plays without torch."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from rummy_agents.networks.cards.encoder import Encoder
from rummy_agents.networks.cards.network import Network
from rummy_agents.networks.inputs import Moves
from rummy_env.kernels.jit import Array, entry, kernel
from rummy_training.selfplay.steps import Turn


def sample_moves(logits: Array, offsets: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """For each decision, the place of a drawn move among its legal ones, and its log-probability.

    Decision `i` has the finite logits from `offsets[i]` up to `offsets[i + 1]`.
    """
    size = len(offsets) - 1
    places, log_probs = np.empty(size, np.int64), np.empty(size, np.float32)
    given = np.array(logits, np.float32), np.array(offsets, np.int64)
    _draw(*given, rng.random(size), places, log_probs)
    return places, log_probs


@kernel
def _log_sum_exp(logits: Array) -> float:
    highest, total = logits[0], 0.0
    for move in range(len(logits)):
        highest = max(highest, logits[move])
    for move in range(len(logits)):
        total += math.exp(logits[move] - highest)
    return float(highest + math.log(total))


@entry
def _draw(logits: Array, offsets: Array, luck: Array, places: Array, log_probs: Array) -> None:
    for decision in range(len(places)):
        own = logits[offsets[decision] : offsets[decision + 1]]
        log_total, rest = _log_sum_exp(own), luck[decision]
        for place in range(len(own)):
            chance = math.exp(own[place] - log_total)
            if chance > 0:  # If rounding leaves a rest, it goes to the last possible move.
                places[decision], log_probs[decision] = place, own[place] - log_total
            rest -= chance
            if rest < 0:
                break


class CardsSampler:
    """A policy for `SelfPlay` that samples from a `cards` network in numpy.

    Its extras are the encoded "inputs", the move's "place" among the legal ones, its "log_prob",
    and the "value".
    """

    def __init__(self, variant: str, options: Mapping[str, Any], rng: np.random.Generator) -> None:
        self._encode = Encoder(variant, options.get("facts", True), options.get("history", 0))
        self._rng, self.history = rng, self._encode.history

    def load(self, weights: Mapping[str, Array]) -> None:
        """Play with these weights, named as in the `state_dict` of `Cards`."""
        self._network = Network(weights)

    def __call__(self, turn: Turn) -> tuple[Array, dict[str, Any]]:
        inputs = self._encode(turn.observation, turn.action_mask.view(np.int8), turn.history)
        moves = Moves.of(inputs, self._encode.kinds)
        logits, values, *_ = self._network.forward(inputs, moves)
        for name, outputs in (("logits", logits), ("value", values)):
            if not np.isfinite(outputs).all():
                raise ValueError(f"Cards returned NaN or infinity in its {name}")
        places, log_probs = sample_moves(logits, moves.offsets, self._rng)
        extras = {"inputs": inputs, "place": places, "log_prob": log_probs, "value": values}
        return moves.actions[moves.offsets[:-1] + places], extras
