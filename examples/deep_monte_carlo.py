"""Deep Monte Carlo, as in DouZero (Zha et al., 2021).

    python examples/deep_monte_carlo.py american    # or robbers, or tiny

Every seat plays epsilon-greedily by one Q-network, and Q(s, a) is regressed on the final reward of
the game. There is no bootstrapping and no policy gradient.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rummy_training import SelfPlay, Turn

SCALE = 0.05
"""The reward that one unit of a logit stands for. Actions differ far less than positions do."""


def q_values(network: nn.Module, turn: Turn) -> Tensor:
    """A dueling head. The best action has the highest logit, so a checkpoint plays greedily."""
    mask = torch.from_numpy(turn.action_mask)
    logits, value = network(torch.from_numpy(turn.observation).float(), mask)
    mean = logits.where(mask, 0).sum(dim=1) / mask.sum(dim=1)
    return (SCALE * logits + (value - SCALE * mean)[:, None]).masked_fill(~mask, -1e9)


def train(
    network: nn.Module,
    variant: str,
    steps: int,
    seed: int = 0,
    *,
    rollout: int = 4096,
    batch_size: int = 512,
    learning_rate: float = 3e-3,
    epsilon: float = 0.1,
    **options: Any,
) -> Iterator[int]:
    games = SelfPlay(variant, num_envs=256, seed=seed, **options)
    rng = np.random.default_rng(seed)
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99))

    @torch.no_grad()
    def policy(turn: Turn) -> Any:
        actions = q_values(network, turn).numpy().argmax(axis=1)
        explores = rng.random(len(turn)) < epsilon
        masks = turn.action_mask[explores]
        actions[explores] = (rng.uniform(1, 2, masks.shape) * masks).argmax(axis=1)
        return actions

    samples = 0
    while samples < steps:
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - samples / steps)
        data = games.collect(policy, rollout, whole_games=True)
        for rows in np.array_split(rng.permutation(len(data)), len(data) // batch_size):
            batch = data[rows]
            q = q_values(network, batch).gather(1, torch.from_numpy(batch.action)[:, None])[:, 0]
            loss = (q - torch.from_numpy(batch.returns)).square().mean()

            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
        samples += len(data)
        yield samples


if __name__ == "__main__":
    from harness import main

    main(train, __doc__)
