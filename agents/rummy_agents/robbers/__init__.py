"""Robbers' Rummy: the hand-written players, and `search`, which starts from `ppo`'s moves."""

import functools

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.reference import make
from rummy_agents.robbers.analysis import ANALYSIS
from rummy_agents.robbers.play import choose
from rummy_agents.robbers.playout import play_out
from rummy_agents.search.staged import SearchAgent
from rummy_env.kernels.jit import Array, thread_scratch
from rummy_env.kernels.slices import slices
from rummy_env.robbers.actions import FIRST_ACTION, TURN
from rummy_env.robbers.solver.scratch import WORK

_MOST_CANDIDATES = 4
_LEAST_ODDS = 0.1  # Of a candidate against the policy's own move.


def _decide(hoard: bool, observation: Array, action_mask: Array) -> Array:
    actions = np.empty(len(observation), np.int64)
    room = thread_scratch(ANALYSIS), thread_scratch(WORK)
    for part in slices(len(actions)):
        choose(hoard, observation[part], action_mask[part], *room, actions[part])
    return actions


class GreedyAgent(Agent):
    """Lays the most cards that it can, and draws only when it must."""

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        return _decide(False, observation, action_mask)


class HeuristicAgent(Agent):
    """Draws and hoards until its whole hand fits, with an endgame for the empty stock."""

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        return _decide(True, observation, action_mask)


class RobbersSearchAgent(SearchAgent):
    """Tries the shipped policy's likely moves, in the endgame and under the discard rule."""

    default_budget = 200

    @functools.cached_property
    def _guide(self) -> Agent:
        return make("ppo", self.variant)

    def _candidates(self, observation: Array, action_mask: Array) -> Array:
        seen = self.spec.view(observation)
        chances = self._guide.probabilities(observation, action_mask)
        moves = np.argsort(-chances, kind="stable")
        moves = moves[chances[moves] >= _LEAST_ODDS * chances.max()]
        if seen["discard_pile"]:  # The policy was not trained for it, and is the weaker here.
            advice = _decide(True, observation[None], action_mask[None])
            moves = np.concatenate([advice, moves[moves != advice]])
        must_lay = not action_mask[FIRST_ACTION[TURN] :].any()
        hoarding = seen["stock_size"] and not seen["discard_pile"]
        return moves[: 1 if must_lay or hoarding else _MOST_CANDIDATES]

    def _play_out(self, observation: Array, actions: Array, seeds: Array) -> Array:
        return play_out(observation, actions, seeds)
