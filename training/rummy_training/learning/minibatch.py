"""A minibatch of steps as tensors, and the ways to cut a rollout into minibatches."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec
from rummy_training.learning.legal_moves import dense
from rummy_training.learning.oracle import hands_of
from rummy_training.selfplay import Steps


class Picks(NamedTuple):
    rows: Array
    widths: Sequence[int] = ()
    """For sequences: `rows` holds their first steps, then their second. How many of each."""


class Minibatch:
    """What a `loss` function gets. Each tensor has one row a step, and is made when first read."""

    network: nn.Module
    """The module that is being trained."""
    value: Tensor
    """The value now, from the critic if there is one. It has a gradient."""
    log_prob: Tensor
    """The log-probability now of the action that was taken. It has a gradient."""
    outputs: dict[Any, Tensor]
    """The further outputs of `forward`, by name or by place. They have gradients."""
    terms: dict[str, Tensor]
    """PPO's own terms with their coefficients: "policy", "value", "kl" and "entropy"."""
    remaining: float
    """The share of the run that remains, from 1 down to 0."""

    def __init__(self, spec: Spec, steps: Steps, picks: Picks, device: torch.device) -> None:
        self._spec, self._steps, self._picks, self._device = spec, steps, picks, device
        self._legal: Any = None  # The owner, action and log-probability of each legal move.
        self._advantage_scale = 1.0

    def __len__(self) -> int:
        return len(self._picks.rows)

    def _column(self, array: Array) -> Tensor:
        return torch.from_numpy(array.take(self._picks.rows, axis=0)).to(self._device)

    @cached_property
    def observation(self) -> Tensor:
        """float32, as `forward` gets it."""
        return self._column(self._steps.observation).float()

    @cached_property
    def action_mask(self) -> Tensor:
        """bool, as `forward` gets it."""
        return self._column(self._steps.action_mask)

    @cached_property
    def history(self) -> Tensor:
        """int64, with as many events as `forward` reads."""
        return self._column(self._steps.history).long()

    @cached_property
    def state(self) -> Tensor:
        """float32: the game's `state()`, which shows the hidden cards."""
        return self._column(self._steps.state).float()

    @cached_property
    def hands(self) -> Tensor:
        """The hands in `state`, of shape (n, seats, 53). `hands[:, 1]` is the next player's."""
        return hands_of(self._spec, self.state)

    @cached_property
    def action(self) -> Tensor:
        """The action that was taken."""
        return self._column(self._steps.action)

    @cached_property
    def log_probs(self) -> Tensor:
        """The log-probabilities now of all actions, -1e9 for illegal ones. They have gradients."""
        owners, actions, log_probs = self._legal
        return dense(log_probs, owners, actions, (len(self), self._spec.num_actions))

    @cached_property
    def old_log_prob(self) -> Tensor:
        """The log-probability of the action when it was taken."""
        return self._column(self._steps.extras["log_prob"])

    @cached_property
    def old_value(self) -> Tensor:
        """The value from which the advantage was estimated."""
        return self._column(self._steps.extras["value"])

    @cached_property
    def advantage(self) -> Tensor:
        """The GAE advantage, divided by the standard deviation over the rollout."""
        return self._raw_advantage / self._advantage_scale

    @cached_property
    def returns(self) -> Tensor:
        """The target of the value: the lambda-return."""
        return self.old_value + self._raw_advantage

    @cached_property
    def _raw_advantage(self) -> Tensor:
        return self._column(self._steps.extras["advantage"])


def shuffled(steps: Steps, parts: int, rng: np.random.Generator) -> list[Picks]:
    return [Picks(rows) for rows in np.array_split(rng.permutation(len(steps)), parts)]


def shuffled_sequences(
    steps: Steps, parts: int, rng: np.random.Generator, length: int
) -> list[Picks]:
    """Minibatches of sequences: up to `length` successive decisions of one seat in one game."""
    rows = np.lexsort((steps.seat, steps.game))  # A stable sort, so each seat's stay in order.
    continues = np.append(False, steps.next[rows[:-1]] == rows[1:])
    places = np.arange(len(rows))
    times = (places - np.maximum.accumulate(np.where(continues, 0, places))) % length
    sequences = np.cumsum(times == 0) - 1
    lengths = np.bincount(sequences)
    order = rng.permutation(len(lengths))
    part_of = np.empty_like(order)
    part_of[order] = (np.cumsum(lengths[order]) - lengths[order]) * parts // len(rows)
    # Longest first, so that the sequences which go on are always the first ones.
    packed = np.lexsort((sequences, -lengths[sequences], times, part_of[sequences]))
    cuts = np.searchsorted(part_of[sequences][packed], np.arange(1, parts))
    return [Picks(rows[x], np.bincount(times[x]).tolist()) for x in np.split(packed, cuts)]
