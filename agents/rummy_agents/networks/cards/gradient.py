"""The gradient of the `cards` network in numpy. Its layers are too small for torch's autograd."""

from typing import Any

import numpy as np

from rummy_agents.networks.cards.network import Network, Pass
from rummy_agents.networks.inputs import Inputs, Moves
from rummy_env.kernels.jit import Array, entry


def backward(
    network: Network, inputs: Inputs, moves: Moves, done: Pass, of_logits: Array, of_values: Array
) -> dict[str, Array]:
    """The gradient for each weight by its name, from those for the outputs of a forward pass."""
    found: dict[str, Array] = {}
    weight, summary, size = network.weight, done.wholes[-1], len(inputs.counts)

    def layer(name: str, given: Array, of_outputs: Array, of_bias: Any = None) -> None:
        if of_bias is None:
            of_bias = np.ones(len(of_outputs), np.float32) @ of_outputs
        found[f"layers.{name}.weight"], found[f"layers.{name}.bias"] = of_outputs.T @ given, of_bias

    of_told, of_tell = np.empty_like(done.told), np.zeros_like(done.pooled)
    of_kinds = np.zeros((size, len(weight["kind"])), np.float32)
    given = done.told, weight["logit"][0], moves.owners, moves.kinds
    _through_moves(given, of_logits, of_told, of_tell, of_kinds)
    layer("logit", done.told, of_logits[:, None])
    layer("tell", summary, of_tell)
    layer("move", done.movers, of_told, found["layers.tell.bias"].copy())
    layer("kind", summary, of_kinds)
    layer("value", summary, of_values[:, None])

    heads = np.hstack([of_tell, of_kinds, of_values[:, None]])
    of_whole = heads @ np.vstack([weight["tell"], weight["kind"], weight["value"]])
    for place, name in reversed(list(enumerate(network.residual))):
        before, after = done.wholes[place : place + 2]
        of_layer = of_whole * (after > before)
        layer(name, before, of_layer)
        of_whole += of_layer @ weight[name]
    of_whole *= done.wholes[0] > 0
    layer("context", inputs.context, of_whole)
    layer("pooled", done.pooled, of_whole)

    of_cards = np.empty_like(done.cards)
    sources = of_whole @ weight["pooled"], of_told @ weight["move"]
    _through_cards((done.cards, inputs.counts, moves.rows), *sources, of_cards)
    layer("card", inputs.rows, of_cards)
    return found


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
