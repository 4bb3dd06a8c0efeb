"""What a seat sees of a game of Robbers' Rummy."""

from rummy_env._core.boards import write_counts
from rummy_env._core.jit import Array, Struct, kernel, row_viewer
from rummy_env._core.layout import (
    Field,
    card_counts,
    observe_shared,
    record_type,
    shared_card_fields,
    shared_number_fields,
)
from rummy_env.robbers.state import DECK_SIZE, MAX_JOKERS, SEATS

FIELDS = (
    *shared_card_fields(MAX_JOKERS),
    card_counts("table", MAX_JOKERS, "The cards on the table, the laying in progress included."),
    card_counts("laid", MAX_JOKERS, "The cards of the laying in progress."),
    *shared_number_fields(SEATS, DECK_SIZE),
    Field("jokers", (), MAX_JOKERS, "The option of that name."),
    Field("discard_pile", (), 1, "The option of that name."),
    Field("has_laid", (), 1, "Whether the seat on turn has laid a card this turn."),
    Field("passes", (), SEATS, "Turns in succession without a draw or a laying."),
)
OBSERVATION = record_type(FIELDS)
as_observation = row_viewer(OBSERVATION)


@kernel
def observe(game: Struct, seat: int, row: Array) -> None:
    """Write `seat`'s observation into a row of zeros."""
    seen = as_observation(row)
    observe_shared(game, seat, seen)
    write_counts(seen.table, game.table)
    write_counts(seen.laid, game.laid)
    seen.jokers = game.jokers
    seen.discard_pile = game.discard_pile
    seen.has_laid = game.has_laid
    seen.passes = game.passes
