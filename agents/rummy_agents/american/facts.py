"""The computed inputs of `cards` for Double Rummy. docs/networks.md explains each one."""

import math
from typing import Any

import numpy as np

from rummy_agents.american.card_counting import copies_in, find_unseen
from rummy_agents.american.distance import DISTANCE, WHOLE_HAND, measure
from rummy_agents.networks.inputs import NO_ACTION, columns
from rummy_env.american import actions as moves
from rummy_env.american import melding, state
from rummy_env.american.inverse import is_legal, rebuild
from rummy_env.american.mask import layoffs, may_discard, sound_choices
from rummy_env.american.moves import penalty
from rummy_env.american.observation import as_observation
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import (
    Array,
    Struct,
    each,
    entry,
    kernel,
    lsb,
    popcount,
    row_viewer,
    thread_scratch,
)

WIDE = "unseen", "known_next", "addable"
NARROW = "discards", "taken", "swappable", "known_own", "known_others", "opening_cards"

_DEADWOOD = "deadwood deadwood_penalty no_deadwood points can_open"
_DISTANCE = "need need_is_1 need_is_2 need_is_3 covers wanted wanted_next"
_CHANGES = "more_deadwood more_need fewer_wanted fewer_wanted_next"
FACTS = {
    "deadwood": f"{_DEADWOOD} more_deadwood",
    "least_deadwood": f"{_DEADWOOD} more_deadwood",
    "distance": f"{_DISTANCE} more_need fewer_wanted fewer_wanted_next",
}
"""`deadwood` assumes the discard that leaves the least distance, so it costs as much as `distance`.

`least_deadwood` alone assumes the discard that leaves the least deadwood, which is much faster.
"""

# A context and a row both begin with a hand: the best that a discard can leave, and the move's.
_HAND = f"{_DEADWOOD} {_DISTANCE}"
ROW = np.dtype(columns(f"{_HAND} {_CHANGES} penalty_shed new_ends known_ends new_swaps opens"))
CONTEXT = np.dtype(
    columns(f"""{_HAND}
        players few_players opening_points single_meld has_drawn opened was_opened is_opening
        must_go_out points_laid stock discards early refilled held penalty jokers unseen_jokers
        table_jokers top_joker addable swappable swaps_held own_known
        next_size next_opened next_known previous_size previous_opened previous_known
        least_size others_size others_opened others_near_out others_known most_known others_jokers
        others_can_add
    """)
)
_as_hand = row_viewer(np.dtype(columns(_HAND)))
_as_row, _as_context = row_viewer(ROW), row_viewer(CONTEXT)

_SCRATCH = np.dtype(
    [
        ("game", state.GAME),
        ("trial", state.GAME, 1),
        ("work", state.WORK),
        ("distance", DISTANCE),
        ("unseen", bits.BAG),
        ("measures", "i8"),  # 0 if no group of facts is shown.
    ],
    align=True,
)


@kernel
def _write_table(seen: Struct, game: Struct, unseen: Struct, to: Struct) -> None:
    hand, last = game.hands[0], game.players - 1
    to.players, to.few_players = (game.players - 4) / 2, 4 / game.players - 1
    to.opening_points, to.single_meld = game.opening_points / 40 - 1, game.single_meld_opening
    to.has_drawn, to.opened, to.was_opened = game.has_drawn, game.opened[0], game.was_opened
    to.is_opening, to.must_go_out = melding.is_opening(game), game.must_go_out
    to.points_laid, to.stock = seen.points_laid / 40, game.stock_size / 50
    rounds = (game.discards_size + game.refill_size) / game.players
    to.discards, to.early, to.refilled = min(rounds / 5, 3), 2 / (1 + rounds), game.refill_size > 0
    to.held, to.penalty, to.jokers = bits.size_of(hand) / 10, penalty(hand) / 40 - 1, hand.jokers
    to.unseen_jokers, to.table_jokers = unseen.jokers / 2, seen.table[bits.JOKER]
    to.top_joker = seen.top_discard[bits.JOKER]
    runs, sets, swaps = layoffs(game)
    to.addable, to.swappable = copies_in(unseen, runs | sets) / 8, copies_in(unseen, swaps) / 2
    to.swaps_held, to.own_known = popcount(swaps & hand.once), bits.size_of(game.known[0]) / 3
    to.next_size, to.next_opened = seen.hand_sizes[1] / 10, game.opened[1]
    to.previous_size, to.previous_opened = seen.hand_sizes[last] / 10, game.opened[last]
    to.next_known = bits.size_of(game.known[1]) / 2
    to.previous_known, to.least_size = bits.size_of(game.known[last]) / 2, 1
    for seat in range(1, game.players):
        size, known = seen.hand_sizes[seat], game.known[seat]
        to.least_size, to.others_size = min(to.least_size, size / 10), to.others_size + size / 30
        to.others_opened += game.opened[seat] / 2
        to.others_near_out += (size <= 3) / 2
        to.others_known += bits.size_of(known) / 4
        to.most_known = max(to.most_known, bits.size_of(known) / 2)
        to.others_jokers += known.jokers
        to.others_can_add += popcount(known.once & (runs | sets)) / 2


@kernel
def _write_hand(after: Struct, game: Struct, unseen: Struct, out: Array) -> None:
    to, left, need = _as_hand(out), after.deadwood >> 8, after.need
    to.deadwood, to.deadwood_penalty = left / 4, (after.deadwood & 255) / 30
    to.no_deadwood, to.points = left == 0, min(after.points, 80) / 40
    so_far = 0 if game.single_meld_opening else melding.points_laid(game)
    to.can_open = game.opened[0] != 0 or so_far + after.points >= melding.points_to_open(game)
    to.need, to.need_is_1, to.need_is_2, to.need_is_3 = need / 2, need == 1, need == 2, need == 3
    to.covers, to.wanted = (
        math.log1p(after.covers) / 2,
        math.sqrt(copies_in(unseen, after.wanted)) / 2,
    )
    to.wanted_next = math.sqrt(copies_in(unseen, after.wanted | after.wanted_next)) / 3


@kernel
def _nearest(game: Struct, scratch: Struct) -> Struct:
    """Measure the hand, and return the outlook of the discard that leaves it nearest to out."""
    discards = may_discard(game.hands[0], game.taken) & bits.DECK if game.has_drawn else 0
    discards = discards if discards else 1 << WHOLE_HAND
    if scratch.measures:
        measure(game, scratch.work, discards, scratch.distance)
    best, least = WHOLE_HAND, 1 << 30
    for card in each(discards):
        after = scratch.distance.after[card]
        cost = (after.need << 8) - copies_in(scratch.unseen, after.wanted) << 12 | after.deadwood
        if cost < least:
            best, least = card, cost
    return scratch.distance.after[best]


@kernel
def _try(action: int, scratch: Struct) -> None:
    """Take, discard a joker or make a table move in the trial; of several melds, the first."""
    scratch.trial[0] = scratch.game
    trial, group = scratch.trial[0], moves.GROUP_OF[action]
    card = action - moves.FIRST_ACTION[group]
    if action == moves.TAKE:
        trial.taken, trial.has_drawn = trial.discards[max(trial.discards_size - 1, 0)], True
        bits.put(trial.hands[0], trial.taken)
    elif group == moves.DISCARD:
        trial.has_drawn = False  # So no further discard is reckoned with.
        bits.remove(trial.hands[0], card)
    elif group >= moves.NEW_RUN:
        melding.lay_meld(trial, group, card)
    elif group == moves.ONTO:
        group = moves.GROUP_OF[trial.pending]
        melding.add_or_swap(trial, group, trial.pending - moves.FIRST_ACTION[group], card)
    else:
        choice = lsb(sound_choices(trial, group, card, scratch.work))
        melding.add_or_swap(trial, group, card, choice)


@kernel
def _write_laying(game: Struct, trial: Struct, unseen: Struct, to: Struct) -> None:
    runs, sets, swaps = layoffs(game)
    new_runs, new_sets, new_swaps = layoffs(trial)
    before, after, known = runs | sets, new_runs | new_sets, 0
    for seat in range(1, game.players):
        known |= game.known[seat].once
    to.penalty_shed = (penalty(game.hands[0]) - penalty(trial.hands[0])) / 20
    to.new_ends = (copies_in(unseen, after) - copies_in(unseen, before)) / 3
    to.known_ends = popcount(after & known) - popcount(before & known)
    to.new_swaps = (copies_in(unseen, new_swaps) - copies_in(unseen, swaps)) / 2
    to.opens = trial.opened[0] - game.opened[0]


@kernel
def _write_decision(
    row: Array, actions: Array, rows: Array, context: Array, scratch: Struct
) -> None:
    game, unseen, now = scratch.game, scratch.unseen, _as_context(context)
    rebuild(row, game, scratch.work)
    find_unseen(game, unseen)
    _write_table(as_observation(row), game, unseen, now)
    nearest = _nearest(game, scratch)
    _write_hand(nearest, game, unseen, context)
    for index in range(len(actions)):  # The draw and natural discards come before any trial.
        action, to = actions[index], _as_row(rows[index])
        if action == NO_ACTION or not is_legal(game, action):
            continue
        card = action - moves.FIRST_ACTION[moves.DISCARD]
        if action == moves.DRAW:
            _write_hand(nearest, game, unseen, rows[index])
        elif 0 <= card < bits.JOKER:
            _write_hand(scratch.distance.after[card], game, unseen, rows[index])
        else:
            _try(action, scratch)
            trial = scratch.trial[0]
            _write_hand(_nearest(trial, scratch), trial, unseen, rows[index])
            if card != bits.JOKER:
                _write_laying(game, trial, unseen, to)
        to.more_deadwood = 2 * (to.deadwood - now.deadwood)
        to.more_need, to.fewer_wanted = 2 * (to.need - now.need), 2 * (now.wanted - to.wanted)
        to.fewer_wanted_next = 4 * (now.wanted_next - to.wanted_next)


@entry
def _write_all(observations: Array, inputs: Any, scratches: Array) -> None:
    (context, rows, actions, counts), start = inputs, 0
    for index in range(len(observations)):
        mine = slice(start, start + counts[index])
        _write_decision(
            observations[index], actions[mine], rows[mine], context[index], scratches[0]
        )
        start += counts[index]


def write_facts(observations: Array, inputs: tuple[Array, ...], shown: set[str]) -> None:
    """Groups of facts that are not `shown` may be left with any finite values."""
    scratch = thread_scratch(_SCRATCH)
    scratch["measures"] = bool(shown)
    scratch["distance"]["ahead"] = bool(shown & {"deadwood", "distance"})
    _write_all(observations, inputs, scratch)
