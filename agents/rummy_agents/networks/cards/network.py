"""The `cards` network in numpy. `rummy_training.Cards` states the same layers in torch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.networks.cards.encoder import Encoder
from rummy_agents.networks.inputs import Inputs, Moves
from rummy_env.kernels.jit import Array, entry


def layer_sizes(encoder: Encoder, width: int, depth: int) -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each linear layer."""
    whole = 2 * width
    return {
        "card": (encoder.row_size, width),
        "context": (encoder.context_size, whole),
        "pooled": (width, whole),
        **{f"whole{n}": (whole, whole) for n in range(depth)},
        "tell": (whole, width),
        "move": (width, width),
        "logit": (width, 1),
        "kind": (whole, int(encoder.kinds.max()) + 1),
        "value": (whole, 1),
    }


class Pass(NamedTuple):
    """The outputs of the network, and the activations that its gradient needs."""

    logits: Array
    """One for each move."""
    values: Array
    cards: Array
    """For each row."""
    pooled: Array
    wholes: list[Array]
    """The summary of each position, before the residual layers and after each."""
    movers: Array
    """The rows of `cards` that stand for a move."""
    told: Array


class Network:
    """The rows are pooled into a summary of the position, which then tells each move what matters.

    The logits are added to the prior, so a new network chooses evenly among the kinds of move.
    `weights` are float32, and are named as in the `state_dict` of `Cards`.
    """

    def __init__(self, weights: Mapping[str, Array]) -> None:
        names = {key.split(".")[1] for key in weights}
        self.weight = {name: weights[f"layers.{name}.weight"] for name in names}
        self.bias = {name: np.array(weights[f"layers.{name}.bias"]) for name in names}
        self.residual = [f"whole{n}" for n in range(sum(x.startswith("whole") for x in names))]

    def forward(self, inputs: Inputs, moves: Moves) -> Pass:
        cards = inputs.rows @ self.weight["card"].T
        pooled = np.zeros((len(inputs.counts), cards.shape[1]), np.float32)
        _activate_and_pool(cards, self.bias["card"], inputs.counts, pooled)
        wholes = [_relu(self._layer("context", inputs.context) + self._layer("pooled", pooled))]
        for name in self.residual:
            wholes.append(wholes[-1] + _relu(self._layer(name, wholes[-1])))

        movers = cards.take(moves.rows, axis=0)
        told = movers @ self.weight["move"].T
        _tell(told, self._layer("tell", wholes[-1]) + self.bias["move"], moves.offsets)
        kinds = self._layer("kind", wholes[-1])
        of_kind = kinds.take(moves.owners * kinds.shape[1] + moves.kinds)
        logits = self._layer("logit", told)[:, 0] + of_kind + moves.prior
        values = self._layer("value", wholes[-1])[:, 0]
        return Pass(logits, values, cards, pooled, wholes, movers, told)

    def _layer(self, name: str, inputs: Array) -> Array:
        outputs: Array = inputs @ self.weight[name].T
        outputs += self.bias[name]
        return outputs


def _relu(values: Array) -> Any:
    return np.maximum(values, 0, out=values)


@entry
def _activate_and_pool(cards: Array, bias: Array, counts: Array, pooled: Array) -> None:
    """Add the bias, apply ReLU, and take each decision's mean, all while a row is in the cache."""
    row = 0
    for decision in range(len(counts)):
        mean, share = pooled[decision], np.float32(1 / counts[decision])
        for _ in range(counts[decision]):
            card = cards[row]
            for unit in range(len(card)):
                active = np.maximum(card[unit] + bias[unit], np.float32(0))
                card[unit] = active
                mean[unit] += share * active
            row += 1


@entry
def _tell(told: Array, news: Array, offsets: Array) -> None:
    """Add each decision's row of `news` to its moves, and apply ReLU."""
    for decision in range(len(news)):
        own = news[decision]
        for move in range(offsets[decision], offsets[decision + 1]):
            row = told[move]
            for unit in range(len(row)):
                row[unit] = np.maximum(row[unit] + own[unit], np.float32(0))
