"""`Actors`: objects that play in processes of their own while their caller learns."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np

from rummy_training.registrations import Registrations
from rummy_training.selfplay import messages

_COMMAND = "from rummy_training.selfplay.serving import serve; serve()"
_ENVIRONMENT = {
    # The actors fill the cores between them.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    # glibc would return each large array's memory to the system, and fresh pages are slow.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}
_TICK = 0.25  # Waiting is counted in these, so that a suspended run is not taken for a stuck one.


class Actors:
    """Every actor answers the same calls, in the order in which they were sent.

    Each process is a fresh interpreter, and gets its code by cloudpickle. So nothing has to be safe
    to fork, a script needs no guard, and classes may come from a notebook. The processes end with
    `close`, with this object, or with their parent, even if that is killed.

    Args:
        variant: The game. If a user has registered it, or agents for it, the processes do so too.
        builders: For each actor, a function without arguments that makes it.
        processes: With False the actors live in this process, and a call runs within `receive`.
        seed: At every call, seeds each process's global generators (of `random`, numpy and torch),
            and any generator within the arguments.
        patience: The seconds after which a busy actor whose games make no move counts as stuck.
    """

    def __init__(
        self,
        variant: str,
        builders: Sequence[Callable[[], Any]],
        *,
        processes: bool = True,
        seed: int | Sequence[int] = 0,
        patience: float = 300,
    ) -> None:
        self._patience = patience
        self._calls: deque[tuple[str, tuple[Any, ...]]] = deque()
        self._local = [] if processes else [build() for build in builders]
        self._processes: list[_Process] = []
        self._closing = weakref.finalize(self, _end_all, self._processes, os.getpid())
        if processes:
            registrations = _registrations(variant)
            pickled = [messages.pickled((registrations, build)) for build in builders]
            for index, seeds in enumerate(np.random.SeedSequence(seed).spawn(len(builders))):
                name = f"actor {index + 1} of {len(builders)}"
                self._processes.append(_Process(name, pickle.dumps((seeds, pickled[index]))))

    @property
    def processes(self) -> int:
        return len(self._processes)

    @property
    def waiting(self) -> int:
        """The number of calls whose results have not been received."""
        return len(self._calls)

    @property
    def cpu_seconds(self) -> float:
        """The processor time of the processes, up to their latest received results."""
        return sum(process.cpu_seconds for process in self._processes)

    def send(self, method: str, *arguments: Any) -> None:
        """Have every actor call a method. This never waits. The processes get copies, made now."""
        self._check_open()
        if self._processes:
            pickled = messages.pickled((method, arguments), new_generators=True)
            for process in self._processes:
                process.calls.put(pickled)
        self._calls.append((method, arguments))

    def receive(self) -> list[Any]:
        """Each actor's result of the oldest call. Its arrays stay valid while they are referred to.

        An actor's exception is raised here, and a dead or stuck actor as a ChildProcessError.
        Either one ends all the processes.
        """
        self._check_open()
        if not self._calls:
            raise RuntimeError("there is nothing to receive: send a call first")
        if not self._processes:
            method, arguments = self._calls.popleft()
            return [getattr(actor, method)(*arguments) for actor in self._local]
        try:
            self._wait()
        except Exception:
            self.close()
            raise
        self._calls.popleft()
        return [process.take() for process in self._processes]

    def _wait(self) -> None:
        while late := [process for process in self._processes if not process.results]:
            waited = 0 if late[0].news.wait(_TICK) else _TICK
            late[0].news.clear()
            for process in late:
                process.check(waited, self._patience)

    def close(self) -> None:
        """End the processes at once, even in the middle of a call."""
        self._closing()

    def _check_open(self) -> None:
        if not self._closing.alive:
            raise RuntimeError("the actors have been closed, or have stopped after an error")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def can_send(variant: str, *things: Any) -> bool:
    """Whether actor processes could play this game, and be given these things."""
    try:
        messages.pickled((_registrations(variant), things))
    except ValueError:
        return False
    return True


def _registrations(variant: str) -> Registrations:
    registrations = Registrations(variant)
    if not registrations.can_be_imported:
        raise ValueError(
            f"actor processes cannot import the game {variant}: "
            "define it in a module, or play in one process"
        )
    return registrations


class _RemoteTraceback(Exception):
    """Shown as the cause of an exception that an actor has raised."""


class _Process:
    """One actor process, and a thread that passes calls to it one at a time."""

    def __init__(self, name: str, build: bytes) -> None:
        self.name, self.cpu_seconds = name, 0.0
        self.calls: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.results: deque[tuple[bytes, list[Any]]] = deque()
        self.news = threading.Event()
        self._failure: messages.Failure | Exception | None = None
        self._pulse, self._still = messages.Pulse(0, "its start"), 0.0
        self._rooms = messages.new_rooms()
        self._child: Any = None
        self._started = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(build,), name=name, daemon=True)
        self._thread.start()

    def _run(self, build: bytes) -> None:
        """Linux kills the process when the thread that started it ends, so that is this one."""
        try:
            self._start()
            while (line := self._child.stdout.readline()) and not line.endswith(messages.GREETING):
                pass  # Something has printed while Python started.
            self._exchange(build)
            while self._failure is None and (call := self.calls.get()) is not None:
                if result := self._exchange(call):
                    self.results.append(result)
                    self.news.set()
                del result  # Or it would keep its room taken.
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            self._failure = ChildProcessError(f"{self.name} {_ending(self._child.wait())}")
        except Exception as error:
            self._failure = error
        self.news.set()

    def _start(self) -> None:
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", _COMMAND],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": _search_path()},
                pass_fds=[room.descriptor for room in self._rooms],
                process_group=0,  # Ctrl-C must not reach it, even while it starts.
            )
        finally:
            self._started.set()

    def _exchange(self, call: bytes) -> tuple[bytes, list[Any]] | None:
        room = next((room for room in self._rooms if room.is_free), None)
        messages.write(self._child.stdin, messages.Call(call, room.descriptor if room else None))
        while isinstance(frame := pickle.load(self._child.stdout), messages.Pulse):
            if frame.moves != self._pulse.moves:
                self._still = 0
            self._pulse = frame
        self._still = 0
        if isinstance(frame, messages.Failure):
            self._failure = frame
            return None
        return frame.pickled, messages.read_arrays(self._child.stdout, frame.sizes, room)

    def check(self, waited: float, patience: float) -> None:
        """Raise whatever keeps the next result from coming."""
        failure = self._failure
        if self.results:
            return
        if isinstance(failure, messages.Failure):
            cause = _RemoteTraceback(f"in {self.name}:\n{failure.traceback}")
            raise pickle.loads(failure.pickled) from cause
        if failure is not None:
            raise failure
        self._still += waited
        if self._still > patience:
            raise ChildProcessError(
                f"{self.name} is stuck: it has made no move for {patience:g} seconds, "
                f"and was last seen in {self._pulse.place}"
            )

    def take(self) -> Any:
        pickled, arrays = self.results.popleft()
        value, self.cpu_seconds = pickle.loads(pickled, buffers=arrays)
        return value

    def end(self) -> None:
        self._started.wait()
        self.calls.put(None)
        if self._child is None:
            return
        self._child.kill()
        self._child.wait()
        if self._thread is not threading.current_thread():  # The garbage collector may run in it.
            self._thread.join(1)
        if not self._thread.is_alive():
            self._child.stdout.close()
            with suppress(OSError):  # It may hold the rest of a call.
                self._child.stdin.close()
        self._rooms.clear()
        self.results.clear()


def _end_all(processes: list[_Process], parent: int) -> None:
    if os.getpid() == parent:  # A forked copy of the parent must leave them alone.
        for process in processes:
            process.end()


def _search_path() -> str:
    return os.pathsep.join(os.path.abspath(folder) for folder in sys.path)


def _ending(status: int) -> str:
    if status >= 0:
        return f"has exited with status {status}"
    hint = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
    return f"was ended by signal {-status} ({signal.strsignal(-status)}){hint}"
