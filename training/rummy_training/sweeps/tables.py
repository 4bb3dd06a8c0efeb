"""A sweep's figures, as tables for pandas."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from rummy_env._util.checks import suggestion
from rummy_env._util.files import printable
from rummy_training.arena.rows import Array
from rummy_training.arena.sweep_folder import DEFAULT_ARM, run_label
from rummy_training.learning import Run
from rummy_training.reports.results import Results
from rummy_training.statistics.intervals import padded
from rummy_training.statistics.measures import MEASURES
from rummy_training.statistics.seeds import MIN_SEEDS, estimate, improvement, student
from rummy_training.statistics.tables import pd

CLOCKS = {"steps": "steps", "seconds": "training time (s)", "cpu_seconds": "CPU time (s)"}
EVALUATIONS = {"score": "eval_score", "win": "eval_win_rate"}  # the measures' names in metrics.csv


class Tables:
    """The figures of some runs and their final games. `Sweep` adds the ways to show them."""

    def __init__(self, runs: Mapping[tuple[str, int], Run], results: Results) -> None:
        self._runs, self.results, self.measure = dict(runs), results, results.measure
        self.arms = list(dict.fromkeys(arm for arm, _ in runs))
        self.seeds = list(dict.fromkeys(seed for _, seed in runs))

    @property
    def runs(self) -> dict[Any, Run]:
        """By (arm, seed), or by seed alone if the sweep has no arms."""
        plain = self.arms == [DEFAULT_ARM]
        return {key[1] if plain else key: run for key, run in self._runs.items()}

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each arm: its final results, and its lead over the first arm."""
        rows = {arm: {"seeds": len(self.seeds)} for arm in self.arms}
        for measure in MEASURES:
            for arm, row in rows.items():
                row |= self._figures(measure, arm)
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("arm")

    @cached_property
    def per_seed(self) -> "pd.DataFrame":
        """A row for each run: its length, and the means of its final games."""
        ends = self.curves.groupby(["arm", "seed"], sort=False)[list(CLOCKS)].max().reset_index()
        finals = self.results.standings.loc[[run_label(*key) for key in self._runs]]
        return ends.assign(**{key: finals[m.column].to_numpy() for key, m in MEASURES.items()})

    @cached_property
    def curves(self) -> "pd.DataFrame":
        """A row for each update of each run: `arm`, `seed` and the columns of its metrics.csv."""
        tables = {key: run.metrics() for key, run in self._runs.items()}
        return pd.concat(tables, names=["arm", "seed"]).droplevel(-1).reset_index()

    def mean_curves(self, y: str | None = None) -> "pd.DataFrame":
        """Each arm's mean of a metric over its seeds, at the steps that all of them have.

        `y` is "score", "win" or a column of `curves`. The times are means over the seeds too.
        """
        column = self._column(y)
        rows = self.curves.dropna(subset=column).assign(value=lambda table: table[column])
        points = rows.groupby(["arm", "steps"], sort=False)
        table = points[["seconds", "cpu_seconds", "value"]].mean().rename(columns={"value": "mean"})
        seeds = len(self.seeds)
        reach = student(points["value"].var() / seeds, seeds - 1) if seeds >= MIN_SEEDS else np.nan
        table = table.assign(low=table["mean"] - reach, high=table["mean"] + reach)
        if column == EVALUATIONS["win"]:
            table[["low", "high"]] = table[["low", "high"]].clip(0, 1)
        return table[points.size() == seeds].reset_index()

    def _column(self, y: str | None) -> str:
        column = EVALUATIONS.get(y or self.measure, y)
        if column not in (known := list(self.curves.columns[2:])):
            raise ValueError(f"there is no metric {printable(y)!r}: {suggestion(y, known)}")
        return str(column)

    def _figures(self, measure: str, arm: str) -> dict[str, Any]:
        own, first = (self._by_deal[measure][name] for name in (arm, self.arms[0]))
        # As in tournaments, agreeing on every deal is no proof of being equal.
        swing = 2 * np.sqrt(np.mean(np.square([own, first]))) if measure == "score" else 1
        games = own.shape[1] * (int(self.results.games["seat"].max()) + 1)
        figures: dict[str, Any] = {}
        for name, (mean, reach), least in (
            (measure, estimate(own), 0),
            (f"{measure}_lead", estimate(own, first), -1),
        ):
            ends = mean + np.array([-1, 1]) * padded(reach, games, swing)
            if measure == "win" and np.isfinite(reach):
                ends = ends.clip(least, 1)
            figures |= {name: mean, f"{name}_low": ends[0], f"{name}_high": ends[1]}
        figures[f"{measure}_improvement"] = improvement(own, first)
        if arm == self.arms[0]:
            figures |= dict.fromkeys(list(figures)[3:], np.nan)
        return figures

    @cached_property
    def _by_deal(self) -> dict[str, dict[str, Array]]:
        """For each measure and arm, the means with a row for each seed and a column a deal."""
        means = self.results.games.groupby(["entrant", "deal"], observed=True)[[*MEASURES]].mean()
        labels = {arm: [run_label(arm, seed) for seed in self.seeds] for arm in self.arms}
        wide = {measure: means[measure].unstack() for measure in MEASURES}
        return {m: {arm: wide[m].loc[labels[arm]].to_numpy() for arm in labels} for m in MEASURES}
