"""`rollout` for the heuristic, by the compiled loop of `search`."""

from rummy_agents.agent import Agent
from rummy_agents.robbers.analysis import ANALYSIS
from rummy_agents.robbers.playout import _PLAYOUT, _finish
from rummy_env.kernels.jit import Array, entry, thread_scratch
from rummy_env.robbers.mask import find_legal
from rummy_env.robbers.solver.scratch import WORK


@entry
def _finish_all(games: Array, playouts: Array, analyses: Array, works: Array) -> None:
    for index in range(len(games)):
        playouts[0].game[0] = games[index]
        _finish(playouts[0], analyses[0], works[0])
        find_legal(playouts[0].game[0], works[0])
        games[index] = playouts[0].game[0]


def finish_games(agent: Agent, games: Array) -> None:
    _finish_all(games, *map(thread_scratch, (_PLAYOUT, ANALYSIS, WORK)))
