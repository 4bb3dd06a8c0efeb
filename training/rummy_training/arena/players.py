"""An entrant's agent in this process: built from seeds, timed, and with its exceptions caught."""

import time
from pathlib import Path
from typing import Any, NamedTuple

from numba.core.event import Listener, install_listener

from rummy_agents.reference import Reference
from rummy_env import Context
from rummy_training.arena import dice
from rummy_training.arena.failures import Fault, fault_of
from rummy_training.arena.rows import Array

COMPILING = "numba:compiler_lock"


class Order(NamedTuple):
    """How to build an agent for one block."""

    variant: str
    rules: dict[str, Any]
    seed: int
    global_seed: int
    journal: Path | None = None
    """Where a language model's replies are kept until the block is stored."""
    watch_dice: bool = False
    """Whether `drew` will be asked."""


class Built(NamedTuple):
    history_length: int
    talks: bool
    """Whether it asks a language model."""


class Question(NamedTuple):
    observations: Array
    masks: Array
    context: Context | None


class Answer(NamedTuple):
    actions: Array
    seconds: float
    exchanges: list[Any]
    unseeded: bool
    """Whether the agent has brought in a global generator that was not there to be seeded."""


class Stopwatch(Listener):
    """As a listener to `COMPILING`, it adds up the time that numba takes."""

    def __init__(self) -> None:
        self.compiling = 0.0
        self._depth, self._since = 0, 0.0

    def on_start(self, event: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            self._since = time.perf_counter()
            self.paused(True)

    def on_end(self, event: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.compiling += time.perf_counter() - self._since
            self.paused(False)

    def paused(self, is_paused: bool) -> None:
        """Called when numba starts and when it has finished."""

    def now(self) -> float:
        return time.perf_counter() - self.compiling


class Player:
    """It cannot stop its agent, so it ignores `patience`. A `Host` has the same methods and can."""

    def __init__(self, reference: Reference) -> None:
        self.reference, self.stopwatch = reference, Stopwatch()

    def build(self, order: Order, patience: float = 0) -> Built | Fault:
        try:
            with install_listener(COMPILING, self.stopwatch):
                self.reference.code()  # What an import draws must not depend on the block.
                self._seeded = dice.seed_globals(order.global_seed)
                self._agent = self.reference.fresh(order.variant, order.seed, **order.rules)
            self._talks = hasattr(self._agent, "take_exchanges")
            if self._talks and order.journal:
                self._agent.keep_replies(order.journal)  # type: ignore[attr-defined]
        except (Exception, SystemExit) as error:
            return fault_of(error, loading=True)
        self._dice = dice.states(self._agent) if order.watch_dice and not self._talks else None
        return Built(self._agent.history_length, self._talks)

    def act(self, question: Question, patience: float = 0) -> Answer | Fault:
        start, agent = self.stopwatch.now(), self._agent
        try:
            with install_listener(COMPILING, self.stopwatch):
                actions = agent.act(*question)
        except (Exception, SystemExit) as error:
            return fault_of(error)
        seconds = self.stopwatch.now() - start
        exchanges = agent.take_exchanges() if self._talks else []  # type: ignore[attr-defined]
        return Answer(actions, seconds, exchanges, dice.torch_generators() != self._seeded)

    def drew(self) -> bool:
        """Whether the agent may have drawn a random number since it was built."""
        return self._dice is None or dice.states(self._agent) != self._dice
