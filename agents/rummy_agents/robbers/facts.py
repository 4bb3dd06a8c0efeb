"""The computed inputs of `cards` for Robbers' Rummy. docs/networks.md explains each one."""

from typing import Any

import numpy as np

from rummy_agents.networks.inputs import NO_ACTION, columns
from rummy_agents.robbers import analysis as ask
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import (
    Array,
    Struct,
    each,
    entry,
    inlined,
    kernel,
    popcount,
    row_viewer,
    thread_scratch,
)
from rummy_env.robbers.actions import DISCARD, FIRST_ACTION, GROUP_OF, PLAY, TAKE, TURN
from rummy_env.robbers.observation import as_observation
from rummy_env.robbers.solver import laying
from rummy_env.robbers.solver.answers import hurry, solve
from rummy_env.robbers.solver.scratch import WORK

WIDE = "unseen", "table", "laid"
NARROW = ("discards",)

FACTS = {
    "solver": "all_fits all_but_one clashes clashes_twice can_tie can_lead "
    "fits_alone fits_in_two goes_out",
    "outs": "helps_melds helps_halves helps_nobody follow_ups outs table_melds table_halves "
    "table_far stuck_outs",
}
ROW = np.dtype(
    columns("fits_alone fits_in_two goes_out helps_melds helps_halves helps_nobody follow_ups outs")
)
CONTEXT = np.dtype(
    columns("""
        all_fits all_but_one clashes clashes_twice can_tie can_lead
        table_melds table_halves table_far stuck_outs
        players few_players pack_jokers discard_pile opening_points stock stock_empty last_draw
        has_drawn has_laid laid can_stop held jokers table table_jokers unseen_jokers top_joker
        stuck stuck_is_0 stuck_is_1 stuck_is_2 few_stuck
        fewest near_out behind leads leads_by_1 ties behind_by_1 behind_by_2 behind_by_3 sharers
        next_behind second_behind previous_behind most_behind
        passes last_to_pass losers_to_pass no_loser_to_pass
    """)
)
_as_row, _as_context = row_viewer(ROW), row_viewer(CONTEXT)


@inlined
def _squashed(cards: float) -> float:
    return 2 * cards / (2 + abs(cards))


@kernel
def _write_race(seen: Struct, to: Struct) -> int:
    """Who would win if the game were blocked now. Returns the fewest cards of another player."""
    sizes, last = seen.hand_sizes, max(seen.players - 1, 1)
    fewest, most = sizes[1], 0
    for seat in range(1, seen.players):
        fewest, most = min(fewest, sizes[seat]), max(most, sizes[seat])
    behind, least, losers = sizes[0] - fewest, min(sizes[0], fewest), 0
    for seat in range(1, seen.players):
        to.sharers += (sizes[seat] == least) / 2
        losers += sizes[seat] > least and seat < seen.players - seen.passes
    to.held, to.fewest, to.near_out = sizes[0] / 20, fewest / 20, 3 / (1 + fewest)
    to.behind, to.ties = _squashed(behind), behind == 0
    to.leads, to.leads_by_1 = behind < 0, behind == -1
    to.behind_by_1, to.behind_by_2, to.behind_by_3 = behind == 1, behind == 2, behind == 3
    to.next_behind, to.most_behind = _squashed(sizes[1] - least), _squashed(most - least)
    to.second_behind = _squashed(sizes[min(2, last)] - least)
    to.previous_behind = _squashed(sizes[last] - least)
    to.passes, to.last_to_pass = seen.passes / last, seen.passes == last
    to.losers_to_pass, to.no_loser_to_pass = _squashed(losers), losers == 0
    return int(fewest)


@kernel
def _write_table(seen: Struct, analysis: Struct, to: Struct) -> None:
    hand, table = analysis.hand, analysis.table
    to.players, to.few_players = (seen.players - 4) / 2, 4 / max(seen.players, 2) - 1
    to.pack_jokers, to.discard_pile = (seen.jokers - 2) / 3, seen.discard_pile
    to.opening_points, to.stock = analysis.points / 40, seen.stock_size / 40
    to.stock_empty = seen.stock_size == 0 and not seen.discard_pile
    to.last_draw = 0 < seen.stock_size <= seen.players and not seen.discard_pile
    to.has_drawn, to.has_laid = seen.has_drawn, seen.has_laid
    to.laid = _squashed(bits.size_of(analysis.laid))
    to.can_stop = analysis.turn_moves | analysis.discardable != 0
    to.jokers, to.table, to.table_jokers = hand.jokers, bits.size_of(table) / 20, table.jokers / 2
    to.unseen_jokers = (seen.jokers - table.jokers - hand.jokers) / 2
    to.top_joker = seen.top_discard[bits.JOKER]
    to.table_melds = ask.unseen_among(analysis, bits.completers(table.once)) / 15
    to.table_halves = ask.unseen_among(analysis, bits.partners(table.once)) / 30
    to.table_far = ask.unseen_among(analysis, ~bits.partners(table.once)) / 40
    mine, stuck = hand.once | table.once, hand.once & ~analysis.playable
    outs = bits.completers(mine) & ~bits.completers(mine & ~stuck)
    to.stuck_outs = _squashed(ask.unseen_among(analysis, outs) / (2 * max(popcount(stuck), 1)))


@kernel
def _write_hand(analysis: Struct, fewest: int, solves: bool, work: Struct, to: Struct) -> None:
    """A card is *stuck* if no laying holds it. The others *clash* if no laying holds them all."""
    stuck, held = ask.stuck_cards(analysis), bits.size_of(analysis.hand)
    to.stuck, to.few_stuck = stuck / 5, 2 / (1 + stuck)
    to.stuck_is_0, to.stuck_is_1, to.stuck_is_2 = stuck == 0, stuck == 1, stuck == 2
    if not solves:
        return
    to.all_fits = ask.whole_hand_fits(analysis, work)
    left = stuck  # Exact up to two more than the stuck cards.
    while not to.all_fits and left < stuck + 2 and not ask.can_get_down_to(analysis, left, work):
        left += 1
    to.clashes, to.clashes_twice, to.all_but_one = left > stuck, left > stuck + 1, left <= 1
    if held < fewest or left < min(fewest, stuck + 2):
        to.can_lead = to.can_tie = 1
    elif left <= fewest and ask.can_get_down_to(analysis, fewest, work):
        to.can_tie, to.can_lead = 1, ask.can_get_down_to(analysis, fewest - 1, work)


@kernel
def _fits_with_a_neighbour(analysis: Struct, card: int, work: Struct) -> bool:
    """Whether the table is valid with this card and one more, close to it, from the hand."""
    if card == bits.JOKER:
        return False
    for other in each(analysis.playable & bits.partners(1 << card)):
        bits.copy_bag(analysis.whole, analysis.table)
        bits.put(analysis.whole, card)
        bits.put(analysis.whole, other)
        laying.ask(work, analysis.whole, analysis.hand, 0)
        if solve(work, work.question):
            return True
    return False


@kernel
def _write_move(
    analysis: Struct, action: int, top: int, solves: bool, work: Struct, to: Struct
) -> None:
    group, takes = GROUP_OF[action], action == FIRST_ACTION[TURN] + TAKE
    card = top if takes else action - FIRST_ACTION[group]
    if group == DISCARD:
        to.outs = ask.outs(analysis, card) / 6 if card != bits.JOKER else 0
    elif group == PLAY or takes:
        if solves:
            to.goes_out = takes and ask.goes_out_with(analysis, card, work)
            to.fits_alone = ask.fits_alone(analysis, card, work)
            to.fits_in_two = to.fits_alone != 0 or _fits_with_a_neighbour(analysis, card, work)
        own, table = 1 << card & bits.DECK, analysis.table.once
        melds, halves = ask.help_given(analysis, own)
        if card == bits.JOKER:  # It completes every half, and pairs with any card.
            melds = ask.unseen_among(analysis, bits.partners(table) & ~bits.completers(table))
            halves = ask.unseen_among(analysis, ~bits.partners(table))
        to.helps_melds, to.helps_halves = _squashed(melds / 2), _squashed(halves / 3)
        to.helps_nobody = melds + halves == 0
        invited = bits.completers(table | own) & ~bits.completers(table)
        to.follow_ups = popcount(invited & analysis.hand.once)


@entry
def _write_all(
    observations: Array, inputs: Any, solves: bool, analyses: Array, works: Array
) -> None:
    (context, rows, actions, counts), start = inputs, 0
    analysis, work = analyses[0], works[0]
    for index in range(len(observations)):
        seen, now = as_observation(observations[index]), _as_context(context[index])
        start, mine = start + counts[index], range(start, start + counts[index])
        ask.read(analysis, seen, work)
        for row in mine:
            if actions[row] != NO_ACTION:
                ask.allow(analysis, actions[row])
        hurry(work)  # Only yes or no is asked. The table's own melds guide the search.
        if solves and analysis.playable and analysis.turn_moves | analysis.discardable:
            laying.table_fits(work, analysis.table, 0, work.gaps)
        _write_table(seen, analysis, now)
        _write_hand(analysis, _write_race(seen, now), solves, work, now)
        top = bits.marked(seen.top_discard) % bits.CARDS
        for row in mine:
            if actions[row] != NO_ACTION:
                _write_move(analysis, actions[row], top, solves, work, _as_row(rows[row]))


def write_facts(observations: Array, inputs: tuple[Array, ...], shown: set[str]) -> None:
    _write_all(
        observations, inputs, "solver" in shown, thread_scratch(ask.ANALYSIS), thread_scratch(WORK)
    )
