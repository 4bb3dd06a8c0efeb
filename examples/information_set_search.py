"""Information-set search: try each move on many deals of the hidden cards, and play them out."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rummy_agents
from rummy_env import BatchEnv


class Searcher(rummy_agents.Agent):
    """Makes its rollout policy's move, unless another does better by a standard error."""

    def __init__(self, variant: str, seed: int = 0, policy: str = "greedy", deals: int = 24):
        super().__init__(variant, seed)
        self.policy, self.deals = rummy_agents.make(policy, variant, seed), deals

    def choose_actions(self, observation: NDArray, action_mask: NDArray) -> NDArray:
        return np.array([self.decide(*row) for row in zip(observation, action_mask, strict=True)])

    def decide(self, observation: NDArray, mask: NDArray) -> int:
        moves, usual = np.flatnonzero(mask), self.policy.act(observation, mask)
        if len(moves) == 1:
            return usual
        # One game for each deal and move. Equal seeds deal equal cards, so moves share their luck.
        seeds = np.repeat(self.rng.integers(2**63, size=self.deals), len(moves))
        rows = np.tile(observation, (len(seeds), 1))
        batch = BatchEnv.from_observations(self.variant, rows, seeds)
        batch.step(np.tile(moves, self.deals))
        seat = self.spec.view(observation)["seat"]
        rewards = rummy_agents.rollout(batch, self.policy)[:, seat].reshape(self.deals, len(moves))

        leads = rewards - rewards[:, moves == usual]
        margins = leads.mean(axis=0) - leads.std(axis=0, ddof=1) / np.sqrt(self.deals)
        return int(moves[margins.argmax()]) if margins.max() > 0 else usual


if __name__ == "__main__":
    from rummy_training import evaluate

    games = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    rules: dict[str, Any] = {"players": 2, "short_table": True}
    print(evaluate(Searcher, "american", opponents="greedy", games=games, workers=1, **rules))
