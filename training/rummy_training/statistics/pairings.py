"""Who beats whom in a round robin: each entrant alone against a field of each other one."""

from itertools import permutations
from typing import Any

import numpy as np

from rummy_env.extras import require
from rummy_training.arena.rows import Array
from rummy_training.statistics.intervals import Sample, margin, mean_and_error, padded
from rummy_training.statistics.ratings import ELO, PRIOR_WINS

MOST_CYCLES = 10


class Pairings:
    """`wins[deal, i, j]` is the win share of i, alone in a field of j, over a deal's rotations."""

    def __init__(self, sample: Sample) -> None:
        self.deals, self.size = sample.deals, sample.size
        self.players = sample.schedule.players
        self.wins, self._field_wins = self._by_deal(sample.wins)
        self.scores, _ = self._by_deal(sample.rows["score"])
        # Nobody plays its own field, where it would win par if every game has a winner.
        par = np.nan if sample.rows["truncated"].any() else 1 / self.players
        self.wins[:, np.eye(self.size, dtype=bool)] = par

    def _by_deal(self, values: Array) -> tuple[Array, Array]:
        """The mean of a value for the lone entrant, and for one seat of its field."""
        size, players = self.size, self.players
        tables = values.reshape(self.deals, size * (size - 1), players, players)
        alone = np.trace(tables, axis1=2, axis2=3)  # it moves up one seat with each rotation
        both = np.zeros((2, self.deals, size, size))
        others = (tables.sum(axis=(2, 3)) - alone) / (players - 1)
        both[:, :, ~np.eye(size, dtype=bool)] = alone, others
        return both[0] / players, both[1] / players

    def beats(self) -> Array:
        """[i, j]: whether i clearly does better in a field of j than j does in a field of i."""
        lead = self.wins - self.wins.transpose(0, 2, 1)
        return self._clearly_positive(lead, self.size * (self.size - 1) // 2)

    def cycles(self) -> list[list[int]]:
        """Entrants of which each clearly beats the next and the last the first, shortest first."""
        graphs = require("scipy.sparse.csgraph", "tournament")
        beats = self.beats()
        steps, before = graphs.shortest_path(beats, unweighted=True, return_predecessors=True)
        found = set()
        for last, first in zip(*np.nonzero(beats & np.isfinite(steps.T)), strict=True):
            cycle = [int(last)]
            while cycle[0] != first:
                cycle.insert(0, int(before[first, cycle[0]]))
            start = cycle.index(min(cycle))
            found.add((*cycle[start:], *cycle[:start]))
        return [list(cycle) for cycle in sorted(found, key=lambda c: (len(c), c))[:MOST_CYCLES]]

    def reversals(self) -> list[tuple[int, int, int, int]]:
        """(i, j, k, m): i clearly does better than j in a field of k, and worse in a field of m."""
        claims = self.size**2 * (self.size - 1) // 2
        ahead = {
            (i, j): self._clearly_positive(self.wins[:, i] - self.wins[:, j], claims)
            for i, j in permutations(range(self.size), 2)
        }
        return [
            (i, j, int(fields.argmax()), int(ahead[j, i].argmax()))
            for (i, j), fields in ahead.items()
            if i < j and fields.any() and ahead[j, i].any()
        ]

    def nash(self) -> tuple[Array, Array]:
        """Each entrant's Nash average in Elo points, and its weight in the Nash mixture."""
        if not self.deals:
            return np.full(self.size, np.nan), np.full(self.size, np.nan)
        alone, field = (self.players * x.sum(axis=0) for x in (self.wins, self._field_wins))
        odds = np.log((alone + PRIOR_WINS) / (field + PRIOR_WINS))
        np.fill_diagonal(odds, 0)
        rating, share = nash_average((odds - odds.T) / 2)
        return ELO * rating, share

    def _clearly_positive(self, by_deal: Array, claims: int) -> Array:
        mean, error = mean_and_error(by_deal)
        clear: Array = mean > padded(margin(error, self.deals, claims), self.deals * self.players)
        return clear


def nash_average(lead: Array) -> tuple[Array, Array]:
    """Nash averaging: each row's payoff against the Nash mixture, and that mixture.

    The matrix is antisymmetric. This uses the maximum-entropy equilibrium. Identical rows are
    merged first, since they would attract entropy.
    """
    _, kept, original = np.unique(lead.round(12), axis=0, return_index=True, return_inverse=True)
    original, distinct = original.ravel(), lead[np.ix_(kept, kept)]
    used = _support(distinct)
    mix = np.zeros(len(kept))
    mix[used] = _evenest_mix(distinct[:, used])
    rating = np.where(used, 0, distinct @ mix)
    return rating[original], (mix / np.bincount(original))[original]


def _support(lead: Array) -> Array:
    """The entrants that have positive weight in some Nash equilibrium.

    By Tucker's theorem there is a mix in which everybody either has a share or loses to the mix.
    The linear program makes the smallest of those shares and losses as large as it can.
    """
    size = len(lead)
    limits = np.block([[lead, np.zeros((size, 1))], [lead - np.eye(size), np.ones((size, 1))]])
    solution = require("scipy.optimize", "tournament").linprog(
        [0] * size + [-1], limits, np.zeros(2 * size), [[1] * size + [0]], [1]
    )
    mix = solution.x[:size]
    used: Array = mix > -lead @ mix
    return used


def _evenest_mix(lead: Array) -> Any:
    """The maximum-entropy mixture of columns that no row beats, found through the dual problem."""
    special = require("scipy.special", "tournament")

    def dual(prices: Array) -> tuple[float, Array]:
        return special.logsumexp(-prices @ lead), -lead @ special.softmax(-prices @ lead)

    solution = require("scipy.optimize", "tournament").minimize(
        dual, np.zeros(len(lead)), jac=True, bounds=[(0, None)] * len(lead), tol=1e-15
    )
    return special.softmax(-solution.x @ lead)
