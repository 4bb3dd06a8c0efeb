"""A tournament's tables of each entrant against each other one."""

from collections.abc import Sequence

import numpy as np

from rummy_training.reports.document import Cell, Number, Table
from rummy_training.statistics.estimate import Estimate
from rummy_training.statistics.means import Mean
from rummy_training.statistics.measures import Measure
from rummy_training.statistics.tables import Tables


def names(results: Tables) -> dict[int, str]:
    """The entrants in the order of the ranking, each with its place, and then the field."""
    labels, ranking = results.schedule.labels, results.sample.ranking(results.measure)
    digits = len(str(len(ranking)))
    ranked = {x: f"{place:>{digits}} {labels[x]}" for place, x in enumerate(ranking, 1)}
    return ranked | {x: labels[x] for x in range(len(ranking), len(labels))}


def pairings(results: Tables, measure: Measure, wide: bool) -> Table:
    """A round robin's matrix: each entrant alone against a field of each other one."""
    games = results.sample.deals * results.schedule.players
    title = f"{measure.title} in {games:,} games against a field of"
    ranking = results.sample.ranking(results.measure)
    rows = _cells(results.duels[measure.key].means(), measure, ranking, ranking, cells_a_claim=1)
    return _matrix(results, title, rows, ranking, wide, f"pairing-{measure.key}s")


def head_to_head(results: Tables, measure: Measure, wide: bool) -> Table:
    """Each entrant against the others at its tables. Only a `wide` one has intervals."""
    schedule, size = results.schedule, results.sample.size
    ranking = results.sample.ranking(results.measure)
    columns = list(range(schedule.challengers, size)) or ranking
    means = results.meetings[measure.key][np.arange(size**2).reshape(size, size)]
    rows = _cells(means, measure, ranking, columns, cells_a_claim=1 if schedule.field else 2)
    if not wide:
        rows = [[_without_interval(cell) for cell in row] for row in rows]
    title = "head to head, % against" if measure.is_share else "head to head, lead over"
    return _matrix(results, title, rows, columns, wide, "head-to-head")


def _cells(
    means: Mean, measure: Measure, rows: Sequence[int], columns: Sequence[int], cells_a_claim: int
) -> list[list[Number]]:
    """A cell is shaded if it is clear of par, by an interval that holds for all cells together.

    `cells_a_claim` is 2 if the matrix mirrors itself.
    """
    shown = means[np.ix_(rows, columns)]
    value = np.where(np.equal.outer(rows, columns), np.nan, shown.value)
    low, high = shown.ends(claims=max(np.isfinite(value).sum() // cells_a_claim, 1))
    is_clear = np.isfinite(value + shown.margin()) & ((low > means.par) | (high < means.par))
    lead = np.where(is_clear, value - means.par, 0)
    shades = lead / (np.abs(lead).max() or 1)
    figures = measure.scale * np.stack([value, *shown.ends()], axis=-1)
    style = ".0f" if measure.is_share else measure.style
    return [
        [Number(Estimate(*figure), style, shade) for figure, shade in zip(*row, strict=True)]
        for row in zip(figures.tolist(), shades.tolist(), strict=True)
    ]


def _without_interval(cell: Number) -> Number:
    return Number(cell.figure.value, cell.style) if isinstance(cell.figure, Estimate) else cell


def _matrix(
    results: Tables,
    title: str,
    cells: Sequence[Sequence[Cell]],
    columns: Sequence[int],
    wide: bool,
    name: str,
) -> Table:
    """Unless it is `wide`, an entrant's column has only its place for a title."""
    labels = names(results)
    titles = [labels[player].strip() for player in columns]
    if not wide and not results.schedule.field:
        titles = [title.split()[0] for title in titles]
    rows = [[label, *row] for label, row in zip(labels.values(), cells, strict=False)]
    return Table([title, *titles], rows, name)
