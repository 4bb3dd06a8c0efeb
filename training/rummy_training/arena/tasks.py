"""What a worker does: try an entrant out, or play a block."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.reference import Reference, derive_seed
from rummy_agents.registry import names
from rummy_env import BatchEnv
from rummy_training.arena import dice
from rummy_training.arena.failures import AgentError, Fault
from rummy_training.arena.hosts import GB, Host
from rummy_training.arena.players import Order, Player
from rummy_training.arena.rows import Games
from rummy_training.arena.runner import Runner
from rummy_training.arena.schedule import DEFAULT_BLOCK, Block, Schedule
from rummy_training.arena.umpire import Terms, Umpire

STAND_INS = "heuristic", "greedy", "random"  # the first that a game has
TRIAL_DEALS, TRIAL_SECONDS, TRIAL_CALLS = 2, 1.0, 3
_ATTEMPTS = 4
_IDLE_MEMORY = 1 * GB


class Seat(NamedTuple):
    """One of a job's agents, and how it is asked."""

    agent: int
    terms: Terms
    journal: Path | None = None


class Job:
    """The agents of a contest, which each worker holds. Calling it runs a task."""

    def __init__(self, variant: str, references: Sequence[Reference], keeps_hosts: bool) -> None:
        stand_in = next(name for name in STAND_INS if name in names(variant))
        self._references = [*references, Reference.parse(stand_in)]
        self.stand_in = Seat(len(references), Terms())
        self._keeps_hosts = keeps_hosts
        self._hosts: dict[int, Host] = {}  # the one used last at the end

    def __call__(self, task: "Trial | Assignment") -> Any:
        used = {seat.agent for seat in task.seats if seat.terms.apart}
        room = _IDLE_MEMORY
        for agent, host in reversed(self._hosts.items()):
            if agent not in used and (room := room - host.memory) < 0:
                host.close()
        try:
            with dice.globals_kept():
                return task.run(self)
        finally:
            if not self._keeps_hosts:
                while self._hosts:
                    self._hosts.popitem()[1].close()

    def player(self, seat: Seat) -> Player | Host:
        player, terms = Player(self._references[seat.agent]), seat.terms
        if not terms.apart:
            return player
        host = self._hosts.pop(seat.agent, None) or Host(player, terms.memory_limit, terms.quiet)
        self._hosts[seat.agent] = host
        return host

    def umpires(
        self, seats: Mapping[int, Seat], schedule: Schedule, block: Block, watch_dice: bool
    ) -> dict[int, Umpire]:
        """Freshly built agents by role, so that a block comes out the same anywhere."""
        shared_seed, found = derive_seed(schedule.seed, "block", block.number), {}
        for role, seat in seats.items():
            seeds = derive_seed(schedule.seed, "agent", block.number, role), shared_seed
            order = Order(schedule.variant, schedule.options, *seeds, seat.journal, watch_dice)
            found[role] = Umpire(self.player(seat), order, seat.terms)
        return found


@dataclass(frozen=True)
class Assignment:
    """Play a block, without its first `skip` games."""

    match: int
    schedule: Schedule
    block: Block
    skip: int
    seats: list[Seat]
    forfeit: bool

    @property
    def size(self) -> int:
        return len(self.schedule.places(self.block)) - self.skip

    def run(self, job: Job) -> tuple[Games, AgentError | None]:
        """If an agent brings in torch, which can only then be seeded, the block starts again."""
        for _ in range(_ATTEMPTS - 1):
            if (result := self._attempt(job, insist=False)) is not None:
                return result
        result = self._attempt(job, insist=True)
        assert result is not None
        return result

    def _attempt(self, job: Job, insist: bool) -> tuple[Games, AgentError | None] | None:
        schedule, block = self.schedule, self.block
        runner = Runner(schedule, block, self.skip)
        seats = {role: self.seats[role] for role in np.unique(runner.roles).tolist()}
        if self.forfeit:
            seats[runner.stand_in] = job.stand_in
        can_grow = len(schedule.places(block)) < schedule.block_deals * schedule.players
        umpires = job.umpires(seats, schedule, block, can_grow)
        talks = any(umpire.built.talks for umpire in umpires.values())  # Replies are paid for.

        def is_unseeded() -> bool:
            return not (insist or talks) and any(x.unseeded for x in umpires.values())

        try:
            runner.play(umpires, is_unseeded)
        except AgentError as error:
            return runner.games(umpires, drew=True), error.with_traceback(None)
        if is_unseeded():
            return None
        drew = can_grow and not talks and any(umpire.drew() for umpire in umpires.values())
        return runner.games(umpires, drew), None


class Finding(NamedTuple):
    """What a trial has shown."""

    terms: Terms
    talks: bool = False
    fault: Fault | None = None
    error: AgentError | None = None
    """The fault with its position, unless the agent could not be loaded."""
    times: Sequence[float] = ()
    """The seconds of single decisions."""

    @property
    def message(self) -> str:
        return self.fault.message if self.fault else ""


@dataclass(frozen=True)
class Trial:
    """Build an agent under each set of rules. If it `plays`, ask it singly and in batches too."""

    label: str
    seat: Seat
    variant: str
    rule_sets: list[dict[str, Any]]
    plays: bool

    @property
    def seats(self) -> list[Seat]:
        return [self.seat]

    def run(self, job: Job) -> Finding:
        terms, player = self.seat.terms, job.player(self.seat)
        if terms.apart:  # A process that is forked later need not start numba again.
            BatchEnv(self.variant, 1, seed=0).reset()
        for rules in self.rule_sets:
            built = player.build(Order(self.variant, rules, 0, 0), terms.build_time)
            if isinstance(built, Fault):
                return Finding(terms, fault=built)
            talks = built.talks
        if talks or not self.plays:  # Nobody wants to pay for a model's trial.
            return Finding(terms, talks)
        umpire, error = self._play(job, replace(terms, singly=True))
        times = umpire.times
        if error is None:
            terms = replace(terms, pace=2 * max(times, default=terms.decision_time))
            _, error = self._play(job, terms)
        if error is None:
            return Finding(terms, times=times)
        if error.fault.fatal or error.fault.kind == "time":
            terms = replace(terms, singly=True)
            if not umpire.cost.any():  # It has never answered.
                terms = replace(terms, warm_up=0, strikes=1)
        return Finding(terms, False, error.fault, error, times)

    def _play(self, job: Job, terms: Terms) -> tuple[Umpire, AgentError | None]:
        labels, seed = (self.label, "opponent"), derive_seed(0, "trial")
        rules, block = self.rule_sets[0], Block(0, 0)
        schedule = Schedule(self.variant, rules, labels, 1, TRIAL_DEALS, seed, DEFAULT_BLOCK)
        runner = Runner(schedule, block)
        seats = {0: self.seat._replace(terms=terms), 1: job.stand_in}
        umpires = job.umpires(seats, schedule, block, watch_dice=False)
        own = umpires[0]
        try:
            runner.play(umpires, lambda: own.cost[0] > TRIAL_SECONDS and own.cost[2] >= TRIAL_CALLS)
        except AgentError as error:
            return own, error.with_traceback(None)
        if own.times and (usual := statistics.median(own.times)) > terms.decision_time:
            what = f"took {usual:.3g} s, and the decision_time is {terms.decision_time:g} s"
            return own, runner.error(0, Fault("time", what), seat=0)
        return own, None
