"""Where everything lies on the card table.

The picture has one size, so that frames make a film. The viewer sits at the bottom, the others
across the top in order of play, and the cards shrink together until all of them fit.
"""

import math
from collections.abc import Iterator, Sequence

from rummy_env.render.art import (
    BLACK,
    CARD_HEIGHT,
    CARD_WIDTH,
    GOLD,
    INDEX_HEIGHT,
    INDEX_WIDTH,
    Box,
    Shape,
    Stamp,
    Text,
)
from rummy_env.render.view import Seat, Shown, View

WIDTH, HEIGHT = 1024, 672
LEFT, RIGHT, TOP, BOTTOM = 32, WIDTH - 32, 58, HEIGHT - 58
GAP, PADDING, LABEL_HEIGHT = 10, 9, 24
PILES_WIDTH, PILES_HEIGHT, DISCARDS_SHOWN = 196, 104, 3
SEATS_IN_A_ROW = 4
OWN_SCALE = 1.25  # the viewer's cards against the other hands
SCALES = [step / 20 for step in range(20, 5, -1)]

NIGHT, PANEL, MARKING, CHALK, MIST = "#161b22", "#12523a", "#3f9470", "#f2f6f0", "#b2d8c3"
ORANGE = "#d9480f"

BACKDROP: tuple[Shape, ...] = (
    Box(0, 0, WIDTH, HEIGHT, 0, NIGHT),
    Box(8, 34, WIDTH - 16, HEIGHT - 68, 34, "#6b4226", "#8c5c38", 2),
    Box(19, 45, WIDTH - 38, HEIGHT - 90, 24, "#17603f", "#3a2314", 2),
    Box(24, 50, WIDTH - 48, HEIGHT - 100, 20, "#1b7049"),
)


def lay_out(view: View) -> list[Shape]:
    """The shapes that go on the backdrop, back to front."""
    for scale in SCALES:
        shapes, fits = _table(view, scale)
        if fits:
            break
    line = view.caption
    if view.chances:
        likely = [item for item in view.chances.items() if item[1] >= 0.005][:5]
        line = "likeliest:  " + ",  ".join(f"{move} {chance:.0%}" for move, chance in likely)
    return [
        Text(LEFT, 23, _clipped(view.title, RIGHT - LEFT, 16), 16, CHALK, bold=True),
        *shapes,
        Text(LEFT, HEIGHT - 12, _clipped(line, RIGHT - LEFT, 14), 14, GOLD),
    ]


def _table(view: View, scale: float) -> tuple[list[Shape], bool]:
    viewer, *others = view.seats
    shapes: list[Shape] = []
    top: float = TOP
    per_row = math.ceil(len(others) / math.ceil(len(others) / SEATS_IN_A_ROW))
    hand_scale = min(scale, 0.65 if per_row == SEATS_IN_A_ROW else 0.85)  # a deal fits one row
    for first in range(0, len(others), per_row):
        row = others[first : first + per_row]
        widths = _shares(row)
        height = max(_seat_height(s, w, hand_scale) for s, w in zip(row, widths, strict=True))
        x: float = LEFT
        for seat, width in zip(row, widths, strict=True):
            shapes += _seat(seat, Box(x, top, width, height, 12, PANEL), hand_scale)
            x += width + GAP
        top += height + GAP
    own_scale = min(scale * OWN_SCALE, 1.15)
    height = _seat_height(viewer, RIGHT - LEFT, own_scale)
    shapes += _seat(viewer, Box(LEFT, BOTTOM - height, RIGHT - LEFT, height, 12, PANEL), own_scale)
    bottom = BOTTOM - height - GAP
    shapes += _piles(view, (top + bottom - PILES_HEIGHT) / 2)
    melds, height = _melds(view, (top + bottom) / 2, scale)
    return shapes + melds, max(height, PILES_HEIGHT) <= bottom - top


def _shares(row: Sequence[Seat]) -> list[float]:
    """Widths for a row of seats: equal, unless an open hand is unusually long."""
    weights = [13 if _is_hidden(seat) else min(max(len(seat.cards), 13), 30) for seat in row]
    room = RIGHT - LEFT - GAP * (len(row) - 1)
    return [room * weight / sum(weights) for weight in weights]


def _is_hidden(seat: Seat) -> bool:
    return all(card.face == "back" for card in seat.cards)


def _hand_rows(seat: Seat, width: float, scale: float) -> list[list[Shown]]:
    if _is_hidden(seat):
        return [seat.cards]
    most = 1 + int(((width - 2 * PADDING) / scale - CARD_WIDTH) / INDEX_WIDTH)
    size = math.ceil(len(seat.cards) / math.ceil(len(seat.cards) / most))
    return [seat.cards[first : first + size] for first in range(0, len(seat.cards), size)]


def _row_step(seat: Seat) -> int:
    """How much of a row of cards the next leaves in sight: all, if it has to show chances."""
    return CARD_HEIGHT + 3 if any(card.chance for card in seat.cards) else INDEX_HEIGHT


def _seat_height(seat: Seat, width: float, scale: float) -> float:
    rows = len(_hand_rows(seat, width, scale))
    return LABEL_HEIGHT + (CARD_HEIGHT + _row_step(seat) * (rows - 1)) * scale + PADDING


def _seat(seat: Seat, panel: Box, scale: float) -> Iterator[Shape]:
    yield panel._replace(outline=GOLD, thickness=2) if seat.active else panel
    room = panel.width - 2 * PADDING
    label = _clipped(seat.label, room - _text_width(seat.note, 11) - PADDING, 13)
    colour = GOLD if seat.active else CHALK
    yield Text(panel.x + PADDING + 2, panel.y + 17, label, 13, colour, bold=True)
    yield Text(panel.x + panel.width - PADDING - 2, panel.y + 17, seat.note, 11, MIST, "end")
    rows = _hand_rows(seat, panel.width, scale)
    gaps = max(len(rows[0]) - 1, 1)
    widest = INDEX_WIDTH if seat.cards and seat.cards[0].face == "back" else CARD_WIDTH + 4
    step = min((room - CARD_WIDTH * scale) / gaps, widest * scale)
    if step < CARD_WIDTH * scale:  # overlapping cards hide their large pip whole
        step = min(step, (INDEX_WIDTH + 1) * scale)
    x = panel.x + (panel.width - CARD_WIDTH * scale - step * (len(rows[0]) - 1)) / 2
    for number, row in enumerate(rows):
        y = panel.y + LABEL_HEIGHT + number * _row_step(seat) * scale
        yield from _fan(row, x, y, step, scale)


def _fan(cards: Sequence[Shown], x: float, y: float, step: float, scale: float) -> Iterator[Shape]:
    for place, card in enumerate(cards):
        yield Stamp(card.marked, x + place * step, y, scale)
        whole = step >= CARD_WIDTH * scale or place == len(cards) - 1
        yield from _badge(card.chance, x + place * step, y, scale, whole)


def _badge(chance: float, x: float, y: float, scale: float, whole: bool) -> Iterator[Shape]:
    """A move's chance in percent: at the top of a card in full sight, else under its index."""
    if chance < 0.005:
        return
    left, top, width, size = (22, 3, 32, 11) if whole else (1.5, 59, 19, 10.5)
    text = f"{min(chance, 1) * 100:.0f}" + "%" * whole
    fill, ink = (ORANGE, CHALK) if chance >= 0.2 else ("#ffc9a3", BLACK)
    yield Box(x + left * scale, y + top * scale, width * scale, 16 * scale, 4 * scale, fill)
    middle = x + (left + width / 2) * scale
    yield Text(middle, y + (top + 12) * scale, text, size * scale, ink, "middle", True)


def _piles(view: View, y: float) -> Iterator[Shape]:
    x = LEFT + 12
    yield Box(x, y + 4, CARD_WIDTH, CARD_HEIGHT, 5, None, MARKING, 2)
    layers = [Shown("back")] * min(view.stock, 3)
    for layer, card in enumerate(layers):
        yield Stamp(card.face, x + 2 * layer, y + 4 - 2 * layer, 1)
    yield from _badge(view.chances.get("draw", 0.0), x + 2, y + 2, 1, True)
    yield Text(x + CARD_WIDTH / 2, y + 100, f"stock {view.stock}", 12, MIST, "middle")
    if view.discards is not None:
        x += CARD_WIDTH + 16
        yield Box(x, y + 4, CARD_WIDTH, CARD_HEIGHT, 5, None, MARKING, 2)
        yield from _fan(view.discards[-DISCARDS_SHOWN:], x, y + 4, INDEX_WIDTH, 1)
        yield Text(x, y + 100, f"discards {len(view.discards)}", 12, MIST)


def _melds(view: View, middle: float, scale: float) -> tuple[list[Shape], float]:
    """The melds in centred rows, and the height they take. Loose cards come last, in a frame."""
    left = LEFT + (PILES_WIDTH if view.discards is not None else PILES_WIDTH / 2)
    step, gap = (INDEX_WIDTH + 1) * scale, 16 * scale

    def width(cards: Sequence[Shown]) -> float:
        return CARD_WIDTH * scale + step * (len(cards) - 1)

    most = int((RIGHT - left - gap - CARD_WIDTH * scale) / step)
    loose = [view.loose[first : first + most] for first in range(0, len(view.loose), most)]
    rows: list[list[list[Shown]]] = []
    for group in view.melds + loose:
        if not rows or sum(width(g) + gap for g in [*rows[-1], group]) > RIGHT - left:
            rows.append([])
        rows[-1].append(group)
    pitch = CARD_HEIGHT * scale + gap * 0.75
    shapes: list[Shape] = []
    y = middle - (len(rows) * pitch - gap * 0.75) / 2
    for row in rows:
        x = (left + RIGHT + gap - sum(width(group) + gap for group in row)) / 2
        for group in row:
            if any(group is cards for cards in loose):
                rim = 5 * scale
                size = width(group) + 2 * rim, CARD_HEIGHT * scale + 2 * rim
                shapes.append(Box(x - rim, y - rim, *size, 8 * scale, PANEL, GOLD, 1))
            shapes += _fan(group, x, y, step, scale)
            x += width(group) + gap
        y += pitch
    return shapes, len(rows) * pitch


def _text_width(text: str, size: float) -> float:
    """A generous estimate, as the viewer's font is unknown."""
    ems = (1.05 if c in "MWmw@%" or c > "\u024f" else 0.36 if c in " ,.:'()fijlrt" else
           0.76 if c.isupper() else 0.66 for c in text)  # fmt: skip
    return size * sum(ems)


def _clipped(text: str, width: float, size: float) -> str:
    if _text_width(text, size) <= width:
        return text
    text = text[: int(width / size * 3)]
    while text and _text_width(text + "...", size) > width:
        text = text[:-1]
    return text + "..."
