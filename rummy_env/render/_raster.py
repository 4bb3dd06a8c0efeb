"""Shapes as pixels, drawn by Pillow: arrays and GIFs."""

import io
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rummy_env.extras import require
from rummy_env.game import Game
from rummy_env.records import Record
from rummy_env.render import art
from rummy_env.render.layout import BACKDROP, HEIGHT, WIDTH, lay_out
from rummy_env.render.view import View, moments, turn_start, view_of

MAX_GIF_TURNS = 1000

# Pillow does not smooth the edges of shapes, so they are drawn larger and then reduced.
OVERSAMPLING = 2
CARD_OVERSAMPLING = 2  # on top of that
ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}


def to_rgb(
    game: Game,
    player: int | None = None,
    *,
    probabilities: ArrayLike | None = None,
    names: Sequence[str] | None = None,
) -> NDArray[np.uint8]:
    """The picture of `to_svg` as an array of shape (672, 1024, 3)."""
    view = view_of(game, player, before=turn_start(game), probabilities=probabilities, names=names)
    return np.array(_picture(view))


def to_gif(record: Record, player: int | None = None, *, seconds: float = 1.0) -> bytes:
    """A looping GIF of a record, with one frame per turn, each shown for `seconds`."""
    if not 0.02 <= seconds <= 60:
        raise ValueError(f"seconds must be from 0.02 to 60, not {seconds}")
    if (turns := record.replay().turn) > MAX_GIF_TURNS:
        raise ValueError(f"a GIF holds at most {MAX_GIF_TURNS:,} turns, not {turns:,}")
    views, turn = [], None
    for done, (game, before) in enumerate(moments(record.steps())):
        if game.turn != turn or done == len(record.actions):
            views.append(view_of(game, player, before=before, names=record.names))
        turn = game.turn
    # One palette for all frames keeps colours steady and lets the file store only changes.
    sample = np.vstack([_picture(views[i]) for i in (0, len(views) // 2, -1)])
    image = _pillow("Image")
    palette = image.fromarray(sample).quantize(255, image.Quantize.MAXCOVERAGE)
    frames = (_picture(v).quantize(palette=palette, dither=image.Dither.NONE) for v in views)
    durations = [1000 * seconds] * (len(views) - 1) + [max(3000, 1000 * seconds)]
    file = io.BytesIO()
    next(frames).save(
        file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0, optimize=False
    )
    return file.getvalue()


def _pillow(module: str) -> ModuleType:
    return require(f"PIL.{module}", "render")


def _picture(view: View) -> Any:
    image = _backdrop().copy()
    for shape in lay_out(view):
        if isinstance(shape, art.Stamp):
            card = _card(shape.name, shape.scale)
            image.paste(card, (round(shape.x * OVERSAMPLING), round(shape.y * OVERSAMPLING)), card)
        else:
            _draw(image, [shape], OVERSAMPLING)
    return image.reduce(OVERSAMPLING)


@cache
def _backdrop() -> Any:
    image = _pillow("Image").new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING))
    _draw(image, BACKDROP, OVERSAMPLING)
    return image


@lru_cache(maxsize=512)
def _card(name: str, scale: float) -> Any:
    zoom = scale * OVERSAMPLING * CARD_OVERSAMPLING
    size = round(art.CARD_WIDTH * zoom) + 1, round(art.CARD_HEIGHT * zoom) + 1
    image = _pillow("Image").new("RGBA", size)
    _draw(image, art.artwork(name), zoom)
    return image.reduce(CARD_OVERSAMPLING)


@lru_cache(maxsize=128)
def _font(size: int) -> Any:
    return _pillow("ImageFont").load_default(size)


def _draw(
    image: Any, shapes: Iterable[art.Shape], zoom: float, left: float = 0, top: float = 0
) -> None:
    pen = _pillow("ImageDraw").Draw(image)

    def at(x: float, y: float) -> tuple[int, int]:
        return round(left + x * zoom), round(top + y * zoom)

    for shape in shapes:
        match shape:
            case art.Box(x, y, width, height, radius, fill, outline, thickness):
                corners = at(x, y), at(x + width, y + height)
                line = max(1, round(thickness * zoom))
                pen.rounded_rectangle(corners, round(radius * zoom), fill, outline, line)
            case art.Polygon(points, fill):
                pen.polygon([at(x, y) for x, y in points], fill)
            case art.Text(x, y, text, size, fill, anchor, bold):
                font, weight = _font(round(size * zoom)), round(size * zoom / 36) * bold
                pen.text(at(x, y), text, fill, font, ANCHORS[anchor], stroke_width=weight)
            case art.Stamp(name, x, y, scale):
                _draw(image, art.artwork(name), zoom * scale, *at(x, y))
