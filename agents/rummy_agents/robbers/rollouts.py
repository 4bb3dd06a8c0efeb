"""`rollout` for the heuristic, in one compiled loop that makes the very moves of its `act`."""

from rummy_agents.agent import Agent
from rummy_agents.robbers.analysis import ANALYSIS, read
from rummy_agents.robbers.play import heuristic
from rummy_env.kernels.jit import Array, Struct, entry, kernel, thread_scratch
from rummy_env.kernels.piles import LIVE
from rummy_env.robbers.actions import DISCARD, PLAY, TURN
from rummy_env.robbers.mask import find_legal
from rummy_env.robbers.moves import apply
from rummy_env.robbers.observation import OBSERVATION, as_observation, observe
from rummy_env.robbers.solver.scratch import WORK


@kernel
def _finish(game: Struct, row: Array, analysis: Struct, work: Struct) -> None:
    seen = as_observation(row)
    while game.status == LIVE:
        find_legal(game, work)
        for index in range(len(row)):
            row[index] = 0
        observe(game, game.player, row)
        read(analysis, seen, work)
        analysis.playable, analysis.turn_moves = game.legal[PLAY], game.legal[TURN]
        analysis.discardable = game.legal[DISCARD]
        if analysis.playable | analysis.turn_moves | analysis.discardable == 0:
            return  # Only an observation that no game can give leads here.
        apply(game, heuristic(analysis, seen, work), work)


@entry
def _finish_all(games: Array, row: Array, analyses: Array, works: Array) -> None:
    for index in range(len(games)):
        _finish(games[index], row, analyses[0], works[0])
        find_legal(games[index], works[0])


def finish_games(agent: Agent, games: Array) -> None:
    row = thread_scratch(OBSERVATION).view("i1")
    _finish_all(games, row, thread_scratch(ANALYSIS), thread_scratch(WORK))
