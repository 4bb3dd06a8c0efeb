"""The `cards` network in torch. `rummy_agents.networks.cards` plays the same weights in numpy."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rummy_agents.checks import checked_rows
from rummy_agents.networks.cards.agent import plan
from rummy_agents.networks.inputs import NO_HISTORY, Moves
from rummy_env.spaces import Spec
from rummy_training.learning.legal_moves import dense, tensors


class Cards(nn.Module):
    """Scores each legal action from the cards around it and from facts computed by the rules.

    Its inputs are computed in numpy, so it has gradients for its weights, to any order, but none
    for the observation.

    Args:
        spec: The game, from `rummy_env.spec`.
        width: The units for one card or action. The summary of the position has twice as many.
        depth: The residual layers of that summary.
        facts: True for the default groups of computed inputs, False for none, or a list of names.
        history: The number of events from which to count what the others discarded and passed over.
    """

    def __init__(
        self,
        spec: Spec,
        width: int = 48,
        depth: int = 2,
        facts: bool | Iterable[str] = True,
        history: int = 0,
    ) -> None:
        super().__init__()
        facts = facts if isinstance(facts, bool) else list(facts)
        self.options = {"width": width, "depth": depth, "facts": facts, "history": history}
        self.encoder, sizes = plan(spec.variant, self.options)
        self.history_length = history
        layers = {name: nn.Linear(*size) for name, size in sizes.items()}
        for name, layer in layers.items():
            gain = 0.01 if name in ("logit", "kind", "value") else 1.0
            nn.init.normal_(layer.weight, std=gain * layer.in_features**-0.5)
            nn.init.zeros_(layer.bias)
        self.layers: Any = nn.ModuleDict(layers)

    def forward(
        self, observation: Any, action_mask: Any, history: Any = None
    ) -> tuple[Tensor, Tensor]:
        """The logits of all actions, -1e9 for illegal ones, and the value. Arrays serve too."""
        spec, weight = self.encoder.spec, self.layers["value"].weight
        if self.history_length and history is None:
            raise ValueError("this network reads the history, so forward needs one")
        events = _array(history).astype(np.int8) if self.history_length else NO_HISTORY
        rows = checked_rows(spec, _array(observation), _array(action_mask))
        if not rows[1].any(axis=1).all():
            raise ValueError("a mask has no legal action: the game is over or another seat's turn")
        inputs = self.encoder(*rows, events)
        moves = tensors(Moves.of(inputs, spec.action_kinds), weight.device, weight.dtype)
        given = tensors(inputs, weight.device, weight.dtype)
        logits, value = self.score(given, moves)
        return dense(logits, moves.owners, moves.actions, rows[1].shape), value

    def score(self, inputs: Any, moves: Any) -> tuple[Tensor, Tensor]:
        """The logits of the legal moves and the values, from `Inputs` and `Moves` of tensors."""
        layers = self.layers
        cards = layers["card"](inputs.rows).relu()
        pooled = _mean(cards, inputs.counts)
        whole = (layers["context"](inputs.context) + layers["pooled"](pooled)).relu()
        for name, layer in layers.items():
            if name.startswith("whole"):
                whole = whole + layer(whole).relu()
        told = layers["move"](cards.index_select(0, moves.rows))
        told = (told + layers["tell"](whole).index_select(0, moves.owners)).relu()
        kinds = layers["kind"](whole)
        of_kind = kinds.flatten().index_select(0, moves.owners * kinds.shape[1] + moves.kinds)
        return layers["logit"](told)[:, 0] + of_kind + moves.prior, layers["value"](whole)[:, 0]


def _array(values: Any) -> Any:
    return values.detach().cpu().numpy() if isinstance(values, Tensor) else np.asarray(values)


def _mean(rows: Tensor, counts: Tensor) -> Tensor:
    owners = torch.repeat_interleave(counts, output_size=len(rows))
    return rows.new_zeros(len(counts), rows.shape[1]).index_add_(0, owners, rows) / counts[:, None]
