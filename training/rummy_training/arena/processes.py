"""Tasks on local worker processes, and jobs packed for other processes."""

import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

from rummy_agents.reference import explain
from rummy_env.extras import require
from rummy_training.arena import stopwatch
from rummy_training.registrations import Registrations

# Workers fill the cores between them; more threads inside each would only fight for those.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
SECONDS_BETWEEN_CHECKS = 0.1

_job: Callable[[], Callable[[int], Any]]  # set once in each worker


def pack(job: Callable[[int], Any], registrations: Registrations | None = None) -> bytes:
    cloudpickle = require("cloudpickle", "tournament")
    try:
        return bytes(cloudpickle.dumps((registrations, job)))
    except Exception as error:
        raise ValueError(
            f"an agent cannot be sent to the workers ({error}): "
            "enter its class instead of an object, or use one local worker and no time limit"
        ) from error


def unpack(job: bytes) -> Any:
    """The job, which imports its agents' modules."""
    try:
        return require("cloudpickle", "tournament").loads(job)[1]
    except (Exception, SystemExit) as error:
        frames = traceback.walk_tb(error.__traceback__)
        modules = [f.f_globals["__name__"] for f, _ in frames if f.f_code.co_name == "<module>"]
        what = f"import the module {modules[0]}" if modules else "load an agent"
        raise ImportError(f"a worker cannot {what}: {explain(error)}") from error


def run_on_processes(
    job: bytes, tasks: Sequence[int], count: int, retries: int, time_limit: float | None
) -> Generator[tuple[int, Any], None, None]:
    """Yield each task with its result. The workers are killed when the generator ends early."""
    # Unlike multiprocessing, loky needs no `__main__` guard and takes classes from notebooks.
    loky = require("loky", "tournament")
    require("psutil", "tournament")  # without it, loky needs pgrep to kill a worker
    left = dict.fromkeys(tasks)
    deaths = 0  # since a task last finished
    while left:
        boards = tempfile.TemporaryDirectory(prefix="rummy-") if time_limit else None
        start = job, os.getpid(), boards and boards.name
        pool = loky.ProcessPoolExecutor(count, initializer=_start, initargs=start, env=ONE_THREAD)
        queue = iter(list(left))
        running: dict[Future[Any], int] = {}
        try:
            while left:
                for task in islice(queue, 2 * count - len(running)):
                    running[pool.submit(_work, task)] = task
                for future in wait(running, SECONDS_BETWEEN_CHECKS, FIRST_COMPLETED).done:
                    task, result = running.pop(future), future.result()
                    del left[task]
                    deaths = 0
                    yield task, result
                if boards and time_limit:
                    stopwatch.check(boards.name, time_limit)
        except BrokenExecutor:
            deaths += 1
            if deaths > retries:
                raise
        finally:
            pool.shutdown(kill_workers=bool(left))
            if boards:
                boards.cleanup()


def _start(job: bytes, parent: int, boards: str | None) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    sys.stdout = sys.stderr  # standard output is for the results
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    if boards:
        stopwatch.report_to(boards)
    _job = cache(lambda: unpack(job))  # not now: only a task's failure is told to the parent


def _die_with(parent: int) -> None:
    """`os.getppid` is no help on Windows, where it stays the same after the parent has died."""
    psutil = require("psutil", "tournament")
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def _work(task: int) -> Any:
    return _job()(task)
