"""The hooks of `train`, as docs/algorithms.md shows them.

rummy train american --network examples.hooks:Recurrent
"""

from typing import Any

from torch import Tensor, nn

import rummy_env
from rummy_training import Planes, Steps


class CentralCritic(Planes):
    def __init__(self, spec: Any, width: int = 32) -> None:
        super().__init__(spec, width)
        self.size, self.actions = spec.observation_size, spec.num_actions
        self.hidden = nn.Linear(len(spec.state_high) - self.size, 2 * width)
        self.judge = nn.Linear(2 * width, 1)

    def critic(self, observation: Tensor, state: Tensor) -> Tensor:
        no_moves = observation.new_zeros(len(observation), self.actions)
        summary, _ = self.encode(observation, no_moves)
        counts = state[:, self.size :].clamp(max=2)  # this also hides the stock's order
        hidden = self.hidden(counts / 10)
        return self.judge((summary + hidden).relu()).squeeze(1)


class Guesser(Planes):
    def __init__(self, spec: Any, width: int = 32) -> None:
        super().__init__(spec, width)
        self.guess = nn.Linear(2 * width, 53)

    def forward(self, observation: Tensor, action_mask: Tensor) -> Any:
        summary, tokens = self.encode(observation, action_mask)
        return *self.decode(summary, tokens), {"next_hand": self.guess(summary)}


def guessing_loss(batch: Any) -> dict[str, Tensor]:
    held = (batch.hands[:, 1] > 0).float()
    logits = batch.outputs["next_hand"]
    return {"next_hand": nn.functional.binary_cross_entropy_with_logits(logits, held)}


class Recurrent(Planes):
    memory_size = 32

    def __init__(self, spec: Any, width: int = 32) -> None:
        super().__init__(spec, width)
        self.gru = nn.GRUCell(2 * width, self.memory_size)
        self.recall = nn.Linear(self.memory_size, 2 * width)

    def forward(self, observation: Tensor, action_mask: Tensor, memory: Tensor) -> Any:  # type: ignore[override]
        summary, tokens = self.encode(observation, action_mask)
        memory = self.gru(summary, memory)
        return *self.decode(summary + self.recall(memory), tokens), memory


def potential(observation: Any) -> Any:
    return -0.02 * rummy_env.spec("american").view(observation)["hand"].sum(axis=1)


def shaping(steps: Steps) -> Any:
    return steps.reward + potential(steps.next_observation) - potential(steps.observation)
