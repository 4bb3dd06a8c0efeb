"""Holding one agent to its limits, and finding the games that a failure is to be charged to."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.reference import derive_seed
from rummy_training.arena.failures import Fault
from rummy_training.arena.hosts import Host
from rummy_training.arena.players import Answer, Built, Order, Player, Question
from rummy_training.arena.rows import Array

SLACK = 0.2  # seconds in reserve for a busy machine's hiccups
REFILL = 0.05  # the share of the unused time that goes back into that reserve
GRACE = 1.0  # seconds past its limit after which a call is stopped
MOST_HANGS = 20  # in one block


@dataclass(frozen=True)
class Terms:
    """How one agent is asked. The trial of an entrant fills in the last four."""

    apart: bool = False
    """Whether it gets a process of its own."""
    quiet: bool = False
    """Whether what that process prints is discarded."""
    decision_time: float = math.inf
    build_time: float = math.inf
    memory_limit: float | None = None
    warm_up: float = 5.0
    """The extra seconds for its first call."""
    pace: float = math.inf
    """The seconds that each further row is expected to add to a call, at most."""
    singly: bool = False
    """Whether it gets one row at a time."""
    strikes: int = 5
    """After so many timeouts or crashes in a row, it forfeits the rest of a block."""


class Ruling(NamedTuple):
    actions: Array
    """They are -1 where there is no answer."""
    faults: dict[int, Fault]
    exchanges: list[Any]


class Umpire:
    """One agent during one block.

    A batch that fails, or that takes long enough for one decision to have been late, is asked again
    row by row. So whether a decision passes does not depend on how many others came with it.
    """

    def __init__(self, player: Player | Host, order: Order, terms: Terms) -> None:
        self._player, self._order, self._terms = player, order, terms
        self._pace, self._reserve = min(terms.pace, terms.decision_time), SLACK
        self._strikes = self._hangs = self._restarts = 0
        self.disqualified: Fault | None = None
        self.built = Built(0, False)
        self.cost = np.zeros(3)  # seconds, decisions, calls
        self.times: list[float] = []  # of single decisions, without the first of a process
        self.unseeded = False
        self._build()

    def decide(self, question: Callable[[slice], Question], size: int, stop: bool) -> Ruling:
        """Ask about `size` rows. With `stop`, one fault is enough."""
        if size > 1 and self._terms.singly:
            return self._row_by_row(question, size, stop, None)
        answer = self._call(question(slice(None)))
        if isinstance(answer, Answer):
            return Ruling(answer.actions, {}, answer.exchanges)
        # To ask a language model again would cost money, only to name the position.
        if size == 1 or (stop and self.built.talks and answer.kind != "time"):
            return Ruling(np.full(size, -1), {answer.row or 0: answer}, [])
        return self._row_by_row(question, size, stop, answer)

    def drew(self) -> bool:
        return not self.disqualified and self._player.drew()

    def _row_by_row(
        self, question: Callable[[slice], Question], size: int, stop: bool, blamed: Fault | None
    ) -> Ruling:
        """`blamed` is what went wrong when the rows were asked together."""
        ruling = Ruling(np.full(size, -1), {}, [])
        if blamed and blamed.row is not None:
            ruling.faults[blamed.row] = blamed
        waited, before = self._patience(size, 0), self.cost[0]
        for row in range(size):
            if row in ruling.faults or (stop and ruling.faults):
                continue
            if isinstance(answer := self._call(question(slice(row, row + 1))), Answer):
                ruling.actions[row] = answer.actions[0]
                ruling.exchanges.extend(x._replace(row=row) for x in answer.exchanges)
            else:
                ruling.faults[row] = answer
        if blamed and not ruling.faults:  # No row fails alone, yet a failure must not be free.
            has_hung = blamed.fatal and self.cost[0] - before < waited / 4
            if blamed.kind != "time" or has_hung:
                ruling.faults[0] = blamed
        return ruling

    def _build(self) -> None:
        order = self._order
        if self._restarts:  # The same seeds would lead to the same crash.
            seed = derive_seed(order.seed, "restart", self._restarts)
            order = order._replace(seed=seed, global_seed=seed)
        built = self._player.build(order, self._terms.build_time)
        if isinstance(built, Fault):
            self.disqualified = built
        else:
            self.built = built
        self._is_cold, self._is_lost = True, False

    def _expected(self, rows: int) -> float:
        return self._terms.decision_time + (self._pace * (rows - 1) if rows > 1 else 0)

    def _patience(self, rows: int, warm_up: float) -> float:
        return min(rows * self._terms.decision_time, 10 * self._expected(rows)) + warm_up + GRACE

    def _call(self, question: Question) -> Answer | Fault:
        if self._is_lost and not self.disqualified:
            self._restarts += 1
            self._build()
        if self.disqualified:
            return self.disqualified
        rows, was_cold = len(question.masks), self._is_cold
        warm_up, self._is_cold = (self._terms.warm_up if was_cold else 0), False
        answer = self._player.act(question, self._patience(rows, warm_up))
        if isinstance(answer, Fault):
            return self._note(answer, rows)
        self.cost += answer.seconds, rows, 1
        self.unseeded |= answer.unseeded
        spare = self._expected(rows) + warm_up - answer.seconds
        self._reserve = min(self._reserve + (REFILL * spare if spare > 0 else spare), SLACK)
        if self._reserve < 0:
            self._reserve = 0
            return self._note(Fault("time", f"took {answer.seconds:.3g} s"), rows)
        if not was_cold:
            self._strikes = 0
            if rows == 1:
                self.times.append(answer.seconds)
                self._pace = min(max(self._pace, 2 * answer.seconds), self._terms.decision_time)
        return answer

    def _note(self, fault: Fault, rows: int) -> Fault:
        """Give up on an agent whose failures would take the rest of the block to sit through."""
        if fault.kind == "time":
            limit = f"the decision_time is {self._terms.decision_time:g} s"
            fault = fault._replace(what=f"{fault.what}, and {limit}")
            self._hangs += fault.fatal
        self._is_lost = fault.fatal
        if rows == 1 and (fault.fatal or fault.kind == "time"):
            self._strikes += 1
        if self._strikes >= self._terms.strikes or self._hangs >= MOST_HANGS:
            self.disqualified = fault._replace(row=None)
        return fault
