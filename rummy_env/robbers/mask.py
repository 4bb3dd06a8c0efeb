"""The legal actions of Robbers' Rummy, as one board for each group of actions."""

from rummy_env.kernels.bitboards import copy_bag, empty, kinds_in, put, size_of
from rummy_env.kernels.jit import Struct, inlined, kernel
from rummy_env.kernels.piles import LIVE
from rummy_env.robbers.actions import DISCARD, DRAW, END, PLAY, TAKE, TURN
from rummy_env.robbers.solver.answers import hurry, solve, solve_worth
from rummy_env.robbers.solver.laying import ask, easily_laid, playable_cards, table_fits


@inlined
def points_required(game: Struct, seat: int) -> int:
    """Rule 6: what a seat's laying must be worth. `game` may also be an observation."""
    return 0 if game.opened[seat] else int(game.opening_points)


@kernel
def _laying_is_complete(game: Struct, work: Struct) -> bool:
    """Rules 2 and 6: the table is valid, and a first laying is worth enough."""
    if not game.table_fits:
        game.table_fits = table_fits(work, game.table, game.laid.once, game.gaps)
    if not game.table_fits:
        return False
    if size_of(game.laid) == 0 or points_required(game, game.player) == 0:
        return True
    ask(work, game.table, game.table, 0)
    return solve_worth(work, work.question, game.laid, points_required(game, game.player))


@kernel
def _playable(game: Struct, work: Struct) -> int:
    """Rules 2 and 6: the cards of the hand with which the laying can go on to a good end."""
    seat, hand, points = game.player, game.hands[game.player], points_required(game, game.player)
    kinds = kinds_in(hand) & ~game.unplayable
    proven = 0
    if game.table_fits:
        proven = easily_laid(hand.once, hand.jokers, game.gaps) & kinds

    # While the table stays as it is and the hand only grows, a playable card stays playable.
    steady = (points == 0 or size_of(game.laid) == 0) and not game.discard_pile
    still_playable = 0
    if steady and game.last_table_size[seat] == size_of(game.table):
        still_playable = game.last_playable[seat]
        if game.last_hand_size[seat] == size_of(hand):
            return int(still_playable)

    playable = playable_cards(work, game.table, hand, game.laid, 0, kinds, proven | still_playable)
    if points and playable:
        ask(work, game.table, hand, playable)
        if not solve_worth(work, work.question, game.laid, points):
            playable = 0
        playable = playable_cards(
            work, game.table, hand, game.laid, points, playable, still_playable
        )

    game.unplayable = kinds_in(hand) & ~playable
    if steady:
        game.last_playable[seat] = playable
        game.last_table_size[seat], game.last_hand_size[seat] = size_of(game.table), size_of(hand)
    return playable


@kernel
def _can_take(game: Struct, work: Struct) -> bool:
    """Rule 7: the top discard may be taken only to be melded at once."""
    top, table, laid = game.discards[game.discards_size - 1], work.given[0], work.laying
    copy_bag(table, game.table)
    empty(laid)
    put(table, top)
    put(laid, top)
    ask(work, table, game.hands[game.player], -1)
    work.focus = laid.once
    if not solve(work, work.question):
        return False
    return solve_worth(work, work.question, laid, points_required(game, game.player))


@kernel
def find_legal(game: Struct, work: Struct) -> None:
    """Rule 3, or rule 7 in its place: the order of a turn."""
    legal = game.legal
    legal[PLAY] = legal[TURN] = legal[DISCARD] = 0
    if game.status != LIVE:
        return
    hurry(work)
    work.guide = game.guide
    if game.discard_pile and not game.has_drawn:
        legal[TURN] = 1 << DRAW | _can_take(game, work) << TAKE
        return
    complete = _laying_is_complete(game, work)
    legal[PLAY], game.guide = _playable(game, work), work.guide
    if not complete:
        return
    if game.discard_pile:
        legal[DISCARD] = kinds_in(game.hands[game.player])
    else:
        can_draw = not game.has_drawn and game.stock_size > 0
        legal[TURN] = can_draw << DRAW | (game.has_laid or not can_draw) << END
