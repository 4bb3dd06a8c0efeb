"""A minibatch of steps as tensors, with what the network now makes of them."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from rummy_training.learning.legal_moves import dense, log_softmax, tensors
from rummy_training.learning.oracle import hands_of
from rummy_training.learning.policy import Policy
from rummy_training.learning.samples import Samples


class Minibatch:
    """What a `loss` function gets. Each tensor has one row a step, and is made when first read."""

    network: nn.Module
    """The module that is being trained."""
    value: Tensor
    """The value now, from the critic if there is one. It has a gradient."""
    own_value: Tensor
    """The value that `forward` returned, which is `value` unless there is a critic."""
    moves: Any
    """All legal moves, one after the other: each one's row in `owners`, and its `actions`."""
    move_log_probs: Tensor
    """The log-probability now of each of `moves`. It has a gradient."""
    log_prob: Tensor
    """The log-probability now of the action that was taken. It has a gradient."""
    outputs: dict[Any, Tensor]
    """The further outputs of `forward`, by name or by place. They have gradients."""
    terms: dict[str, Tensor]
    """PPO's own terms with their coefficients: "policy", "value", "kl" and "entropy".

    During imitation they are "imitation" and "value".
    """
    remaining: float
    """The share of the run that remains, from 1 down to 0."""

    def __init__(
        self, policy: Policy, samples: Samples, advantage_std: float, remaining: float
    ) -> None:
        self._spec, self._device, self._columns = policy.spec, policy.device, samples.columns
        self._advantage_std, self.remaining, self.network = advantage_std, remaining, policy.network
        self.moves = moves = tensors(samples.moves, policy.device)
        scores = policy.score(samples.inputs, samples.moves, samples.columns, samples.widths)
        self.move_log_probs = log_softmax(scores.logits, moves.owners, len(self))
        self.log_prob = self.move_log_probs.index_select(0, self._column("chosen"))
        self.value = self.own_value = scores.value
        if policy.has_critic:
            self.value = policy.critic(self.observation, self.state, scores.value)
        self.outputs = scores.further

    def __len__(self) -> int:
        return len(self._columns["chosen"])

    def _column(self, name: str) -> Tensor:
        return torch.from_numpy(self._columns[name]).to(self._device)

    @cached_property
    def observation(self) -> Tensor:
        """float32, as `forward` gets it."""
        return self._column("observation").float()

    @cached_property
    def action_mask(self) -> Tensor:
        """bool, as `forward` gets it."""
        return self._column("action_mask")

    @cached_property
    def history(self) -> Tensor:
        """int64, with as many events as `forward` reads."""
        return self._column("history").long()

    @cached_property
    def state(self) -> Tensor:
        """float32: the game's `state()`, which shows the hidden cards."""
        return self._column("state").float()

    @cached_property
    def hands(self) -> Tensor:
        """The hands in `state`, of shape (n, seats, 53). `hands[:, 1]` is the next player's."""
        return hands_of(self._spec, self.state)

    @cached_property
    def action(self) -> Tensor:
        """The action that was taken."""
        return self._column("action")

    @cached_property
    def log_probs(self) -> Tensor:
        """The log-probabilities now of all actions, -1e9 for illegal ones. They have gradients."""
        shape = len(self), self._spec.num_actions
        return dense(self.move_log_probs, self.moves.owners, self.moves.actions, shape)

    @cached_property
    def old_log_prob(self) -> Tensor:
        """The log-probability of the action when it was taken."""
        return self._column("log_prob")

    @cached_property
    def old_value(self) -> Tensor:
        """The value from which the advantage was estimated."""
        return self._column("value")

    @cached_property
    def advantage(self) -> Tensor:
        """The GAE advantage, divided by the standard deviation over the rollout."""
        return self._column("advantage") / self._advantage_std

    @cached_property
    def returns(self) -> Tensor:
        """The target of the value: the lambda-return."""
        return self.old_value + self._column("advantage")

    @cached_property
    def move_targets(self) -> Tensor:
        """During imitation, the teacher's probability of each of `moves`."""
        return self._column("teacher")
