"""What all trained agents share: a logit for each legal action, and the highest is played."""

import numpy as np

from rummy_agents.base import Agent
from rummy_env.kernels.jit import Array


class ScoringAgent(Agent):
    """Plays its policy's most probable move; `probabilities` gives the whole policy."""

    def logits(self, observation: Array, action_mask: Array) -> Array:
        """One for each legal action, in the order of `np.nonzero(action_mask)`."""
        raise NotImplementedError

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        rows, actions = np.divmod(np.flatnonzero(action_mask != 0), action_mask.shape[1])
        if len(rows) == len(action_mask):  # Nothing to choose from, or no rows at all.
            return actions
        offsets = np.searchsorted(rows, np.arange(len(action_mask) + 1))
        chosen: Array = actions[best_moves(self.logits(observation, action_mask), offsets)]
        return chosen

    def action_probabilities(self, observation: Array, action_mask: Array) -> Array:
        logits = np.full(action_mask.shape, -np.inf)
        if len(logits):
            logits[np.nonzero(action_mask)] = self.logits(observation, action_mask)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares: Array = odds / odds.sum(axis=1, keepdims=True)
        return shares


def best_moves(scores: Array, offsets: Array) -> Array:
    """The row of each decision's highest score; the first of equals."""
    starts = offsets[:-1]
    highest = np.repeat(np.maximum.reduceat(scores, starts), np.diff(offsets))
    rows = np.flatnonzero(scores == highest)
    return rows[np.searchsorted(rows, starts)]
