"""Playing a Robbers' position out with the heuristic, for the `search` agent."""

from typing import Any

import numpy as np

from rummy_agents.robbers.analysis import ANALYSIS, read
from rummy_agents.robbers.play import heuristic
from rummy_env.kernels.jit import Array, Struct, entry, kernel, popcount, thread_scratch
from rummy_env.kernels.piles import LIVE
from rummy_env.kernels.resample import DEALING, redeal
from rummy_env.kernels.rng import seed_rng
from rummy_env.kernels.slices import slices
from rummy_env.robbers.actions import DISCARD, PLAY, TURN
from rummy_env.robbers.inverse import rebuild
from rummy_env.robbers.mask import find_legal
from rummy_env.robbers.moves import apply, score
from rummy_env.robbers.observation import OBSERVATION, as_observation, observe
from rummy_env.robbers.solver.scratch import WORK
from rummy_env.robbers.state import GAME, SEATS

_PLAYOUT = np.dtype(
    [("game", GAME, 1), ("seen", "i1", OBSERVATION.itemsize), ("scores", "f8", SEATS)]
)


@kernel
def _finish(playout: Struct, analysis: Struct, work: Struct) -> float:
    """Let the heuristic play all seats to the end; return seat 0's share of the win."""
    game, seen = playout.game[0], as_observation(playout.seen)
    while game.status == LIVE:
        find_legal(game, work)
        for index in range(len(playout.seen)):
            playout.seen[index] = 0
        observe(game, game.player, playout.seen)
        read(analysis, seen, work)
        analysis.playable, analysis.turn_moves = game.legal[PLAY], game.legal[TURN]
        analysis.discardable = game.legal[DISCARD]
        if analysis.playable | analysis.turn_moves | analysis.discardable == 0:
            return 0.0  # Only an observation that no game can give leads here.
        apply(game, heuristic(analysis, seen, work), work)
    winners = score(game, playout.scores)
    return (winners & 1) / max(popcount(winners), 1)


@entry
def _play_out(games: Array, actions: Array, seeds: Array, results: Array, room: Any) -> None:
    playouts, analyses, works, dealings = room
    playout = playouts[0]
    for row in range(len(seeds)):
        seed_rng(games[0], seeds[row])
        redeal(games[0], 0, dealings[0])
        for column in range(len(actions)):
            playout.game[0] = games[0]
            apply(playout.game[0], actions[column], works[0])
            results[row, column] = _finish(playout, analyses[0], works[0])


def play_out(observation: Array, actions: Array, seeds: Array) -> Array:
    """The observer's share of the win for each seed (rows) and first action (columns)."""
    games = rebuild(observation.view(OBSERVATION)[0])
    results = np.empty((len(seeds), len(actions)))
    room = *map(thread_scratch, (_PLAYOUT, ANALYSIS, WORK)), np.zeros(1, DEALING)
    for part in slices(len(seeds), 1):
        _play_out(games, actions, seeds[part], results[part], room)
    return results
