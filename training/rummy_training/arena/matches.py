"""Checking a contest's entrants, and playing the games that its stores lack."""

import math
from collections.abc import Sequence
from contextlib import closing
from typing import Any, NamedTuple

from rummy_training.arena.entrants import Entrant
from rummy_training.arena.failures import AgentError, Failure
from rummy_training.arena.limits import Limits
from rummy_training.arena.rows import Games
from rummy_training.arena.runner import worst_score
from rummy_training.arena.store import Store
from rummy_training.arena.tasks import Assignment, Finding, Job, Seat, Trial
from rummy_training.arena.umpire import Terms
from rummy_training.arena.workers import Shift, Workers
from rummy_training.progress import progress_bar

# Where no limit was asked for, a submission's trial must still not end or hang this process.
_SCREENING = Terms(apart=True, quiet=True, decision_time=10, build_time=120)


class Match(NamedTuple):
    store: Store
    entrants: Sequence[Entrant]
    """The one behind each label of the store's schedule."""


class Arena(Shift):
    """Everybody in one contest, and the workers that hold them. `check` comes before `play`."""

    def __init__(
        self,
        variant: str,
        entrants: Sequence[Entrant],
        limits: Limits,
        workers: Workers,
        most_blocks: int,
        progress: bool,
    ) -> None:
        if limits.forfeits:
            worst_score(variant)
        self._variant, self._limits, self._progress = variant, limits, progress
        self._entrants = list(dict.fromkeys(entrants))
        self._numbers = {entrant: number for number, entrant in enumerate(self._entrants)}
        self._terms = {entrant: limits.terms(entrant) for entrant in self._entrants}
        self._talkers: set[Entrant] = set()
        references = [entrant.reference for entrant in self._entrants]
        # Ray's workers outlive the contest, and nothing of ours may.
        job = Job(variant, references, keeps_hosts=limits.isolates and workers.address is None)
        modules = (module for reference in references for module in reference.modules)
        super().__init__(workers, job, most_blocks, modules, variant)

    @property
    def has_talkers(self) -> bool:
        """Whether an agent asks a language model."""
        return bool(self._talkers)

    def examine(
        self, rule_sets: list[dict[str, Any]], everybody: bool = False
    ) -> dict[Entrant, Finding]:
        """Build every entrant under each set of rules, and try out users' code or `everybody`."""
        strangers = [x for x in self._entrants if x.reference.is_users_code and not x.is_field]
        trials = []
        for entrant, number in self._numbers.items():
            terms = self._terms[entrant]
            # A lone stranger's problems have no others to be listed with, and show in its games.
            is_doubted = len(strangers) > 1 and entrant in strangers
            if is_doubted and entrant.reference.is_submission and not terms.apart:
                terms = _SCREENING
            plays = everybody or is_doubted or terms.apart or terms.decision_time < math.inf
            own_rules = rule_sets[:1] if entrant.is_field else rule_sets
            trials.append(
                Trial(entrant.label, Seat(number, terms), self._variant, own_rules, plays)
            )
        apart = [trial for trial in trials if trial.seat.terms.apart]
        found = {x.seat.agent: self.job(x) for x in trials if not x.seat.terms.apart}
        with (
            closing(self.run(apart, apart=True)) as finished,
            progress_bar("agents checked", len(apart), self._progress and bool(apart)) as advance,
        ):
            for trial, finding in finished:
                found[trial.seat.agent] = finding
                advance(1)
        return {entrant: found[number] for entrant, number in self._numbers.items()}

    def check(self, rule_sets: list[dict[str, Any]], fewest: int) -> dict[Entrant, Failure]:
        """Raise all problems at once. With forfeits, return those who cannot be loaded instead.

        At least `fewest` entrants must be left.
        """
        findings = self.examine(rule_sets)
        self._talkers = {entrant for entrant, finding in findings.items() if finding.talks}
        if self._limits.isolates:
            self._terms = {entrant: finding.terms for entrant, finding in findings.items()}
        problems = {entrant: x for entrant, x in findings.items() if x.fault}
        unloaded = {entrant: x for entrant, x in problems.items() if not x.error}
        left = sum(not (x.is_field or x in unloaded) for x in self._entrants)
        # A wrong name is the organiser's slip, and no entrant's failure.
        can_go_on = all(x.reference.is_users_code and not x.is_field for x in unloaded)
        if problems and not (self._limits.forfeits and can_go_on and left >= fewest):
            raise _listing(unloaded if self._limits.forfeits else problems)
        return {x: Failure(x.label, "load", 0, None, y.message) for x, y in unloaded.items()}

    def play(self, matches: Sequence[Match]) -> None:
        """Play and store what is missing. Raises `AgentError`."""
        tasks, total = [], sum(match.store.schedule.games for match in matches)
        for number, (store, entrants) in enumerate(matches):
            schedule = store.schedule
            for block, skip in store.missing().items():
                members = [entrants[index] for index in schedule.pairings[block.pairing]]
                seats = [Seat(self._numbers[x], self._terms[x]) for x in members]
                for role, member in enumerate(members):
                    if member in self._talkers and self.workers.address is None:
                        seats[role] = seats[role]._replace(journal=store.journal(block, role))
                tasks.append(
                    Assignment(number, schedule, block, skip, seats, self._limits.forfeits)
                )
        apart = any(terms.apart for terms in self._terms.values())
        # A model's limit on concurrent calls holds for one process.
        running = self.run(tasks, apart=apart, serial=self.has_talkers)
        with closing(running), progress_bar("games", total, self._progress) as advance:
            advance(total - sum(task.size for task in tasks))
            for task, (games, error) in running:
                matches[task.match].store.keep(task.block, task.skip, games)
                if not self.ran_here:
                    self._count_exchanges(task, games)
                if error:
                    raise error
                advance(task.size)

    def _count_exchanges(self, task: Assignment, games: Games) -> None:
        """Copies in other processes do not share the counts of the user's own object."""
        for role in {exchange.role for exchange in games.exchanges}:
            reference = self._entrants[task.seats[role].agent].reference
            if reference.is_object and hasattr(agent := reference.code(), "count"):
                agent.count([exchange for exchange in games.exchanges if exchange.role == role])


def _listing(problems: dict[Entrant, Finding]) -> ValueError:
    """One error for all. If an agent failed in play, it has the position of the first that did."""
    lines = [f"{entrant.label}: {finding.message}" for entrant, finding in problems.items()]
    if len(lines) > 1:
        lines = [f"{len(lines)} entrants have problems:", *(f"  {line}" for line in lines)]
    error: AgentError | None = next((x.error for x in problems.values() if x.error), None)
    if error is None:
        return ValueError("\n".join(lines))
    error.args = ("\n".join(lines),)
    if len(problems) > 1:
        error.__notes__ = []
    return error
