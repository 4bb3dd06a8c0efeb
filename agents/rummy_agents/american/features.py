"""What the PPO policy sees of Double Rummy. The words are those of `plans` and `prospects`."""

from rummy_agents.american.heuristic import (
    best_choice,
    gain_of_opening,
    is_tempting,
    play_or_discard,
    take_on_trial,
    top_discard,
    value_of_drawing,
)
from rummy_agents.american.inputs import CONTEXT, MOVE, as_context, as_move, squashed
from rummy_agents.american.plans import is_opening
from rummy_agents.american.prospects import (
    MIND,
    NO_DISCARD,
    NO_PLAN,
    best_discard,
    card_penalty,
    weigh_hand,
)
from rummy_agents.american.rebuild import is_legal, rebuild
from rummy_agents.american.rummy_features import write_rummies
from rummy_agents.american.sight import live, look, unseen_pairs
from rummy_agents.american.style import TUNED
from rummy_agents.american.ways import WAYS
from rummy_env._core.boards import (
    ACES,
    JOKER,
    RANKS,
    down,
    partners,
    run_of,
    size_of,
    step_from,
    up,
)
from rummy_env._core.jit import Array, Struct, count, entry, kernel, lowest
from rummy_env._core.scratch import scratch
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
from rummy_env.american.mask import openings, sound_choices
from rummy_env.american.melding import add_or_swap, lay_meld
from rummy_env.american.moves import penalty

CONTEXT_SIZE, MOVE_SIZE = CONTEXT.itemsize // 4, MOVE.itemsize // 4


@kernel
def _write_hand(prospect: Struct, sight: Struct, to: Struct) -> None:
    rest = prospect.rest
    to.rest, to.rest_is_1, to.rest_is_2, to.rest_is_3 = rest / 8, rest == 1, rest == 2, rest == 3
    to.gains_1 = 2 * live(sight, prospect.outs[1]) * sight.share
    to.gains_2 = 2 * live(sight, prospect.outs[2]) * sight.share
    to.gains_3 = 3 * live(sight, prospect.outs[3]) * sight.share
    to.contested = live(sight, prospect.outs[1] & (sight.addable | partners(sight.known))) / 16
    to.out_chance, to.turns = min(3 * prospect.out_chance, 1.5), prospect.turns / 20
    to.hope = 2 * prospect.hope
    to.can_lay, to.points = prospect.plan != NO_PLAN, min(prospect.points, 60) / 40
    to.opening_chance = 0 if to.can_lay else 3 * live(sight, prospect.opening_outs) * sight.share
    to.partners, to.near = prospect.partners / 40, prospect.near / 2
    to.paired = prospect.paired / 6
    to.swaps, to.jokers = min(prospect.swaps, 2), prospect.jokers
    to.penalty, to.rest_penalty = prospect.penalty / 80, prospect.rest_penalty / 50


@kernel
def _write_table(game: Struct, sight: Struct, to: Struct) -> None:
    to.has_drawn, to.opened, to.was_opened = game.has_drawn, game.opened[0], game.was_opened
    to.is_opening, to.hand_size = is_opening(game), size_of(game.hands[0]) / 10
    to.players, to.opening_points = (game.players - 4) / 4, (game.opening_points - 40) / 60
    to.rounds, to.stock = min(sight.rounds / 10, 2), game.stock_size / 65
    to.addable = 2 * live(sight, sight.addable) * sight.share
    to.swappable, to.unseen_jokers = live(sight, sight.swappable) / 4, sight.unseen.jokers / 2
    to.danger, to.stakes = sight.danger, sight.stakes / 225

    last = game.players - 1
    to.next_size, to.next_opened = size_of(game.hands[1]) / 10, game.opened[1]
    to.next_known = size_of(game.known[1]) / 4
    to.previous_size, to.previous_opened = size_of(game.hands[last]) / 10, game.opened[last]
    to.least_size = to.next_size
    for seat in range(1, game.players):
        size = size_of(game.hands[seat])
        to.least_size = min(to.least_size, size / 10)
        to.others_opened += game.opened[seat] / last
        to.others_near_out += (size <= 3) / 2
        to.others_known += size_of(game.known[seat]) / (3 * last)
        to.others_jokers += game.known[seat].jokers
    to.others_can_add = count(sight.known & sight.addable) / 3


@kernel
def _write_card(card: int, next_known: int, sight: Struct, to: Struct) -> None:
    """What the card would be worth to another player."""
    to.penalty_shed, to.jokers_shed = card_penalty(card) / 30, card == JOKER
    if card < JOKER:
        to.gift_add, to.gift_swap = sight.addable >> card & 1, sight.swappable >> card & 1
        to.gift_meld, to.gift_partner = sight.next_melds >> card & 1, sight.next_pairs >> card & 1
        to.gift_pairs, to.gift_copies = unseen_pairs(sight, card) / 24, live(sight, 1 << card) / 2
        to.gift_beside = (up(next_known) | down(next_known)) >> card & 1
        to.gift_rank = count(next_known & ACES << card % RANKS & ~(1 << card))
        to.gift_near = count(next_known & run_of(step_from(card, -3), 7) & ~(1 << card))


@kernel
def _write_result(prospect: Struct, value: float, sight: Struct, now: Struct, to: Struct) -> None:
    """The hand after a move, and how far its `value` and its outs are from those of now."""
    _write_hand(prospect, sight, to.hand)
    to.value, to.near_value = squashed(value / 20), squashed(value / 2)
    to.goes_out, to.gift = prospect.rest == 0, squashed(prospect.gift / 5)
    to.rest_change = 2 * squashed(4 * (to.hand.rest - now.hand.rest))
    to.gain_change = squashed(5 * (to.hand.gains_1 - now.hand.gains_1))
    to.chance_change = squashed(5 * (to.hand.out_chance - now.hand.out_chance))


@kernel
def _lay_on_trial(game: Struct, action: int, mind: Struct, style: Struct) -> None:
    """Make a table move in `trials[1]`, onto the heuristic's choice of meld if there is one."""
    mind.trials[1] = game
    trial, group = mind.trials[1], GROUP_OF[action]
    card = action - FIRST_ACTION[group]
    if group >= NEW_RUN:
        lay_meld(trial, group, card)
        return
    if group == ONTO:
        choices, group = 1 << card, GROUP_OF[game.pending]
        card = game.pending - FIRST_ACTION[group]
    else:
        choices, trial.pending = sound_choices(trial, group, card, mind.work), action
    choice = best_choice(trial, choices, mind, style) if count(choices) > 1 else lowest(choices)
    add_or_swap(trial, group, card, choice)


@kernel
def _write_laying(game: Struct, trial: Struct, group: int, sight: Struct, to: Struct) -> None:
    to.melds, to.swaps, to.adds = group >= NEW_RUN, group == SWAP, SWAP < group < NEW_RUN
    to.opens = not game.opened[0]
    to.penalty_shed = (penalty(game.hands[0]) - penalty(trial.hands[0])) / 30
    to.jokers_shed = game.hands[0].jokers - trial.hands[0].jokers
    runs, sets, swaps = openings(trial)
    new, closed = (runs | sets) & ~sight.addable, sight.addable & ~(runs | sets)
    to.new_ends, to.closed_ends = live(sight, new) / 4, live(sight, closed) / 2
    to.known_ends = count(new & sight.known) - count(closed & sight.known)
    to.new_swaps = live(sight, swaps & ~sight.swappable) / 4


@kernel
def _write_draws(actions: Array, moves: Array, mind: Struct, style: Struct, now: Struct) -> None:
    game, sight = mind.game, mind.sight
    weigh_hand(game, mind, style)
    _write_hand(mind.prospects[NO_DISCARD], sight, now.hand)
    drawing = value_of_drawing(mind.prospects[NO_DISCARD], style)
    takes = is_tempting(game, mind)
    for row in range(len(actions)):
        to = as_move(moves[row])
        if actions[row] == DRAW:
            to.draws = 1
            _write_result(mind.prospects[NO_DISCARD], 0.0, sight, now, to)
        elif actions[row] == TAKE:
            to.takes = 1
            prospect = mind.prospects[take_on_trial(game, mind, style)]
            takes = takes and prospect.value > drawing
            _write_result(prospect, prospect.value - drawing, sight, now, to)
            to.penalty_shed = -card_penalty(top_discard(game)) / 30
            to.jokers_shed = -(top_discard(game) == JOKER)
    for row in range(len(actions)):
        as_move(moves[row]).heuristic = actions[row] == (TAKE if takes else DRAW)


@kernel
def _write_plays(actions: Array, moves: Array, mind: Struct, style: Struct, now: Struct) -> None:
    game, sight = mind.game, mind.sight
    card = best_discard(game, mind, style)
    best = mind.prospects[card]
    value = best.value
    _write_hand(best, sight, now.hand)
    if not game.opened[0] and best.plan != NO_PLAN:
        now.opening_gain = squashed(gain_of_opening(game, best, mind, style) / 10)
    if game.pending:
        chosen = FIRST_ACTION[ONTO] + best_choice(game, game.legal[ONTO], mind, style)
    else:
        chosen = play_or_discard(game, card, mind, style)

    # Discards come first among the actions, before a trial overwrites their prospects.
    for row in range(len(actions)):
        action, to = actions[row], as_move(moves[row])
        if not is_legal(game, action):
            continue
        to.heuristic, group = action == chosen, GROUP_OF[action]
        if group == DISCARD:
            card, to.discards = action - FIRST_ACTION[DISCARD], 1
            _write_card(card, game.known[1].once, sight, to)
        else:
            _lay_on_trial(game, action, mind, style)
            _write_laying(game, mind.trials[1], group, sight, to)
            card = best_discard(mind.trials[1], mind, style)
        _write_result(mind.prospects[card], mind.prospects[card].value - value, sight, now, to)
        if group == DISCARD:  # A discard ends the turn, whatever could have been laid.
            to.goes_out = size_of(game.hands[0]) == 1


@entry
def _write_all(
    rows: Array,
    actions: Array,
    offsets: Array,
    minds: Array,
    styles: Array,
    ways: Array,
    context: Array,
    moves: Array,
) -> None:
    mind, style = minds[0], styles[0]
    for row in range(len(rows)):
        rebuild(rows[row], mind.game, mind.work)
        look(mind.game, mind.sight, style)
        now, start, stop = as_context(context[row]), offsets[row], offsets[row + 1]
        _write_table(mind.game, mind.sight, now)
        if mind.game.has_drawn:
            _write_plays(actions[start:stop], moves[start:stop], mind, style, now)
        else:
            _write_draws(actions[start:stop], moves[start:stop], mind, style, now)
        write_rummies(actions[start:stop], moves[start:stop], mind, ways[0], now)


def write_features(
    observations: Array, actions: Array, offsets: Array, context: Array, moves: Array
) -> None:
    """Fill `context` and `moves`, which start as zeros."""
    _write_all(observations, actions, offsets, scratch(MIND), TUNED, scratch(WAYS), context, moves)
