"""A figure with its 95% interval, and the verdict that the interval allows."""

import math
from enum import Enum
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

MISS = 0.05  # the chance that an interval misses the truth
MIN_DEALS = 20  # with fewer, the spread between deals is too uncertain to build an interval on
MIN_SAMPLES = 5  # for `Estimate.of`


class Verdict(Enum):
    """What an interval says about a lead."""

    BETTER = "better"
    WORSE = "worse"
    CLOSE = "too close"
    UNKNOWN = "unknown"  # the sample is too small for an interval


class Estimate(NamedTuple):
    """A value and its 95% interval.

    An end is infinite if there are too few deals to bound it, and not a number if there is no
    sample to build an interval on.
    """

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, margin: float) -> "Estimate":
        return cls(float(value), float(value - margin), float(value + margin))

    @classmethod
    def of(cls, samples: ArrayLike, claims: int = 1) -> "Estimate":
        """The mean of independent samples, by Student's t. It needs no scipy.

        With several `claims`, it is wide enough for them all to hold together 95 times in 100.
        """
        values = np.asarray(samples, float)
        if len(values) < MIN_SAMPLES:
            return cls.around(values.mean(), math.inf)
        z, freedom = NormalDist().inv_cdf(1 - MISS / 2 / claims), len(values) - 1
        # Fisher's expansion of the quantile in powers of 1 / freedom.
        t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
        return cls.around(values.mean(), t * values.std(ddof=1) / math.sqrt(len(values)))

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def margin(self) -> float:
        """The distance from the value to the farther end of the interval."""
        return max(self.value - self.low, self.high - self.value)

    @property
    def verdict(self) -> Verdict:
        """How the value stands to zero."""
        if self.low > 0:
            return Verdict.BETTER
        if self.high < 0:
            return Verdict.WORSE
        return Verdict.CLOSE if math.isfinite(self.margin) else Verdict.UNKNOWN

    def minus(self, constant: float) -> "Estimate":
        return Estimate(self.value - constant, self.low - constant, self.high - constant)

    def times(self, factor: float) -> "Estimate":
        low, high = factor * self.low, factor * self.high
        return Estimate(factor * self.value, *((low, high) if factor >= 0 else (high, low)))
