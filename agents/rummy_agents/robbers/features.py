"""What the PPO policy sees of Robbers' Rummy. The words are those of `reading` and `play`."""

import numpy as np

from rummy_agents.robbers.play import (
    DISCARDS,
    DRAWING,
    ENDING,
    TAKING,
    discard_worth,
    fewest_of_others,
    heuristic,
    rescuers,
    top_discard,
)
from rummy_agents.robbers.reading import (
    READING,
    allow,
    companions,
    find_best_laying,
    fits_alone,
    goes_out_with,
    help_given,
    outs,
    read,
    unseen_among,
    whole_hand_fits,
)
from rummy_env._core.boards import DECK, JOKER, completers, kinds_in, partners, size_of
from rummy_env._core.jit import Array, Struct, count, entry, inlined, kernel, lowest, row_viewer
from rummy_env._core.scratch import scratch
from rummy_env.robbers.actions import GROUP_OF, PLAY
from rummy_env.robbers.observation import as_observation
from rummy_env.robbers.work import WORK

_CONTEXT_NAMES = """
    players jokers discard_pile opening_points stock stock_empty last_draw has_drawn has_laid laid
    can_stop held held_jokers table table_jokers unseen_jokers table_melds table_halves
    all_fits stuck stuck_is_0 stuck_is_1 stuck_is_2 stuck_lonely stuck_outs
    left_over left_is_1 left_is_2 left_is_3 can_lead
    fewest behind leads ties behind_by_1 behind_by_2 next_behind second_behind previous_behind
    passes last_to_pass rescuers no_rescuer
"""
_MOVE_NAMES = """
    plays draws ends takes discards is_heuristic joker in_best_laying left_over
    fits_alone one_more two_more more helps_melds helps_halves helps_nobody on_table held_twice
    outs worth then_behind then_leads then_ties goes_out
"""
CONTEXT = np.dtype([(name, "f4") for name in _CONTEXT_NAMES.split()])
MOVE = np.dtype([(name, "f4") for name in _MOVE_NAMES.split()])
CONTEXT_SIZE, MOVE_SIZE = len(_CONTEXT_NAMES.split()), len(_MOVE_NAMES.split())
_as_context, _as_move = row_viewer(CONTEXT), row_viewer(MOVE)


@inlined
def _scaled(value: float, scale: int) -> float:
    return max(min(value / scale, 1.0), -1.0)


@kernel
def _describe_table(reading: Struct, seen: Struct, out: Struct) -> None:
    out.players, out.jokers = seen.players / 8, seen.jokers / 6
    out.discard_pile, out.opening_points = seen.discard_pile, reading.points / 50
    out.stock, out.stock_empty = seen.stock_size / 54, seen.stock_size == 0
    out.last_draw = 0 < seen.stock_size <= seen.players
    out.has_drawn, out.has_laid = seen.has_drawn, seen.has_laid
    out.laid = _scaled(size_of(reading.laid), 6)
    out.can_stop = reading.turn_moves | reading.discardable != 0
    table = reading.table
    out.table, out.table_jokers = size_of(table) / 40, table.jokers / 2
    out.unseen_jokers = (seen.jokers - table.jokers - reading.hand.jokers) / 2
    out.table_melds = unseen_among(reading, completers(table.once)) / 40
    out.table_halves = unseen_among(reading, partners(table.once)) / 70


@kernel
def _describe_race(seen: Struct, out: Struct) -> None:
    held, fewest = seen.hand_sizes[0], fewest_of_others(seen)
    behind = held - fewest
    out.held, out.fewest, out.behind = held / 26, fewest / 26, _scaled(behind, 8)
    out.leads, out.ties = behind < 0, behind == 0
    out.behind_by_1, out.behind_by_2 = behind == 1, behind == 2
    least = min(held, fewest)
    out.next_behind = _scaled(seen.hand_sizes[1] - least, 4)
    out.second_behind = _scaled(seen.hand_sizes[min(2, seen.players - 1)] - least, 4)
    out.previous_behind = _scaled(seen.hand_sizes[seen.players - 1] - least, 4)
    out.passes = seen.passes / max(seen.players, 1)
    out.last_to_pass = seen.passes == seen.players - 1
    out.rescuers, out.no_rescuer = rescuers(seen) / 3, rescuers(seen) == 0


@kernel
def _describe_hand(reading: Struct, seen: Struct, work: Struct, out: Struct) -> None:
    hand = reading.hand
    out.held_jokers = hand.jokers / 2
    stuck = kinds_in(hand) & ~reading.playable & DECK
    out.stuck = _scaled(count(stuck), 6)
    out.stuck_is_0, out.stuck_is_1, out.stuck_is_2 = (
        stuck == 0,
        count(stuck) == 1,
        count(stuck) == 2,
    )
    out.stuck_lonely = _scaled(count(stuck & ~partners(hand.once | reading.table.once)), 3)
    out.all_fits = whole_hand_fits(reading, work)
    if out.all_fits:
        return
    find_best_laying(reading, work)
    left = size_of(hand) - reading.most
    out.left_over, out.can_lead = _scaled(left, 10), left < fewest_of_others(seen)
    out.left_is_1, out.left_is_2, out.left_is_3 = left == 1, left == 2, left == 3
    cards, total = reading.left_over & DECK, 0
    while cards:
        total += outs(reading, lowest(cards))
        cards &= cards - 1
    out.stuck_outs = _scaled(total / max(left, 1), 8)


@kernel
def _describe_laying(reading: Struct, seen: Struct, more: int, cards: int, out: Struct) -> None:
    out.fits_alone, out.one_more, out.two_more = more == 0, more == 1, more == 2
    out.more = _scaled(more, 6)
    melds, halves = help_given(reading, cards)
    out.helps_melds, out.helps_halves = _scaled(melds, 10), _scaled(halves, 15)
    out.helps_nobody = melds + halves == 0
    behind = size_of(reading.hand) - 1 - more - fewest_of_others(seen)
    out.then_behind, out.then_leads, out.then_ties = _scaled(behind, 6), behind < 0, behind == 0


@kernel
def _describe_card(reading: Struct, card: int, out: Struct) -> None:
    out.joker = card == JOKER
    out.on_table, out.held_twice = reading.table.once >> card & 1, reading.hand.twice >> card & 1
    if reading.most >= 0:
        out.in_best_laying = reading.best_laying >> card & 1
        out.left_over = reading.left_over >> card & 1
        out.outs = _scaled(outs(reading, card), 10) if card != JOKER else 1
        out.worth = _scaled(discard_worth(reading, card) % 100, 30)


@kernel
def _describe_move(
    reading: Struct, seen: Struct, action: int, all_fits: bool, work: Struct, out: Struct
) -> None:
    out.draws, out.ends, out.takes = action == DRAWING, action == ENDING, action == TAKING
    if action == TAKING:
        top = top_discard(seen)
        out.goes_out = goes_out_with(reading, top, work)
        more = 0 if fits_alone(reading, top, work) else 2
        _describe_laying(reading, seen, more, 1 << top & DECK, out)
    elif action >= DISCARDS:
        out.discards = 1
        _describe_card(reading, action - DISCARDS, out)
    elif GROUP_OF[action] == PLAY:
        out.plays, out.goes_out = 1, all_fits
        if not all_fits:
            _describe_card(reading, action, out)
            more, cards = companions(reading, action, work)
            _describe_laying(reading, seen, more, cards, out)


@entry
def _write(
    observations: Array,
    actions: Array,
    offsets: Array,
    contexts: Array,
    moves: Array,
    readings: Array,
    works: Array,
) -> None:
    reading, work = readings[0], works[0]
    for row in range(len(observations)):
        seen, context = as_observation(observations[row]), _as_context(contexts[row])
        read(reading, seen, work)
        for action in actions[offsets[row] : offsets[row + 1]]:
            allow(reading, action)
        hint = heuristic(reading, seen, work)
        _describe_table(reading, seen, context)
        _describe_race(seen, context)
        _describe_hand(reading, seen, work, context)
        for index in range(offsets[row], offsets[row + 1]):
            move = _as_move(moves[index])
            _describe_move(reading, seen, actions[index], context.all_fits > 0, work, move)
            move.is_heuristic = actions[index] == hint


def write_features(
    observations: Array, actions: Array, offsets: Array, context: Array, moves: Array
) -> None:
    _write(observations, actions, offsets, context, moves, scratch(READING), scratch(WORK))
