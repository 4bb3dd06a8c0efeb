"""Running tasks in this process, on local worker processes, or on a Ray cluster."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from typing import Any

import loky

from rummy_env._util.checks import whole_number
from rummy_training.arena import processes
from rummy_training.registrations import Registrations

MAX_WORKERS = 10_000

Finished = Generator[tuple[Any, Any], None, None]
"""Each task with its result, as it ends. Closing the generator stops the workers."""


class Workers:
    """Where tasks run. Making one refuses a wrong choice, before anything has been written."""

    def __init__(
        self, workers: int | None, ray_address: str | None = None, ray_gpus: float | None = 0
    ) -> None:
        """`ray_gpus` are reserved for each task; None reserves one if the cluster has any."""
        self.count = None if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
        self.address, self.gpus = ray_address, ray_gpus
        if ray_address is not None:
            from rummy_training.arena import cluster  # which imports Ray

            cluster.check_reachable(ray_address)
        elif ray_gpus:
            raise ValueError("ray_gpus needs a Ray cluster: give its address too")

    def run(
        self,
        job: Callable[[Any], Any],
        tasks: Sequence[Any],
        modules: Iterable[str] = (),
        variant: str | None = None,
    ) -> Finished:
        """One round of tasks in a `Shift` of its own."""
        with Shift(self, job, len(tasks), modules, variant) as shift:
            yield from shift.run(tasks)


class Shift(ExitStack):
    """One job, for any number of rounds of tasks. Workers start when needed, and stay till the end.

    No round has more than `most_tasks`. `modules` are the user's own, which a cluster lacks. The
    workers register the game `variant` and its agents, as this process has them.
    """

    def __init__(
        self,
        workers: Workers,
        job: Callable[[Any], Any],
        most_tasks: int,
        modules: Iterable[str] = (),
        variant: str | None = None,
    ) -> None:
        super().__init__()
        self.workers, self.job, self._modules = workers, job, modules
        self._known = None if variant is None else Registrations(variant)
        self._size = min(workers.count or loky.cpu_count(), most_tasks)
        if self._known and not self._known.can_be_imported and workers.count is None:
            self._size = 1
        self._crew: Any = None
        self._has_been_apart = False
        self.ran_here = True
        """Whether the latest round ran in this process."""

    def run(self, tasks: Sequence[Any], *, apart: bool = False, serial: bool = False) -> Finished:
        """A task whose worker dies is run again.

        Tasks that are `apart` never run in this process, and may start processes of their own.
        Those that are `serial` run one at a time, unless a number of workers was asked for.
        """
        workers = self.workers
        serial = serial and workers.count is None
        is_lone = serial or self._size == 1 or (len(tasks) == 1 and self._crew is None)
        self.ran_here = not tasks or (is_lone and not apart and workers.address is None)
        if self.ran_here:
            yield from ((task, self.job(task)) for task in tasks)
            return
        self._crew = self._crew or self._hire()
        self._has_been_apart |= apart
        at_once = 1 if serial else workers.count if workers.address else None
        try:
            yield from self._crew.run(tasks, at_once)
        except BrokenExecutor as error:
            raise ChildProcessError(
                f"a worker died {processes.RETRIES + 1} times on the same work: "
                "the machine may be out of memory, or an agent may be crashing its process"
            ) from error

    def _hire(self) -> Any:
        known, address = self._known, self.workers.address
        if known and not known.can_be_imported:
            raise ValueError(
                f"worker processes cannot import the game {known.variant}: define it at the top "
                "level of a module of its own, or use one local worker and no limits"
            )
        if address is None:
            pool = processes.Pool(processes.pack(self.job, known), self._size)
            self.callback(lambda: pool.close(kill=self._has_been_apart))
            return pool
        from rummy_training.arena import cluster  # which imports Ray

        with cluster.carrying(self._modules):
            packed = processes.pack(self.job, known)
        self.enter_context(cluster.connected(address))
        return cluster.Cluster(packed, self.workers.gpus)
