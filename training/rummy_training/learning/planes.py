"""`planes`: a network on the raw observation and mask, in plain torch. Copy it for your own."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rummy_agents.networks.planes.tables import CARDS, RANKS, tables_of
from rummy_env.spaces import Spec

MESSAGE = 8


class Tokens(NamedTuple):
    """The cards' tokens and the legal moves of a batch, on their way from `encode` to `decode`."""

    cards: Tensor
    chooser: Tensor
    """The row of each legal move."""
    action: Tensor
    named: Tensor
    """The tokens of the cards that each move names."""
    tally: Tensor
    """The number of legal moves of each kind, for each row."""


class Planes(nn.Module):
    """Reads the observation's fields and the mask, and nothing that is computed from them.

    Each card in the hand or on top of the discards is a token, and all tokens share their weights.
    A token sees every field at its own card, and a few fields at its neighbours: the two ranks on
    each side, and the other suits. An action's logit comes from the tokens of the cards it names.
    A subclass can put a memory or a further head between `encode` and `decode`.

    Args:
        spec: The game, from `rummy_env.spec`.
        width: The units for one token. The summary of the position has twice as many.
        depth: The rounds in which neighbouring tokens exchange messages.
    """

    def __init__(self, spec: Spec, width: int = 48, depth: int = 1) -> None:
        super().__init__()
        self.options = {"width": width, "depth": depth}
        self.kinds, self.tables = len(spec.kind_names), _Tables(spec)
        inputs, pools = 2 * self.tables.columns.shape[1] + self.kinds, len(self.tables.tokens)
        self.card, self.rank = nn.Linear(inputs, width), nn.Embedding(RANKS, width)
        self.send = nn.ModuleList(nn.Linear(width, MESSAGE) for _ in range(depth))
        self.receive = nn.ModuleList(nn.Linear(7 * MESSAGE + width, width) for _ in range(depth))
        self.summary = nn.Linear(
            3 * len(self.tables.numbers) + pools * width + self.kinds, 2 * width
        )
        self.think, self.tell = nn.Linear(2 * width, 2 * width), nn.Linear(2 * width, width)
        self.move, self.group = nn.Linear(width, width), nn.Embedding(spec.num_actions, width)
        self.logit, self.heads = nn.Linear(width, 1), nn.Linear(2 * width, self.kinds + 1)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                gain = 0.01 if layer in (self.logit, self.heads) else 1.0
                nn.init.normal_(layer.weight, std=gain * layer.in_features**-0.5)
                nn.init.zeros_(layer.bias)
            elif isinstance(layer, nn.Embedding):
                nn.init.normal_(layer.weight, std=0.1)

    def forward(self, observation: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of all actions, -1e9 for illegal ones, and the value. Arrays serve too."""
        return self.decode(*self.encode(observation, action_mask))

    def encode(self, observation: Tensor, action_mask: Tensor) -> tuple[Tensor, Tokens]:
        """The summary of each position, of shape (n, 2 * width), and what else `decode` needs."""
        tables, weight = self.tables, self.card.weight
        seen = torch.as_tensor(observation, device=weight.device).to(weight.dtype)
        mask = torch.as_tensor(action_mask, device=weight.device).bool()
        size = len(seen)

        # Number the tokens. A card that is no token gets the number of an extra row of zeros.
        copies = torch.stack([seen[:, start : start + CARDS] for start in tables.tokens], dim=2)
        holder, card = copies.sum(dim=2).nonzero(as_tuple=True)
        token = holder.new_full((size, CARDS + 1), len(card))
        token[holder, card] = torch.arange(len(card), device=weight.device)
        chooser, action = _legal(mask)
        kind, named = tables.kind[action], token[chooser[:, None], tables.cards[action]]

        counts = seen.take(holder[:, None] * seen.shape[1] + tables.columns[card])
        allowed = seen.new_zeros(len(card) + 1, self.kinds)
        allowed[named, kind[:, None]] = 1
        inputs = torch.cat([counts.clamp(max=1), counts.clamp(min=1).log(), allowed[:-1]], dim=1)
        cards = (self.card(inputs) + self.rank.weight.index_select(0, card % RANKS)).relu()
        neighbours = token[holder[:, None], tables.neighbours[card]]
        for send, receive in zip(self.send, self.receive, strict=True):
            messages = _rows(send(cards), neighbours).flatten(1)
            cards = cards + receive(torch.cat([cards, messages], dim=1)).relu()

        # The summary: the other numbers at three scales, the pooled tokens, and the legal kinds.
        numbers = seen.index_select(1, tables.numbers)
        scales = [1 - (-numbers / scale).exp() for scale in (1, 4, 16)]
        pools = (cards[:, None] * copies[holder, card][..., None]).flatten(1)
        pooled = pools.new_zeros(size, pools.shape[1]).index_add(0, holder, pools) / 4
        tally = torch.bincount(chooser * self.kinds + kind, minlength=size * self.kinds)
        tally = tally.view(size, self.kinds).to(seen.dtype)
        summary = self.summary(torch.cat([*scales, pooled, tally.clamp(max=1)], dim=1)).relu()
        return summary + self.think(summary).relu(), Tokens(cards, chooser, action, named, tally)

    def decode(self, summary: Tensor, tokens: Tokens) -> tuple[Tensor, Tensor]:
        """The logits and the value."""
        cards, chooser, action, named, tally = tokens
        tables, heads = self.tables, self.heads(summary)
        moves = _rows(self.move(cards), named).sum(dim=1)
        moves = moves + self.group.weight.index_select(0, tables.group[action])
        moves = moves + self.tell(summary).index_select(0, chooser)

        # Minus log(tally), so that a new network chooses evenly among the kinds of move.
        kinds = heads[:, :-1] - tally.clamp(min=1).log()
        legal = self.logit(moves.relu())[:, 0] + kinds.take(
            chooser * self.kinds + tables.kind[action]
        )
        logits = legal.new_full((len(summary), len(tables.kind)), -1e9)
        return logits.index_put_((chooser, action), legal), heads[:, -1]


def _legal(mask: Tensor) -> tuple[Tensor, ...]:
    """The row and the action of each legal move. On a CPU, numpy finds them many times faster."""
    if not mask.is_cpu:
        return mask.nonzero(as_tuple=True)
    return tuple(map(torch.from_numpy, np.divmod(np.flatnonzero(mask.numpy()), mask.shape[1])))


def _rows(values: Tensor, numbers: Tensor) -> Tensor:
    """The rows with these numbers, and zeros for the number after the last row."""
    padded = nn.functional.pad(values, (0, 0, 0, 1))
    return padded.index_select(0, numbers.flatten()).unflatten(0, numbers.shape)


class _Tables(nn.Module):
    """The game's `Tables`, on the network's device."""

    columns: Tensor
    numbers: Tensor
    neighbours: Tensor
    cards: Tensor
    kind: Tensor
    group: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        tables = tables_of(spec)._asdict()
        self.tokens: list[int] = tables.pop("tokens").tolist()
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table), persistent=False)
