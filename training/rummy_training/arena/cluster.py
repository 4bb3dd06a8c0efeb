"""Tasks on a Ray cluster. Code, weights and results travel through Ray, never through files."""

import importlib.metadata
import logging
import site
import socket
import sys
import sysconfig
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

import cloudpickle

from rummy_env._util.files import printable
from rummy_env.extras import extra
from rummy_training.arena.processes import RETRIES, unpack

with extra("ray"):
    import ray

OUR_PACKAGES = {"rummy_env", "rummy_agents", "rummy_training"}
CONNECT_SECONDS = 5


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A connection that the caller has made is used and kept."""
    if ray.is_initialized():
        yield
        return
    ray.init(address=address, logging_level=logging.ERROR)
    try:
        yield
    finally:
        ray.shutdown()


class Cluster:
    """One job on the cluster that this process is connected to."""

    def __init__(self, job: bytes, gpus: float | None) -> None:
        present = ray.cluster_resources().get("GPU", 0)
        if gpus and not present:
            raise ValueError("the tasks need a GPU, and the Ray cluster has none")
        share = min(present, 1) if gpus is None else gpus
        self._remote = ray.remote(num_cpus=1, num_gpus=share, max_retries=RETRIES)(_work)
        self._shared = ray.put(job), importlib.metadata.version("rummy-env")

    def run(
        self, tasks: Iterable[Any], at_once: int | None
    ) -> Generator[tuple[Any, Any], None, None]:
        """Yield each task with its result.

        After a failure or Ctrl-C, the results that are ready still come, and the rest is cancelled.
        """
        queue = iter(tasks)
        running: dict[Any, Any] = {}
        try:
            try:
                while True:
                    # More tasks than cores are kept waiting, so that an autoscaling cluster grows.
                    room = at_once or 2 * int(ray.cluster_resources().get("CPU", 0)) + 2
                    for task in islice(queue, max(room - len(running), 0)):
                        running[self._remote.remote(*self._shared, task)] = task
                    if not running:
                        return
                    for done in ray.wait(list(running), timeout=1)[0]:
                        result = ray.get(done)
                        yield running.pop(done), result
            except (KeyboardInterrupt, ray.exceptions.RayError):
                ready, _ = ray.wait(list(running), num_returns=len(running), timeout=1)
                for done in ready:
                    with suppress(ray.exceptions.RayError):
                        result = ray.get(done)
                        yield running.pop(done), result
                raise
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.WorkerCrashedError as error:
            raise BrokenExecutor from error
        except ray.exceptions.RayError as error:
            raise ConnectionError(f"the Ray cluster failed: {error}") from error
        finally:
            # Ray can abort the whole process if a task is cancelled just as its result arrives.
            for reference in ray.wait(list(running), num_returns=len(running), timeout=0)[1]:
                ray.cancel(reference, force=True)


def _work(job: bytes, version: str, task: Any) -> Any:
    if (installed := importlib.metadata.version("rummy-env")) != version:
        raise ValueError(f"a Ray node has rummy-env {installed}, and this machine has {version}")
    return unpack(job)(task)


def check_reachable(address: str) -> None:
    """Ray itself would retry a wrong address for many minutes."""
    if ray.is_initialized() or address == "auto":
        return
    if address.startswith("ray://"):
        with extra("ray"):
            importlib.import_module("grpc")  # which ray[client] installs
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("it should be HOST:PORT, ray://HOST:PORT or auto")
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise ConnectionError(f"no Ray cluster at {printable(address)}: {error}") from None


@contextmanager
def carrying(modules: Iterable[str]) -> Iterator[None]:
    """Meanwhile, pickles hold the code of the user's modules, which a cluster lacks."""
    with ExitStack() as restore:
        registered = cloudpickle.list_registry_pickle_by_value()
        for module in _users_modules(modules):
            if module.__name__ not in registered:
                cloudpickle.register_pickle_by_value(module)
                restore.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _users_modules(names: Iterable[str]) -> list[ModuleType]:
    """The loaded modules that lie beside or below the named ones, and are not installed."""
    libraries = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    files = {
        name: Path(file)
        for name, module in list(sys.modules.items())
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        and file.endswith(".py")
        and name.partition(".")[0] not in OUR_PACKAGES
        and not any(map(Path(file).is_relative_to, libraries))
    }
    roots = {
        files[name].parents[name.count(".") + (files[name].stem == "__init__")]
        for name in names
        if name in files
    }
    if "__main__" in names:
        roots.add(Path.cwd())  # a notebook has no file
    return [
        sys.modules[name]
        for name, file in files.items()
        if name == sys.modules[name].__name__ and any(map(file.is_relative_to, roots))
    ]
