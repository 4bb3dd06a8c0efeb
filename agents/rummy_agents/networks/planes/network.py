"""The layers of `planes`, forwards and backwards."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.networks.inputs import Moves
from rummy_agents.networks.layers import Gradients, Layers, relu
from rummy_agents.networks.planes.reading import Reading
from rummy_agents.networks.planes.tables import RANKS, tables_of
from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec


class Pass(NamedTuple):
    """The outputs of the network, and the activations that its gradient needs."""

    logits: Array
    """One for each move."""
    values: Array
    cards: list[Array]
    """The tokens before the rounds of messages, and after each."""
    messages: list[Array]
    overview: Array
    """The input of the summary."""
    summaries: tuple[Array, Array]
    """Before and after the residual layer."""
    moves: Array


class Network:
    """`weights` are float32, and are named as in the `state_dict` of `Planes`."""

    def __init__(self, spec: Spec, weights: Mapping[str, Array]) -> None:
        self._tables, self._layers, self._weights = tables_of(spec), Layers(weights), weights
        self._rounds = range(sum(key.startswith("send.") for key in weights) // 2)
        # Each token has one rank, so the rank's embedding and the bias are 13 more inputs.
        ranks = weights["rank.weight"] + weights["card.bias"]
        self._first = np.ascontiguousarray(np.vstack([weights["card.weight"].T, ranks]))
        self._width, scaled = ranks.shape[1], 3 * len(self._tables.numbers)
        self._pooled = slice(scaled, scaled + len(self._tables.tokens) * self._width)

    def forward(self, reading: Reading, moves: Moves) -> Pass:
        layers, width, size = self._layers, self._width, len(reading.context)
        cards, messages = [relu(reading.inputs.add(_zeros(reading.tokens, width), self._first))], []
        for n in self._rounds:
            sent, receive = layers(f"send.{n}", cards[-1]), layers.weight(f"receive.{n}")
            messages.append(_zeros(len(sent), receive.shape[1] - width))
            reading.neighbours.add(messages[-1].reshape(-1, sent.shape[1]), sent)
            news = cards[-1] @ receive[:, :width].T
            news += messages[-1] @ receive[:, width:].T
            news += layers.bias(f"receive.{n}")
            cards.append(np.add(relu(news), cards[-1], out=news))

        pooled = _zeros(size, self._pooled.stop - self._pooled.start)
        reading.pools.add(pooled.reshape(-1, width), cards[-1])
        scaled, legal_kinds = np.split(reading.numbers, [self._pooled.start], axis=1)
        overview = np.hstack([scaled, pooled, legal_kinds])
        first = relu(layers("summary", overview))
        summary = first + relu(layers("think", first))

        told = reading.named.add(_zeros(len(moves.actions), width), layers("move", cards[-1]))
        reading.groups.add(told, np.array(self._weights["group.weight"]))
        relu(reading.owners.add(told, layers("tell", summary)))
        heads = layers("heads", summary)
        kinds = heads[:, :-1] - np.log(np.maximum(reading.tally, 1))
        logits = layers("logit", told)[:, 0] + kinds[moves.owners, moves.kinds]
        kept = cards, messages, overview, (first, summary), told
        return Pass(logits, heads[:, -1].copy(), *kept)

    def backward(
        self, reading: Reading, moves: Moves, done: Pass, of_logits: Array, of_values: Array
    ) -> dict[str, Array]:
        """The gradient for each weight by its name, from those for the outputs of `forward`."""
        back, width = Gradients(self._layers), self._width
        (first, summary), (size, kinds) = done.summaries, reading.tally.shape
        back.note("logit", done.moves, of_logits[:, None])
        of_told = np.multiply(done.moves > 0, self._layers.weight("logit"))
        of_told *= of_logits[:, None]
        of_groups = np.zeros(self._weights["group.weight"].shape, np.float32)
        back["group.weight"] = reading.groups.add_back(of_groups, of_told)

        places = moves.owners * (kinds + 1) + moves.kinds
        of_heads = np.bincount(places, of_logits, size * (kinds + 1)).reshape(size, kinds + 1)
        of_heads[:, -1] = of_values
        of_tell = reading.owners.add_back(_zeros(size, width), of_told)
        of_summary = back.through("heads", summary, of_heads.astype(np.float32))
        of_summary += back.through("tell", summary, of_tell)
        of_summary += back.through("think", first, of_summary * (summary > first))
        of_summary *= first > 0
        back.note("summary", done.overview, of_summary)
        of_pooled = of_summary @ self._layers.weight("summary")[:, self._pooled]

        of_move = reading.named.add_back(np.zeros_like(done.cards[-1]), of_told)
        of_cards = back.through("move", done.cards[-1], of_move)
        reading.pools.add_back(of_cards, of_pooled.reshape(-1, width))
        for n in reversed(self._rounds):
            self._back_through_round(n, reading, done, of_cards, back)
        of_cards *= done.cards[0] > 0
        of_first = reading.inputs.add_back(np.zeros_like(self._first), of_cards)
        back["card.weight"], back["rank.weight"] = of_first[:-RANKS].T, of_first[-RANKS:]
        back["card.bias"] = back["rank.weight"].sum(axis=0)
        return back

    def _back_through_round(
        self, n: int, reading: Reading, done: Pass, of_cards: Array, back: Gradients
    ) -> None:
        """Turn the gradient for the tokens after a round into that for the tokens before it."""
        (before, after), width = done.cards[n : n + 2], self._width
        of_news, receive = of_cards * (after > before), self._layers.weight(f"receive.{n}")
        back.note(f"receive.{n}", before, of_news)
        parts = back[f"receive.{n}.weight"], of_news.T @ done.messages[n]
        back[f"receive.{n}.weight"] = np.hstack(parts)
        of_sent = _zeros(len(before), len(self._layers.weight(f"send.{n}")))
        of_messages = (of_news @ receive[:, width:]).reshape(-1, of_sent.shape[1])
        reading.neighbours.add_back(of_sent, of_messages)
        of_cards += of_news @ receive[:, :width]
        of_cards += back.through(f"send.{n}", before, of_sent)


def _zeros(*shape: int) -> Any:
    return np.zeros(shape, np.float32)
