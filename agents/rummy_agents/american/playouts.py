"""Whole games of the heuristic in compiled code, with constants of its own in each seat."""

from rummy_agents.american.card_counting import look
from rummy_agents.american.hand_eval import NO_SPLIT, best_discard
from rummy_agents.american.heuristic import choose, gain_of_opening
from rummy_env.american.actions import DISCARD, FIRST_ACTION, TAKE
from rummy_env.american.inverse import is_legal
from rummy_env.american.mask import find_legal
from rummy_env.american.melding import is_opening
from rummy_env.american.moves import apply, score, start
from rummy_env.kernels.jit import Array, Struct, entry, kernel
from rummy_env.kernels.piles import LIVE


@kernel
def _can_go_on(game: Struct) -> bool:
    """Whether the game is live and, as any real one does, has a card to draw and one to take."""
    piles = game.discards_size > 0 and game.stock_size + game.discards_size > 1
    return bool(game.status == LIVE and (game.has_drawn or piles))


@kernel
def _play(game: Struct, action: int, scratch: Struct) -> None:
    """Make a move. A take buries the top of the stock, so that later turns draw the same cards.

    The stock's order is random anyway, and playouts that part ways go on sharing their luck.
    """
    if action == TAKE:
        for place in range(game.stock_size - 1, 0, -1):
            game.stock[place], game.stock[place - 1] = game.stock[place - 1], game.stock[place]
    apply(game, action, scratch.work)


@kernel
def holds_and_discards(game: Struct, scratch: Struct, params: Struct) -> bool:
    """Make the commonest move, which needs no costly list of the ways to open, if it is the one."""
    if not game.has_drawn or game.pending or game.opened[game.player] or is_opening(game):
        return False
    look(game, scratch.counting, params)
    card = best_discard(game, scratch, params)
    best = scratch.prospects[card]
    if best.deadwood == 0 or (
        best.split != NO_SPLIT and gain_of_opening(game, best, scratch, params) > 0
    ):
        return False
    apply(game, FIRST_ACTION[DISCARD] + card, scratch.work)
    return True


@kernel
def _finish(game: Struct, scratch: Struct, seat_params: Array) -> None:
    """Play to the end, each seat with its own parameters, or all with the only ones."""
    while _can_go_on(game):
        params = seat_params[game.player % len(seat_params)]
        if holds_and_discards(game, scratch, params):
            continue
        find_legal(game, scratch.work)
        action = choose(game, scratch, params)
        if not is_legal(game, action):
            return
        _play(game, action, scratch)


@entry
def play_deals(games: Array, scratches: Array, seat_params: Array, scores: Array) -> None:
    """Deal each game from its seed and play it out with its row of parameters. For tuning."""
    for row in range(len(games)):
        start(games[row])
        _finish(games[row], scratches[0], seat_params[row])
        score(games[row], scores[row])
