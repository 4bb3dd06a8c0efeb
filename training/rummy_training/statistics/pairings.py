"""Who beats whom in a round robin: each entrant alone against a field of each other one."""

from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
from scipy.optimize import linprog, minimize
from scipy.sparse.csgraph import shortest_path
from scipy.special import logsumexp, softmax

from rummy_training.statistics.means import Mean
from rummy_training.statistics.measures import MEASURES, Array
from rummy_training.statistics.ratings import ELO, PRIOR_WINS
from rummy_training.statistics.sample import Sample

MOST_CYCLES = 10


class Pairings:
    """`alone[deal, i, j]` is i's mean in one measure, in a field of j, over a deal's rotations."""

    def __init__(self, sample: Sample, key: str) -> None:
        self._sample, self._key = sample, key
        self.size, self.players = sample.size, sample.schedule.players
        values, game = sample.values[key], np.arange(len(sample.deal))
        seat = sample.rows["game"] % self.players  # The lone entrant moves up with each rotation.
        pairing = sample.deal, sample.entrant[game, seat], sample.entrant[game, seat - 1]
        self.alone, self._field = np.zeros((2, sample.deals, self.size, self.size))
        own = values[game, seat]
        np.add.at(self.alone, pairing, own / self.players)
        np.add.at(self._field, pairing, (values.sum(axis=1) - own) / (self.players - 1))
        cells = (pairing[1] * self.size + pairing[2])[:, None]
        self._swings = sample.swings_by(key, cells, self.size**2).reshape(self.size, self.size)
        # Nobody plays its own field. It would get par there, if every game has that mean.
        self._par = sample.means[key].par
        is_known = np.allclose(values.mean(axis=1), self._par)
        self.alone[:, np.eye(self.size, dtype=bool)] = self._par if is_known else np.nan

    def means(self) -> Mean:
        """[i, j]: the mean of i in a field of j."""
        return replace(
            self._mean(self.alone, self._swings),
            is_share=MEASURES[self._key].is_share,
            par=self._par,
        )

    def beats(self) -> Array:
        """[i, j]: whether i clearly does better in a field of j than j does in a field of i."""
        lead = self.alone - self.alone.transpose(0, 2, 1)
        return self._clearly_positive(lead, self.size * (self.size - 1) // 2)

    def cycles(self) -> list[list[int]]:
        """Entrants of which each clearly beats the next and the last the first, shortest first."""
        beats = self.beats()
        steps, before = shortest_path(beats, unweighted=True, return_predecessors=True)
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
            (i, j): self._clearly_positive(self.alone[:, i] - self.alone[:, j], claims)
            for i, j in permutations(range(self.size), 2)
        }
        return [
            (i, j, int(fields.argmax()), int(ahead[j, i].argmax()))
            for (i, j), fields in ahead.items()
            if i < j and fields.any() and ahead[j, i].any()
        ]

    def nash(self) -> tuple[Array, Array]:
        """Each entrant's payoff against the Nash mixture, and its weight in that mixture.

        The payoff is in points of score, or for wins in Elo points.
        """
        if not self._sample.deals:
            return np.full(self.size, np.nan), np.full(self.size, np.nan)
        if self._key == "win":
            own_wins, seat_wins = self.players * self.alone.sum(axis=0), self._field.sum(axis=0)
            payoff, unit = np.log((own_wins + PRIOR_WINS) / (seat_wins + PRIOR_WINS)), ELO
        else:
            unit = self._swings.max() or 1  # The solvers want payoffs near 1.
            payoff = self.alone.mean(axis=0) / unit
        np.fill_diagonal(payoff, 0)
        rating, share = nash_average((payoff - payoff.T) / 2)
        return unit * rating, share

    def _mean(self, by_deal: Array, swings: Any) -> Mean:
        rare = swings / max(len(by_deal) * self.players, 1)
        return Mean.over_deals(by_deal, rare).widened(self._sample.widening)

    def _clearly_positive(self, by_deal: Array, claims: int) -> Array:
        clear: Array = self._mean(by_deal, self._swings.max()).ends(claims)[0] > 0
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
    solution = linprog([0] * size + [-1], limits, np.zeros(2 * size), [[1] * size + [0]], [1])
    mix = solution.x[:size]
    used: Array = mix > -lead @ mix
    return used


def _evenest_mix(lead: Array) -> Any:
    """The maximum-entropy mixture of columns that no row beats, found through the dual problem."""

    def dual(prices: Array) -> tuple[float, Array]:
        return logsumexp(-prices @ lead), -lead @ softmax(-prices @ lead)

    solution = minimize(
        dual, np.zeros(len(lead)), jac=True, bounds=[(0, None)] * len(lead), tol=1e-15
    )
    return softmax(-solution.x @ lead)
