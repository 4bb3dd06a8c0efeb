"""Proximal policy optimisation (Schulman et al., 2017) by self-play, with an entropy bonus.

    python examples/ppo.py american    # or robbers, or tiny

One network plays every seat and learns from all of them. `SelfPlay` links each decision to the
same seat's next one, so `gae` needs no further bookkeeping.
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


def train(
    network: nn.Module,
    variant: str,
    steps: int,
    seed: int = 0,
    *,
    rollout: int = 8192,
    batch_size: int = 512,
    epochs: int = 1,
    learning_rate: float = 3e-3,
    gae_lambda: float = 0.7,
    clip_range: float = 0.2,
    ent_coef: float = 0.3,
    vf_coef: float = 0.5,
    **options: Any,
) -> Iterator[int]:
    games = SelfPlay(variant, num_envs=512, seed=seed, **options)
    rng = np.random.default_rng(seed)
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99))

    @torch.no_grad()
    def policy(turn: Turn) -> tuple[Any, dict[str, Any]]:
        log_probs, value = forward(network, turn)
        totals = log_probs.exp().cumsum(dim=1)
        action = torch.searchsorted(totals, torch.rand(len(turn), 1) * totals[:, -1:], right=True)
        return action[:, 0], {"log_prob": log_probs.gather(1, action)[:, 0], "value": value}

    for samples in range(0, steps, rollout):
        # The learning rate falls to 0, and the entropy coefficient to a tenth.
        progress = samples / steps
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - progress)
        entropy_weight = ent_coef * 0.1**progress

        data = games.collect(policy, rollout)
        advantages = torch.from_numpy(gae(data, data.extras["value"], 1.0, gae_lambda))
        returns = advantages + torch.from_numpy(data.extras["value"])
        advantages, variance = advantages / (advantages.std() + 1e-3), returns.var() + 1e-2

        for _ in range(epochs):
            for rows in rng.permutation(rollout).reshape(-1, batch_size):
                batch, advantage = data[rows], advantages[rows]
                log_probs, value = forward(network, batch)
                log_prob = log_probs.gather(1, torch.from_numpy(batch.action)[:, None])[:, 0]
                ratio = (log_prob - torch.from_numpy(batch.extras["log_prob"])).exp()
                clipped = ratio.clamp(1 - clip_range, 1 + clip_range)

                policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
                value_loss = (value - returns[rows]).square().mean() / variance
                entropy = -(log_probs.exp() * log_probs).sum(dim=1).mean()
                loss = policy_loss + vf_coef * value_loss - entropy_weight * entropy

                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 0.5)
                optimizer.step()
        yield samples + rollout


if __name__ == "__main__":
    from harness import main

    main(train, __doc__)
