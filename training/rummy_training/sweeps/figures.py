"""A sweep's curves. Arms differ in dashes and markers too, so that grey print tells them apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import EngFormatter

from rummy_training.reports import plots
from rummy_training.reports.document import TOO_FEW
from rummy_training.statistics.measures import MEASURES
from rummy_training.statistics.seeds import MIN_SEEDS
from rummy_training.sweeps.tables import CLOCKS, EVALUATIONS, Tables

# Okabe and Ito's colours, for the colour-blind. The three lists' lengths share no factor.
COLOURS = "#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
DASHES = "-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (2, 2))
MARKERS = "os^DvPX*"
MOST_MARKERS = 12  # on a curve
LEGEND_WIDTH = 44  # characters


@plots.styled()
def curves(sweep: Tables, column: str, x: str, arms: Sequence[str], axes: Any = None) -> Any:
    """Each arm's mean of a column of `Tables.curves`, with its interval as a band."""
    measure = next((MEASURES[key] for key, name in EVALUATIONS.items() if name == column), None)
    table, scale = sweep.mean_curves(column), measure.scale if measure else 1
    names = [plots.wrapped(arm, LEGEND_WIDTH) for arm in arms]
    columns = 2 if max(map(len, names)) <= 16 else 1
    note = f"{TOO_FEW} for intervals" if np.isinf(table["low"].astype(float)).any() else None
    if len(sweep.seeds) < MIN_SEEDS:
        note = "too few seeds for intervals"
    lines = -(-sum(name.count("\n") + 1 for name in names) // columns) + bool(note)
    own = axes is None
    if own:
        _, axes = plots.blank(2.2 + 0.17 * lines)
    handles = []
    for arm in arms:
        rows, place = table[table["arm"] == arm], sweep.arms.index(arm)
        colour, marker = COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)]
        band = [np.ma.masked_invalid(scale * rows[end].to_numpy(float)) for end in ("low", "high")]
        if len(rows) == 1:
            axes.vlines(rows[x], *band, color=colour, alpha=0.4)
        axes.fill_between(rows[x], *band, color=colour, alpha=0.13, linewidth=0)
        handles += axes.plot(
            rows[x],
            scale * rows["mean"],
            color=colour,
            linestyle=DASHES[place % len(DASHES)],
            linewidth=1.1,
            marker=marker,
            markersize=3.2,
            markeredgewidth=0.8,
            markerfacecolor="white" if place % 2 else colour,
            markevery=-(-len(rows) // MOST_MARKERS) or 1,
        )
    axes.set(xlabel=CLOCKS[x], ylabel=measure.axis if measure else column, xlim=(0, None))
    if x == "steps":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.locator_params(nbins=6)
    axes.grid(alpha=0.25, linewidth=0.5)
    where = {"loc": "outside lower center", "ncols": columns} if own else {}
    legend = (axes.figure if own else axes).legend(
        handles, ["arm"] * len(names), title=note, frameon=False, handlelength=3.2, **where
    )
    for label, name in zip(legend.get_texts(), names, strict=True):
        label.set_text(name)  # given at once, a name that starts with _ would be left out
    return axes.figure
