"""A sweep's figures, as tables for pandas."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rummy_env._util.checks import suggestion
from rummy_env._util.files import printable
from rummy_training.learning import Run
from rummy_training.reports.results import Results
from rummy_training.statistics.estimate import Estimate
from rummy_training.statistics.means import Mean
from rummy_training.statistics.measures import MEASURES, Array, led_by
from rummy_training.statistics.seeds import SeedMean, band, improvement
from rummy_training.sweep_folder import DEFAULT_ARM, run_label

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
    def table(self) -> pd.DataFrame:
        """A row for each arm: its final results, and its lead over the first arm.

        The intervals of the leads hold for all arms together.
        """
        rows: dict[str, dict[str, float]] = {arm: {"seeds": len(self.seeds)} for arm in self.arms}
        for key, *_ in led_by("score"):
            for arm, row in rows.items():
                for name, figure in (
                    (key, self.mean(key, arm)),
                    (f"{key}_lead", self.lead(key, arm)),
                ):
                    row |= {
                        name: figure.value,
                        f"{name}_low": figure.low,
                        f"{name}_high": figure.high,
                    }
                row[f"{key}_improvement"] = self.improvement(key, arm)
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("arm")

    @cached_property
    def per_seed(self) -> pd.DataFrame:
        """A row for each run: its length, and the means of its final games."""
        ends = self.curves.groupby(["arm", "seed"], sort=False)[list(CLOCKS)].max().reset_index()
        runs = list(zip(ends["arm"], ends["seed"], strict=True))
        finals = {
            key: [float(self.final(key, *run).value) for run in runs] for key, *_ in led_by("score")
        }
        return ends.assign(**finals)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each update of each run: `arm`, `seed` and the columns of its metrics.csv."""
        tables = {key: run.metrics() for key, run in self._runs.items()}
        return pd.concat(tables, names=["arm", "seed"]).droplevel(-1).reset_index()

    def mean_curves(self, y: str | None = None) -> pd.DataFrame:
        """Each arm's mean of a metric over its seeds, at the steps that all of them have.

        `y` is "score", "win" or a column of `curves`. The times are means over the seeds too.
        The interval of an evaluation covers the luck of the seeds and that of the deals.
        """
        column = self._column(y)
        rows = self.curves.dropna(subset=column)
        times = rows[["seconds", "cpu_seconds"]].to_numpy()
        figures = np.array([rows[column], *self._own_intervals(rows, column)], float)
        points: list[tuple[Any, ...]] = [
            (arm, steps, *times[at].mean(axis=0), *band(*figures[:, at]))
            for (arm, steps), at in rows.groupby(["arm", "steps"], sort=False).indices.items()
            if len(at) == len(self.seeds)
        ]
        points.sort(key=lambda point: (self.arms.index(point[0]), point[1]))
        table = pd.DataFrame(points, columns=["arm", *CLOCKS, "mean", "low", "high"])
        if column == EVALUATIONS["win"]:
            table[["low", "high"]] = table[["low", "high"]].clip(0, 1)
        return table

    @property
    def comparisons(self) -> int:
        """The number of arms that are compared with the first."""
        return max(len(self.arms) - 1, 1)

    def final(self, key: str, arm: str, seed: int) -> Mean:
        """One run's final result in one measure."""
        return self.results.sample.means[key][self._entrant(arm, seed)]

    def mean(self, key: str, arm: str) -> Estimate:
        estimate = SeedMean.of(self._by_deal[key][arm], rare=self._rare(key)).estimate()
        return _within(estimate, 0) if MEASURES[key].is_share else estimate

    def lead(self, key: str, arm: str) -> Estimate:
        if arm == self.arms[0]:
            return Estimate.around(np.nan, np.nan)
        estimate = self.lead_over_seeds(key, arm).estimate(self.comparisons)
        return _within(estimate, -1) if MEASURES[key].is_share else estimate

    def lead_over_seeds(self, key: str, arm: str) -> SeedMean:
        by_deal = self._by_deal[key]
        return SeedMean.of(by_deal[arm], by_deal[self.arms[0]], self._rare(key))

    def improvement(self, key: str, arm: str) -> float:
        by_deal = self._by_deal[key]
        return np.nan if arm == self.arms[0] else improvement(by_deal[arm], by_deal[self.arms[0]])

    def _column(self, y: str | None) -> str:
        column = EVALUATIONS.get(y or self.measure, y)
        if column not in (known := list(self.curves.columns[2:])):
            raise ValueError(f"there is no metric {printable(y)!r}: {suggestion(y, known)}")
        return str(column)

    def _own_intervals(self, rows: pd.DataFrame, column: str) -> list[Any]:
        """The ends of each row's own interval. Only evaluations share their deals, and have one."""
        key = next((key for key, name in EVALUATIONS.items() if name == column), None)
        if key is None:
            return [rows[column], rows[column]]
        stored = rows.reindex(columns=[f"eval_{key}_low", f"eval_{key}_high"])
        lows, highs = stored.to_numpy(float).T
        if not np.isnan(lows).any():
            return [lows, highs]
        margins = {run: self._evaluation_margin(key, *run) for run in self._runs}
        margin = [margins[run] for run in zip(rows["arm"], rows["seed"], strict=True)]
        is_missing = np.isnan(lows)
        return [
            np.where(is_missing, rows[column] - margin, lows),
            np.where(is_missing, rows[column] + margin, highs),
        ]

    def _evaluation_margin(self, key: str, arm: str, seed: int) -> float:
        """For runs that stored no interval: that of the final games, at an evaluation's size."""
        final, players = self.final(key, arm, seed), self.results.schedule.players
        deals = -(-self._runs[arm, seed].config.eval_games // players)
        shrunk = float(final.deals) / deals
        return float(Mean(0, final.error * np.sqrt(shrunk), deals, final.rare * shrunk).margin())

    def _entrant(self, arm: str, seed: int) -> int:
        return self.results.schedule.labels.index(run_label(arm, seed))

    def _rare(self, key: str) -> float:
        """The field sits in every run's games."""
        sample = self.results.sample
        return float(
            sample.rare(key, sample.deals * sample.schedule.players)[
                sample.schedule.challengers :
            ].max()
        )

    @cached_property
    def _by_deal(self) -> dict[str, dict[str, Array]]:
        """For each measure and arm, the means with a row for each seed and a column a deal."""

        def matrix(key: str, arm: str) -> Array:
            entrants = (self._entrant(arm, seed) for seed in self.seeds)
            return np.array([self.results.sample.by_deal(key, entrant) for entrant in entrants])

        return {key: {arm: matrix(key, arm) for arm in self.arms} for key in MEASURES}


def _within(share: Estimate, least: float) -> Estimate:
    if not np.isfinite(share.margin):
        return share
    return Estimate(share.value, max(share.low, least), min(share.high, 1))
