"""Tasks on local worker processes, and jobs packed for other processes."""

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import cloudpickle
import loky
import psutil

from rummy_env._util.files import printable
from rummy_training.registrations import Registrations

# Workers fill the cores between them; more threads inside each would only fight for those.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
RETRIES = 3

_job: Callable[[], Callable[[Any], Any]]  # set once in each worker


def pack(job: Any, registrations: Registrations | None = None) -> bytes:
    try:
        return bytes(cloudpickle.dumps((registrations, job)))
    except Exception as error:
        raise ValueError(
            f"an agent cannot be sent to another process ({error}): enter its class instead of "
            "an object, or use one local worker, with neither forfeits nor limits"
        ) from error


def unpack(job: bytes) -> Any:
    """The job, which imports its agents' modules."""
    try:
        return cloudpickle.loads(job)[1]
    except (Exception, SystemExit) as error:
        frames = traceback.walk_tb(error.__traceback__)
        modules = [f.f_globals["__name__"] for f, _ in frames if f.f_code.co_name == "<module>"]
        what = f"import the module {modules[0]}" if modules else "load an agent"
        why = printable(f"{type(error).__name__}: {error}", 500)
        raise ImportError(f"a worker cannot {what}: {why}") from error


class Pool:
    """Processes that hold one job, from their first task until `close`."""

    def __init__(self, job: bytes, size: int) -> None:
        self._job, self._size = job, size
        self._executor: Any = None

    def run(
        self, tasks: Sequence[Any], at_once: int | None
    ) -> Generator[tuple[Any, Any], None, None]:
        """Yield each task with its result. The workers are killed when this ends early."""
        left = dict(enumerate(tasks))
        deaths = 0  # since a task last finished
        while left:
            queue, executor = iter(list(left)), self._started()
            running: dict[Future[Any], int] = {}
            try:
                while left:
                    for number in islice(queue, (at_once or 2 * self._size) - len(running)):
                        running[executor.submit(_work, left[number])] = number
                    for future in wait(running, 0.1, FIRST_COMPLETED).done:
                        result, deaths = future.result(), 0
                        yield left.pop(running.pop(future)), result
            except BrokenExecutor:
                deaths += 1
                if deaths > RETRIES:
                    raise
            finally:
                if left:
                    self.close(kill=True)

    def close(self, kill: bool) -> None:
        """With `kill`, the processes that the workers have started end too."""
        if self._executor is not None:
            self._executor.shutdown(kill_workers=kill)
            self._executor = None

    def _started(self) -> Any:
        # Unlike multiprocessing, loky needs no `__main__` guard and takes classes from notebooks.
        self._executor = self._executor or loky.ProcessPoolExecutor(
            self._size, initializer=_start, initargs=(self._job, os.getpid()), env=ONE_THREAD
        )
        return self._executor


def end_with(parent: int) -> None:
    """End this process, and those that it has started, when another has ended."""

    def watch() -> None:
        # `os.getppid` is no help on Windows, where it stays the same after the parent has died.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        kill_descendants(os.getpid())
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def kill_descendants(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _start(job: bytes, parent: int) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    sys.stdout = sys.stderr  # standard output is for the results
    end_with(parent)
    _job = cache(lambda: unpack(job))  # not now: only a task's failure is told to the parent


def _work(task: Any) -> Any:
    return _job()(task)
