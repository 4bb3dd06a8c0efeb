"""Shapes as SVG."""

from collections.abc import Iterable, Sequence
from html import escape

from numpy.typing import ArrayLike

from rummy_env.position import Position
from rummy_env.render.art import Box, Polygon, Shape, Stamp, Text, artwork
from rummy_env.render.layout import BACKDROP, HEIGHT, WIDTH, lay_out
from rummy_env.render.view import turn_start, view_of

FONTS = "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif"


def to_svg(
    game: Position,
    player: int | None = None,
    *,
    probabilities: ArrayLike | None = None,
    names: Sequence[str] | None = None,
) -> str:
    """The card table as `player` sees it, or with every hand open.

    Cards that moved in the latest turn are tinted. `probabilities`, one for each action of the
    seat to move, are written on the cards that those actions use.
    """
    view = view_of(game, player, before=turn_start(game), probabilities=probabilities, names=names)
    shapes = lay_out(view)
    return document(view.title, shapes, "".join(map(element, shapes)))


def document(title: str, shapes: Iterable[Shape], content: str) -> str:
    """An SVG of `content` on the backdrop, with the artwork that `shapes` need."""
    definitions = "".join(
        f'<g id="{_identifier(name)}">{"".join(map(element, artwork(name)))}</g>'
        for name in sorted(_artwork_names(shapes))
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" style="max-width:100%;height:auto" '
        f'font-family="{FONTS}" role="img"><title>{escape(title)}</title>'
        f"<defs>{definitions}</defs>{''.join(map(element, BACKDROP))}"
        f'<g class="cards">{content}</g></svg>'
    )


def element(shape: Shape) -> str:
    match shape:
        case Box(x, y, width, height, radius, fill, outline, thickness):
            stroke = f' stroke="{outline}" stroke-width="{_n(thickness)}"' if outline else ""
            return (
                f'<rect x="{_n(x)}" y="{_n(y)}" width="{_n(width)}" height="{_n(height)}" '
                f'rx="{_n(radius)}" fill="{fill or "none"}"{stroke}/>'
            )
        case Polygon(points, fill):
            corners = " ".join(f"{_n(x)},{_n(y)}" for x, y in points)
            return f'<polygon points="{corners}" fill="{fill}"/>'
        case Text(x, y, text, size, fill, anchor, bold):
            weight = ' font-weight="bold"' * bold
            return (
                f'<text x="{_n(x)}" y="{_n(y)}" font-size="{_n(size)}" fill="{fill}" '
                f'text-anchor="{anchor}"{weight}>{escape(text)}</text>'
            )
        case Stamp(name, x, y, scale):
            place = f"translate({_n(x)} {_n(y)}) scale({scale:.3g})"
            return f'<use href="#{_identifier(name)}" transform="{place}"/>'


def _artwork_names(shapes: Iterable[Shape]) -> set[str]:
    names = {shape.name for shape in shapes if isinstance(shape, Stamp)}
    return names.union(*(_artwork_names(artwork(name)) for name in names))


def _identifier(name: str) -> str:
    return "rummy-" + name.replace("=", "-").replace("+", "-fresh").replace("~", "-moved")


def _n(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0")
