"""Public events. One is eight bytes, which kernels handle as one integer, lowest byte first."""

from rummy_env.kernels.bitboards import CARDS, JOKER
from rummy_env.kernels.jit import Array, Struct, entry, inlined

COLUMNS = ("seat", "kind", "card", "card_2", "card_3", "top_discard", "group", "place")
SEAT, KIND, CARD, CARD_2, CARD_3, TOP_DISCARD, GROUP, PLACE = range(len(COLUMNS))

KINDS = (
    *("padding", "draw", "refill", "take", "discard"),
    *("meld", "add", "swap", "play", "onto", "end", "other"),
)
PADDING, DRAW, REFILL, TAKE, DISCARD, MELD, ADD, SWAP, PLAY, ONTO, END, OTHER = range(len(KINDS))

PLANES = ("took", "discarded", "passed", "laid")
TOOK, DISCARDED, PASSED, LAID = range(len(PLANES))


@inlined
def _column(event: int, column: int) -> int:
    return event >> 8 * column & 255


@inlined
def event_of(game: Struct, event: int) -> int:
    """Complete an action's kind and cards with what all could see just before it was taken."""
    top = game.discards[game.discards_size - 1] + 1 if game.discards_size else 0
    if _column(event, KIND) == TAKE:
        event |= top << 8 * CARD
    elif _column(event, KIND) == DRAW and game.stock_size == 0:
        event += REFILL - DRAW << 8 * KIND
    return int(event | top << 8 * TOP_DISCARD | game.player)


@inlined
def _copy_turned(events: Array, to: Array, seat: int, players: int) -> None:
    for index in range(len(events)):
        to[index] = events[index] - seat + (players if events[index] & 255 < seat else 0)


@entry
def read_events(
    rings: Array, counts: Array, envs: Array, seats: Array, players: int, rows: Array
) -> None:
    """Write each game's latest events at the end of its row, with seats counted from its own."""
    length = rows.shape[1]
    for row in range(len(envs)):
        ring, to, count = rings[envs[row]], rows[row], counts[envs[row]]
        size, stop = min(count, length), count % len(ring)
        newer = min(size, stop)
        for index in range(length - size):
            to[index] = 0
        _copy_turned(ring[len(ring) - size + newer :], to[length - size :], seats[row], players)
        _copy_turned(ring[stop - newer : stop], to[length - newer :], seats[row], players)


@inlined
def _count(plane: Array, card: int) -> None:
    if 0 < card <= JOKER and plane[card - 1] < 127:
        plane[card - 1] += 1


@entry
def sum_events(histories: Array, planes: Array) -> bool:
    """Count events into zeros of shape (games, seats, PLANES, cards); False if one is no event."""
    for row in range(len(histories)):
        for index in range(histories.shape[1]):
            event = histories[row, index]
            if event == 0:
                continue
            kind, card, top = (
                _column(event, KIND),
                _column(event, CARD),
                _column(event, TOP_DISCARD),
            )
            if _column(event, SEAT) >= planes.shape[1] or kind > OTHER or max(card, top) > CARDS:
                return False
            seat = planes[row, _column(event, SEAT)]
            if kind in (DRAW, REFILL):
                _count(seat[PASSED], top)
            elif kind in (TAKE, DISCARD):
                _count(seat[TOOK if kind == TAKE else DISCARDED], card)
            else:
                for column in range(CARD, CARD_3 + 1):
                    _count(seat[LAID], _column(event, column))
    return True
