"""Timing agents, and telling another process which one is taking too long.

A process cannot stop its own agent, which may hold the interpreter in native code. So a watched
worker writes who is thinking into a file, and the process that started it reads the file.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from numba.core.event import Listener

COMPILING = "numba:compiler_lock"

_board: BinaryIO | None = None  # set in a watched worker


class Overdue(Exception):
    """Raised with what `Stopwatch.timing` was told about a call that has outlasted the limit."""


class Stopwatch(Listener):
    """Times one call after another. As a listener to `COMPILING`, it stops while numba compiles."""

    def __init__(self) -> None:
        self.seconds = 0.0  # of the latest call
        self._since = 0.0
        self._pauses = 1
        self._about: Any = None

    @contextmanager
    def timing(self, about: Callable[[], Any]) -> Iterator[None]:
        self.seconds, self._about = 0.0, _board and about()
        self.on_end(None)
        try:
            yield
        finally:
            self.on_start(None)

    def on_start(self, event: Any) -> None:
        self._pauses += 1
        if self._pauses == 1:
            self.seconds += time.perf_counter() - self._since
            _post(None)

    def on_end(self, event: Any) -> None:
        self._pauses -= 1
        if self._pauses == 0:
            _post([time.monotonic() - self.seconds, self._about])
            self._since = time.perf_counter()


def report_to(folder: str) -> None:
    """From now on, let `check` see this process's calls."""
    global _board
    _board = Path(folder, str(os.getpid())).open("wb", buffering=0)  # noqa: SIM115


def check(folder: str, limit: float) -> None:
    """Raise `Overdue` if a worker has been in one call for more than `limit` seconds."""
    for board in Path(folder).iterdir():
        now = time.monotonic()
        with suppress(ValueError):  # a line that is being written is no old one
            call = json.loads(board.read_bytes().partition(b"\n")[0])
            if call and now - call[0] > limit:
                raise Overdue(call[1])


def _post(call: Any) -> None:
    if _board:
        _board.seek(0)
        _board.write(json.dumps(call).encode() + b"\n")
