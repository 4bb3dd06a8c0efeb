"""The gauntlets of several agents, side by side."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Self

import pandas as pd

from rummy_env._util.files import StrPath, printable, read_json
from rummy_training.arena.failures import Failure
from rummy_training.reports import origin
from rummy_training.reports.document import (
    Callout,
    Cell,
    Document,
    Heading,
    Number,
    Part,
    Table,
    on_page,
)
from rummy_training.reports.gauntlet import LEGEND, REFERENCE, Gauntlet
from rummy_training.reports.incidents import Incidents
from rummy_training.reports.looks import Claim, Look, look_at
from rummy_training.reports.report import DataReport
from rummy_training.reports.verdicts import difference, milliseconds
from rummy_training.statistics.estimate import Estimate
from rummy_training.statistics.means import Mean
from rummy_training.statistics.measures import led_by
from rummy_training.statistics.stopping import widening


class Leaderboard(DataReport, dict[str, Gauntlet]):
    """Each agent's gauntlet by its label, the best mean first."""

    _left_out: Sequence[Failure] = ()

    @classmethod
    def of(cls, gauntlets: Iterable[Gauntlet], left_out: Sequence[Failure] = ()) -> Self:
        """`left_out` are the agents that could not be loaded."""
        ranked = sorted(gauntlets, key=lambda result: -result.mean.lead)
        if len({(result.title(), result.measure) for result in ranked}) != 1:
            raise ValueError("a leaderboard takes results of one gauntlet, in one measure")
        board = cls({result.agent: result for result in ranked})
        board._left_out = left_out
        return board

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open what `to_json` or `--json` wrote. A file keeps no verdicts between its agents."""
        data, where = read_json(path), printable(path)
        if not isinstance(data, dict) or isinstance(data.get("format"), str):
            raise ValueError(f"{where} is not a leaderboard: for one agent, use Gauntlet.load")
        gauntlets, left_out = [], []
        for label, entry in data.items():
            if isinstance(entry, dict) and entry.keys() == Incidents().to_dict().keys():
                left_out += Incidents.from_dict(entry).failures
            else:
                gauntlets.append(Gauntlet.from_dict(entry, f"{printable(label)} in {where}"))
        return cls.of(gauntlets, left_out)

    @property
    def failures(self) -> pd.DataFrame:
        """A row for each agent and kind of failure, as in a tournament."""
        return self._incidents().frame()

    def compare(self, agent: str, other: str) -> dict[str, Estimate]:
        """By measure, one agent's lead over another in the mean of all rows, paired by deal."""
        if not (leads := _leads(self[agent], self[other])):
            raise ValueError("only results just played with the same seed can be paired by deal")
        return {key: lead.estimate() for key, lead in self._widened(leads, 1).items()}

    @property
    def verdict(self) -> str:
        """Each agent against the next one down. These intervals hold for all of them together."""
        steps = self._steps()
        lines = []
        for upper, lower, leads in steps:
            widened = self._widened(leads, len(steps))
            lines.append(upper.judged(lower.agent, widened, len(steps), "in the mean of all rows"))
        return "\n".join(lines)

    def look(self, precision: float) -> Look:
        """Whether every verdict is settled: each against the reference, and each between two."""
        measure, steps = self._first.measure, self._steps()
        claims = [Claim(result.paired[measure].mean()) for result in self.values()]
        claims += [Claim(leads[measure], len(steps)) for *_, leads in steps]
        return look_at(claims, measure, precision)

    def to_dict(self, *, cost: bool = False) -> dict[str, Any]:
        """Each gauntlet by its label. An agent that was left out has only its failures."""
        results = {label: result.to_dict(cost=cost) for label, result in self.items()}
        return results | {x.entrant: Incidents([x]).to_dict() for x in self._left_out}

    def document(self) -> Document:
        if not self:
            return Document("An empty leaderboard", [])
        first = self._first
        is_uniform = len({result.size() for result in self.values()}) == 1
        lines = [first.size() if is_uniform else "Intervals are 95%."]
        lines.append("The interval of a worst row holds for all rows together.")
        if first.precision is not None:
            lines.append(self.look(first.precision).ending)
        details: list[Part] = [Heading("The rows"), LEGEND, *first.opponents()]
        for label, result in self.items():
            details += [Heading(label), *result.body()]
            details += origin.provenance(result.about["provenance"])
        parts = [
            "\n".join(lines),
            Table.of([_row(label, result) for label, result in self.items()], "leaderboard"),
            *self._incidents().parts(),
            Callout(self.verdict),
            on_page(*details),
        ]
        return Document(f"Leads over {REFERENCE} in {first.title()}", parts)

    @property
    def _first(self) -> Gauntlet:
        return next(iter(self.values()))

    def _incidents(self) -> Incidents:
        own = (result.incidents for result in self.values())
        return Incidents.joined([*own, Incidents(list(self._left_out))])

    def _widened(self, leads: dict[str, Mean], claims: int) -> dict[str, Mean]:
        measure = self._first.measure
        factor = widening(leads[measure], measure, self._first.precision, claims)
        return {key: lead.widened(factor) for key, lead in leads.items()}

    def _steps(self) -> list[tuple[Gauntlet, Gauntlet, dict[str, Mean]]]:
        steps = [(upper, lower, _leads(upper, lower)) for upper, lower in pairwise(self.values())]
        return [(upper, lower, leads) for upper, lower, leads in steps if leads]


def _leads(one: Gauntlet, other: Gauntlet) -> dict[str, Mean]:
    """Empty unless both have their results on the same deals."""
    if one.about["seed"] != other.about["seed"] or not other.paired:
        return {}
    return {key: leads.lead_over(other.paired[key]) for key, leads in one.paired.items()}


def _row(label: str, result: Gauntlet) -> dict[str, Cell]:
    cells: dict[str, Cell] = {"agent": label, "deals": Number(result.about["deals"], ",.0f")}
    for measure in led_by(result.measure):
        lead = result.means.get(measure.key)
        cells[f"mean lead, {measure.title}"] = difference(lead.estimate, measure) if lead else ""
        if measure.key == result.measure:
            cells["worst row"] = result.worst.row
            cells["lead there"] = difference(result.worst.estimate, measure)
    return cells | {"ms a decision": milliseconds(result.seconds)}
