"""Tasks on a Ray cluster. Code, weights and results travel through Ray, never through files."""

import importlib.metadata
import logging
import pickle
import site
import socket
import sys
import sysconfig
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from rummy_env.extras import require
from rummy_env.files import printable

OUR_PACKAGES = {"rummy_env", "rummy_agents", "rummy_training"}
CONNECT_SECONDS = 5


def run_on_ray(
    job: bytes, tasks: Iterable[int], address: str, workers: int | None, retries: int
) -> Generator[tuple[int, Any], None, None]:
    """Yield each task with its result. A connection that the caller has made is used and kept."""
    ray = require("ray", "ray")
    connected_here = not ray.is_initialized()
    if connected_here:
        ray.init(address=address, logging_level=logging.ERROR)
    running: dict[Any, int] = {}
    try:
        remote = ray.remote(num_cpus=1, max_retries=retries)(_work)
        shared, version = ray.put(job), importlib.metadata.version("rummy-env")
        queue = iter(tasks)
        while True:
            # More tasks than cores are kept waiting, which lets an autoscaling cluster grow.
            room = workers or 2 * int(ray.cluster_resources().get("CPU", 0)) + 2
            for task in islice(queue, max(room - len(running), 0)):
                running[remote.remote(shared, version, task)] = task
            if not running:
                return
            (done,), _ = ray.wait(list(running))
            yield running.pop(done), ray.get(done)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except ray.exceptions.WorkerCrashedError as error:
        raise BrokenExecutor from error
    except ray.exceptions.RayError as error:
        raise ConnectionError(f"the Ray cluster failed: {error}") from error
    finally:
        if connected_here:
            ray.shutdown()
        else:
            for reference in running:
                ray.cancel(reference, force=True)


def _work(job: bytes, version: str, task: int) -> Any:
    if (installed := importlib.metadata.version("rummy-env")) != version:
        raise ValueError(f"a Ray node has rummy-env {installed}, and this machine has {version}")
    return pickle.loads(job)(task)


def check_reachable(address: str) -> None:
    """Ray itself would retry a wrong address for many minutes."""
    if require("ray", "ray").is_initialized() or address == "auto":
        return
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
    cloudpickle = require("cloudpickle", "tournament")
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
