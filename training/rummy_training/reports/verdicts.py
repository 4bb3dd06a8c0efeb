"""The one wording of a verdict, and of the figures in it."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from rummy_training.reports.document import TOO_FEW, Number
from rummy_training.statistics.estimate import MIN_DEALS, Estimate, Verdict
from rummy_training.statistics.measures import MEASURES, Measure

if TYPE_CHECKING:  # These need scipy, which a review must do without.
    from rummy_training.statistics.means import Mean
    from rummy_training.statistics.sample import Sample

_LEAST_GROWTH = 1.5


class Size(NamedTuple):
    """How much was played, in the terms in which the user would ask for more."""

    games: float
    unit: str = "games"
    deals: float | None = None  # for each row of a gauntlet

    @classmethod
    def of(cls, sample: "Sample") -> "Size":
        units = {"mixed": "games", "field": "games an entrant", "round robin": "games a pairing"}
        unit = units[sample.schedule.kind] if sample.schedule.challengers > 1 else "games"
        return cls(sample.deals * sample.schedule.players, unit)

    def grown(self, factor: float) -> str:
        """In words, this many times the size. It is never less than a little more."""
        factor = max(factor, _LEAST_GROWTH)
        games = amount(factor * self.games, self.unit)
        return f"{games} ({amount(factor * self.deals, 'deals a row')})" if self.deals else games


def level(figure: float | Estimate, measure: Measure) -> Number:
    """A result in its measure's printed unit."""
    if isinstance(figure, Estimate):
        return Number(figure.times(measure.scale), measure.style)
    return Number(figure * measure.scale, measure.style)


def difference(lead: Estimate, measure: Measure) -> Number:
    """A lead in its measure's printed unit."""
    return Number(lead.times(measure.scale))


def verdict(
    subject: str, rival: str, lead: Estimate, measure: Measure, needs: str, where: str = ""
) -> str:
    """Whether `subject` is better than `rival`.

    `needs` is what would resolve a lead that is too close to call, such as "9,000 games".
    `where` says what the figure is about, such as "in the mean of all rows".
    """
    if lead.verdict is Verdict.UNKNOWN:
        return f"There are {TOO_FEW} to compare {subject} with {rival}: it takes {MIN_DEALS}."
    figure = f"{difference(lead, measure)} {measure.unit}"
    place = f" {where}" if where else ""
    if lead.verdict is not Verdict.CLOSE:
        return f"{subject} is clearly {lead.verdict.value} than {rival}{place}: {figure}."
    outlook = f"About {needs} would resolve a difference of this size."
    if abs(lead.value) < 1e-9:
        outlook = "No difference was seen, so there is no telling what would resolve one."
    return f"{subject} against {rival} is too close to call{place}: {figure}.\n{outlook}"


def on_means(
    subject: str,
    rival: str,
    leads: Mapping[str, "Mean"],
    measure: str,
    size: Size,
    claims: int = 1,
    where: str = "",
) -> str:
    """The verdict on leads by measure, and any dissent from it."""
    lead = leads[measure].lead(claims)
    needs = size.grown(leads[measure].growth_to_resolve(claims))
    lines = [verdict(subject, rival, lead, MEASURES[measure], needs, where)]
    for key, other in leads.items():
        lines += dissent(subject, rival, lead, other.lead(claims), MEASURES[key])
    return "\n".join(lines)


def dissent(
    subject: str, rival: str, lead: Estimate, other_lead: Estimate, other: Measure
) -> list[str]:
    """A line if another measure clearly points the other way than the leading one."""
    opposite = Verdict.WORSE if lead.value >= 0 else Verdict.BETTER
    if other.par is None or lead.verdict is Verdict.UNKNOWN or other_lead.verdict is not opposite:
        return []
    side, figure = other_lead.verdict.value, difference(other_lead, other)
    return [f"But {other.unit} {subject} is clearly {side} than {rival}: {figure}."]


def amount(count: float, unit: str) -> str:
    """A count of games or seeds, rounded up to two significant digits."""
    if not math.isfinite(count):
        return f"endless {unit}"
    step = 10 ** max(len(str(math.ceil(count))) - 2, 0)
    return f"{math.ceil(count / step) * step:,} {unit}"


def milliseconds(seconds: float) -> Number:
    return Number(1000 * seconds, ".0f" if seconds >= 0.1 else ".3f")
