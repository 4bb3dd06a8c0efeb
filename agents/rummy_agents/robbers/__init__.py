"""The hand-written agents of Robbers' Rummy."""

import numpy as np

from rummy_agents.base import Agent
from rummy_agents.features import encode
from rummy_agents.robbers.features import MOVE
from rummy_agents.robbers.play import choose
from rummy_agents.robbers.playout import play_out
from rummy_agents.robbers.reading import READING
from rummy_agents.search import SearchAgent
from rummy_env._core.jit import Array
from rummy_env._core.scratch import scratch
from rummy_env.robbers.actions import FIRST_ACTION, TURN
from rummy_env.robbers.work import WORK

_MOST_CANDIDATES = 5


def _decide(hoard: bool, observation: Array, action_mask: Array) -> Array:
    actions = np.empty(len(observation), np.int64)
    choose(hoard, observation, action_mask, scratch(READING), scratch(WORK), actions)
    return actions


class GreedyAgent(Agent):
    """Lays the most cards that it can, and draws only when it must."""

    def _choose(self, observation: Array, action_mask: Array) -> Array:
        return _decide(False, observation, action_mask)


class HeuristicAgent(Agent):
    """Draws and hoards until its whole hand fits, with an endgame for the empty stock."""

    def _choose(self, observation: Array, action_mask: Array) -> Array:
        return _decide(True, observation, action_mask)


class RobbersSearchAgent(SearchAgent):
    """Searches in the endgame and under the discard rule; elsewhere it hoards."""

    default_budget = 200

    def _candidates(self, observation: Array, action_mask: Array) -> Array:
        seen = self.spec.view(observation)
        best = _decide(True, observation[None], action_mask[None])
        legal = np.flatnonzero(action_mask)
        if legal[-1] < FIRST_ACTION[TURN] or (seen["stock_size"] and not seen["discard_pile"]):
            return best  # In the middle of a laying, or hoarding.
        moves = encode(self.variant, observation, action_mask).moves.view(MOVE)[:, 0]
        cost = (
            moves["more"] * 10
            + moves["helps_melds"]
            + moves["plays"]
            + moves["worth"] * moves["discards"]
        )
        others = legal[np.argsort(cost, kind="stable")]
        return np.concatenate([best, others[others != best]])[:_MOST_CANDIDATES]

    def _play_out(self, observation: Array, actions: Array, seeds: Array) -> Array:
        return play_out(observation, actions, seeds)


AGENTS = {"greedy": GreedyAgent, "heuristic": HeuristicAgent, "search": RobbersSearchAgent}
