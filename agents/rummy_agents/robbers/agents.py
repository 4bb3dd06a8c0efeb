"""The hand-written players of Robbers' Rummy."""

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.robbers.analysis import ANALYSIS
from rummy_agents.robbers.play import choose
from rummy_env.kernels.jit import Array, thread_scratch
from rummy_env.kernels.slices import slices
from rummy_env.robbers.solver.scratch import WORK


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
