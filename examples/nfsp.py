"""Neural fictitious self-play (Heinrich and Silver, 2016).

    python examples/nfsp.py american    # or robbers, or tiny

A Q-network learns a best response by DQN. `network`, the result, learns their average from a
reservoir. In each game, a seat plays the best response with probability `eta`, else the average.
"""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rummy_training import SelfPlay, Turn

SCALE = 0.05
"""The reward that one unit of a logit stands for. Actions differ far less than positions do."""
RESPONDS, AVERAGES = 1, 2


def forward(network: nn.Module, observation: Any, action_mask: Any, dueling: bool) -> Tensor:
    """The logits, or Q-values from a dueling head."""
    mask = torch.from_numpy(action_mask)
    out, value = network(torch.from_numpy(observation).float(), mask)
    if dueling:
        out = SCALE * out + (value - SCALE * out.where(mask, 0).sum(1) / mask.sum(1))[:, None]
    return out.masked_fill(~mask, -1e9)


class Memory:
    """Keeps the latest rows, or as a reservoir a uniform sample of all rows."""

    def __init__(self, size: int, reservoir: bool, rng: np.random.Generator) -> None:
        self.size, self.reservoir, self.rng, self.seen = size, reservoir, rng, 0
        self.columns: list[Any] = []

    def add(self, *columns: Any) -> None:
        self.columns = self.columns or [
            np.zeros_like(x, shape=(self.size, *x.shape[1:])) for x in columns
        ]
        counts = self.seen + np.arange(len(columns[0]))
        later = self.rng.integers(counts + 1) if self.reservoir else counts % self.size
        places = np.where(counts < self.size, counts, later)
        for kept, column in zip(self.columns, columns, strict=True):
            kept[places[places < self.size]] = column[places < self.size]
        self.seen += len(counts)

    def sample(self, count: int) -> list[Any]:
        rows = self.rng.integers(min(self.seen, self.size), size=count)
        return [column[rows] for column in self.columns]


def train(
    network: nn.Module,
    variant: str,
    steps: int,
    seed: int = 0,
    *,
    rollout: int = 2048,
    batch_size: int = 256,
    updates: int = 6,
    learning_rate: float = 3e-3,
    eta: float = 0.25,
    epsilon: float = 0.1,
    **options: Any,
) -> Iterator[int]:
    games = SelfPlay(variant, num_envs=512, seed=seed, memory_size=1, **options)
    rng = np.random.default_rng(seed)
    q_network, target = copy.deepcopy(network), copy.deepcopy(network).requires_grad_(False)
    optimizer = torch.optim.Adam([*network.parameters(), *q_network.parameters()])
    replay, reservoir = Memory(50_000, False, rng), Memory(200_000, True, rng)

    @torch.no_grad()
    def policy(turn: Turn) -> tuple[Any, dict[str, Any]]:
        # A seat draws its role at its first decision of a game, and keeps it in its memory.
        fresh = rng.choice([RESPONDS, AVERAGES], turn.memory.shape, p=[eta, 1 - eta])
        roles = np.where(turn.memory == 0, fresh, turn.memory)
        responds = roles[:, 0] == RESPONDS
        scores = torch.zeros(turn.action_mask.shape)
        for rows, net in ((responds, q_network), (~responds, network)):
            if rows.any():
                scores[rows] = forward(net, turn.observation[rows], turn.action_mask[rows], False)
        explores = responds & (rng.random(len(turn)) < epsilon)
        scores[explores] = scores[explores].where(scores[explores] == -1e9, 0)
        totals = scores.softmax(dim=1).cumsum(dim=1)
        drawn = torch.searchsorted(totals, torch.rand(len(turn), 1) * totals[:, -1:], right=True)
        greedy = responds & ~explores
        actions = np.where(greedy, scores.numpy().argmax(axis=1), drawn[:, 0])
        return actions, {"greedy": greedy, "memory": roles}

    for samples in range(0, steps, rollout):
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - samples / steps)
        data = games.collect(policy, rollout)
        moves = data.observation, data.action_mask, data.action
        replay.add(*moves, data.reward, data.done, data.next_observation, data.next_action_mask)
        reservoir.add(*(column[data.extras["greedy"]] for column in moves))

        target.load_state_dict(q_network.state_dict())
        for _ in range(updates):
            seen, mask, action, reward, done, next_seen, next_mask = replay.sample(batch_size)
            goal = torch.from_numpy(reward)
            goal[~done] += forward(target, next_seen[~done], next_mask[~done], True).amax(dim=1)
            q = forward(q_network, seen, mask, True)[np.arange(batch_size), action]
            seen, mask, action = reservoir.sample(batch_size)
            logits = forward(network, seen, mask, False)
            imitation_loss = nn.functional.cross_entropy(logits, torch.from_numpy(action))

            optimizer.zero_grad()
            ((q - goal).square().mean() + imitation_loss).backward()
            optimizer.step()
        yield samples + rollout


if __name__ == "__main__":
    from harness import main

    main(train, __doc__)
