"""The figures of a gauntlet, and of several side by side."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rummy_env._util.files import StrPath, write_atomic
from rummy_env.variant import find_variant
from rummy_training.arena.rows import Array
from rummy_training.reports import markup
from rummy_training.reports.cells import (
    TOO_FEW,
    Cells,
    Parts,
    as_text,
    estimate,
    figure,
    interval,
    milliseconds,
    number,
)
from rummy_training.statistics.intervals import MIN_DEALS, margin, mean_and_error, padded
from rummy_training.statistics.measures import Measure, both
from rummy_training.statistics.tables import pd, plain

REFERENCE = "heuristic"
FORMAT = {"format": "rummy-gauntlet", "version": 1}
LEGEND = (
    "The agent sits alone among each row's opponents. The reference is what\n"
    f"{REFERENCE} got in the agent's place on the same deals, and the lead is the difference."
)


class Lead(NamedTuple):
    """The agent's figure minus `heuristic`'s, with its 95% interval."""

    row: str
    lead: float
    low: float
    high: float


class Gauntlet:
    """The result of `gauntlet`. `mean` and `worst` are in its `measure`, score or win share.

    For wins, `rows` has the agent's `win`, the `reference_win` of `heuristic`, their difference
    `win_lead`, and its interval from `win_low` to `win_high`. It has the same five for the score.
    `seconds` is the time per decision.
    """

    def __init__(
        self,
        about: dict[str, Any],
        seats: Mapping[str, int],
        own: Mapping[str, Array],
        reference: Mapping[str, Array],
        swings: Array,
        seconds: float,
    ) -> None:
        self._about, self.seconds = about, float(seconds)
        self.agent: str = about["agent"]
        self.measure: str = about["measure"]
        deals, names = about["deals"], list(seats)
        games = deals * np.array(list(seats.values()))

        def lead(measure: str, by_deal: Array, claims: int = 1) -> list[Array]:
            mean, error = mean_and_error(by_deal)
            pooled = by_deal.ndim == 1
            swing = (swings.mean() if pooled else swings) if measure == "score" else 1
            reach = padded(margin(error, deals, claims), games.sum() if pooled else games, swing)
            return [mean, mean - reach, mean + reach]

        columns: dict[str, Any] = {"games": games}
        self.means: dict[str, Lead] = {}
        for measure in ("win", "score"):
            gaps = own[measure] - reference[measure]
            figures = own[measure].mean(0), reference[measure].mean(0), *lead(measure, gaps)
            titles = "{}", "reference_{}", "{}_lead", "{}_low", "{}_high"
            columns |= {title.format(measure): x for title, x in zip(titles, figures, strict=True)}
            overall = lead(measure, gaps.mean(axis=1))
            self.means[measure] = Lead("mean", *map(float, overall))
        self.rows = pd.DataFrame(columns, index=pd.Index(names, name="row"))
        self.mean = self.means[self.measure]
        # The worst of many rows is partly bad luck, so its interval holds for all rows together.
        every = lead(self.measure, own[self.measure] - reference[self.measure], len(names))
        row = int(every[0].argmin())
        self.worst = Lead(names[row], *(float(x[row]) for x in every))

    def to_dict(self, *, cost: bool = False) -> dict[str, Any]:
        """The results as JSON data. The time per decision varies, so it needs `cost=True`."""
        return {
            **FORMAT,
            **self._about,
            "reference": REFERENCE,
            "mean": _plain_lead(self.mean),
            "worst": _plain_lead(self.worst),
            "means": {measure: _plain_lead(lead) for measure, lead in self.means.items()},
            "rows": plain(self.rows),
            **({"seconds": self.seconds} if cost else {}),
        }

    def to_json(self, path: StrPath) -> Path:
        return write_atomic(path, json.dumps(self.to_dict(), indent=2) + "\n")

    def to_html(self, path: StrPath) -> Path:
        """Write a self-contained HTML report, with a plot of the lead in each row."""
        return write_atomic(path, _report([self], None))

    @property
    def verdict(self) -> str:
        """Whether the agent is better than `heuristic`, and where it is not, in words."""
        measure, other = both(self.measure)
        mean, worst, second = self.mean, self.worst, self.means[other.key]
        if math.isinf(mean.low):
            return f"There are {TOO_FEW} for a verdict: it needs {MIN_DEALS} a row."
        standing = {
            1: "clearly better than",
            0: "not clearly different from",
            -1: "clearly worse than",
        }
        lines = [
            f"On average {self.agent} is {standing[_side(mean)]} {REFERENCE}: "
            f"{_joined(mean, measure)} {measure.unit}.",
            f"It is {'' if worst.high < 0 else 'not '}clearly behind in the worst row "
            f"({worst.row}): {_joined(worst, measure)}.",
        ]
        if _side(second) not in (0, _side(mean)):
            side = "better" if second.lead > 0 else "worse"
            lines.append(f"But {other.unit} it is clearly {side}: {_joined(second, other)}.")
        return "\n".join(lines)

    def _cells(self, measure: Measure) -> Cells:
        key, scale = measure.key, measure.scale
        cells = [[f"{measure.title} against", "games", "agent", "reference", "lead", ""]]
        for name, row in self.rows.iterrows():
            own = [number(scale * row[column], ".1f") for column in (key, f"reference_{key}")]
            lead = estimate(row, f"{key}_lead", key, "+.1f", scale)
            cells.append([name, f"{row['games']:,.0f}", *own, *lead])
        mean = figure(*self.means[key][1:], "+.1f", scale)
        return [*cells, ["mean", f"{self.rows['games'].sum():,}", "", "", *mean]]

    def _plot(self, measure: Measure) -> str:
        from rummy_training.reports import plots  # which imports matplotlib

        rows = self.rows[[f"{measure.key}_{end}" for end in ("lead", "low", "high")]]
        figures = measure.scale * np.vstack([rows, self.means[measure.key][1:]])
        axis = f"lead {measure.unit}"
        return plots.intervals([*rows.index, "mean"], figures, axis, 0).embedded()

    def _parts(self) -> Parts:
        title, size = _title(self._about)
        return [
            f"{self.agent} in {title}\n{size}\n{LEGEND}",
            *map(self._cells, both(self.measure)),
            f"{self.verdict}\nA decision took {milliseconds(self.seconds)} ms.",
        ]

    def __repr__(self) -> str:
        return as_text(self._parts())

    def _repr_html_(self) -> str:
        return markup.in_notebook(self._parts())


class Leaderboard(dict[str, Gauntlet]):
    """Each agent's gauntlet by its label, the best mean first. It prints as a Markdown table."""

    def to_dict(self, *, cost: bool = False) -> dict[str, Any]:
        return {label: result.to_dict(cost=cost) for label, result in self.items()}

    def to_html(self, path: StrPath) -> Path:
        """Write a report with this table, and then each agent's rows."""
        return write_atomic(path, _report(list(self.values()), self._table()[1]))

    def _table(self) -> tuple[str, Cells]:
        first = next(iter(self.values()))
        measure, other = both(first.measure)
        titles = f"mean lead, {measure.title}", "", "worst row", "lead there", ""
        cells = [["agent", "deals", *titles, f"mean lead, {other.title}", "", "ms a decision"]]
        for label, result in self.items():
            mean, worst, second = (
                figure(*lead[1:], "+.1f", m.scale)
                for lead, m in (
                    (result.mean, measure),
                    (result.worst, measure),
                    (result.means[other.key], other),
                )
            )
            deals, time = f"{result._about['deals']:,}", milliseconds(result.seconds)
            cells.append([label, deals, *mean, result.worst.row, *worst, *second, time])
        return f"Leads over {REFERENCE} in {': '.join(_title(first._about))}", cells

    def __repr__(self) -> str:
        if not self:
            return "{}"
        title, cells = self._table()
        return f"{title}\n\n{markup.markdown(cells)}"

    def _repr_html_(self) -> str | None:
        return markup.in_notebook([*self._table()]) if self else None


def _report(results: list[Gauntlet], board: Cells | None) -> str:
    agents = [
        {
            "label": result.agent,
            "verdict": result.verdict.splitlines(),
            "plots": {f"Leads {m.unit}": result._plot(m) for m in both(result.measure)},
            "tables": {m.key: result._cells(m) for m in both(result.measure)},
            "provenance": result._about["provenance"],
        }
        for result in results
    ]
    title, subtitle = _title(results[0]._about)
    return markup.html(
        "gauntlet.html",
        title=title[0].upper() + title[1:],
        subtitle=subtitle,
        legend=LEGEND,
        board=board,
        agents=agents,
    )


def _title(about: Mapping[str, Any]) -> tuple[str, str]:
    standard = about["standard_deals"]
    size = "" if about["deals"] == standard else f" (the standard is {standard:,})"
    return (
        f"gauntlet {about['gauntlet_version']} of {find_variant(about['variant']).title}",
        f"{about['deals']:,} deals a row{size}, seed {about['seed']}. Intervals are 95%.",
    )


def _side(lead: Lead) -> int:
    """1 if a lead is clearly above zero, -1 if clearly below, and otherwise 0."""
    return (lead.low > 0) - (lead.high < 0)


def _joined(lead: Lead, measure: Measure) -> str:
    value, low, high = (measure.scale * x for x in lead[1:])
    return f"{number(value, '+.1f')} {interval(low, high, '+.1f')}"


def _plain_lead(lead: Lead) -> dict[str, Any]:
    figures = lead._asdict().items()
    return {key: x if isinstance(x, str) or math.isfinite(x) else None for key, x in figures}
