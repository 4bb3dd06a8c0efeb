"""What the PPO policy sees of Double Rummy, in the words of `partitions` and `hand_eval`."""

from typing import Any

from rummy_agents.american import hand_eval, heuristic
from rummy_agents.american.card_counting import live, look, unseen_pairs
from rummy_agents.american.completions import COMPLETIONS
from rummy_agents.american.feature_fields import (
    CONTEXT,
    MOVE,
    as_context,
    as_move,
    squashed,
)
from rummy_agents.american.params import TUNED
from rummy_agents.american.rummy_chances import write_rummies
from rummy_env.american.actions import (
    DISCARD,
    DRAW,
    FIRST_ACTION,
    GROUP_OF,
    NEW_RUN,
    ONTO,
    SWAP,
    TAKE,
)
from rummy_env.american.inverse import is_legal, rebuild
from rummy_env.american.mask import layoffs, sound_choices
from rummy_env.american.melding import add_or_swap, is_opening, lay_meld
from rummy_env.american.moves import penalty
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Array, Struct, entry, kernel, lsb, popcount, thread_scratch

CONTEXT_SIZE, MOVE_SIZE = CONTEXT.itemsize // 4, MOVE.itemsize // 4


@kernel
def _write_hand(prospect: Struct, counting: Struct, to: Struct) -> None:
    deadwood = prospect.deadwood
    to.deadwood, to.deadwood_is_1 = deadwood / 8, deadwood == 1
    to.deadwood_is_2, to.deadwood_is_3 = deadwood == 2, deadwood == 3
    to.gains_1 = 2 * live(counting, prospect.outs[1]) * counting.share
    to.gains_2 = 2 * live(counting, prospect.outs[2]) * counting.share
    to.gains_3 = 3 * live(counting, prospect.outs[3]) * counting.share
    wanted = counting.addable | bits.partners(counting.known)
    to.contested = live(counting, prospect.outs[1] & wanted) / 16
    to.out_chance, to.turns = min(3 * prospect.out_chance, 1.5), prospect.turns / 20
    to.hope = 2 * prospect.hope
    to.can_lay = prospect.split != hand_eval.NO_SPLIT
    to.points = min(prospect.points, 60) / 40
    if not to.can_lay:
        to.opening_chance = 3 * live(counting, prospect.opening_outs) * counting.share
    to.partners, to.near = prospect.partners / 40, prospect.near / 2
    to.paired = prospect.paired / 6
    to.swaps, to.jokers = min(prospect.swaps, 2), prospect.jokers
    to.penalty, to.deadwood_penalty = prospect.penalty / 80, prospect.deadwood_penalty / 50


@kernel
def _write_table(game: Struct, counting: Struct, to: Struct) -> None:
    to.has_drawn, to.opened, to.was_opened = game.has_drawn, game.opened[0], game.was_opened
    to.is_opening, to.hand_size = is_opening(game), bits.size_of(game.hands[0]) / 10
    to.players, to.opening_points = (game.players - 4) / 4, (game.opening_points - 40) / 60
    to.rounds, to.stock = min(counting.rounds / 10, 2), game.stock_size / 65
    to.addable = 2 * live(counting, counting.addable) * counting.share
    to.swappable = live(counting, counting.swappable) / 4
    to.unseen_jokers = counting.unseen.jokers / 2
    to.danger, to.stakes = counting.danger, counting.stakes / 225

    last = game.players - 1
    to.next_size, to.next_opened = bits.size_of(game.hands[1]) / 10, game.opened[1]
    to.next_known = bits.size_of(game.known[1]) / 4
    to.previous_size, to.previous_opened = bits.size_of(game.hands[last]) / 10, game.opened[last]
    to.least_size = to.next_size
    for seat in range(1, game.players):
        size = bits.size_of(game.hands[seat])
        to.least_size = min(to.least_size, size / 10)
        to.others_opened += game.opened[seat] / last
        to.others_near_out += (size <= 3) / 2
        to.others_known += bits.size_of(game.known[seat]) / (3 * last)
        to.others_jokers += game.known[seat].jokers
    to.others_can_add = popcount(counting.known & counting.addable) / 3


@kernel
def _write_card(card: int, next_known: int, counting: Struct, to: Struct) -> None:
    """What the card would be worth to another player."""
    to.penalty_shed, to.jokers_shed = hand_eval.card_penalty(card) / 30, card == bits.JOKER
    if card < bits.JOKER:
        to.gift_add, to.gift_swap = counting.addable >> card & 1, counting.swappable >> card & 1
        to.gift_meld = counting.next_melds >> card & 1
        to.gift_partner = counting.next_pairs >> card & 1
        to.gift_pairs = unseen_pairs(counting, card) / 24
        to.gift_copies = live(counting, 1 << card) / 2
        to.gift_beside = bits.beside(next_known) >> card & 1
        to.gift_rank = popcount(next_known & bits.ACES << card % bits.RANKS & ~(1 << card))
        around = bits.run_of(bits.step_from(card, -3), 7)
        to.gift_near = popcount(next_known & around & ~(1 << card))


@kernel
def _write_result(
    prospect: Struct, value: float, counting: Struct, now: Struct, to: Struct
) -> None:
    """The hand after a move, and how far its `value` and its outs are from those of now."""
    _write_hand(prospect, counting, to.hand)
    to.value, to.near_value = squashed(value / 20), squashed(value / 2)
    to.goes_out, to.gift = prospect.deadwood == 0, squashed(prospect.gift / 5)
    to.deadwood_change = 2 * squashed(4 * (to.hand.deadwood - now.hand.deadwood))
    to.gain_change = squashed(5 * (to.hand.gains_1 - now.hand.gains_1))
    to.chance_change = squashed(5 * (to.hand.out_chance - now.hand.out_chance))


@kernel
def _lay_on_trial(game: Struct, action: int, scratch: Struct, params: Struct) -> None:
    """Make a table move in `trials[1]`, onto the heuristic's choice of meld if there is one."""
    scratch.trials[1] = game
    trial, group = scratch.trials[1], GROUP_OF[action]
    card = action - FIRST_ACTION[group]
    if group >= NEW_RUN:
        lay_meld(trial, group, card)
        return
    if group == ONTO:
        choices, group = 1 << card, GROUP_OF[game.pending]
        card = game.pending - FIRST_ACTION[group]
    else:
        choices, trial.pending = sound_choices(trial, group, card, scratch.work), action
    if popcount(choices) > 1:
        choices = 1 << heuristic.best_choice(trial, choices, scratch, params)
    add_or_swap(trial, group, card, lsb(choices))


@kernel
def _write_laying(game: Struct, trial: Struct, group: int, counting: Struct, to: Struct) -> None:
    to.melds, to.swaps, to.adds = group >= NEW_RUN, group == SWAP, SWAP < group < NEW_RUN
    to.opens = not game.opened[0]
    to.penalty_shed = (penalty(game.hands[0]) - penalty(trial.hands[0])) / 30
    to.jokers_shed = game.hands[0].jokers - trial.hands[0].jokers
    runs, sets, swaps = layoffs(trial)
    new, closed = (runs | sets) & ~counting.addable, counting.addable & ~(runs | sets)
    to.new_ends, to.closed_ends = live(counting, new) / 4, live(counting, closed) / 2
    to.known_ends = popcount(new & counting.known) - popcount(closed & counting.known)
    to.new_swaps = live(counting, swaps & ~counting.swappable) / 4


@kernel
def _write_draws(
    actions: Array, moves: Array, scratch: Struct, params: Struct, now: Struct
) -> None:
    game, counting = scratch.game, scratch.counting
    hand_eval.weigh_hand(game, scratch, params)
    _write_hand(scratch.prospects[hand_eval.NO_DISCARD], counting, now.hand)
    drawing = heuristic.value_of_drawing(scratch.prospects[hand_eval.NO_DISCARD], params)
    takes = heuristic.is_tempting(game, scratch)
    for row in range(len(actions)):
        to = as_move(moves[row])
        if actions[row] == DRAW:
            to.draws = 1
            _write_result(scratch.prospects[hand_eval.NO_DISCARD], 0.0, counting, now, to)
        elif actions[row] == TAKE:
            to.takes = 1
            prospect = scratch.prospects[heuristic.take_on_trial(game, scratch, params)]
            takes = takes and prospect.value > drawing
            _write_result(prospect, prospect.value - drawing, counting, now, to)
            to.penalty_shed = -hand_eval.card_penalty(heuristic.top_discard(game)) / 30
            to.jokers_shed = -(heuristic.top_discard(game) == bits.JOKER)
    for row in range(len(actions)):
        as_move(moves[row]).heuristic = actions[row] == (TAKE if takes else DRAW)


@kernel
def _write_plays(
    actions: Array, moves: Array, scratch: Struct, params: Struct, now: Struct
) -> None:
    game, counting = scratch.game, scratch.counting
    card = hand_eval.best_discard(game, scratch, params)
    best = scratch.prospects[card]
    value = best.value
    _write_hand(best, counting, now.hand)
    if not game.opened[0] and best.split != hand_eval.NO_SPLIT:
        now.opening_gain = squashed(heuristic.gain_of_opening(game, best, scratch, params) / 10)
    if game.pending:
        chosen = FIRST_ACTION[ONTO] + heuristic.best_choice(game, game.legal[ONTO], scratch, params)
    else:
        chosen = heuristic.play_or_discard(game, card, scratch, params)

    # Discards come first among the actions, before a trial overwrites their prospects.
    for row in range(len(actions)):
        action, to = actions[row], as_move(moves[row])
        if not is_legal(game, action):
            continue
        to.heuristic, group = action == chosen, GROUP_OF[action]
        if group == DISCARD:
            card, to.discards = action - FIRST_ACTION[DISCARD], 1
            _write_card(card, game.known[1].once, counting, to)
        else:
            _lay_on_trial(game, action, scratch, params)
            _write_laying(game, scratch.trials[1], group, counting, to)
            card = hand_eval.best_discard(scratch.trials[1], scratch, params)
        after = scratch.prospects[card]
        _write_result(after, after.value - value, counting, now, to)
        if group == DISCARD:  # A discard ends the turn, whatever could have been laid.
            to.goes_out = bits.size_of(game.hands[0]) == 1


@entry
def _write_all(rows: Array, features: Any, scratches: Array, tuned: Array, ways: Array) -> None:
    scratch, params = scratches[0], tuned[0]
    context, moves, actions, offsets = features
    for row in range(len(rows)):
        rebuild(rows[row], scratch.game, scratch.work)
        look(scratch.game, scratch.counting, params)
        now, start, stop = as_context(context[row]), offsets[row], offsets[row + 1]
        _write_table(scratch.game, scratch.counting, now)
        if scratch.game.has_drawn:
            _write_plays(actions[start:stop], moves[start:stop], scratch, params, now)
        else:
            _write_draws(actions[start:stop], moves[start:stop], scratch, params, now)
        write_rummies(actions[start:stop], moves[start:stop], scratch, ways[0], now)


def write_features(observations: Array, features: tuple[Array, ...]) -> None:
    """Fill the context and the moves, which start as zeros."""
    scratches, ways = thread_scratch(hand_eval.SCRATCH), thread_scratch(COMPLETIONS)
    _write_all(observations, features, scratches, TUNED, ways)
