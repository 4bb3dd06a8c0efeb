"""What a seat of Tiny Rummy observes: the fields of all games, and then its whole history."""

from rummy_env.kernels import layout
from rummy_env.kernels.jit import Array, Struct, each, inlined, kernel, row_viewer
from rummy_env.tiny.actions import DECK, DRAW, TAKE
from rummy_env.tiny.moves import MOST_TURNS, SEATS, places_of
from rummy_env.variant import Field

_ROUNDS = Field("rounds_left", (), MOST_TURNS // SEATS, "Turns left, halved and rounded up.")
_POINTS = Field("opening_points", (), 1, "Always 0.")
_OWN = {field.name: field for field in (_ROUNDS, _POINTS)}

FIELDS = (
    *layout.shared_card_fields(0, DECK),
    *(_OWN.get(field.name, field) for field in layout.shared_number_fields(SEATS, 4)),
    Field("turns", (), MOST_TURNS, "The option of that name."),
    Field("dealt", (DECK.size,), 1, "The two cards that the observer was dealt."),
    Field("upcard", (DECK.size,), 1, "The card that started the discard pile."),
    Field("source", (MOST_TURNS, 2), 1, "For each turn, whether its player drew or took."),
    Field("drawn", (MOST_TURNS, DECK.size), 1, "For each turn, the card that the observer drew."),
    Field("discarded", (MOST_TURNS, DECK.size), 1, "For each turn, the card that was discarded."),
    Field("melded", (DECK.size,), 1, "The cards with which a player went out."),
)
as_observation = row_viewer(layout.record_type(FIELDS))


@inlined
def _mark(flags: Array, board: int) -> None:
    for place in each(places_of(board)):
        flags[place] = 1


@kernel
def observe(game: Struct, seat: int, row: Array) -> None:
    """Rule 5."""
    seen = as_observation(row)
    layout.observe_shared(game, seat, seen)
    seen.turns, seen.rounds_left = game.turns, (game.turns - game.turn + 1) // SEATS
    _mark(seen.dealt, game.dealt[seat])
    _mark(seen.upcard, game.upcard)
    _mark(seen.melded, game.melded)
    for turn in range(MOST_TURNS):
        seen.source[turn, DRAW] = game.drawn[turn] != 0
        seen.source[turn, TAKE] = game.taken[turn] != 0
        _mark(seen.discarded[turn], game.discarded[turn])
        if turn % SEATS == seat:
            _mark(seen.drawn[turn], game.drawn[turn])
