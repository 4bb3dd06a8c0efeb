"""The `cards` network in numpy. `rummy_training.Cards` states the same layers in torch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.networks.cards.encoder import Encoder
from rummy_agents.networks.inputs import Inputs, Moves
from rummy_agents.networks.layers import Gradients, Layers, relu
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
        self._layers = Layers(weights, "layers.")
        depth = sum(key.startswith("layers.whole") for key in weights) // 2
        self._residual = [f"whole{n}" for n in range(depth)]

    def forward(self, inputs: Inputs, moves: Moves) -> Pass:
        layers = self._layers
        cards = inputs.rows @ layers.weight("card").T
        pooled = np.zeros((len(inputs.counts), cards.shape[1]), np.float32)
        _activate_and_pool(cards, np.array(layers.bias("card")), inputs.counts, pooled)
        wholes = [relu(layers("context", inputs.context) + layers("pooled", pooled))]
        for name in self._residual:
            wholes.append(wholes[-1] + relu(layers(name, wholes[-1])))

        movers = cards.take(moves.rows, axis=0)
        told = movers @ layers.weight("move").T
        _tell(told, layers("tell", wholes[-1]) + layers.bias("move"), moves.offsets)
        kinds = layers("kind", wholes[-1])
        of_kind = kinds.take(moves.owners * kinds.shape[1] + moves.kinds)
        logits = layers("logit", told)[:, 0] + of_kind + moves.prior
        values = layers("value", wholes[-1])[:, 0]
        return Pass(logits, values, cards, pooled, wholes, movers, told)

    def backward(
        self, inputs: Inputs, moves: Moves, done: Pass, of_logits: Array, of_values: Array
    ) -> dict[str, Array]:
        """The gradient for each weight by its name, from those for the outputs of `forward`."""
        back, summary = Gradients(self._layers), done.wholes[-1]
        of_told, of_tell = np.empty_like(done.told), np.zeros_like(done.pooled)
        of_kinds = np.zeros((len(summary), len(self._layers.bias("kind"))), np.float32)
        given = done.told, self._layers.weight("logit")[0], moves.owners, moves.kinds
        _through_moves(given, of_logits, of_told, of_tell, of_kinds)
        back.note("logit", done.told, of_logits[:, None])
        of_movers = back.through("move", done.movers, of_told)

        of_whole = back.through("tell", summary, of_tell)
        of_whole += back.through("kind", summary, of_kinds)
        of_whole += back.through("value", summary, of_values[:, None])
        for place, name in reversed(list(enumerate(self._residual))):
            before, after = done.wholes[place : place + 2]
            of_whole += back.through(name, before, of_whole * (after > before))
        of_whole *= done.wholes[0] > 0
        back.note("context", inputs.context, of_whole)
        of_pooled = back.through("pooled", done.pooled, of_whole)

        of_cards = np.empty_like(done.cards)
        _through_cards((done.cards, inputs.counts, moves.rows), of_pooled, of_movers, of_cards)
        back.note("card", inputs.rows, of_cards)
        return back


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


@entry
def _through_moves(
    given: Any, of_logits: Array, of_told: Array, of_tell: Array, of_kinds: Array
) -> None:
    told, weight, owners, kinds = given
    for move in range(len(told)):
        of_logit, active = of_logits[move], told[move]
        own, total = of_told[move], of_tell[owners[move]]
        of_kinds[owners[move], kinds[move]] += of_logit
        for unit in range(len(own)):
            part = of_logit * weight[unit] * np.float32(active[unit] > 0)
            own[unit] = part
            total[unit] += part


@entry
def _through_cards(given: Any, of_pooled: Array, of_movers: Array, of_cards: Array) -> None:
    cards, counts, rows_of_moves = given
    row = move = 0
    for decision in range(len(counts)):
        pooled, share = of_pooled[decision], np.float32(1 / counts[decision])
        for _ in range(counts[decision]):
            active, own = cards[row], of_cards[row]
            if move < len(rows_of_moves) and rows_of_moves[move] == row:
                mover = of_movers[move]
                for unit in range(len(own)):
                    own[unit] = (share * pooled[unit] + mover[unit]) * np.float32(active[unit] > 0)
                move += 1
            else:
                for unit in range(len(own)):
                    own[unit] = share * pooled[unit] * np.float32(active[unit] > 0)
            row += 1
