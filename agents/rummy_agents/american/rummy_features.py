"""The part of the PPO policy's features that comes from `ways`."""

import math

from rummy_agents.american.heuristic import top_discard
from rummy_agents.american.inputs import as_move, squashed
from rummy_agents.american.prospects import NO_DISCARD
from rummy_agents.american.sight import live
from rummy_agents.american.ways import count_ways, need_after, promise_after
from rummy_env._core.boards import DECK, put, size_of
from rummy_env._core.jit import Array, Struct, kernel, lowest
from rummy_env.american.actions import DISCARD, FIRST_ACTION
from rummy_env.american.state import HAND_SIZE


@kernel
def _write_rummy(card: int, sight: Struct, ways: Struct, to: Struct) -> None:
    need = need_after(card, ways)
    to.counted, to.need, to.need_is_1, to.need_is_2 = 1, need / 4, need == 1, need == 2
    to.promise = max(promise_after(card, ways) / 2 + 1, -4)
    to.near_ways = math.log1p(ways.ways[card, need]) / 5
    to.far_ways = math.log1p(ways.ways[card, ways.fewest + 1]) / 7
    to.wanted = 2 * live(sight, ways.wanted[card, need]) * sight.share


@kernel
def _most_promising(cards: int, ways: Struct) -> int:
    best, cards = NO_DISCARD, cards & DECK
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        if best == NO_DISCARD or promise_after(card, ways) > promise_after(best, ways):
            best = card
    return best


@kernel
def write_rummies(actions: Array, moves: Array, mind: Struct, ways: Struct, now: Struct) -> None:
    """The ways after each discard, after a take and its best discard, and before a draw."""
    game, sight, hand = mind.game, mind.sight, mind.trials[0].hands[0]
    if size_of(game.hands[0]) != HAND_SIZE + game.has_drawn:
        return
    count_ways(game.hands[0], sight, ways)
    _write_rummy(_most_promising(game.legal[DISCARD], ways), sight, ways, now.rummy)
    for row in range(len(actions)):
        action, to = actions[row], as_move(moves[row])
        if to.draws:
            card = NO_DISCARD
        elif to.takes:  # It comes after the draw, so the count is no longer needed.
            hand.once, hand.twice = game.hands[0].once, game.hands[0].twice
            hand.jokers = game.hands[0].jokers
            put(hand, top_discard(game))
            count_ways(hand, sight, ways)
            card = _most_promising(hand.once & ~(1 << top_discard(game)), ways)
        elif to.discards:
            card = action - FIRST_ACTION[DISCARD]
        else:
            continue
        _write_rummy(card, sight, ways, to.rummy)
        change = to.rummy.promise - now.rummy.promise
        to.promise_change, to.near_promise = 2 * squashed(2 * change), squashed(20 * change)
        to.need_change = max(min(4 * (to.rummy.need - now.rummy.need), 2), -2)
        to.wanted_change = squashed(8 * (to.rummy.wanted - now.rummy.wanted))
