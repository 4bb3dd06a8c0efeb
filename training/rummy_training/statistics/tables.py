"""A tournament's statistics, as DataFrames and as JSON data."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import TYPE_CHECKING, Any

import numpy as np

from rummy_env import spec
from rummy_env._util.files import printable
from rummy_env.extras import require
from rummy_training.arena.rows import Array, join
from rummy_training.arena.store import Store
from rummy_training.reports import markup
from rummy_training.reports.cells import figure
from rummy_training.statistics import measures
from rummy_training.statistics.intervals import (
    Evaluation,
    Interval,
    Sample,
    margin,
    mean_and_error,
    padded,
    ratio,
    score_swing,
    wilson,
    win_shares,
)
from rummy_training.statistics.matchups import matchups
from rummy_training.statistics.pairings import Pairings
from rummy_training.statistics.ratings import ELO, Ratings, rate

if TYPE_CHECKING:
    import pandas as pd
else:
    pd = require("pandas", "tournament")

SUMMARY_VERSION = 1
_FIGURES = "games", "win_rate", "win_low", "win_high", "mean_score", "score_low", "score_high"


@dataclass(frozen=True)
class Comparison:
    """One entrant's figures minus another's, with 95% intervals."""

    win_rate: float
    win_interval: Interval
    mean_score: float
    score_interval: Interval
    rating: float
    rating_interval: Interval

    def _repr_html_(self) -> str:
        rows = [
            ["measure", "lead", ""],
            ["score", *figure(self.mean_score, *self.score_interval, "+.1f")],
            ["win %", *figure(self.win_rate, *self.win_interval, "+.1f", 100)],
            ["rating", *figure(self.rating, *self.rating_interval, "+.0f")],
        ]
        return markup.in_notebook([rows])


class ResultFrames:
    """The statistics of the games in a store. `Results` adds printing and saving."""

    def __init__(self, store: Store, measure: str | None = None) -> None:
        self.measure = measures.choose(measure, store.schedule.options)
        self._store = store
        self._schedule = store.schedule
        blocks, self._cost = store.read()
        self._rows = join(blocks, store.schedule.players)

    @property
    def complete(self) -> bool:
        """Whether every game has been played."""
        return len(self._rows["game"]) == self._schedule.games

    @cached_property
    def games(self) -> "pd.DataFrame":
        """One row for each seat of each game. The statistics use only the `counted` rows."""
        rows, players = self._rows, self._schedule.players

        def each_seat(values: Array) -> Array:
            return np.repeat(values, players)

        opening = rows["opening_turn"].ravel()
        columns = {
            "game": each_seat(rows["game"]),
            "deal": each_seat(self._schedule.deal_of(rows["game"])),
            "seed": each_seat(rows["seed"]),
            "seat": np.tile(np.arange(players), len(rows["game"])),
            "entrant": pd.Categorical.from_codes(rows["entrant"].ravel(), self._labels),
            "win": win_shares(rows["won"]).ravel(),
            "score": rows["score"].ravel(),
            "opening_turn": pd.arrays.IntegerArray(opening.copy(), opening == 0),
            "rummy": (rows["won"] & rows["rummy"][:, None]).ravel(),
            **{name: each_seat(rows[name]) for name in ("turns", "blocked", "truncated")},
            "counted": each_seat(rows["game"] < len(self._sample.rows["game"])),
        }
        return pd.DataFrame(columns)

    @cached_property
    def standings(self) -> "pd.DataFrame":
        """One row for each entrant, the highest rating first."""
        evaluations, ratings = self._evaluations, self._ratings
        columns = {
            "games": [e.games for e in evaluations],
            "win_rate": [e.win_rate for e in evaluations],
            "win_low": [e.win_interval[0] for e in evaluations],
            "win_high": [e.win_interval[1] for e in evaluations],
            "mean_score": [e.mean_score for e in evaluations],
            "score_low": [e.score_interval[0] for e in evaluations],
            "score_high": [e.score_interval[1] for e in evaluations],
            "rating": ratings.rating,
            "rating_low": ratings.low,
            "rating_high": ratings.high,
            "first": ratings.first,
        }
        if self._schedule.round_robin:
            columns["nash"], columns["nash_share"] = self._pairings.nash()
        columns["score_first"] = self._sample.share_first(self._sample.score_means[1])
        table = pd.DataFrame(columns, index=self._labels)
        return table.sort_values("rating", ascending=False, kind="stable", key=np.round)

    @cached_property
    def ranking(self) -> list[str]:
        """The entrants, best first: by mean score, or by rating if `measure` is "win"."""
        by_score = self.standings.sort_values("mean_score", ascending=False, kind="stable")
        return list((by_score if self.measure == "score" else self.standings).index)

    @cached_property
    def matchups(self) -> "pd.DataFrame":
        """One row for each ordered pair of entrants, from the games in which both played."""
        pairs = pd.MultiIndex.from_product([self._labels] * 2, names=["entrant", "against"])
        table = pd.DataFrame(matchups(self._sample), pairs)
        return table[table["deals"] > 0]

    @cached_property
    def head_to_head(self) -> "pd.DataFrame":
        """The row's share of the games that the row or the column won when both played."""
        beats, order = self._ratings.beats, self.standings.index
        shares = pd.DataFrame(ratio(beats, beats + beats.T), self._labels, self._labels)
        return shares.loc[order, order].rename_axis(columns="against")

    @cached_property
    def play(self) -> "pd.DataFrame":
        """Statistics of each entrant's style of play, as means over its games."""
        rows, entrant = self._sample.rows, self._sample.entrant
        opened = rows["opening_turn"] > 0

        def total(values: Any) -> Array:
            weights = np.broadcast_to(values, entrant.shape).ravel()
            return np.bincount(entrant.ravel(), weights, len(self._labels))

        seats = total(1)
        columns = {
            "turns": ratio(total(rows["turns"][:, None]), seats),
            "opened": ratio(total(opened), seats),
            "opening_turn": ratio(total(rows["opening_turn"]), total(opened)),
            "rummy": ratio(total(rows["won"] & rows["rummy"][:, None]), seats),
            "blocked": ratio(total(rows["blocked"][:, None]), seats),
            "truncated": ratio(total(rows["truncated"][:, None]), seats),
        }
        return pd.DataFrame(columns, index=self._labels).loc[self.standings.index]

    @cached_property
    def cost(self) -> "pd.DataFrame":
        """Each entrant's mean seconds per decision, and mean decisions per call of `act`."""
        seconds, decisions, calls = self._cost.T
        columns = {"seconds": ratio(seconds, decisions), "batch": ratio(decisions, calls)}
        return pd.DataFrame(columns, index=self._labels).loc[self.standings.index]

    @cached_property
    def pairings(self) -> "pd.DataFrame":
        """In a round robin, a row for each entrant alone against each field. Otherwise empty."""
        order = self.standings.index
        pairs = list(permutations(order, 2)) if self._schedule.round_robin else []
        index = pd.MultiIndex.from_tuples(pairs, names=["entrant", "field"])
        if not pairs:
            return pd.DataFrame(index=index, columns=list(_FIGURES), dtype=float)
        pairings, deals = self._pairings, self._sample.deals
        win, win_error = mean_and_error(pairings.wins)
        score, error = mean_and_error(pairings.scores)
        games = np.full(win.shape, deals * pairings.players)
        reach = self._sample.score_margin(error, deals, games)
        figures = games, win, *wilson(win, win_error, deals), score, score - reach, score + reach
        cells = tuple(np.transpose([[self._index(label) for label in pair] for pair in pairs]))
        return pd.DataFrame({n: x[cells] for n, x in zip(_FIGURES, figures, strict=True)}, index)

    @cached_property
    def cycles(self) -> list[list[str]]:
        """In a round robin, lists of entrants in which each clearly beats the next, in a cycle."""
        found = self._pairings.cycles() if self._schedule.round_robin else []
        return [[self._schedule.labels[index] for index in cycle] for cycle in found]

    @cached_property
    def warnings(self) -> list[str]:
        """The significant results of a round robin that no single ranking can express."""
        if not self._schedule.round_robin:
            return []
        labels, rating = self._schedule.labels, self._ratings.rating
        cycles = [f"A cycle: {' beats '.join([*cycle, cycle[0]])}." for cycle in self.cycles]
        signs = [
            f"{labels[i]} beats {labels[j]}, which is rated higher"
            for i, j in np.argwhere(self._pairings.beats() & (rating[:, None] < rating))
        ][:1] + [
            "{} does better than {} against a field of {}, and worse against one of {}".format(
                *(labels[index] for index in reversal)
            )
            for reversal in self._pairings.reversals()[:2]
        ]
        if not (cycles or signs):
            return []
        return [
            *cycles,
            f"The ranking depends on the line-up{': ' * bool(signs)}{'; '.join(signs)}.",
        ]

    def evaluation(self, entrant: str) -> Evaluation:
        """One entrant's results, as `evaluate` returns them."""
        return self._evaluations[self._index(entrant)]

    def compare(self, entrant: str, other: str) -> Comparison:
        """The lead of `entrant` over `other`. It is paired by deal, so shared luck cancels out."""
        a, b = self._index(entrant), self._index(other)
        sample, ratings = self._sample, self._ratings
        figures: list[Any] = []
        for value, resampled, swing in (
            (*sample.win_means, 1),
            (*sample.score_means, score_swing(sample)),
            (ratings.rating, ratings.resampled, 4 * ELO),  # the slope of the rating at even odds
        ):
            lead = float(value[a] - value[b])
            errors = sample.standard_error(resampled[:, [a]] - resampled[:, [b]])
            reach = float(margin(errors, sample.deals_played)[[a, b]].max())
            reach = float(padded(reach, sample.games()[[a, b]].min(), swing))
            figures += [lead, (lead - reach, lead + reach)]
        # A rating without a bound leaves the difference without one, and widens its other side.
        if np.isinf([ratings.low[[a, b]], ratings.high[[a, b]]]).any():
            low, high = ratings.low[a] - ratings.high[b], ratings.high[a] - ratings.low[b]
            figures[-1] = float(low), float(high)
        return Comparison(*figures)

    def to_dict(self, *, cost: bool = False) -> dict[str, Any]:
        """The settings, the provenance and the statistics, as JSON data.

        It leaves out `games`. Timings differ between identical runs, so they are included only with
        `cost=True`.
        """
        schedule = self._schedule
        return {
            "format": "rummy-tournament-summary",
            "version": SUMMARY_VERSION,
            "variant": schedule.variant,
            "env_id": spec(schedule.variant).env_id,
            "options": dict(schedule.options),
            "schedule": schedule.kind,
            "seed": schedule.seed,
            "games": len(self._rows["game"]),
            "planned_games": schedule.games,
            "counted_games": len(self._sample.rows["game"]),
            "deals": self._sample.deals,
            "par": 1 / schedule.players,
            "measure": self.measure,
            "ranking": self.ranking,
            "standings": plain(self.standings),
            "head_to_head": plain(self.head_to_head),
            "play": plain(self.play),
            "matchups": _plain_pairs(self.matchups),
            "pairings": _plain_pairs(self.pairings),
            "cycles": self.cycles,
            "warnings": self.warnings,
            "provenance": self._store.provenance(),
            **({"cost": plain(self.cost)} if cost else {}),
        }

    @cached_property
    def _sample(self) -> Sample:
        return Sample(self._schedule, self._rows)

    @cached_property
    def _evaluations(self) -> list[Evaluation]:
        return self._sample.evaluations(self.measure)

    @cached_property
    def _ratings(self) -> Ratings:
        return rate(self._sample)

    @cached_property
    def _pairings(self) -> Pairings:
        return Pairings(self._sample)

    @cached_property
    def _labels(self) -> "pd.Index":
        return pd.Index(self._schedule.labels, name="entrant")

    def _index(self, entrant: str) -> int:
        if entrant not in self._schedule.labels:
            known = printable(", ".join(self._schedule.labels), limit=1000)
            raise ValueError(f"there is no entrant {printable(entrant)!r}; there are {known}")
        return self._schedule.labels.index(entrant)


def _plain_pairs(table: "pd.DataFrame") -> dict[str, Any]:
    return {label: plain(rows.droplevel(0)) for label, rows in table.groupby(level=0, sort=False)}


def plain(table: "pd.DataFrame") -> dict[str, dict[str, Any]]:
    """A table by row and column, with null for what JSON has no number for."""
    return {
        str(label): {str(name): x if math.isfinite(x) else None for name, x in row.items()}
        for label, row in table.to_dict("index").items()
    }
