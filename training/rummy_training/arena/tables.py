"""A tournament's figures, as tables for pandas and as JSON data."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rummy_env import spec
from rummy_env.extras import require
from rummy_env.files import printable
from rummy_training.arena.ratings import Ratings, rate
from rummy_training.arena.rows import Array, join
from rummy_training.arena.statistics import Evaluation, Interval, Sample, ratio, win_shares
from rummy_training.arena.store import VERSION, Store

if TYPE_CHECKING:
    import pandas as pd
else:
    pd = require("pandas", "tournament")


@dataclass(frozen=True)
class Comparison:
    """One entrant's figures minus another's, with 95% intervals."""

    win_rate: float
    win_interval: Interval
    mean_score: float
    score_interval: Interval
    rating: float
    rating_interval: Interval


class Tables:
    """The figures of the games in a store. `Results` adds the ways to show and save them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._schedule = store.schedule
        self._rows = join(store.rows(), store.schedule.players)

    @property
    def complete(self) -> bool:
        """Whether every game has been played."""
        return len(self._rows["game"]) == self._schedule.games

    @cached_property
    def games(self) -> "pd.DataFrame":
        """One row for each seat of each game."""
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
        table = pd.DataFrame(columns, index=self._labels)
        return table.sort_values("rating", ascending=False, kind="stable", key=np.round)

    @cached_property
    def head_to_head(self) -> "pd.DataFrame":
        """Of the wins that went to the row or the column at a shared table, the row's share."""
        beats, order = self._ratings.beats, self.standings.index
        shares = pd.DataFrame(ratio(beats, beats + beats.T), self._labels, self._labels)
        return shares.loc[order, order].rename_axis(columns="against")

    @cached_property
    def play(self) -> "pd.DataFrame":
        """How each entrant's games went, as means over its seats."""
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

    def evaluation(self, entrant: str) -> Evaluation:
        """One entrant's figures, as `evaluate` gives them."""
        return self._evaluations[self._index(entrant)]

    def compare(self, entrant: str, other: str) -> Comparison:
        """By how much `entrant` is ahead of `other`. Luck that the two share cancels out."""
        a, b = self._index(entrant), self._index(other)
        sample, ratings = self._sample, self._ratings
        figures: list[Any] = []
        for value, resampled in (
            sample.means(sample.wins),
            sample.means(sample.rows["score"]),
            (ratings.rating, ratings.resampled),
        ):
            lead = float(value[a] - value[b])
            margins = sample.quantile * sample.standard_error(resampled[:, [a]] - resampled[:, [b]])
            margin = float(margins[[a, b]].max())
            figures += [lead, (lead - margin, lead + margin)]
        # A rating without a bound leaves the difference without one, and widens its other side.
        if np.isinf([ratings.low[[a, b]], ratings.high[[a, b]]]).any():
            low, high = ratings.low[a] - ratings.high[b], ratings.high[a] - ratings.low[b]
            figures[-1] = float(low), float(high)
        return Comparison(*figures)

    def to_dict(self) -> dict[str, Any]:
        """The settings and every table but `games`, as JSON data."""
        schedule = self._schedule
        return {
            "format": "rummy-tournament-summary",
            "version": VERSION,
            "variant": schedule.variant,
            "env_id": spec(schedule.variant).env_id,
            "options": dict(schedule.options),
            "schedule": "field" if schedule.field else "mixed",
            "seed": schedule.seed,
            "games": len(self._rows["game"]),
            "planned_games": schedule.games,
            "deals": self._sample.deals,
            "par": 1 / schedule.players,
            "standings": _plain(self.standings),
            "head_to_head": _plain(self.head_to_head),
            "play": _plain(self.play),
        }

    @cached_property
    def _sample(self) -> Sample:
        return Sample(self._schedule, self._rows)

    @cached_property
    def _evaluations(self) -> list[Evaluation]:
        return self._sample.evaluations()

    @cached_property
    def _ratings(self) -> Ratings:
        return rate(self._sample)

    @cached_property
    def _labels(self) -> "pd.Index":
        return pd.Index(self._schedule.labels, name="entrant")

    def _index(self, entrant: str) -> int:
        if entrant not in self._schedule.labels:
            known = printable(", ".join(self._schedule.labels), limit=1000)
            raise ValueError(f"there is no entrant {printable(entrant)!r}; there are {known}")
        return self._schedule.labels.index(entrant)


def _plain(table: "pd.DataFrame") -> dict[str, dict[str, Any]]:
    """A table by row and column, with null for what JSON has no number for."""
    return {
        str(label): {str(name): x if math.isfinite(x) else None for name, x in row.items()}
        for label, row in table.to_dict("index").items()
    }
