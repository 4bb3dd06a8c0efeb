"""Statistics in which the unit is the training seed.

An arm's final games are a matrix with a row for each seed and a column for each deal. The spread
of the rows' means shows the luck of the seeds. It cannot show the luck of the deals, which all
runs share, so that is estimated from the columns and added.
"""

from typing import Any

import numpy as np

from rummy_env.extras import require
from rummy_training.arena.rows import Array
from rummy_training.statistics.intervals import margin

MIN_SEEDS = 3  # with two, an interval is 13 standard errors to each side


def student(variance: Any, freedom: Any) -> Array:
    """Half of the 95% interval of an estimate that has this variance."""
    quantile = require("scipy.special", "tournament").stdtrit(freedom, 0.975)
    return np.asarray(quantile * np.sqrt(variance))


def estimate(arm: Array, baseline: Array | None = None) -> tuple[float, float]:
    """An arm's mean, or its lead over a baseline, and half of the 95% interval of that.

    The margin is not a number if there are too few seeds, and infinite if too few deals.
    """
    groups = [arm] if baseline is None else [arm, -baseline]
    by_deal = np.sum([group.mean(axis=0) for group in groups], axis=0)
    seeds, deals = np.array([len(group) for group in groups]), len(by_deal)
    if seeds.min() < MIN_SEEDS:
        return float(by_deal.mean()), np.nan
    of_seeds = np.array([group.mean(axis=1).var(ddof=1) for group in groups]) / seeds
    spread = np.sum(of_seeds**2 / (seeds - 1))
    welch = of_seeds.sum() ** 2 / spread if spread else 1
    # What differs from run to run on a deal is already in the spread of the seeds.
    own = np.sum([_residual_variance(group) for group in groups] / seeds)
    of_deals = max(by_deal.var(ddof=1) - own, 0) / deals
    reach = np.hypot(student(of_seeds.sum(), welch), margin(np.sqrt(of_deals), deals))
    return float(by_deal.mean()), float(reach)


def improvement(arm: Array, baseline: Array) -> float:
    """The share of the pairs of one run of each in which the arm's is better. A tie is half."""
    if min(len(arm), len(baseline)) < MIN_SEEDS:
        return np.nan
    gaps = np.subtract.outer(arm.mean(axis=1), baseline.mean(axis=1))
    return float(np.mean(np.sign(gaps.round(9)) + 1) / 2)


def _residual_variance(group: Array) -> float:
    residuals = group - group.mean(axis=0) - group.mean(axis=1, keepdims=True) + group.mean()
    return float(np.square(residuals).sum() / np.prod(np.subtract(group.shape, 1)))
