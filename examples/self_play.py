"""Self-play PPO on `BatchEnv` in one file, for when you want a training loop of your own.

    python examples/self_play.py

One small network plays both seats of Robbers' Rummy and learns from both. The point to keep is
in `advantages`: a seat's next decision is not the game's next step. With `PLAYERS = 4`, a game
says less about each move, and these few rounds are too few to learn much.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rummy_env import BatchEnv, spec
from rummy_training import evaluate

SPEC = spec("robbers")
PLAYERS, JOKER = 2, 52
LAMBDA, CLIP, PULL = 0.7, 0.2, 0.1


def prior(action_mask: Any) -> Tensor:
    """Log-probabilities in which all plays share one move's chance, and do not crowd out a draw."""
    legal, logits = torch.from_numpy(action_mask != 0), torch.zeros(action_mask.shape)
    logits[:, : JOKER + 1] -= legal[:, : JOKER + 1].sum(dim=1, keepdim=True).clamp(min=1).log()
    return logits.masked_fill(~legal, -1e4).log_softmax(dim=1)


class Network(nn.Module):
    """The same weights score every card, from its own planes and a summary of the position."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.whole = nn.Sequential(nn.Linear(PLAYERS + 5, 64), nn.ReLU(), nn.Linear(64, 64))
        self.card = nn.Sequential(
            nn.Linear(len(SPEC.plane_names), width), nn.ReLU(), nn.Linear(width, 1)
        )
        self.heads = nn.Linear(64, 6)  # any play, the joker, draw, end, take, and the value

    def forward(self, observation: Any, action_mask: Any) -> tuple[Tensor, Tensor]:
        """The log-probability of each action, and the value, for numpy rows."""
        seen = SPEC.view(observation)
        stuck = (seen["hand"] * (action_mask[:, : JOKER + 1] == 0)).sum(axis=1)
        facts = [
            seen["stock_size"] / 50,
            seen["has_drawn"],
            seen["has_laid"],
            stuck / 5,
            stuck == 0,
        ]
        numbers = np.column_stack([seen["hand_sizes"][:, :PLAYERS] / 13, *facts])
        heads = self.heads(self.whole(torch.tensor(numbers, dtype=torch.float32)).relu())

        planes = torch.from_numpy(SPEC.planes(observation)).flatten(2).mT.float()
        plays = torch.cat([self.card(planes)[..., 0], heads[:, 1:2]], dim=1) + heads[:, :1]
        logits = torch.cat([plays, heads[:, 2:5], torch.zeros_like(plays)], dim=1)
        return (logits + prior(action_mask)).log_softmax(dim=1), heads[:, 5]

    @torch.no_grad()
    def act(self, observation: Any, action_mask: Any) -> Any:
        """With this method, the network can enter evaluations and tournaments.

        It samples: the plays share their chance, so the likeliest action is seldom one of them.
        """
        return torch.multinomial(self(observation, action_mask)[0].exp(), 1)[:, 0].numpy()


@torch.no_grad()
def play(network: Network, batch: BatchEnv) -> tuple[list[dict[str, Any]], Any]:
    """Play one game in every slot. Returns the steps, and each seat's reward in each game."""
    out, games, steps = batch.reset(), np.arange(batch.num_envs), []
    observation, mask, seat = out.observation, out.action_mask, out.player
    rewards = np.zeros((batch.num_envs, PLAYERS), np.float32)
    while len(games):
        log_probs, value = network(observation, mask)
        action = torch.multinomial(log_probs.exp(), 1)
        step = {"observation": observation, "mask": mask, "game": games, "seat": seat}
        step |= {"action": action.numpy(), "value": value.numpy()}
        steps.append(step | {"log_prob": log_probs.gather(1, action)[:, 0].numpy()})
        out = batch.step(action[:, 0].numpy(), envs=games)
        rewards[games] = out.rewards
        live = ~(out.terminated | out.truncated)
        games, seat = games[live], out.player[live]
        observation, mask = out.observation[live], out.action_mask[live]
    return steps, rewards


def advantages(steps: list[dict[str, Any]], rewards: Any) -> None:
    """Give each step its advantage, walking back along each seat's own decisions.

    The losers are not on turn when a game ends, so every seat starts from its own final reward.
    """
    ahead = rewards.copy()
    for step in reversed(steps):
        mover = step["game"], step["seat"]
        step["advantage"] = ahead[mover] - step["value"]
        ahead[mover] = step["value"] + LAMBDA * step["advantage"]


def learn(network: Network, optimizer: torch.optim.Optimizer, steps: list[dict[str, Any]]) -> int:
    data = {key: np.concatenate([step[key] for step in steps]) for key in steps[0]}
    scale = data["advantage"].std() + 1e-6
    order = torch.randperm(len(data["seat"]))
    for rows in order.tensor_split(max(len(order) // 256, 1)):
        batch = {key: column[rows.numpy()] for key, column in data.items()}
        log_probs, value = network(batch["observation"], batch["mask"])
        action, old, advantage, old_value = (
            torch.from_numpy(batch[key]) for key in ("action", "log_prob", "advantage", "value")
        )
        ratio = (log_probs.gather(1, action)[:, 0] - old).exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage) / scale
        divergence = (log_probs.exp() * (log_probs - prior(batch["mask"]))).sum(dim=1)
        loss = 3 * (value - old_value - advantage).square() - gain + PULL * divergence
        optimizer.zero_grad()
        loss.mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()
    return len(order)


def main(rounds: int = 20, games: int = 128, seed: int = 0) -> list[float]:
    """Train, and return the win rate against `greedy` before and after."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    network, samples, rates = Network(), 0, []
    optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)
    batch = BatchEnv(
        "robbers", games, players=PLAYERS, seed=seed, auto_reset=False, independent_seeds=True
    )
    for done in range(rounds + 1):
        if done in (0, rounds):
            result = evaluate(network, "robbers", "greedy", players=PLAYERS, games=600, workers=1)
            rates.append(result.win_rate)
            print(f"after {samples:,} samples: wins {result.win_rate:.1%} against greedy")
        if done < rounds:
            steps, rewards = play(network, batch)
            advantages(steps, rewards)
            samples += learn(network, optimizer, steps)
    return rates


if __name__ == "__main__":
    main()
