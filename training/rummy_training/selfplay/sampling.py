"""Drawing moves from a network's logits, and the built-in networks as they play without torch."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from rummy_agents.networks.cards import network as cards
from rummy_agents.networks.cards.encoder import Encoder
from rummy_agents.networks.inputs import Inputs, Moves
from rummy_agents.networks.names import PLANES
from rummy_agents.networks.planes import network as planes
from rummy_agents.networks.planes import reading
from rummy_agents.networks.planes.tables import tables_of
from rummy_env import spec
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


class InNumpy(NamedTuple):
    """`cards` or `planes` without torch."""

    encode: Callable[..., Inputs]
    """From observations, int8 masks and histories."""
    prepare: Callable[[Inputs, Moves], Any]
    """From those inputs, the ones for `forward`. They are larger, and cannot be cut into parts."""
    build: Callable[[Mapping[str, Array]], Any]
    """From the `state_dict` of `Cards` or `Planes`, a network with `forward` and `backward`."""

    @classmethod
    def of(cls, variant: str, name: str, options: Mapping[str, Any]) -> Self:
        if name == PLANES:
            read = partial(reading.read, tables_of(spec(variant)))
            return cls(reading.encode, read, partial(planes.Network, spec(variant)))
        encoder = Encoder(variant, options.get("facts", True), options.get("history", 0))
        return cls(encoder, _as_they_are, cards.Network)


def _as_they_are(inputs: Inputs, moves: Moves) -> Inputs:
    return inputs


class Sampler:
    """A policy for `SelfPlay` that samples from `cards` or `planes` in numpy.

    Its extras are the encoded "inputs", the move's "place" among the legal ones, its "log_prob",
    and the "value".
    """

    def __init__(
        self, variant: str, name: str, options: Mapping[str, Any], rng: np.random.Generator
    ) -> None:
        self._encode, self.prepare, self._build = InNumpy.of(variant, name, options)
        self._name, self._kinds, self._rng = name, spec(variant).action_kinds, rng
        self.history = options.get("history", 0)

    def load(self, weights: Mapping[str, Array]) -> None:
        self._network = self._build(weights)

    def __call__(self, turn: Turn) -> tuple[Array, dict[str, Any]]:
        inputs = self._encode(turn.observation, turn.action_mask.view(np.int8), turn.history)
        moves = Moves.of(inputs, self._kinds)
        logits, values, *_ = self._network.forward(self.prepare(inputs, moves), moves)
        for part, outputs in (("logits", logits), ("value", values)):
            if not np.isfinite(outputs).all():
                raise ValueError(f"{self._name} returned NaN or infinity in its {part}")
        places, log_probs = sample_moves(logits, moves.offsets, self._rng)
        extras = {"inputs": inputs, "place": places, "log_prob": log_probs, "value": values}
        return moves.actions[moves.offsets[:-1] + places], extras
