"""Plots that are one column of a paper wide, or one phone's screen."""

import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from rummy_training.reports.writers.text import width
from rummy_training.statistics.measures import Array

INK = "#1f6f54"
GUIDE: dict[str, Any] = {"color": "#8a8f98", "linestyle": "--", "linewidth": 0.8, "zorder": 1}
WIDTH = 3.3  # inches
LABEL_WIDTH = 24  # characters on a line
STYLE: Any = {
    "text.parse_math": False,  # a label such as $x$ is text
    "text.usetex": False,
    "svg.fonttype": "none",  # a browser has more glyphs than matplotlib's font
    "svg.hashsalt": "rummy",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "savefig.dpi": 300,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE):
        yield


class Plot(Figure):
    """A figure that keeps its style when it is saved, and shows itself without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return encoded(self, "png", dpi=150)


@styled()
def encoded(figure: Any, kind: str, **options: Any) -> bytes:
    """The bytes of a "pdf", "svg" or "png" file."""
    image = io.BytesIO()
    with warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format=kind, metadata=UNDATED.get(kind), **options)
    return image.getvalue()


def blank(height: float) -> tuple[Plot, Any]:
    plot = Plot(figsize=(WIDTH, height), layout="constrained")
    return plot, plot.subplots()


def wrapped(label: str, line: int = LABEL_WIDTH) -> str:
    """A long label on several lines. Shortening could make two labels the same."""
    return textwrap.fill(label, line * len(label) // max(width(label), len(label)))


@styled()
def intervals(
    labels: Iterable[str], figures: Any, axis: str, par: float, ticks: Iterable[Any] = ()
) -> Plot:
    """A dot and a bar for each label. A row of `figures` is a value, its low and its high end.

    `ticks` may hold further values for each label.
    """
    names, figures = [wrapped(label) for label in labels], np.asarray(figures, float)
    heights = np.array([name.count("\n") + 1.6 for name in names])
    places = heights.cumsum() - heights / 2
    plot, axes = blank(0.55 + 0.135 * heights.sum())
    axes.axvline(par, **GUIDE)
    axes.plot(figures[:, 0], places, "o", color=INK, markersize=3.5)
    for place, values in zip(places, ticks, strict=False):
        axes.plot(values, np.full(len(values), place), "|", color="black", markersize=7)
    axes.update_datalim([(x, 0) for x in figures[np.isfinite(figures)]])
    axes.autoscale_view()
    limits = axes.set_xlim(axes.get_xlim())  # an interval without a bound runs to the edge
    axes.hlines(places, *np.clip(figures[:, 1:], *limits).T, color=INK, linewidth=1.2)
    axes.set_yticks(places, names)
    axes.set(xlabel=wrapped(axis), ylim=(heights.sum(), 0))
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="y", alpha=0.25)
    return plot


@styled()
def lengths(turns: Array) -> Plot:
    """A histogram of the games' lengths."""
    plot, axes = blank(1.9)
    longest = int(turns.max(initial=1))
    step = -(-longest // 60)
    axes.hist(turns, np.arange(0.5, longest + step, step), color=INK)
    axes.set(xlabel="turns in a game", ylabel="games")
    return plot
