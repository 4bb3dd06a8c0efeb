"""The one document that every result is shown as. It needs only the standard library.

All text in it is plain: each writer escapes it for its own format. A `str` is a paragraph, and
its line breaks are kept.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rummy_training.statistics.estimate import Estimate

Medium = Literal["text", "notebook", "page"]  # Markdown and LaTeX count as text
TOO_FEW = "too few deals"


@dataclass(frozen=True)
class Number:
    """A number or an estimate in a format such as "+.1f". `str` gives "+1.2 [-0.3, +2.7]"."""

    figure: float | Estimate
    style: str = "+.1f"
    shade: float = 0  # the background of its cell in HTML, from -1 (orange) to 1 (blue)

    @property
    def value(self) -> str:
        return self._digits(self.figure.value if isinstance(self.figure, Estimate) else self.figure)

    @property
    def interval(self) -> str:
        if not isinstance(self.figure, Estimate) or math.isnan(self.figure.margin):
            return ""
        if all(map(math.isinf, self.figure.interval)):
            return f"[{TOO_FEW}]"
        return f"[{self._digits(self.figure.low)}, {self._digits(self.figure.high)}]"

    def __str__(self) -> str:
        return f"{self.value} {self.interval}".strip()

    def _digits(self, number: float) -> str:
        if math.isnan(number):
            return "-"
        style = self.style
        if isinstance(self.figure, Estimate) and 0 < self.figure.high - self.figure.low < 0.5:
            style = style.replace(".1f", ".2f")  # as the scores of Tiny Rummy need
        sign = "+" if style.startswith("+") else ""
        return format(number, f"{sign}z{style.removeprefix('+')}")


Cell = str | Number


@dataclass(frozen=True)
class Table:
    """The first cell of a row is its label. `name` is the table's id in HTML."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    name: str = ""

    @classmethod
    def of(cls, rows: Sequence[dict[str, Cell]], name: str = "") -> "Table":
        """From at least one row of cells by their columns' titles."""
        return cls(list(rows[0]), [list(row.values()) for row in rows], name)

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows)


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Callout:
    """A paragraph that stands out."""

    text: str
    kind: Literal["verdict", "warning"] = "verdict"


@dataclass(frozen=True)
class Code:
    """A command or a file's content."""

    text: str


@dataclass(frozen=True)
class Picture:
    """A plot or a position. Only HTML shows it, and only then is `svg` called."""

    description: str
    svg: Callable[[], str | bytes]
    width: int = 330  # in pixels, if the screen has them


@dataclass(frozen=True)
class Folded:
    """Parts that HTML hides until their title is clicked. The other formats leave them out."""

    title: str
    parts: Sequence["Part"]


@dataclass(frozen=True)
class Only:
    """Parts for some media alone."""

    media: tuple[Medium, ...]
    parts: Sequence["Part"]


Shown = str | Table | Heading | Callout | Code | Picture | Folded
# A function stands for the parts that it returns, and is called only where they are shown.
Part = Shown | Only | Callable[[], Sequence["Part"]]


def in_text(*parts: Part) -> Only:
    return Only(("text",), parts)


def in_html(*parts: Part) -> Only:
    return Only(("notebook", "page"), parts)


def on_page(*parts: Part) -> Only:
    """For the HTML file, which has more room than a terminal or a notebook's cell."""
    return Only(("page",), parts)


@dataclass(frozen=True)
class Document:
    title: str
    parts: Sequence[Part]

    def main_table(self) -> Table:
        """The first table of the page."""
        for part in shown(self.parts, "page"):
            if isinstance(part, Table):
                return part
        raise ValueError("this result has no table")


def shown(parts: Iterable[Part], medium: Medium) -> Iterator[Shown]:
    """The parts that a medium shows, without the empty ones."""
    for part in parts:
        if isinstance(part, Only):
            if medium in part.media:
                yield from shown(part.parts, medium)
        elif callable(part):
            yield from shown(part(), medium)
        elif part.text if isinstance(part, Callout) else part:
            yield part
