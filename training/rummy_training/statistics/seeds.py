"""Statistics in which the unit is the training seed.

An arm's final games are a matrix with a row for each seed and a column for each deal. The spread
of the rows' means shows the luck of the seeds. It cannot show the luck of the deals, which all
runs share, so that is estimated from the columns and added.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rummy_training.statistics.estimate import Estimate
from rummy_training.statistics.means import Mean, resolving_margin, student
from rummy_training.statistics.measures import Array

MIN_SEEDS = 3  # with two, an interval is 13 standard errors to each side
_SEED_COUNTS = np.unique(np.geomspace(MIN_SEEDS, 1e9, 1000).round())


@dataclass(frozen=True)
class SeedMean:
    """An arm's mean over its seeds, or its lead over a baseline with as many."""

    seeds: int
    variances: Array  # of a run's mean, for the arm and for the baseline
    shared: Mean  # the value, with the luck of the deals that all runs share

    @classmethod
    def of(cls, arm: Array, baseline: Array | None = None, rare: float = 0) -> Self:
        groups = [arm] if baseline is None else [arm, -baseline]
        seeds, deals = arm.shape
        whole = Mean.over_deals(np.sum([group.mean(axis=0) for group in groups], axis=0), rare)
        if seeds < MIN_SEEDS:
            return cls(seeds, np.full(len(groups), np.nan), whole)
        variances = np.array([group.mean(axis=1).var(ddof=1) for group in groups])
        # What differs from run to run on a deal is already in the spread of the seeds.
        own = sum(map(_residual_variance, groups)) / seeds / deals
        error = np.sqrt(max(whole.error**2 - own, 0))
        return cls(seeds, variances, Mean(whole.value, error, deals, rare))

    def estimate(self, claims: int = 1) -> Estimate:
        """Its ends are not numbers if there are too few seeds, and infinite if too few deals."""
        if self.seeds < MIN_SEEDS:
            return Estimate.around(self.shared.value, np.nan)
        margin = np.hypot(self._margin(self.seeds, claims), self.shared.margin(claims))
        return Estimate.around(self.shared.value, margin)

    def needs(self, claims: int = 1) -> tuple[float, float]:
        """The seeds, and the factor of games, that would resolve a lead of the size that was seen.

        Seeds do not shrink the luck of the deals, which may have half of the variance at most.
        """
        margin = resolving_margin(self.shared.value, claims)
        of_deals = min(float(self.shared.margin(claims)), margin / np.sqrt(2))
        growth = 1.0
        if of_deals < self.shared.margin(claims):
            growth = self.shared.growth(of_deals, claims)
        enough = np.hypot(self._margin(_SEED_COUNTS, claims), of_deals) <= margin
        seeds = _SEED_COUNTS[enough].min(initial=np.inf)
        return max(float(seeds), self.seeds), max(growth, 1)

    def _margin(self, seeds: Any, claims: int) -> Any:
        """That of the seeds alone: Student's for a mean, and Welch's for a lead."""
        total, squares = self.variances.sum(), np.square(self.variances).sum()
        freedom = (seeds - 1) * (total**2 / squares if squares else 1)
        return student(freedom, claims) * np.sqrt(total / seeds)


def band(values: Array, lows: Array, highs: Array) -> Estimate:
    """A point of a learning curve: the mean of each seed's value, which has an interval of its own.

    All seeds are evaluated on the same deals, whose luck their spread does not show. A run's own
    interval holds all of that luck, so its width is added. That errs on the wide side.
    """
    mean, seeds = float(values.mean()), len(values)
    if seeds < MIN_SEEDS:
        return Estimate.around(mean, np.nan)
    of_seeds = student(seeds - 1) * values.std(ddof=1) / np.sqrt(seeds)
    below, above = np.hypot(of_seeds, [np.mean(values - lows), np.mean(highs - values)])
    return Estimate(mean, float(mean - below), float(mean + above))


def improvement(arm: Array, baseline: Array) -> float:
    """The share of the pairs of one run of each in which the arm's is better. A tie is half."""
    if min(len(arm), len(baseline)) < MIN_SEEDS:
        return np.nan
    gaps = np.subtract.outer(arm.mean(axis=1), baseline.mean(axis=1))
    return float(np.mean(np.sign(gaps.round(9)) + 1) / 2)


def _residual_variance(group: Array) -> float:
    residuals = group - group.mean(axis=0) - group.mean(axis=1, keepdims=True) + group.mean()
    return float(np.square(residuals).sum() / np.prod(np.subtract(group.shape, 1)))
