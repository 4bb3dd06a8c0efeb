"""`check`: the test that a tournament gives its entrants before the first game."""

import statistics
from dataclasses import dataclass
from typing import Any, NamedTuple

from rummy_env.variant import find_variant
from rummy_training.arena.entrants import entrants_of
from rummy_training.arena.limits import Limits
from rummy_training.arena.matches import Arena
from rummy_training.arena.tasks import Finding
from rummy_training.arena.workers import Workers
from rummy_training.reports.document import Code, Document, Part
from rummy_training.reports.report import DataReport
from rummy_training.settings import GameSettings


class CheckSettings(Limits, GameSettings):
    """The limits default to those of a tournament with forfeits."""


class Checked(NamedTuple):
    """One agent in one game. `kind` is as in `Results.failures`, and None if the agent passed."""

    entrant: str
    variant: str
    kind: str | None
    message: str
    trace: tuple[str, ...]
    seconds: float | None
    """The median time of a decision that is asked alone."""
    slowest: float | None

    def sentence(self) -> str:
        who = f"{self.entrant} in {find_variant(self.variant).title}"
        if self.kind:
            return f"{who} fails: {self.message}"
        if self.seconds is None or self.slowest is None:
            return f"{who} passes."
        usual, slowest = (f"{1000 * x:,.2f} ms" for x in (self.seconds, self.slowest))
        return f"{who} passes. A decision takes {usual}, and the slowest took {slowest}."


@dataclass(frozen=True, repr=False)
class Check(DataReport):
    """The result of `check`."""

    agents: list[Checked]

    @property
    def passed(self) -> bool:
        """Whether each agent has passed in a game."""
        able = {x.entrant for x in self.agents if x.kind is None}
        return all(x.entrant in able for x in self.agents)

    def document(self) -> Document:
        parts: list[Part] = []
        for agent in self.agents:
            parts.append(agent.sentence())
            if agent.trace:
                parts.append(Code("\n".join(agent.trace)))
        return Document("Check", parts)

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, "agents": [x._asdict() for x in self.agents]}


def check(agents: Any, variant: str, *, progress: bool = False, **settings: Any) -> Check:
    """Load each agent in a process of its own, and let it play a few games.

    `agents` are as the entrants of `tournament`. It takes rule options, `decision_time`,
    `build_time` and `memory_limit`.
    """
    chosen = CheckSettings(variant=variant, on_error="forfeit", **settings)
    entrants = entrants_of(agents)
    with Arena(
        chosen.variant, entrants, chosen.limits, Workers(None), len(entrants), progress
    ) as arena:
        findings = arena.examine([chosen.rules], everybody=True)
    return Check([_checked(x.label, chosen.variant, found) for x, found in findings.items()])


def _checked(label: str, variant: str, finding: Finding) -> Checked:
    fault, times = finding.fault, finding.times
    return Checked(
        label,
        variant,
        fault.kind if fault else None,
        finding.message,
        fault.trace if fault else (),
        statistics.median(times) if times else None,
        max(times, default=None),
    )
