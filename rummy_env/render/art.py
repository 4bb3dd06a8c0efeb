"""The shapes that pictures are made of, and the artwork of the cards.

SVG and raster pictures draw the same shapes. Suits are outlines, so they need no font.
"""

import math
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

CARD_WIDTH, CARD_HEIGHT = 56, 78
INDEX_WIDTH, INDEX_HEIGHT = 21, 40  # the corner that must stay in sight to read a card

PAPER, EDGE = "#fffdf7", "#8d938c"
BLACK, RED, PURPLE, LILAC = "#1d2330", "#c8262f", "#6b35b5", "#eee4ff"
GOLD, CREAM, NAVY, BLUE = "#ffd35c", "#fff1bd", "#27457f", "#5676b4"
MARKS = {"+": (CREAM, "#f0a500"), "~": ("#cde9ff", "#2b8fe0")}  # the paper and the edge

Points = tuple[tuple[float, float], ...]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    radius: float
    fill: str | None
    outline: str | None = None
    thickness: float = 1


class Polygon(NamedTuple):
    points: Points
    fill: str


class Text(NamedTuple):
    x: float
    y: float  # the baseline
    text: str
    size: float
    fill: str
    anchor: Literal["start", "middle", "end"] = "start"
    bold: bool = False


class Stamp(NamedTuple):
    """The artwork called `name`, moved and scaled."""

    name: str
    x: float
    y: float
    scale: float


Shape = Box | Polygon | Text | Stamp


@cache
def artwork(name: str) -> tuple[Shape, ...]:
    """A suit ("C"), "back", or a card's face, which may end in one of the `MARKS`."""
    if name in _SUITS:
        return tuple(Polygon(part, _ink(name)) for part in _SUITS[name])
    if name == "back":
        return _back()
    face = name.rstrip("".join(MARKS))
    joker = face.startswith("JK")
    paper, edge = MARKS.get(name[-1], (LILAC if joker else PAPER, EDGE))
    blank = Box(0, 0, CARD_WIDTH, CARD_HEIGHT, 5, paper, edge, 1 if face == name else 2)
    return (blank, *(_joker(face[3:]) if joker else _natural(face)))


def _ink(suit: str) -> str:
    return RED if suit in "DH" else BLACK


def _index(face: str) -> list[Shape]:
    rank, suit = face[0], face[1:]
    ink = _ink(suit) if suit else PURPLE
    numeral, size = ("10", 14.5) if rank == "T" else (rank, 17)
    return [
        Text(11, 18, numeral, size, ink, "middle", True),
        *[Stamp(suit, 11, 29, 0.14)] * bool(suit),
    ]


def _natural(face: str) -> list[Shape]:
    rank, suit = face[0], face[1]
    shapes = [*_index(face), Stamp(suit, 37.5, 57, 0.3)]
    if rank in _CROWNS:
        shapes.append(Polygon(tuple((25 + x, 20 + y) for x, y in _CROWNS[rank]), "#dca72c"))
    return shapes


def _joker(meant: str) -> list[Shape]:
    """A star, under the index of the card that the joker stands for."""
    if meant:
        return [*_index(meant), _star(11, 47, 8), _star(37.5, 57, 16)]
    letters = [Text(11, 17 + 14 * i, c, 14, PURPLE, "middle", True) for i, c in enumerate("JK")]
    return [*letters, _star(11, 47, 8), _star(37.5, 57, 16)]


def _back() -> tuple[Shape, ...]:
    lattice = [
        Polygon(((x, y - 5.5), (x + 4, y), (x, y + 5.5), (x - 4, y)), BLUE)
        for x in range(10, 47, 9)
        for y in range(14, 65, 10)
    ]
    return (
        Box(0, 0, CARD_WIDTH, CARD_HEIGHT, 5, PAPER, EDGE),
        Box(3, 3, CARD_WIDTH - 6, CARD_HEIGHT - 6, 3, NAVY),
        *lattice,
    )


def _star(x: float, y: float, radius: float) -> Polygon:
    reaches = [(radius * (0.45 if i % 2 else 1), i * math.pi / 5) for i in range(10)]
    return Polygon(tuple((x + r * math.sin(a), y - r * math.cos(a)) for r, a in reaches), PURPLE)


def _symmetric(*controls: tuple[float, float]) -> Points:
    """The outline whose right half is a chain of cubic Bezier curves through `controls`."""
    t = np.linspace(0, 1, 8)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    half = np.vstack([weights @ controls[i : i + 4] for i in range(0, len(controls) - 1, 3)])
    return tuple((float(x), float(y)) for x, y in [*half, *(half[::-1] * (-1, 1))])


def _disc(x: float, y: float, radius: float) -> Points:
    angles = [i * math.pi / 12 for i in range(24)]
    return tuple((x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles)


# Each suit is about 100 units high, centred on the origin.
_STEM = _symmetric((3, -5), (3, 25), (7, 42), (20, 50))
_SUITS: dict[str, tuple[Points, ...]] = {
    "C": (_disc(0, -26, 23), _disc(-25, 11, 23), _disc(25, 11, 23), _disc(0, 0, 12), _STEM),
    "D": (_symmetric((0, -52), (12, -32), (26, -14), (41, 0), (26, 14), (12, 32), (0, 52)),),
    "H": (_symmetric((0, -25), (8, -55), (48, -52), (48, -19), (48, 7), (16, 23), (0, 49)),),
    "S": (_symmetric((0, -52), (14, -28), (46, -13), (46, 12), (46, 39), (10, 42), (0, 15)), _STEM),
}
_CROWNS: dict[str, Points] = {
    "J": ((3, 18), (3, 8), (8, 12), (12.5, 6), (17, 12), (22, 8), (22, 18)),
    "Q": ((3, 18), (0, 5), (7, 11), (12.5, 1), (18, 11), (25, 5), (22, 18)),
    "K": (
        *((2, 18), (0, 3), (5, 10), (6.5, 0), (10, 9), (12.5, -3)),
        *((15, 9), (18.5, 0), (20, 10), (25, 3), (23, 18)),
    ),
}
