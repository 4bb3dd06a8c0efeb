"""Running numbered tasks in this process, on local worker processes, or on a Ray cluster."""

import numbers
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any, TypeVar

from rummy_env._util.files import printable
from rummy_env.extras import require
from rummy_training.arena import cluster
from rummy_training.arena.processes import pack, run_on_processes
from rummy_training.registrations import Registrations
from rummy_training.arena.schedule import count

T = TypeVar("T")

MAX_WORKERS = 10_000
MAX_SECONDS = 1_000_000
RETRIES = 3


class Workers:
    """Where tasks run. Making one refuses a wrong choice, before anything has been written."""

    def __init__(
        self,
        workers: int | None,
        ray_address: str | None = None,
        ray_gpus: float | None = 0,
        time_limit: float | None = None,
    ) -> None:
        """`ray_gpus` are reserved for each task; None reserves one if the cluster has any."""
        self.count = None if workers is None else count("workers", workers, 1, MAX_WORKERS)
        self.address = None if ray_address is None else str(ray_address)
        self.gpus = None if ray_gpus is None else _number("ray_gpus", ray_gpus, 0, 1)
        self.time_limit = None
        if time_limit is not None:
            self.time_limit = _number("time_limit", time_limit, 0.1, MAX_SECONDS)
        if self.address is not None:
            cluster.check_reachable(self.address)
        elif self.gpus:
            raise ValueError("ray_gpus needs a Ray cluster: give its address too")

    def run(
        self,
        job: Callable[[int], T],
        tasks: Sequence[int],
        modules: Iterable[str] = (),
        variant: str | None = None,
    ) -> Generator[tuple[int, T], None, None]:
        """Yield each task with `job(task)` as it ends. Closing the generator stops the workers.

        A task whose worker dies is run again. `modules` are the user's own, which a cluster lacks.
        The workers register the game `variant` and its agents, as this process has them.
        """
        if not tasks:
            return
        known, most = None if variant is None else Registrations(variant), self.count
        if known and not known.can_be_imported:
            if self.address is not None or self.time_limit or min(most or 1, len(tasks)) > 1:
                raise ValueError(
                    f"worker processes cannot import the game {variant}: define it at the top "
                    "level of a module of its own, or use one local worker and no time limit"
                )
            most = 1
        try:
            if self.address is not None:
                with cluster.carrying(modules):
                    packed = pack(job, known)
                limits = self.count, self.gpus, RETRIES, self.time_limit
                yield from cluster.run_on_ray(packed, tasks, self.address, *limits)
                return
            processes = min(most or require("loky", "tournament").cpu_count(), len(tasks))
            if processes > 1 or self.time_limit:
                yield from run_on_processes(
                    pack(job, known), tasks, processes, RETRIES, self.time_limit
                )
            else:
                yield from ((task, job(task)) for task in tasks)
        except BrokenExecutor as error:
            raise ChildProcessError(
                f"a worker died {RETRIES + 1} times on the same work: "
                "the machine may be out of memory, or an agent may be crashing its process"
            ) from error


def _number(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not (
        isinstance(value, numbers.Real) and low <= float(value) <= high
    ):
        shown = printable(repr(value), 40)
        raise ValueError(f"{name} must be a number from {low} to {high:,}, not {shown}")
    return float(value)
