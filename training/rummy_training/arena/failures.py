"""The ways in which an agent fails."""

import re
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from rummy_agents.agent import AnswerError
from rummy_agents.reference import MAX_LABEL
from rummy_env import Record
from rummy_env._util.files import printable
from rummy_training.arena.schedule import Schedule

FAULT_FILE = "failed-game.json"
FAILURES = "failures"
_OUR_PACKAGES = {"rummy_env", "rummy_agents", "rummy_training", "importlib"}

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


class Fault(NamedTuple):
    """What went wrong in one call. The exception itself might not survive the way home."""

    kind: str
    """One of "load", "exception", "illegal move", "exit", "crash", "time" and "memory"."""
    what: str
    """The rest of a sentence that begins with the agent."""
    trace: tuple[str, ...] = ()
    row: int | None = None
    """The row of the batch that is to blame, if that is known."""
    fatal: bool = False
    """Whether the agent's process is gone."""

    @property
    def message(self) -> str:
        """`what`, and where in the agent's code."""
        places = re.findall(r'File "(.*)", line (\d+)', "\n".join(self.trace))
        places = [place for place in places if Path(place[0]).parent != _STANDARD_LIBRARY]
        if not places or f"line {places[-1][1]}" in self.what:
            return self.what
        return f"{self.what} ({Path(places[-1][0]).name}, line {places[-1][1]})"


class Failure(NamedTuple):
    """All of one entrant's failures of one kind."""

    entrant: str
    kind: str
    count: int  # type: ignore[assignment]
    """The games that it forfeited. An entrant that cannot be loaded plays none."""
    game: int | None
    """The first of them."""
    message: str

    @property
    def file(self) -> str | None:
        """Where a tournament's folder has the record of that game, up to the failing decision."""
        name = re.sub(r"\W+", "-", f"{self.entrant[:40]} {self.kind} game {self.game}")
        return None if self.game is None else f"{FAILURES}/{name}.json"


class AgentError(ValueError):
    """An agent raised an exception, chose an illegal move, crashed or went over a limit.

    `entrant` is its label and `game` the game's number. `record` replays that game up to the
    decision that failed. `results` holds a tournament's finished games.
    """

    entrant: str
    game: int
    record: Record
    fault: Fault
    results: Any = None

    def save(self, path: Path) -> None:
        """Write the record, and add its path to the error as a note."""
        self.record.save(path)
        self.add_note(f"The game so far is in {path}")


def record_of(schedule: Schedule, seed: int, moves: list[int], labels: Iterable[str]) -> Record:
    names = [label[:MAX_LABEL] for label in labels]  # A mark or a number may have lengthened one.
    return Record(schedule.variant, schedule.options, seed, moves, names=names)


def fault_of(error: BaseException, *, loading: bool = False) -> Fault:
    """What an agent's exception amounts to, with the last lines of the agent's own code."""
    cause = error
    while cause.__cause__ is not None:
        cause = cause.__cause__
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(cause.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _OUR_PACKAGES
    ]
    lines = "".join(traceback.StackSummary.extract(frames[-5:]).format()).splitlines()
    trace = tuple(printable(line, 500) for line in lines)
    if loading:
        return Fault("load", printable(error, 1000), trace)
    if isinstance(error, AnswerError):
        return Fault("illegal move", printable(error.what, 500), row=error.row)
    if isinstance(cause, SystemExit):
        kind, error = "exit", cause
    else:
        kind = "memory" if isinstance(cause, MemoryError) else "exception"
    return Fault(kind, printable(f"raised {type(error).__name__}: {error}", 500), trace)
