"""The games that count, summed by deal: each player's means, and the leads between players."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from rummy_training.arena.played import Played
from rummy_training.statistics.estimate import MIN_DEALS
from rummy_training.statistics.means import Mean, ratio
from rummy_training.statistics.measures import MEASURES, Array, choose
from rummy_training.statistics.stopping import widening

RESAMPLES = 1000
CHUNK_CELLS = 500_000  # numbers held at once while resampling


class Sample:
    """Players are indices into the schedule's labels, and a `key` names one of `MEASURES`."""

    def __init__(self, played: Played) -> None:
        self.schedule = schedule = played.schedule
        self._played = played
        self.rows = {name: x[played.rows["counted"]] for name, x in played.rows.items()}
        numbers, self.deal = np.unique(schedule.deal_of(self.rows["game"]), return_inverse=True)
        self.deals, self.size = len(numbers), len(schedule.labels)
        self.entrant = self.rows["entrant"].astype(np.int32)
        self.values = {key: m.of_seats(self.rows).astype(float) for key, m in MEASURES.items()}
        self.seats = self.sums(self.entrant, np.ones(self.entrant.shape), self.size)
        self.deals_played = np.asarray((self.seats > 0).sum(axis=0))

    @cached_property
    def games(self) -> Array:
        """The number of games in which each player had a seat."""
        seated = np.sort(self.entrant, axis=1)
        return np.bincount(seated[np.diff(seated, axis=1, prepend=-1) > 0], minlength=self.size)

    @cached_property
    def widening(self) -> float:
        """The factor for all standard errors. It is 1 unless the games stopped early."""
        played = self._played
        if played.precision is None:
            return 1
        measure = choose(played.measure, self.schedule.options)
        return widening(deciding_lead_as_seen(played, measure), measure, played.precision)

    @cached_property
    def means(self) -> dict[str, Mean]:
        """By measure, each player's mean over its seats."""
        means = {}
        for key, measure in MEASURES.items():
            mean = Mean.of_ratio(self._totals[key], self.seats, self.rare(key, self.games))
            par = measure.par(self.schedule.players) if measure.par else np.nan
            if measure.is_share and self.deals:  # Equals share only the games that somebody wins.
                par *= 1 - self.rows["truncated"].mean()
            means[key] = replace(mean.widened(self.widening), is_share=measure.is_share, par=par)
        return means

    def seat_means(self, key: str) -> Mean:
        """Each seat's mean, whoever sat in it."""
        players = self.schedule.players
        seat = np.broadcast_to(np.arange(players), self.entrant.shape)
        totals, games = (
            self.sums(seat, x, players) for x in (self.values[key], np.ones(seat.shape))
        )
        mean = Mean.of_ratio(totals, games, self.swings[key].max() / max(len(seat), 1))
        return replace(mean, is_share=self.means[key].is_share, par=self.means[key].par)

    def lead(self, key: str, player: int, other: int) -> Mean:
        """One player's mean minus another's. It is paired by deal, so shared luck cancels out."""
        pair = [player, other]
        totals, seats = (sums[:, pair].toarray() for sums in (self._totals[key], self.seats))
        values = self.means[key].value[pair]
        luck = ratio(totals - values * seats, seats.sum(axis=0))  # what each deal adds to each mean
        deals = self.deals_played[pair].min()
        variance = np.square(luck[:, 0] - luck[:, 1]).sum() * ratio(deals, deals - 1)
        rare = self.rare(key, self.games)[pair].max()
        return Mean(values[0] - values[1], np.sqrt(variance), deals, rare).widened(self.widening)

    def ranking(self, key: str) -> list[int]:
        """The entrants, best first. The field is not among them."""
        values = self.means[key].value[: self.schedule.challengers]
        return [int(entrant) for entrant in np.argsort(-values.round(9), kind="stable")]

    def deciding_lead(self, key: str) -> Mean:
        """The leader's lead over the second, or a lone entrant's over par."""
        first, *others = self.ranking(key)
        return self.lead(key, first, others[0]) if others else self.means[key][first]

    def by_deal(self, key: str, player: int) -> Array:
        """A player's mean on each deal that it played."""
        totals, seats = (
            sums[:, [player]].toarray().ravel() for sums in (self._totals[key], self.seats)
        )
        means: Array = totals[seats > 0] / seats[seats > 0]
        return means

    def rare(self, key: str, games: Any) -> Array:
        """For each player, how far its mean over so many games moves if one goes the other way."""
        moved: Array = self.swings[key] / np.maximum(games, 1)
        return moved

    @cached_property
    def swings(self) -> dict[str, Array]:
        return {key: self.swings_by(key, self.entrant, self.size) for key in MEASURES}

    def swings_by(self, key: str, groups: Array, count: int) -> Array:
        """What lies between winning and losing a game, in each group's own games.

        `groups` has a row for each game. A forfeit's score is a penalty, and is left out.
        """
        if MEASURES[key].is_share:
            return np.ones(count)
        earned = ~self.rows["forfeit"]
        seats = earned.sum(axis=1, keepdims=True)
        squares = np.square(self.values[key] * earned).sum(axis=1, keepdims=True)
        squares, counts = squares / np.maximum(seats, 1), np.broadcast_to(seats > 0, groups.shape)
        total, size = (
            np.bincount(groups.ravel(), x.ravel(), count) for x in (squares * counts, counts)
        )
        swings: Array = 2 * np.sqrt(total / np.maximum(size, 1))
        return swings

    def share_first(self, key: str) -> Array:
        """For each entrant, the share of the resamples in which its mean is the highest."""
        entrants = self.schedule.challengers
        sums = self._totals[key][:, :entrants], self.seats[:, :entrants]
        means = np.concatenate([ratio(total, seats) for total, seats in self.resample(*sums)])
        top = means >= np.nan_to_num(means, nan=-np.inf).max(axis=1, keepdims=True) - 1e-9
        first = (top / np.maximum(top.sum(axis=1, keepdims=True), 1)).mean(axis=0)
        return np.where(self.deals_played[:entrants] < MIN_DEALS, np.nan, first)

    def sums(self, columns: Array, values: Array, width: int) -> Any:
        """A sparse (deals, width) matrix that adds up each seat's value in that seat's column."""
        deals = np.repeat(self.deal.astype(np.int32), columns.shape[1])
        return csr_array((values.ravel(), (deals, columns.ravel())), shape=(self.deals, width))

    def resample(self, *sums: Any) -> Iterator[list[Array]]:
        """The totals of `sums` over resampled deals, a chunk of resamples at a time.

        Every call draws the same resamples.
        """
        generator = np.random.default_rng(self.schedule.seed)
        step = max(1, CHUNK_CELLS // max(self.deals, *(matrix.shape[1] for matrix in sums)))
        for start in range(0, RESAMPLES, step):
            count = min(step, RESAMPLES - start)
            drawn = generator.integers(max(self.deals, 1), size=(count, self.deals))
            cells = (drawn * count + np.arange(count)[:, None]).ravel()
            weights = np.bincount(cells, minlength=cells.size).reshape(self.deals, count)
            yield [(matrix.T @ weights).T for matrix in sums]

    @cached_property
    def _totals(self) -> dict[str, Any]:
        return {key: self.sums(self.entrant, x, self.size) for key, x in self.values.items()}


def deciding_lead_as_seen(played: Played, key: str) -> Mean:
    """The lead by which games are stopped, before any widening for that stop."""
    return Sample(replace(played, precision=None)).deciding_lead(key)
