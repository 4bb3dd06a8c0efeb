"""Magnetic mirror descent (Sokota et al., 2023) by self-play.

    python examples/mirror_descent.py american    # or robbers, or tiny

Each update maximises the advantage minus two KL divergences: one to the policy that played, in
place of PPO's clipping, and one to a fixed policy, the magnet. In a two-player zero-sum game, the
tabular form converges to a regularised equilibrium, which nears a Nash equilibrium as the
magnet's coefficient falls.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rummy_training import SelfPlay, Turn, gae


def forward(network: nn.Module, turn: Turn) -> tuple[Tensor, Tensor]:
    """The log-probabilities of all actions, and the value."""
    mask = torch.from_numpy(turn.action_mask)
    logits, value = network(torch.from_numpy(turn.observation).float(), mask)
    return logits.masked_fill(~mask, -1e9).log_softmax(dim=1), value


def magnet(action_mask: Any, kinds: Tensor) -> Tensor:
    """Log-probabilities that are uniform over the legal kinds of action, and within each kind."""
    counts = torch.from_numpy(action_mask).float() @ kinds
    return -(counts.clamp(min=1) * counts.count_nonzero(dim=1)[:, None]).log() @ kinds.T


def train(
    network: nn.Module,
    variant: str,
    steps: int,
    seed: int = 0,
    *,
    rollout: int = 8192,
    batch_size: int = 512,
    learning_rate: float = 3e-3,
    gae_lambda: float = 0.7,
    magnet_coef: float = 0.3,
    proximal_coef: float = 0.5,
    vf_coef: float = 0.5,
    **options: Any,
) -> Iterator[int]:
    games = SelfPlay(variant, num_envs=512, seed=seed, **options)
    rng = np.random.default_rng(seed)
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99))
    kinds = nn.functional.one_hot(torch.tensor(games.spec.action_kinds).long()).float()

    @torch.no_grad()
    def policy(turn: Turn) -> tuple[Any, dict[str, Any]]:
        log_probs, value = forward(network, turn)
        totals = log_probs.exp().cumsum(dim=1)
        action = torch.searchsorted(totals, torch.rand(len(turn), 1) * totals[:, -1:], right=True)
        return action[:, 0], {"log_prob": log_probs.gather(1, action)[:, 0], "value": value}

    for samples in range(0, steps, rollout):
        # The learning rate falls to 0, and the magnet's coefficient to a tenth.
        progress = samples / steps
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - progress)
        temperature = magnet_coef * 0.1**progress

        data = games.collect(policy, rollout)
        advantages = torch.from_numpy(gae(data, data.extras["value"], 1.0, gae_lambda))
        returns = advantages + torch.from_numpy(data.extras["value"])
        advantages, variance = advantages / (advantages.std() + 1e-3), returns.var() + 1e-2

        for rows in rng.permutation(rollout).reshape(-1, batch_size):
            batch = data[rows]
            log_probs, value = forward(network, batch)
            log_prob = log_probs.gather(1, torch.from_numpy(batch.action)[:, None])[:, 0]
            log_ratio = log_prob - torch.from_numpy(batch.extras["log_prob"])
            ratio = log_ratio.exp()

            # The first divergence is estimated from the sampled actions, and the second is exact.
            to_previous = ratio * log_ratio - ratio + 1
            to_magnet = (log_probs.exp() * (log_probs - magnet(batch.action_mask, kinds))).sum(1)
            gain = ratio * advantages[rows] - proximal_coef * to_previous - temperature * to_magnet
            value_loss = (value - returns[rows]).square() / variance

            optimizer.zero_grad()
            (vf_coef * value_loss - gain).mean().backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()
        yield samples + rollout


if __name__ == "__main__":
    from harness import main

    main(train, __doc__)
