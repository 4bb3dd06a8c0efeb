"""What a seat sees of a game of Robbers' Rummy."""

from rummy_env.kernels import layout
from rummy_env.kernels.bitboards import MAX_JOKERS, write_counts
from rummy_env.kernels.jit import Array, Struct, kernel, row_viewer
from rummy_env.robbers.state import DECK_SIZE, SEATS

FIELDS = (
    *layout.shared_card_fields(MAX_JOKERS),
    layout.card_counts(
        "table", MAX_JOKERS, "The cards on the table, the laying in progress included."
    ),
    layout.card_counts("laid", MAX_JOKERS, "The cards of the laying in progress."),
    *layout.shared_number_fields(SEATS, DECK_SIZE),
    layout.Field("jokers", (), MAX_JOKERS, "The option of that name."),
    layout.Field("discard_pile", (), 1, "The option of that name."),
    layout.Field("has_laid", (), 1, "Whether the seat on turn has laid a card this turn."),
    layout.Field("passes", (), SEATS, "Turns in succession without a draw or a laying."),
)
OBSERVATION = layout.record_type(FIELDS)
as_observation = row_viewer(OBSERVATION)


@kernel
def observe(game: Struct, seat: int, row: Array) -> None:
    """Write `seat`'s observation into a row of zeros."""
    seen = as_observation(row)
    layout.observe_shared(game, seat, seen)
    write_counts(seen.table, game.table)
    write_counts(seen.laid, game.laid)
    seen.jokers = game.jokers
    seen.discard_pile = game.discard_pile
    seen.has_laid = game.has_laid
    seen.passes = game.passes
