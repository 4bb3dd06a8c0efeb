"""Plots as parts of a document. Only drawing one imports matplotlib."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from rummy_training.reports.document import Picture
from rummy_training.statistics.estimate import Estimate


def plot(description: str, draw: Callable[[ModuleType], Any]) -> Picture:
    """`draw` is given the module `plots`, and returns a figure."""

    def svg() -> bytes:
        from rummy_training.reports import plots

        return plots.encoded(draw(plots), "svg")

    return Picture(description, svg)


def intervals(
    axis: str,
    labels: Sequence[str],
    estimates: Sequence[Estimate],
    par: float,
    ticks: Sequence[Any] = (),
) -> Picture:
    """A dot and a bar for each label, and a dashed line at par."""
    return plot(axis, lambda plots: plots.intervals(labels, estimates, axis, par, ticks))
