"""Information-set search: try each move on likely deals of the hidden cards, and play them out."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rummy_agents


class Searcher(rummy_agents.Agent):
    """Makes its rollout policy's move, unless another does better by a standard error."""

    def __init__(self, variant: str, seed: int = 0, policy: str = "greedy", deals: int = 24):
        super().__init__(variant, seed)
        self.policy, self.deals = rummy_agents.make(policy, variant, seed), deals
        self.belief = rummy_agents.belief(variant)

    def choose_actions(self, observation: NDArray, action_mask: NDArray) -> NDArray:
        return np.array([self.decide(*row) for row in zip(observation, action_mask, strict=True)])

    def decide(self, observation: NDArray, mask: NDArray) -> int:
        moves, usual = np.flatnonzero(mask), self.policy.act(observation, mask)
        if len(moves) == 1:
            return usual
        # Each move gets a copy of each sampled deal, so that the moves share their luck.
        deals = self.belief.games(observation[None], self.rng.integers(2**63), samples=self.deals)
        batch = deals.copies(np.repeat(np.arange(self.deals), len(moves)))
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
