"""The figures of a gauntlet, and of several side by side."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rummy_env._util.files import StrPath, write_atomic
from rummy_env.variant import find_variant
from rummy_training.arena import text
from rummy_training.arena.rows import Array
from rummy_training.arena.statistics import margin, mean_and_error, padded
from rummy_training.arena.tables import pd, plain

REFERENCE = "heuristic"
FORMAT = {"format": "rummy-gauntlet", "version": 1}
STYLES = {"win": ("win %", 100), "score": ("score", 1)}


class Lead(NamedTuple):
    """The agent's figure minus `heuristic`'s, with its 95% interval."""

    row: str
    lead: float
    low: float
    high: float


class Gauntlet:
    """What `gauntlet` returns. `mean` and `worst` are in the game's `measure`, score or win share.

    `rows` has for each of the two, say `win`: the agent's figure, `reference_win`, the difference
    `win_lead`, and its interval from `win_low` to `win_high`. `seconds` is the time a decision.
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
        for measure in STYLES:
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
        """Everything as JSON data; the time for a decision, which varies, only if asked."""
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

    def __repr__(self) -> str:
        measures = sorted(STYLES, key=lambda measure: measure != self.measure)
        cells = [["opponents", "games"]]
        for measure in measures:
            cells[0] += [STYLES[measure][0], REFERENCE, "lead", ""]
        for name, row in self.rows.iterrows():
            cells.append([name, f"{row['games']:,.0f}"])
            for measure in measures:
                scale = STYLES[measure][1]
                both = row[measure], row[f"reference_{measure}"]
                cells[-1] += [text.number(scale * x, ".1f") for x in both]
                cells[-1] += text.estimate(row, f"{measure}_lead", measure, "+.1f", scale)
        cells.append(["mean", f"{self.rows['games'].sum():,}"])
        for measure in measures:
            cells[-1] += ["", "", *_cells(self.means[measure], measure)]
        mean, worst = (" ".join(_cells(lead, self.measure)) for lead in (self.mean, self.worst))
        return (
            f"{self.agent} in {_title(self._about)}\n\n{text.aligned(cells)}\n\n"
            f"Lead over {REFERENCE} in {STYLES[self.measure][0]}: {mean} on average, "
            f"and {worst} in the worst row ({self.worst.row}).\n"
            f"A decision took {text.milliseconds(self.seconds)} ms."
        )


class Leaderboard(dict[str, Gauntlet]):
    """Each agent's gauntlet by its label, the best mean first. It prints as a Markdown table."""

    def to_dict(self, *, cost: bool = False) -> dict[str, Any]:
        return {label: result.to_dict(cost=cost) for label, result in self.items()}

    def __repr__(self) -> str:
        if not self:
            return "{}"
        first = next(iter(self.values()))
        measures = sorted(STYLES, key=lambda measure: measure != first.measure)
        titles = [f"mean lead, {STYLES[measure][0]}" for measure in measures]
        cells = [
            ["agent", "deals", titles[0], "worst row", "lead there", titles[1], "ms a decision"]
        ]
        cells.append(["---"] * len(cells[0]))
        for label, result in self.items():
            means = [" ".join(_cells(result.means[measure], measure)) for measure in measures]
            worst = result.worst.row, " ".join(_cells(result.worst, first.measure))
            deals, time = f"{result._about['deals']:,}", text.milliseconds(result.seconds)
            cells.append([label.replace("|", "\\|"), deals, means[0], *worst, means[1], time])
        table = "\n".join(f"| {' | '.join(row)} |" for row in cells)
        return f"Leads over {REFERENCE} in {_title(first._about)}\n\n{table}"


def _title(about: Mapping[str, Any]) -> str:
    standard = about["standard_deals"]
    size = "" if about["deals"] == standard else f" (the standard is {standard:,})"
    return (
        f"gauntlet {about['gauntlet_version']} of {find_variant(about['variant']).title}: "
        f"{about['deals']:,} deals a row{size}, seed {about['seed']}. Intervals are 95%."
    )


def _cells(lead: Lead, measure: str) -> list[str]:
    value, low, high = (STYLES[measure][1] * x for x in lead[1:])
    return [text.number(value, "+.1f"), text.interval(low, high, "+.1f")]


def _plain_lead(lead: Lead) -> dict[str, Any]:
    figures = lead._asdict().items()
    return {key: x if isinstance(x, str) or math.isfinite(x) else None for key, x in figures}
