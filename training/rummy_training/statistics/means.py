"""Means over deals, and their intervals.

Games on one deal share their luck, so the deal is the unit of every standard error.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import ndtri, stdtrit

from rummy_training.statistics.estimate import MIN_DEALS, MISS, Estimate
from rummy_training.statistics.measures import Array

POWER = 0.8  # A sample resolves a difference if it calls it clear this often.


@dataclass(frozen=True)
class Mean:
    """A mean and what is known of its error. The fields are numbers, or arrays for many means."""

    value: Any
    error: Any  # the standard error, from the spread between deals
    deals: Any
    rare: Any  # how far the mean moves if one game goes the other way
    is_share: bool = False  # It lies between 0 and 1.
    par: float = 0  # what `lead` measures from

    @classmethod
    def over_deals(cls, by_deal: Array, rare: Any) -> Self:
        """The mean over the first axis, which has a row for each deal."""
        deals = np.array(len(by_deal))
        value = ratio(by_deal.sum(axis=0), deals)
        variance = ratio(np.square(by_deal - value).sum(axis=0), deals * (deals - 1))
        return cls(value, np.sqrt(variance), deals, rare)

    @classmethod
    def of_ratio(cls, top: Any, bottom: Any, rare: Any) -> Self:
        """The ratio of the totals of two (deals, means) matrices, by the delta method."""
        total, deals = bottom.sum(axis=0), (bottom > 0).sum(axis=0)
        value = ratio(top.sum(axis=0), total)
        misfit = (
            (top * top).sum(axis=0)
            - 2 * value * (top * bottom).sum(axis=0)
            + value**2 * (bottom * bottom).sum(axis=0)
        )
        error = ratio(np.sqrt(np.maximum(misfit, 0) * ratio(deals, deals - 1)), total)
        return cls(value, error, deals, rare)

    def __getitem__(self, index: Any) -> Self:
        value, error, deals, rare = np.broadcast_arrays(
            self.value, self.error, self.deals, self.rare
        )
        return replace(
            self, value=value[index], error=error[index], deals=deals[index], rare=rare[index]
        )

    def widened(self, factor: float) -> Self:
        return replace(self, error=factor * self.error)

    def margin(self, claims: int = 1) -> Any:
        """Half of the 95% interval, which has no bound if there are too few deals.

        With several `claims`, it is wide enough for them all to hold together 95 times in 100.
        """
        unbounded = np.where(self.deals > 0, np.inf, np.nan)
        margin = np.hypot(student(self.deals - 1, claims) * self.error, self._unseen(claims))
        return np.where(self.deals >= MIN_DEALS, margin, unbounded)

    def ends(self, claims: int = 1) -> tuple[Any, Any]:
        if self.is_share:
            return self._wilson(claims)
        margin = self.margin(claims)
        return self.value - margin, self.value + margin

    def estimate(self, claims: int = 1) -> Estimate:
        """Of a single mean."""
        return Estimate(float(self.value), *map(float, self.ends(claims)))

    def lead(self, claims: int = 1) -> Estimate:
        return self.estimate(claims).minus(self.par)

    def growth(self, margin: float, claims: int = 1) -> float:
        """The factor by which the games must grow for the interval to have this margin."""
        spread = (float(ndtri(1 - MISS / 2 / claims)) * float(self.error)) ** 2
        unseen = float(self._unseen(claims))
        # The root of spread / growth + (unseen / growth)² = margin².
        root = spread + np.sqrt(spread**2 + (2 * margin * unseen) ** 2)
        return float(root / (2 * margin**2)) if margin > 0 else np.inf

    def growth_to_resolve(self, claims: int = 1) -> float:
        """The factor by which the games must grow to resolve a lead of the size that was seen."""
        return self.growth(resolving_margin(float(self.value - self.par), claims), claims)

    def _unseen(self, claims: int) -> Any:
        """The allowance for games too rare to have shown their weight in the sample.

        An event that was never seen can still be expected 3.7 times, at 95% confidence.
        """
        return -np.log(MISS / 2 / claims) * self.rare

    def _wilson(self, claims: int) -> tuple[Any, Any]:
        """Wilson's interval, for as many independent trials as would give the same margin.

        Unlike share ± margin it holds near 0 and 1. A deal is worth at least one trial.
        """
        share, deals = np.clip(self.value, 0, 1), self.deals
        quantile = student(np.maximum(deals - 1, 1), claims)
        trials = ratio(share * (1 - share) * quantile**2, self.margin(claims) ** 2)
        pull = ratio(quantile**2, np.fmax(trials, deals))
        centre = (share + pull / 2) / (1 + pull)
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)


def student(freedom: Any, claims: int = 1) -> Any:
    """The standard errors to each side of a 95% interval, with Bonferroni's correction."""
    return stdtrit(freedom, 1 - MISS / 2 / claims)


def resolving_margin(lead: float, claims: int = 1) -> float:
    """The margin at which a true lead of this size is called clear as often as `POWER` says."""
    quantile = ndtri(1 - MISS / 2 / claims)
    return float(abs(lead) * quantile / (quantile + ndtri(POWER)))


def ratio(top: Any, bottom: Any) -> Array:
    """`top / bottom`, and not a number where there is nothing to divide by."""
    missing = np.full(np.broadcast(top, bottom).shape, np.nan)
    quotient: Array = np.divide(top, bottom, out=missing, where=np.greater(bottom, 0))
    return quotient
