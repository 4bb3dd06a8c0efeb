"""When to stop playing: once a lead's interval is narrow enough, or the lead is certain.

Looking again and again at a 95% interval would sooner or later call equals different. So an early
stop needs Robbins's normal-mixture bound, which holds at all sample sizes at once. It is so
strict that it adds next to nothing to the false verdicts of the ordinary interval.
"""

import math
import numbers
from typing import Any

from scipy.special import ndtri

from rummy_env._util.files import printable
from rummy_training.statistics.estimate import MIN_DEALS, MISS
from rummy_training.statistics.means import Mean
from rummy_training.statistics.measures import MEASURES

EARLY_MISS = 0.002  # the chance that equals ever pass the bound
WIDENING = 1.3  # By simulation, this restores 95% coverage at the worst size of a lead.
LEAST_PERCENTAGE_POINTS = 0.1  # A million games reach it.


def check_precision(precision: Any, measure: str) -> float:
    """The half-width that is asked for, in points of score or in percentage points."""
    is_number = isinstance(precision, numbers.Real) and not isinstance(precision, bool)
    if not (is_number and 0 < float(precision) < math.inf):
        raise ValueError(f"precision must be a number above 0, not {printable(repr(precision))}")
    if MEASURES[measure].is_share and precision < LEAST_PERCENTAGE_POINTS:
        raise ValueError(
            f"for wins, precision is in percentage points, and at least {LEAST_PERCENTAGE_POINTS}: "
            f"for ±{precision:.2%}, give {100 * precision:g}"
        )
    return float(precision)


def widening(lead: Mean, measure: str, precision: float | None, claims: int = 1) -> float:
    """The factor for the errors of games that stopped early, which they tend to do when lucky."""
    if precision is None or is_precise(lead, measure, precision, claims):
        return 1
    return WIDENING if is_certain(lead, claims) else 1


def is_precise(lead: Mean, measure: str, precision: float, claims: int = 1) -> bool:
    margin = lead.lead(claims).margin * MEASURES[measure].scale
    return bool(lead.deals >= MIN_DEALS and margin <= precision)


def is_certain(lead: Mean, claims: int = 1) -> bool:
    """Whether a lead is clear by a bound that stays valid however often it is looked at."""
    if lead.deals < MIN_DEALS:
        return False
    time = float(lead.deals) / MIN_DEALS  # The mixture is tightest at about 15 times `MIN_DEALS`.
    errors = math.sqrt((1 + 1 / time) * math.log((1 + time) / EARLY_MISS**2))
    estimate = lead.lead(claims)
    return bool(abs(estimate.value) > estimate.margin * errors / ndtri(1 - MISS / 2))
