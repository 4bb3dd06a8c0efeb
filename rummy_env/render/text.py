"""A game as plain text, in the notation that moves are typed in."""

import textwrap
from collections.abc import Iterable, Sequence

from rummy_env.position import Position
from rummy_env.render.view import View, view_of

WIDTH = 79
DISCARDS_SHOWN = 8


def to_text(
    game: Position, player: int | None = None, *, names: Sequence[str] | None = None
) -> str:
    """The table as `player` sees it, or with every hand open."""
    view = view_of(game, player, before=None, names=names)
    lines = [view.title]
    if view.caption:
        lines += _row("last", view.caption.replace(", ", ",\t").split("\t"))
    lines += _row("stock", [str(view.stock)])
    if view.discards is not None:
        lines += _row("discards", _top_discards(view))
    lines += _row("table", [f"[{meld}]" for meld in game.table] or ["empty"])
    if view.loose:
        lines += _row("in play", [card.face for card in view.loose])
    label_width = max(len(seat.label) for seat in view.seats)
    for offset in range(game.players):
        seat = view.seats[offset - (player or 0)]
        label = f"{'>' if seat.active else ' '} {seat.label:<{label_width}}"
        open_cards = [card.face for card in seat.cards if card.face != "back"]
        if 0 < len(open_cards) < len(seat.cards):
            open_cards.insert(0, "known:")
        lines += _row(label, [*open_cards, f"({seat.note})"])
    return "\n".join(lines)


def _top_discards(view: View) -> list[str]:
    pile = [card.face for card in reversed(view.discards or [])]
    if len(pile) < 2:
        return pile or ["empty"]
    more = [f"and {len(pile) - DISCARDS_SHOWN} more"] * (len(pile) > DISCARDS_SHOWN)
    return [pile[0], "on", *pile[1:DISCARDS_SHOWN], *more]


def _row(label: str, items: Iterable[str]) -> list[str]:
    """Items after a label, wrapped between items only."""
    head = f"{label:<8}  "
    glued = " ".join(item.replace(" ", "\0") for item in items)
    lines = textwrap.wrap(
        glued,
        WIDTH,
        initial_indent=head,
        subsequent_indent=" " * len(head),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]
