"""`rollout` for the heuristic, in one compiled loop that makes the very moves of its `act`."""

from rummy_agents.american.hand_eval import SCRATCH
from rummy_agents.american.heuristic import HeuristicAgent, choose
from rummy_agents.american.playouts import holds_and_discards
from rummy_env.american.inverse import is_legal, rebuild
from rummy_env.american.mask import find_legal
from rummy_env.american.moves import apply
from rummy_env.american.observation import OBSERVATION, observe
from rummy_env.kernels.jit import Array, Struct, entry, kernel, thread_scratch
from rummy_env.kernels.piles import LIVE


@kernel
def _move(game: Struct, scratch: Struct, params: Struct, row: Array) -> bool:
    """The order of melds and the draws from a refilled stock need a detour by the observation."""
    if game.meld_count > 1 or game.refill_size:
        for index in range(len(row)):
            row[index] = 0
        observe(game, game.player, row)
        rebuild(row, scratch.game, scratch.work)
        seen = scratch.game
    elif holds_and_discards(game, scratch, params):
        return True
    else:
        find_legal(game, scratch.work)
        seen = game
    action = choose(seen, scratch, params)
    if not is_legal(seen, action):
        return False
    apply(game, action, scratch.work)
    return True


@entry
def _finish_all(games: Array, scratches: Array, tuned: Array, row: Array) -> None:
    for index in range(len(games)):
        game = games[index]
        while game.status == LIVE and _move(game, scratches[0], tuned[0], row):
            pass
        find_legal(game, scratches[0].work)


def finish_games(agent: HeuristicAgent, games: Array) -> None:
    _finish_all(
        games, thread_scratch(SCRATCH), agent.params, thread_scratch(OBSERVATION).view("i1")
    )
