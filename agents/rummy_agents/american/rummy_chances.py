"""The part of the PPO policy's features that comes from `completions`."""

import math

from rummy_agents.american.card_counting import live
from rummy_agents.american.completions import count_ways, need_after, promise_after
from rummy_agents.american.feature_fields import as_move, squashed
from rummy_agents.american.hand_eval import NO_DISCARD
from rummy_agents.american.heuristic import top_discard
from rummy_env.american.actions import DISCARD, FIRST_ACTION
from rummy_env.american.mask import may_discard
from rummy_env.american.state import HAND_SIZE
from rummy_env.kernels.bitboards import DECK, copy_bag, put, size_of
from rummy_env.kernels.jit import Array, Struct, each, kernel


@kernel
def _write_rummy(card: int, counting: Struct, ways: Struct, to: Struct) -> None:
    need = need_after(card, ways)
    to.counted, to.need, to.need_is_1, to.need_is_2 = 1, need / 4, need == 1, need == 2
    to.promise = max(promise_after(card, ways) / 2 + 1, -4)
    to.near_ways = math.log1p(ways.ways[card, need]) / 5
    to.far_ways = math.log1p(ways.ways[card, ways.fewest + 1]) / 7
    to.wanted = 2 * live(counting, ways.wanted[card, need]) * counting.share


@kernel
def _most_promising(cards: int, ways: Struct) -> int:
    best = NO_DISCARD
    for card in each(cards & DECK):
        if best == NO_DISCARD or promise_after(card, ways) > promise_after(best, ways):
            best = card
    return best


@kernel
def write_rummies(actions: Array, moves: Array, scratch: Struct, ways: Struct, now: Struct) -> None:
    """The ways after each discard, after a take and its best discard, and before a draw."""
    game, counting, hand = scratch.game, scratch.counting, scratch.trials[0].hands[0]
    if size_of(game.hands[0]) != HAND_SIZE + game.has_drawn:
        return
    count_ways(game.hands[0], counting, ways)
    _write_rummy(_most_promising(game.legal[DISCARD], ways), counting, ways, now.rummy)
    for row in range(len(actions)):
        action, to = actions[row], as_move(moves[row])
        if to.draws:
            card = NO_DISCARD
        elif to.takes:  # It comes after the draw, so the count is no longer needed.
            copy_bag(hand, game.hands[0])
            put(hand, top_discard(game))
            count_ways(hand, counting, ways)
            card = _most_promising(may_discard(hand, top_discard(game)), ways)
        elif to.discards:
            card = action - FIRST_ACTION[DISCARD]
        else:
            continue
        _write_rummy(card, counting, ways, to.rummy)
        change = to.rummy.promise - now.rummy.promise
        to.promise_change, to.near_promise = 2 * squashed(2 * change), squashed(20 * change)
        to.need_change = max(min(4 * (to.rummy.need - now.rummy.need), 2), -2)
        to.wanted_change = squashed(8 * (to.rummy.wanted - now.rummy.wanted))
