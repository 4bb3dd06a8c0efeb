"""What the PPO policy sees of Robbers' Rummy. The words are those of `analysis` and `play`."""

from typing import Any

import numpy as np

from rummy_agents.networks.inputs import columns
from rummy_agents.robbers import play
from rummy_agents.robbers.analysis import (
    ANALYSIS,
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
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import (
    Array,
    Struct,
    entry,
    inlined,
    kernel,
    popcount,
    row_viewer,
    thread_scratch,
)
from rummy_env.robbers.actions import GROUP_OF, PLAY
from rummy_env.robbers.observation import as_observation
from rummy_env.robbers.solver.laying import playable_cards
from rummy_env.robbers.solver.scratch import WORK

CONTEXT = np.dtype(columns("""
    players jokers discard_pile opening_points stock stock_empty last_draw has_drawn has_laid laid
    can_stop held held_jokers table table_jokers unseen_jokers table_melds table_halves table_ranks
    unseen_copies unseen_far rival_stuck rival_near_out
    all_fits stuck stuck_is_0 stuck_is_1 stuck_is_2 stuck_far stuck_outs clashes clashes_twice
    held_copies held_addable
    fewest behind leads ties behind_by_1 behind_by_2 next_behind second_behind previous_behind
    passes last_to_pass rescuers no_rescuer
"""))  # fmt: skip
MOVE = np.dtype(columns("""
    plays draws ends takes discards advised dearer cheapest goes_out worth
    joker on_table held_twice copies_unseen fits_alone one_more two_more more new_cards
    helps_melds helps_halves helps_nobody frees then_behind then_leads then_ties
    table_beside table_beyond table_rank table_next_ranks
    unseen_beside unseen_beyond unseen_rank unseen_next_ranks wanted_near
    held_beside held_rank held_next_ranks follow_ups invites_outs near_stuck nearish_stuck
"""))  # fmt: skip
CONTEXT_SIZE, MOVE_SIZE = CONTEXT.itemsize // 4, MOVE.itemsize // 4
_as_context, _as_move = row_viewer(CONTEXT), row_viewer(MOVE)


@inlined
def _scaled(value: float, scale: int) -> float:
    return max(min(value / scale, 1.0), -1.0)


@inlined
def _stuck(analysis: Struct) -> int:
    return int(analysis.hand.once & ~analysis.playable)


@kernel
def _look_around(analysis: Struct, seen: Struct) -> None:
    hidden = max(unseen_among(analysis, bits.DECK) + seen.jokers - analysis.table.jokers, 1)
    analysis.share = min(max(1 - seen.stock_size / hidden, 0) / max(seen.players - 1, 1), 1)
    mine = analysis.hand.once | analysis.table.once
    analysis.stuck_outs = bits.completers(mine) & ~bits.completers(mine & ~_stuck(analysis))


@kernel
def _describe_table(analysis: Struct, seen: Struct, out: Struct) -> None:
    out.players, out.jokers = seen.players / 8, seen.jokers / 6
    out.discard_pile, out.opening_points = seen.discard_pile, analysis.points / 50
    out.stock, out.stock_empty = seen.stock_size / 54, seen.stock_size == 0
    out.last_draw = 0 < seen.stock_size <= seen.players
    out.has_drawn, out.has_laid = seen.has_drawn, seen.has_laid
    out.laid = _scaled(bits.size_of(analysis.laid), 6)
    out.can_stop = analysis.turn_moves | analysis.discardable != 0
    table = analysis.table
    out.table, out.table_jokers = bits.size_of(table) / 40, table.jokers / 2
    out.unseen_jokers = (seen.jokers - table.jokers - analysis.hand.jokers) / 2
    out.table_melds = unseen_among(analysis, bits.completers(table.once)) / 20
    out.table_halves = unseen_among(analysis, bits.partners(table.once)) / 40
    out.table_ranks = popcount(bits.ranks_of(table.once)) / 8
    out.unseen_copies = unseen_among(analysis, table.once) / 10
    out.unseen_far = unseen_among(analysis, ~bits.partners(table.once)) / 40
    stuck = likely_stuck(analysis, table.once, bits.DECK, analysis.share)
    out.rival_stuck, out.rival_near_out = stuck / 6, 2 / (1 + stuck)


@kernel
def _describe_race(seen: Struct, out: Struct) -> None:
    held, fewest = seen.hand_sizes[0], play.fewest_of_others(seen)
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
    out.rescuers, out.no_rescuer = play.rescuers(seen) / 3, play.rescuers(seen) == 0


@kernel
def _describe_hand(analysis: Struct, work: Struct, out: Struct) -> None:
    """`clashes` says that the cards which could each be laid cannot all be laid together."""
    hand, table, stuck = analysis.hand, analysis.table.once, stuck_cards(analysis)
    out.held_jokers, out.stuck = hand.jokers, stuck / 4
    out.stuck_is_0, out.stuck_is_1, out.stuck_is_2 = stuck == 0, stuck == 1, stuck == 2
    out.stuck_far = popcount(_stuck(analysis) & ~bits.partners(table)) / 3
    out.stuck_outs = _scaled(unseen_among(analysis, analysis.stuck_outs) / max(stuck, 1), 6)
    out.held_copies = popcount(hand.once & table) / 4
    out.held_addable = popcount(hand.once & bits.completers(table)) / 6
    out.all_fits = whole_hand_fits(analysis, work)
    out.clashes = not out.all_fits and not can_get_down_to(analysis, stuck, work)
    out.clashes_twice = out.clashes and not can_get_down_to(analysis, stuck + 1, work)


@kernel
def _describe_laying(analysis: Struct, seen: Struct, more: int, cards: int, out: Struct) -> int:
    """Returns the help that the laying gives."""
    before, after = analysis.table.once, analysis.table.once | cards
    out.fits_alone, out.one_more, out.two_more = more == 0, more == 1, more == 2
    out.more, out.new_cards = _scaled(more, 6), _scaled(popcount(cards & ~before), 3)
    melds, halves = help_given(analysis, cards)
    out.helps_melds, out.helps_halves = _scaled(melds, 6), _scaled(halves, 8)
    out.helps_nobody = melds + halves == 0
    out.frees = _scaled(likely_freed(analysis, cards, analysis.share), 1)
    out.wanted_near = unseen_among(analysis, bits.partners(cards) & ~after) / 8
    invited = bits.completers(after) & ~bits.completers(before)
    out.follow_ups = popcount(invited & analysis.hand.once & ~cards) / 2
    out.invites_outs = unseen_among(analysis, invited & analysis.stuck_outs) / 2
    behind = bits.size_of(analysis.hand) - 1 - more - play.fewest_of_others(seen)
    out.then_behind, out.then_leads, out.then_ties = _scaled(behind, 6), behind < 0, behind == 0
    return melds + halves


@kernel
def _describe_card(analysis: Struct, card: int, out: Struct) -> None:
    """Where the cards around this one are: in its suit, its rank, and the ranks next to it."""
    out.joker = card == bits.JOKER
    own, table, hand = 1 << card & bits.DECK, analysis.table.once, analysis.hand.once
    near, rank = bits.beside(own), bits.ranks_of(own) * bits.ACES
    beyond, next_ranks, others = bits.beside(near) & ~own, bits.beside(rank), rank & ~own
    out.on_table, out.held_twice = table & own != 0, analysis.hand.twice & own != 0
    out.copies_unseen = unseen_among(analysis, own)
    out.table_beside, out.table_beyond = popcount(table & near) / 2, popcount(table & beyond) / 2
    out.table_rank = popcount(table & others) / 2
    out.table_next_ranks = popcount(table & next_ranks) / 4
    out.unseen_beside = unseen_among(analysis, near) / 3
    out.unseen_beyond = unseen_among(analysis, beyond) / 3
    out.unseen_rank = unseen_among(analysis, others) / 4
    out.unseen_next_ranks = unseen_among(analysis, next_ranks) / 8
    out.held_beside, out.held_rank = popcount(hand & near) / 2, popcount(hand & others) / 2
    out.held_next_ranks = popcount(hand & next_ranks) / 3
    out.near_stuck = popcount(_stuck(analysis) & bits.partners(own))
    out.nearish_stuck = popcount(_stuck(analysis) & (next_ranks | bits.beside(next_ranks))) / 2


@kernel
def _describe_move(analysis: Struct, seen: Struct, action: int, work: Struct, out: Struct) -> None:
    """Of a play, `dearer` gets the heuristic's cost, and is later made relative to the least."""
    out.draws, out.ends = action == play.DRAWING, action == play.ENDING
    out.takes = action == play.TAKING
    if action == play.TAKING:
        top = play.top_discard(seen)
        out.goes_out = goes_out_with(analysis, top, work)
        more = 0 if fits_alone(analysis, top, work) else 2
        _describe_laying(analysis, seen, more, 1 << top & bits.DECK, out)
    elif action >= play.DISCARDS:
        out.discards = 1
        out.worth = _scaled(play.discard_worth(analysis, action - play.DISCARDS), 30)
        _describe_card(analysis, action - play.DISCARDS, out)
    elif GROUP_OF[action] == PLAY:
        out.plays = 1
        more, cards = companions(analysis, action, work)
        _describe_card(analysis, action, out)
        helped = _describe_laying(analysis, seen, more, cards, out)
        out.dearer = play.cost_of_laying(action, more, helped)


@kernel
def _describe_moves(
    analysis: Struct, seen: Struct, actions: Array, all_fits: bool, work: Struct, moves: Array
) -> None:
    """Where the heuristic lays little, every play is `advised`: the policy chooses the card."""
    advice, least = play.intention(analysis, seen, work), np.inf
    for row in range(len(actions)):
        move, plays = _as_move(moves[row]), GROUP_OF[actions[row]] == PLAY
        move.advised = actions[row] == advice or (plays and advice == play.LAY_LITTLE)
        if plays and all_fits:
            move.plays = move.goes_out = 1
        else:
            _describe_move(analysis, seen, actions[row], work, move)
        least = min(least, move.dearer) if plays else least
    for row in range(len(actions)):
        move = _as_move(moves[row])
        extra = (move.dearer - least) if move.plays else 0.0
        move.dearer, move.cheapest = 2 * extra / (extra + 8), move.plays and extra == 0


@entry
def _write(observations: Array, features: Any, analyses: Array, works: Array) -> None:
    contexts, moves, actions, offsets = features
    analysis, work = analyses[0], works[0]
    for row in range(len(observations)):
        seen, context = as_observation(observations[row]), _as_context(contexts[row])
        start, stop = offsets[row], offsets[row + 1]
        read(analysis, seen, work)
        for action in actions[start:stop]:
            allow(analysis, action)
        if start == stop:  # A seat off turn has no mask that tells what it could play.
            table, hand = analysis.table, analysis.hand
            analysis.playable = playable_cards(
                work, table, hand, analysis.laid, 0, bits.kinds_in(hand), 0
            )
        _look_around(analysis, seen)
        _describe_table(analysis, seen, context)
        _describe_race(seen, context)
        _describe_hand(analysis, work, context)
        if start < stop:
            all_fits = context.all_fits > 0
            _describe_moves(analysis, seen, actions[start:stop], all_fits, work, moves[start:stop])


def write_features(observations: Array, features: tuple[Array, ...]) -> None:
    _write(observations, features, thread_scratch(ANALYSIS), thread_scratch(WORK))
