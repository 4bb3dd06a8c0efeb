"""Playing to a precision: whether to go on, and what to show meanwhile and at the end."""

from collections.abc import Sequence
from typing import NamedTuple

from rummy_training.arena.played import Played
from rummy_training.reports.document import TOO_FEW
from rummy_training.statistics.estimate import MIN_DEALS
from rummy_training.statistics.means import Mean
from rummy_training.statistics.measures import MEASURES, choose
from rummy_training.statistics.sample import deciding_lead_as_seen
from rummy_training.statistics.stopping import is_certain, is_precise


class Claim(NamedTuple):
    """A lead that decides a verdict, and the number of leads that its interval is corrected for."""

    lead: Mean
    among: int = 1


class Look(NamedTuple):
    done: bool
    text: str  # for the progress bar
    growth: float  # the factor by which the games must grow to reach the precision
    ending: str  # for the result, if no more games are played


def look(played: Played, measure: str, precision: float) -> Look:
    """At an evaluation or a tournament."""
    return look_at([Claim(deciding_lead_as_seen(played, measure))], measure, precision)


def look_at(claims: Sequence[Claim], measure: str, precision: float) -> Look:
    """It is done when each lead is either precise or certain. `precision` is in printed units."""
    scale, goal = MEASURES[measure].scale, f"±{precision:g} {MEASURES[measure].unit}"
    rough = [
        claim for claim in claims if not is_precise(claim.lead, measure, precision, claim.among)
    ]
    unsettled = [claim for claim in rough if not is_certain(*claim)]
    if not rough:
        ending = f"The precision of {goal} was reached."
    elif not unsettled:
        ending = (
            f"The games stopped before a precision of {goal}, because the verdict was clear.\n"
            "The intervals are widened to allow for that."
        )
    else:
        ending = f"The games ran out before a precision of {goal} was reached."
    widest = max(unsettled or claims, key=lambda claim: claim.lead.lead(claim.among).margin)
    if widest.lead.deals < MIN_DEALS:
        return Look(False, TOO_FEW, MIN_DEALS / max(float(widest.lead.deals), 1), ending)
    lead = widest.lead.lead(widest.among).times(scale)
    text = f"lead {lead.value:+.3g} ±{lead.margin:.3g}, aiming at {goal}"
    # The second term is for Wilson's interval, one of whose sides is longer than the margin.
    growth = max(widest.lead.growth(precision / scale, widest.among), lead.margin / precision)
    return Look(not unsettled, text, growth, ending)


def ending(played: Played) -> list[str]:
    """Why games that were played to a precision stopped."""
    if played.precision is None or not played.complete:
        return []
    return [look(played, choose(played.measure, played.schedule.options), played.precision).ending]
