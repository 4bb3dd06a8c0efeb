"""Win shares and mean scores, with 95% intervals from a bootstrap over deals.

Games on one deal share their luck, so the deal is the unit that is resampled. Every statistic is
a function of sums over deals, and a resample is one weighted sum of those.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rummy_env.extras import require
from rummy_training.arena.rows import Array, Rows
from rummy_training.arena.schedule import Schedule
from rummy_training.reports import markup
from rummy_training.reports.cells import Cells, figure
from rummy_training.statistics.measures import both

RESAMPLES = 1000
MIN_DEALS = 20  # with fewer, the spread between deals is too uncertain to build an interval on
UNSEEN_WINS = -np.log(0.025)  # the most wins one can expect and still, at 95%, have seen none
CHUNK_CELLS = 500_000  # numbers held at once while resampling

Interval = tuple[float, float]


@dataclass(frozen=True)
class Evaluation:
    """An agent's win rate and mean score, with 95% confidence intervals."""

    win_rate: float
    win_interval: Interval
    mean_score: float
    score_interval: Interval
    par: float  # the win rate at a table of equals
    games: int
    measure: str = field(default="win", repr=False, compare=False)  # the one that is shown first

    def __str__(self) -> str:
        low, high = self.win_interval
        wins = f"wins {self.win_rate:.1%} [{low:.1%}, {high:.1%}] with par at {self.par:.1%}"
        score = " ".join(["mean score", *figure(self.mean_score, *self.score_interval, "+.1f")])
        first, second = (wins, score) if self.measure == "win" else (score, wins)
        return f"{first}, {second}, {self.games:,} games"

    def cells(self) -> Cells:
        """A row for each measure."""
        figures = {
            "win": (self.win_rate, *self.win_interval, self.par),
            "score": (self.mean_score, *self.score_interval, 0),
        }
        rows = [[f"in {self.games:,} games", "mean", "", "par"]]
        for m in both(self.measure):
            value, low, high, par = figures[m.key]
            rows += [[m.title, *figure(value, low, high, m.style, m.scale), f"{m.scale * par:.1f}"]]
        return rows

    def _repr_html_(self) -> str:
        return markup.in_notebook([self.cells()])


def win_shares(won: Array) -> Array:
    """Each seat's share of its game's win. Ties split it; a truncated game has none."""
    shares: Array = won / np.maximum(won.sum(axis=1, keepdims=True), 1)
    return shares


class Sample:
    """The games that count, which in an unfinished tournament are not all that ended."""

    def __init__(self, schedule: Schedule, rows: Rows) -> None:
        self._scipy = require("scipy", "tournament")
        counted = schedule.counted(rows["game"])
        self.schedule = schedule
        self.rows = {name: values[:counted] for name, values in rows.items()}
        numbers, self._deal = np.unique(schedule.deal_of(self.rows["game"]), return_inverse=True)
        self.deals = len(numbers)
        self.size = len(schedule.labels)
        self.entrant = self.rows["entrant"].astype(np.int32)
        self.wins = win_shares(self.rows["won"])
        self.seats = self.by_deal(self.entrant, np.ones_like(self.wins), self.size)
        self.deals_played = np.asarray((self.seats > 0).sum(axis=0))

    def by_deal(self, columns: Array, values: Array, width: int) -> Any:
        """A sparse (deals, width) matrix that adds up each seat's value in that seat's column."""
        deals = np.repeat(self._deal.astype(np.int32), columns.shape[1])
        cells = values.ravel(), (deals, columns.ravel())
        return self._scipy.sparse.csr_array(cells, shape=(self.deals, width))

    def resample(self, *sums: Any) -> Iterator[list[Array]]:
        """Totals of `by_deal` matrices over resampled deals, a chunk of resamples at a time.

        Every call draws the same resamples, so statistics of different calls can be paired.
        """
        generator = np.random.default_rng(self.schedule.seed)
        step = max(1, CHUNK_CELLS // max(self.deals, *(matrix.shape[1] for matrix in sums)))
        for start in range(0, RESAMPLES, step):
            count = min(step, RESAMPLES - start)
            drawn = generator.integers(max(self.deals, 1), size=(count, self.deals))
            cells = (drawn * count + np.arange(count)[:, None]).ravel()
            weights = np.bincount(cells, minlength=cells.size).reshape(self.deals, count)
            yield [(matrix.T @ weights).T for matrix in sums]

    def means(self, values: Array) -> tuple[Array, Array]:
        """Each entrant's mean of a value over its seats, and the same in every resample."""
        totals = self.by_deal(self.entrant, values, self.size)
        resampled = [ratio(total, seats) for total, seats in self.resample(totals, self.seats)]
        return ratio(totals.sum(axis=0), self.seats.sum(axis=0)), np.concatenate(resampled)

    @cached_property
    def win_means(self) -> tuple[Array, Array]:
        return self.means(self.wins)

    @cached_property
    def score_means(self) -> tuple[Array, Array]:
        return self.means(self.rows["score"])

    def share_first(self, resampled: Array) -> Array:
        """For each entrant, the share of the resamples in which its figure is the highest."""
        top = resampled >= np.nan_to_num(resampled, nan=-np.inf).max(axis=1, keepdims=True) - 1e-6
        first = (top / np.maximum(top.sum(axis=1, keepdims=True), 1)).mean(axis=0)
        return np.where(self.deals_played < MIN_DEALS, np.nan, first)

    def standard_error(self, resampled: Array) -> Array:
        """The spread of each column, leaving out resamples in which its entrant did not play."""
        spread = np.ma.masked_invalid(resampled).std(axis=0).filled(np.nan)
        error: Array = spread * np.sqrt(ratio(self.deals_played, self.deals_played - 1))
        return error

    def games(self) -> Array:
        """The number of games in which each entrant had a seat."""
        seated = np.sort(self.entrant, axis=1)
        return np.bincount(seated[np.diff(seated, axis=1, prepend=-1) > 0], minlength=self.size)

    def score_margin(self, error: Array, deals: Any, games: Any) -> Array:
        """The margin of a mean score. The same score on every deal is no proof of no other."""
        reach = margin(error, deals)
        return np.where(error > 1e-9, reach, padded(reach, games, score_swing(self)))

    def evaluations(self, measure: str | None = None) -> list[Evaluation]:
        win, resampled = self.win_means
        win_low, win_high = wilson(win, self.standard_error(resampled), self.deals_played)
        score, resampled = self.score_means
        reach = self.score_margin(self.standard_error(resampled), self.deals_played, self.games())
        return [
            Evaluation(
                float(win[i]),
                (float(win_low[i]), float(win_high[i])),
                float(score[i]),
                (float(score[i] - reach[i]), float(score[i] + reach[i])),
                1 / self.schedule.players,
                int(games),
                measure or self.schedule.options["reward"],
            )
            for i, games in enumerate(self.games())
        ]


def margin(error: Any, deals: Any, claims: int = 1) -> Array:
    """Half of a 95% interval, by Student's t. It has no bound if there are too few deals.

    With several `claims`, it is wide enough for them all to hold together 95 times in 100.
    """
    unbounded = np.where(deals > 0, np.inf, np.nan)
    return np.where(deals >= MIN_DEALS, _quantile(deals, claims) * error, unbounded)


def padded(reach: Any, games: Any, swing: Any = 1) -> Array:
    """The margin of a difference, widened for games too rare to have been seen.

    Two agents can agree on every deal of a sample and still differ. `swing` is what a game
    changes by if they do: 1 for a win share, `score_swing` for a score.
    """
    widened: Array = np.hypot(reach, swing * UNSEEN_WINS / np.maximum(games, 1))
    return widened


def score_swing(sample: Sample) -> float:
    """About what lies between winning a game and losing it."""
    return 2 * float(np.sqrt(np.square(sample.rows["score"]).sum() / max(sample.wins.size, 1)))


def mean_and_error(by_deal: Array) -> tuple[Array, Array]:
    """The mean over the first axis, which has a row for each deal, and its standard error."""
    deals = np.array(len(by_deal))
    mean = ratio(by_deal.sum(axis=0), deals)
    return mean, np.sqrt(ratio(np.square(by_deal - mean).sum(axis=0), deals * (deals - 1)))


def wilson(share: Array, error: Array, deals: Any) -> tuple[Array, Array]:
    """Wilson's interval, for as many independent trials as would give this standard error.

    Unlike share ± margin it holds near 0 and 1. When the deals are few or all agree, a small
    spread is no proof of one: each deal then counts as one trial, the least that it is worth.
    """
    trusted = (error > 1e-9) & (deals >= MIN_DEALS)
    trials = np.where(trusted, ratio(share * (1 - share), error**2), deals)
    pull = ratio(np.full_like(share, 1) * _quantile(deals) ** 2, trials)
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)


def _quantile(deals: Any, claims: int = 1) -> Any:
    return require("scipy.special", "tournament").stdtrit(deals - 1, 1 - 0.025 / claims)


def ratio(top: Array, bottom: Array) -> Array:
    """`top / bottom`, and not a number where there is nothing to divide by."""
    quotient: Array = np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)
    return quotient
