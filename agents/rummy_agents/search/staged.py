"""The `search` agent: try moves on sampled deals of the hidden cards, and play them out."""

import numpy as np

from rummy_agents.agent import Agent
from rummy_env._util.checks import whole_number
from rummy_env.kernels.jit import Array

LEAST_BUDGET, MOST_BUDGET = 16, 1_000_000
STAGES = 4


class SearchAgent(Agent):
    """Makes the first of its candidate moves unless playouts give good evidence for another.

    A game's subclass writes `_candidates` and `_play_out`. The budget, the most games played out
    for one decision, is spent in stages, and after each the moves that lag are dropped.
    """

    default_budget = 1000
    evidence = 1.5
    """By how many standard errors a move must lead the first."""

    def __init__(self, variant: str, seed: int | None = 0, *, budget: int | None = None) -> None:
        super().__init__(variant, seed)
        budget = self.default_budget if budget is None else budget
        self.budget = whole_number("budget", budget, LEAST_BUDGET, MOST_BUDGET)

    def _candidates(self, observation: Array, action_mask: Array) -> Array:
        """The legal actions worth trying in one decision, the likeliest first, as int64."""
        raise NotImplementedError

    def _play_out(self, observation: Array, actions: Array, seeds: Array) -> Array:
        """The observer's result for each seed (rows) and first action (columns).

        A seed fixes the hidden cards, so that every action meets the same luck.
        """
        raise NotImplementedError

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        return np.array(list(map(self._decide, observation, action_mask)), np.int64)

    def _decide(self, observation: Array, action_mask: Array) -> int:
        share = self.budget // STAGES
        actions = self._candidates(observation, action_mask)[: share // 2]
        leads = np.empty((0, len(actions)))
        for stage in range(1, STAGES + 1):
            if len(actions) == 1:
                break
            seeds = self.rng.integers(2**63, size=share // len(actions))
            results = self._play_out(observation, actions, seeds)
            leads = np.vstack([leads, results - results[:, :1]])
            lead, error = leads.mean(axis=0), leads.std(axis=0, ddof=1) / np.sqrt(len(leads))

            # The bar rises from a little below the first move to the evidence required.
            bar = np.interp(stage, (1, STAGES), (-0.5, self.evidence))
            margin = lead - bar * error
            rivals = np.argsort(-margin, kind="stable")[: min(len(margin), STAGES - stage + 1)]
            kept = [0, *rivals[margin[rivals] > 0]]
            actions, leads = actions[kept], leads[:, kept]
        return int(actions[-1])
