"""Shapes as pixels, drawn by Pillow."""

import io
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

import numpy as np

from rummy_env.extras import extra
from rummy_env.render import art
from rummy_env.render.layout import BACKDROP, HEIGHT, WIDTH, lay_out
from rummy_env.render.view import View

with extra("render"):
    from PIL import Image, ImageDraw, ImageFont

# Pillow does not smooth the edges of shapes, so they are drawn larger and then reduced.
OVERSAMPLING = 2
CARD_OVERSAMPLING = 2  # on top of that
ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}


def gif(views: Sequence[View], seconds: float) -> bytes:
    # One palette for all frames keeps colours steady and lets the file store only changes.
    sample = np.vstack([np.array(picture(views[i])) for i in (0, len(views) // 2, -1)])
    palette = Image.fromarray(sample).quantize(255, Image.Quantize.MAXCOVERAGE)
    frames = (picture(v).quantize(palette=palette, dither=Image.Dither.NONE) for v in views)
    durations = [1000 * seconds] * (len(views) - 1) + [max(3000, 1000 * seconds)]
    file = io.BytesIO()
    next(frames).save(
        file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0, optimize=False
    )
    return file.getvalue()


def picture(view: View) -> Image.Image:
    image = _backdrop().copy()
    for shape in lay_out(view):
        if isinstance(shape, art.Stamp):
            card = _card(shape.name, shape.scale)
            image.paste(card, (round(shape.x * OVERSAMPLING), round(shape.y * OVERSAMPLING)), card)
        else:
            _draw(image, [shape], OVERSAMPLING)
    return image.reduce(OVERSAMPLING)


@cache
def _backdrop() -> Image.Image:
    image = Image.new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING))
    _draw(image, BACKDROP, OVERSAMPLING)
    return image


@lru_cache(maxsize=512)
def _card(name: str, scale: float) -> Image.Image:
    zoom = scale * OVERSAMPLING * CARD_OVERSAMPLING
    size = round(art.CARD_WIDTH * zoom) + 1, round(art.CARD_HEIGHT * zoom) + 1
    image = Image.new("RGBA", size)
    _draw(image, art.artwork(name), zoom)
    return image.reduce(CARD_OVERSAMPLING)


@lru_cache(maxsize=128)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _draw(
    image: Image.Image, shapes: Iterable[art.Shape], zoom: float, left: float = 0, top: float = 0
) -> None:
    pen = ImageDraw.Draw(image)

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
