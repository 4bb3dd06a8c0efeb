"""What the PPO policy sees of Robbers' Rummy. The words are those of `reading` and `play`."""

import numpy as np

from rummy_agents.robbers.play import (
    DISCARDS,
    DRAWING,
    ENDING,
    LAY_LITTLE,
    TAKING,
    cost_of_laying,
    discard_worth,
    fewest_of_others,
    intention,
    rescuers,
    top_discard,
)
from rummy_agents.robbers.reading import (
    READING,
    allow,
    can_get_down_to,
    companions,
    fits_alone,
    goes_out_with,
    help_given,
    read,
    stuck_cards,
    unseen_among,
    whole_hand_fits,
)
from rummy_agents.robbers.rivals import likely_freed, likely_stuck
from rummy_env._core.boards import (
    ACES,
    DECK,
    JOKER,
    completers,
    down,
    kinds_in,
    partners,
    ranks_of,
    size_of,
    up,
)
from rummy_env._core.jit import Array, Struct, count, entry, inlined, kernel, row_viewer
from rummy_env._core.scratch import scratch
from rummy_env.robbers.actions import GROUP_OF, PLAY
from rummy_env.robbers.laying import playable_cards
from rummy_env.robbers.observation import as_observation
from rummy_env.robbers.work import WORK

_CONTEXT_NAMES = """
    players jokers discard_pile opening_points stock stock_empty last_draw has_drawn has_laid laid
    can_stop held held_jokers table table_jokers unseen_jokers table_melds table_halves table_ranks
    unseen_copies unseen_far rival_stuck rival_near_out
    all_fits stuck stuck_is_0 stuck_is_1 stuck_is_2 stuck_far stuck_outs clashes clashes_twice
    held_copies held_addable
    fewest behind leads ties behind_by_1 behind_by_2 next_behind second_behind previous_behind
    passes last_to_pass rescuers no_rescuer
"""
_MOVE_NAMES = """
    plays draws ends takes discards advised dearer cheapest goes_out worth
    joker on_table held_twice copies_unseen fits_alone one_more two_more more new_cards
    helps_melds helps_halves helps_nobody frees then_behind then_leads then_ties
    table_beside table_beyond table_rank table_next_ranks
    unseen_beside unseen_beyond unseen_rank unseen_next_ranks wanted_near
    held_beside held_rank held_next_ranks follow_ups invites_outs near_stuck nearish_stuck
"""
CONTEXT = np.dtype([(name, "f4") for name in _CONTEXT_NAMES.split()])
MOVE = np.dtype([(name, "f4") for name in _MOVE_NAMES.split()])
CONTEXT_SIZE, MOVE_SIZE = len(_CONTEXT_NAMES.split()), len(_MOVE_NAMES.split())
_as_context, _as_move = row_viewer(CONTEXT), row_viewer(MOVE)


@inlined
def _scaled(value: float, scale: int) -> float:
    return max(min(value / scale, 1.0), -1.0)


@inlined
def _beside(cards: int) -> int:
    return up(cards) | down(cards)


@inlined
def _share(reading: Struct, seen: Struct) -> float:
    """The part of the unseen cards that another player holds."""
    hidden = max(unseen_among(reading, DECK) + seen.jokers - reading.table.jokers, 1)
    return float(min(max(1 - seen.stock_size / hidden, 0) / max(seen.players - 1, 1), 1))


@inlined
def _stuck(reading: Struct) -> int:
    return int(reading.hand.once & ~reading.playable)


@inlined
def _outs_of_stuck(reading: Struct) -> int:
    mine = reading.hand.once | reading.table.once
    return completers(mine) & ~completers(mine & ~_stuck(reading))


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
    out.table_melds = unseen_among(reading, completers(table.once)) / 20
    out.table_halves = unseen_among(reading, partners(table.once)) / 40
    out.table_ranks = count(ranks_of(table.once)) / 8
    out.unseen_copies = unseen_among(reading, table.once) / 10
    out.unseen_far = unseen_among(reading, ~partners(table.once)) / 40
    stuck = likely_stuck(reading, table.once, DECK, _share(reading, seen))
    out.rival_stuck, out.rival_near_out = stuck / 6, 2 / (1 + stuck)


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
def _describe_hand(reading: Struct, work: Struct, out: Struct) -> None:
    """`clashes` says that the cards which could each be laid cannot all be laid together."""
    hand, table, stuck = reading.hand, reading.table.once, stuck_cards(reading)
    out.held_jokers, out.stuck = hand.jokers, stuck / 4
    out.stuck_is_0, out.stuck_is_1, out.stuck_is_2 = stuck == 0, stuck == 1, stuck == 2
    out.stuck_far = count(_stuck(reading) & ~partners(table)) / 3
    out.stuck_outs = _scaled(unseen_among(reading, _outs_of_stuck(reading)) / max(stuck, 1), 6)
    out.held_copies = count(hand.once & table) / 4
    out.held_addable = count(hand.once & completers(table)) / 6
    out.all_fits = whole_hand_fits(reading, work)
    out.clashes = not out.all_fits and not can_get_down_to(reading, stuck, work)
    out.clashes_twice = out.clashes and not can_get_down_to(reading, stuck + 1, work)


@kernel
def _describe_laying(reading: Struct, seen: Struct, more: int, cards: int, out: Struct) -> None:
    before, after = reading.table.once, reading.table.once | cards
    out.fits_alone, out.one_more, out.two_more = more == 0, more == 1, more == 2
    out.more, out.new_cards = _scaled(more, 6), _scaled(count(cards & ~before), 3)
    melds, halves = help_given(reading, cards)
    out.helps_melds, out.helps_halves = _scaled(melds, 6), _scaled(halves, 8)
    out.helps_nobody = melds + halves == 0
    out.frees = _scaled(likely_freed(reading, cards, _share(reading, seen)), 1)
    out.wanted_near = unseen_among(reading, partners(cards) & ~after) / 8
    invited = completers(after) & ~completers(before)
    out.follow_ups = count(invited & reading.hand.once & ~cards) / 2
    out.invites_outs = unseen_among(reading, invited & _outs_of_stuck(reading)) / 2
    behind = size_of(reading.hand) - 1 - more - fewest_of_others(seen)
    out.then_behind, out.then_leads, out.then_ties = _scaled(behind, 6), behind < 0, behind == 0


@kernel
def _describe_card(reading: Struct, card: int, out: Struct) -> None:
    """Where the cards around this one are: in its suit, its rank, and the ranks next to it."""
    out.joker = card == JOKER
    own, table, hand = 1 << card & DECK, reading.table.once, reading.hand.once
    beside, rank = _beside(own), ranks_of(own) * ACES
    beyond, next_ranks, others = _beside(beside) & ~own, _beside(rank), rank & ~own
    out.on_table, out.held_twice = table & own != 0, reading.hand.twice & own != 0
    out.copies_unseen = unseen_among(reading, own)
    out.table_beside, out.table_beyond = count(table & beside) / 2, count(table & beyond) / 2
    out.table_rank, out.table_next_ranks = count(table & others) / 2, count(table & next_ranks) / 4
    out.unseen_beside = unseen_among(reading, beside) / 3
    out.unseen_beyond = unseen_among(reading, beyond) / 3
    out.unseen_rank = unseen_among(reading, others) / 4
    out.unseen_next_ranks = unseen_among(reading, next_ranks) / 8
    out.held_beside, out.held_rank = count(hand & beside) / 2, count(hand & others) / 2
    out.held_next_ranks = count(hand & next_ranks) / 3
    out.near_stuck = count(_stuck(reading) & partners(own))
    out.nearish_stuck = count(_stuck(reading) & (next_ranks | _beside(next_ranks))) / 2


@kernel
def _describe_move(reading: Struct, seen: Struct, action: int, work: Struct, out: Struct) -> None:
    """Of a play, `dearer` gets the heuristic's cost, and is later made relative to the least."""
    out.draws, out.ends, out.takes = action == DRAWING, action == ENDING, action == TAKING
    if action == TAKING:
        top = top_discard(seen)
        out.goes_out = goes_out_with(reading, top, work)
        more = 0 if fits_alone(reading, top, work) else 2
        _describe_laying(reading, seen, more, 1 << top & DECK, out)
    elif action >= DISCARDS:
        out.discards = 1
        out.worth = _scaled(discard_worth(reading, action - DISCARDS), 30)
        _describe_card(reading, action - DISCARDS, out)
    elif GROUP_OF[action] == PLAY:
        out.plays = 1
        more, cards = companions(reading, action, work)
        out.dearer = cost_of_laying(reading, action, more, cards)
        _describe_card(reading, action, out)
        _describe_laying(reading, seen, more, cards, out)


@kernel
def _describe_moves(
    reading: Struct, seen: Struct, actions: Array, all_fits: bool, work: Struct, moves: Array
) -> None:
    """Where the heuristic lays little, every play is `advised`: the policy chooses the card."""
    advice, least = intention(reading, seen, work), np.inf
    for row in range(len(actions)):
        move, plays = _as_move(moves[row]), GROUP_OF[actions[row]] == PLAY
        move.advised = actions[row] == advice or (plays and advice == LAY_LITTLE)
        if plays and all_fits:
            move.plays = move.goes_out = 1
        else:
            _describe_move(reading, seen, actions[row], work, move)
        least = min(least, move.dearer) if plays else least
    for row in range(len(actions)):
        move = _as_move(moves[row])
        extra = (move.dearer - least) if move.plays else 0.0
        move.dearer, move.cheapest = 2 * extra / (extra + 8), move.plays and extra == 0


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
        start, stop = offsets[row], offsets[row + 1]
        read(reading, seen, work)
        for action in actions[start:stop]:
            allow(reading, action)
        if start == stop:  # A seat off turn has no mask that tells what it could play.
            table, hand = reading.table, reading.hand
            reading.playable = playable_cards(work, table, hand, reading.laid, 0, kinds_in(hand), 0)
        _describe_table(reading, seen, context)
        _describe_race(seen, context)
        _describe_hand(reading, work, context)
        if start < stop:
            all_fits = context.all_fits > 0
            _describe_moves(reading, seen, actions[start:stop], all_fits, work, moves[start:stop])


def write_features(
    observations: Array, actions: Array, offsets: Array, context: Array, moves: Array
) -> None:
    _write(observations, actions, offsets, context, moves, scratch(READING), scratch(WORK))
