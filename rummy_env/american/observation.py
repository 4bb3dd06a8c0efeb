"""What a seat sees of a game of Double Rummy."""

from rummy_env.american import state
from rummy_env.american.actions import FIRST_ACTION, GROUP_OF, SWAP
from rummy_env.american.mask import layoffs
from rummy_env.american.melding import points_laid
from rummy_env.kernels.bitboards import CARDS, JOKER, NATURALS, RANKS, run_of, tally, write_counts
from rummy_env.kernels.jit import Array, Struct, inlined, kernel, row_viewer
from rummy_env.kernels.layout import (
    Field,
    card_counts,
    observe_shared,
    record_type,
    shared_card_fields,
    shared_number_fields,
)

RUNS_FROM_A_CARD = 4  # Its two copies and the two jokers.
SETS_OF_A_RANK = 3  # Eight cards and the two jokers.

FIELDS = (
    *shared_card_fields(state.JOKERS),
    card_counts("table", state.JOKERS, "The cards in melds."),
    Field("taken", (CARDS,), 1, "The card taken from the discards this turn."),
    Field(
        "known",
        (state.SEATS, CARDS),
        2,
        "Cards that each seat, the observer first, took in sight of all and still holds.",
    ),
    Field("addable", (NATURALS,), 1, "Cards that some meld could take."),
    Field("swappable", (NATURALS,), 1, "Cards that could be swapped for a joker."),
    Field(
        "runs",
        (RUNS_FROM_A_CARD, NATURALS),
        RANKS,
        "The lengths of the runs that start at each card, longest first.",
    ),
    Field("run_jokers", (NATURALS,), state.JOKERS, "Jokers in runs, by the card they stand for."),
    Field("sets", (SETS_OF_A_RANK, NATURALS), 1, "The natural cards of up to three sets a rank."),
    Field("set_jokers", (SETS_OF_A_RANK, RANKS), state.JOKERS, "The jokers in each of those sets."),
    Field(
        "opening_cards",
        (NATURALS,),
        4,
        "The new melds of an unfinished opening: what its runs stand for, its sets' naturals.",
    ),
    Field("pending_card", (NATURALS,), 1, "The card, or rank as a club, that awaits an `onto`."),
    Field(
        "pending_move",
        (4,),
        1,
        "What awaits it: a swap, an add, a joker for a run, a joker for a set.",
    ),
    *shared_number_fields(state.SEATS, state.DECK_SIZE),
    Field("single_meld_opening", (), 1, "The option of that name."),
    Field("points_laid", (), 100, "What an unfinished opening is worth so far, 100 at most."),
    Field("was_opened", (), 1, "Whether the seat on turn had opened before this turn."),
    Field("must_go_out", (), 1, "Whether it has added to an old meld unopened, so must go out."),
)
OBSERVATION = record_type(FIELDS)
as_observation = row_viewer(OBSERVATION)


@kernel
def _observe_run(meld: Struct, seen: Struct) -> None:
    size = meld.size
    first = meld.first if size < RANKS else meld.first - meld.first % RANKS
    for plane in range(RUNS_FROM_A_CARD):
        if seen.runs[plane, first] < size:
            seen.runs[plane, first], size = size, seen.runs[plane, first]
    tally(seen.run_jokers, state.wild_cards(meld))
    tally(seen.table, run_of(meld.first, meld.size) & ~state.wild_cards(meld))


@inlined
def _set_order(meld: Struct) -> int:
    return int(meld.size * 16 + meld.suits)


@kernel
def _observe_set(game: Struct, index: int, seen: Struct) -> None:
    """Sets of one rank take their planes by their cards, never by the order they were laid in."""
    meld = game.melds[index]
    plane = 0
    for other_index in range(game.meld_count):
        other = game.melds[other_index]
        if other.first == meld.first and not state.is_run(other):
            lead = _set_order(other) - _set_order(meld)
            plane += lead > 0 or (lead == 0 and other_index < index)
    tally(seen.sets[plane], state.naturals_of_set(meld))
    tally(seen.table, state.naturals_of_set(meld))
    seen.set_jokers[plane, meld.first] = state.jokers_in(meld)


@kernel
def observe(game: Struct, seat: int, row: Array) -> None:
    """Write `seat`'s observation into a row of zeros."""
    seen = as_observation(row)
    observe_shared(game, seat, seen)
    other = seat
    for offset in range(game.players):
        write_counts(seen.known[offset], game.known[other])
        other = other + 1 if other + 1 < game.players else 0

    for index in range(game.meld_count):
        meld = game.melds[index]
        seen.table[JOKER] += state.jokers_in(meld)
        if state.is_run(meld):
            _observe_run(meld, seen)
        else:
            _observe_set(game, index, seen)
    runs, sets, swaps = layoffs(game)
    tally(seen.addable, runs | sets)
    tally(seen.swappable, swaps)

    if not game.opened[game.player]:
        seen.points_laid = min(points_laid(game), 100)
        for index in range(game.old_melds, game.meld_count):
            tally(seen.opening_cards, state.shown_by(game.melds[index]))
    if game.taken != state.NO_CARD:
        seen.taken[game.taken] = 1
    if game.pending:
        group = GROUP_OF[game.pending]
        seen.pending_move[group - SWAP] = 1
        seen.pending_card[game.pending - FIRST_ACTION[group]] = 1
    seen.single_meld_opening = game.single_meld_opening
    seen.was_opened = game.was_opened
    seen.must_go_out = game.must_go_out
