"""Running numbered tasks in this process, on local worker processes, or on a Ray cluster."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice
from typing import Any, TypeVar

from rummy_env.checks import whole_number
from rummy_env.extras import require
from rummy_training.arena import cluster

T = TypeVar("T")

MAX_WORKERS = 10_000
RETRIES = 3
# Workers fill the cores between them; more threads inside each would only fight for those.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

_job: Callable[[int], Any]  # set once in each local worker


def check_workers(workers: int | None, ray_address: str | None) -> None:
    """Refuse a wrong choice of workers, before anything has been written."""
    if workers is not None:
        whole_number("workers", workers, 1, MAX_WORKERS)
    if ray_address is not None:
        cluster.check_reachable(str(ray_address))


def run_tasks(
    job: Callable[[int], T],
    tasks: Sequence[int],
    *,
    workers: int | None,
    ray_address: str | None = None,
    modules: Iterable[str] = (),
) -> Generator[tuple[int, T], None, None]:
    """Yield each task with `job(task)` as it finishes. Closing the generator stops the workers.

    A task whose worker dies is run again. `modules` are the user's own, which a cluster lacks.
    """
    if not tasks:
        return
    try:
        if ray_address is not None:
            with cluster.carrying(modules):
                packed = _pack(job)
            yield from cluster.run_on_ray(packed, tasks, ray_address, workers, RETRIES)
        elif (count := min(workers or require("loky", "tournament").cpu_count(), len(tasks))) > 1:
            yield from _run_on_processes(_pack(job), tasks, count)
        else:
            yield from ((task, job(task)) for task in tasks)
    except BrokenExecutor as error:
        raise ChildProcessError(
            f"a worker died {RETRIES + 1} times on the same work: "
            "the machine may be out of memory, or an agent may be crashing its process"
        ) from error


def _pack(job: Callable[[int], Any]) -> bytes:
    cloudpickle = require("cloudpickle", "tournament")
    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:
        raise ValueError(
            f"an agent cannot be sent to the workers ({error}): "
            "enter its class instead of an object, or use one local worker"
        ) from error


def _run_on_processes(
    job: bytes, tasks: Sequence[int], count: int
) -> Generator[tuple[int, Any], None, None]:
    # Unlike multiprocessing, loky needs no `__main__` guard and takes classes from notebooks.
    loky = require("loky", "tournament")
    left = dict.fromkeys(tasks)
    deaths = 0  # since a task last finished
    while left:
        pool = loky.ProcessPoolExecutor(
            count, initializer=_start_worker, initargs=(job, os.getpid()), env=ONE_THREAD
        )
        queue = iter(list(left))
        running: dict[Future[Any], int] = {}
        try:
            while left:
                for task in islice(queue, 2 * count - len(running)):
                    running[pool.submit(_work, task)] = task
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    task, result = running.pop(future), future.result()
                    del left[task]
                    deaths = 0
                    yield task, result
        except BrokenExecutor:
            deaths += 1
            if deaths > RETRIES:
                raise
        finally:
            pool.shutdown(kill_workers=bool(left))


def _start_worker(job: bytes, parent: int) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    sys.stdout = sys.stderr  # standard output is for the results
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    _job = require("cloudpickle", "tournament").loads(job)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _work(task: int) -> Any:
    return _job(task)
