"""An entrant's agent in a process of its own, which can be lost without harm to any other."""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Any

import loky.backend
import psutil

from rummy_training.arena.failures import Fault
from rummy_training.arena.players import Answer, Built, Order, Player, Question
from rummy_training.arena.processes import end_with, kill_descendants
from rummy_training.registrations import Registrations

GB = 10**9
SECONDS_BETWEEN_CHECKS = 0.02
_PR_SET_PDEATHSIG = 1
_FORKS = sys.platform == "linux"  # A fork takes milliseconds, and is safe only there.


class Host:
    """A `Player` in another process. `build` starts that, and starts it again once it is lost.

    Only a worker makes hosts: it has run none of the user's threads, so it can be forked.
    """

    def __init__(self, player: Player, memory_limit: float | None, quiet: bool) -> None:
        self._player, self._memory_limit, self._quiet = player, memory_limit, quiet
        self._process: Any = None
        self._connection: Any = None
        self.memory = 0
        """The bytes that the process has grown by."""

    def build(self, order: Order, patience: float) -> Built | Fault:
        if self._process is None or not self._process.is_alive():
            self._start(order.variant)
        built: Built | Fault = self._call("build", order, patience=patience)
        if isinstance(built, Fault) and built.fatal:
            slow = f"took over the build_time of {patience:g} s"
            what = slow if built.kind == "time" else built.what
            return Fault("load", f"while it was imported and built, it {what}", fatal=True)
        return built

    def act(self, question: Question, patience: float) -> Answer | Fault:
        answer: Answer | Fault = self._call("act", question, patience=patience)
        return answer

    def drew(self) -> bool:
        return self._process is None or self._call("drew", patience=10) is not False

    def close(self) -> None:
        if self._process is None:
            return
        process, self._process, self.memory = self._process, None, 0
        if os.name == "posix":  # Its group also holds the orphans of a process that has crashed.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        if process.is_alive():
            kill_descendants(process.pid)
            self._watched.kill()
        process.join()
        self._connection.close()

    def _start(self, variant: str) -> None:
        self.close()
        context = multiprocessing.get_context("fork") if _FORKS else loky.backend.get_context()
        self._connection, theirs = context.Pipe()
        arguments = Registrations(variant), self._player, theirs, os.getpid(), self._quiet
        self._process = context.Process(target=_serve, args=arguments)
        self._process.start()
        theirs.close()
        self._watched = psutil.Process(self._process.pid)
        self._baseline = _memory(psutil.Process())

    def _call(self, *request: Any, patience: float) -> Any:
        try:
            self._connection.send(request)
            reply = self._wait(patience)
        except (EOFError, OSError, psutil.NoSuchProcess):
            self._process.join(1)
            reply = _ending(self._process.exitcode)
        if isinstance(reply, Fault) and reply.fatal:
            self.close()
        return reply

    def _wait(self, patience: float) -> Any:
        """The reply. The clock stands still while the process says that numba is compiling."""
        is_paused, before = False, time.monotonic()
        while patience > 0:
            has_message = self._connection.poll(SECONDS_BETWEEN_CHECKS)
            self.memory = _memory(self._watched) - self._baseline
            if self._memory_limit and self.memory > self._memory_limit * GB:
                what = f"used over the memory_limit of {self._memory_limit:g} GB"
                return Fault("memory", what, fatal=True)
            now = time.monotonic()
            if not is_paused:  # The cap is for a machine that has slept.
                patience -= min(now - before, 1)
            before = now
            if has_message:
                subject, content = self._connection.recv()
                if subject == "reply":
                    return content
                is_paused = content
            elif not self._process.is_alive():
                raise EOFError
        return Fault("time", "did not answer", fatal=True)


def _memory(process: psutil.Process) -> int:
    """Resident bytes, without those of libraries and other files where the system tells them."""
    info = process.memory_info()
    return int(info.rss - getattr(info, "shared", 0))


def _ending(code: int | None) -> Fault:
    if code is not None and code >= 0:
        return Fault("exit", f"ended its process, with the status {code}", fatal=True)
    cause = signal.strsignal(-code) if code else "it closed its connection"
    return Fault("crash", f"crashed its process ({cause})", fatal=True)


def _serve(_: Any, player: Player, connection: Any, parent: int, quiet: bool) -> None:
    if os.name == "posix":
        os.setsid()
    if sys.platform == "linux":  # The thread of `end_with` cannot run while native code hangs.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    end_with(parent)
    if quiet:
        sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
        for descriptor in (1, 2):
            os.dup2(sys.stdout.fileno(), descriptor)
    player.stopwatch.paused = lambda is_paused: connection.send(("paused", is_paused))  # type: ignore[method-assign]
    gc.freeze()  # To search what the worker had made would take a whole decision's time.
    with suppress(EOFError):
        while True:
            method, *arguments = connection.recv()
            connection.send(("reply", getattr(player, method)(*arguments)))
