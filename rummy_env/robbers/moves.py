"""The course of a game of Robbers' Rummy: the deal, an action, the score."""

from rummy_env.kernels import piles
from rummy_env.kernels.bitboards import empty, put, remove, size_of
from rummy_env.kernels.jit import Array, Struct, inlined, kernel, popcount
from rummy_env.robbers.actions import DISCARD, DRAW, FIRST_ACTION, GROUP_OF, PLAY, TAKE
from rummy_env.robbers.solver.guide import drop_guide
from rummy_env.robbers.state import DECK_SIZE

SCALE = 50.0


@kernel
def start(game: Struct) -> None:
    """Rule 1: deal the hands; under the discard rule one card starts the pile."""
    piles.deal(game, game.hand_size, game.discard_pile)
    empty(game.table)
    empty(game.laid)
    drop_guide(game.guide)
    game.has_laid = game.table_fits = False
    game.passes = game.unplayable = 0
    for seat in range(game.players):
        game.last_table_size[seat] = -1


@kernel
def _lay(game: Struct, card: int) -> None:
    game.table_order[size_of(game.table)] = card
    put(game.table, card)
    put(game.laid, card)
    game.has_laid = True
    game.table_fits = False


@inlined
def _finish_laying(game: Struct) -> None:
    if size_of(game.laid):
        piles.mark_opened(game)
    empty(game.laid)
    game.unplayable = 0


@inlined
def _finish_turn(game: Struct) -> None:
    """Rule 5: the game ends when every player in succession has neither drawn nor laid."""
    game.passes = 0 if game.has_drawn or game.has_laid else game.passes + 1
    if game.passes == game.players:
        game.status = piles.BLOCKED
    game.has_laid = False
    piles.pass_turn(game)


@kernel
def apply(game: Struct, action: int, work: Struct) -> None:
    """Rules 3 and 7: one step of a turn. The action is a legal one."""
    group = GROUP_OF[action]
    move = action - FIRST_ACTION[group]
    hand = game.hands[game.player]
    ends_turn = False
    if group == PLAY:
        remove(hand, move)
        _lay(game, move)
    elif group == DISCARD:
        piles.discard(game, move)
        ends_turn = True
    elif move == DRAW:
        _finish_laying(game)
        piles.draw(game)
    elif move == TAKE:
        _lay(game, piles.take_top_discard(game))
    else:
        ends_turn = True

    if size_of(hand) == 0:  # Rule 4.
        _finish_laying(game)
        piles.go_out(game)
    elif ends_turn:
        _finish_laying(game)
        _finish_turn(game)


@kernel
def score(game: Struct, scores: Array) -> int:
    """Rules 4 and 5: the fewest cards win. Write the scores, and return a bit for each winner."""
    if game.status != piles.WENT_OUT and game.status != piles.BLOCKED:
        return 0
    fewest = DECK_SIZE
    for seat in range(game.players):
        fewest = min(fewest, size_of(game.hands[seat]))
    winners = lost = 0
    for seat in range(game.players):
        cards = size_of(game.hands[seat])
        if cards == fewest:
            winners |= 1 << seat
        else:
            scores[seat] = -cards
            lost += cards
    for seat in range(game.players):
        if winners >> seat & 1:
            scores[seat] = lost / popcount(winners)
    return winners
