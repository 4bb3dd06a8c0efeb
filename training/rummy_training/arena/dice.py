"""The random generators that users' agents may draw from."""

import gc
import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from logging import Logger
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from rummy_env.spaces import Spec

_MOST_OBJECTS = 200_000
_SHARED = type, ModuleType, Logger, Dispatcher, Spec  # They lead to most of the process.


def torch_generators() -> list[Any]:
    """None until torch is imported, and those of the GPUs only once one has been used."""
    torch = sys.modules.get("torch")
    return [torch.default_generator, *torch.cuda.default_generators] if torch else []


def seed_globals(seed: int) -> list[Any]:
    """Seed the global generators, and return torch's."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    return [generator.manual_seed(seed) for generator in torch_generators()]


@contextmanager
def globals_kept() -> Iterator[None]:
    """Afterwards, the global generators are as they were."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        for generator in torch_generators():
            restore.callback(generator.set_state, generator.get_state())
        yield


def states(agent: object) -> list[Any] | None:
    """The state of each generator that is global or inside an agent; None if it is too large."""
    found: list[Any] = [random.getstate(), pickle.dumps(np.random.get_state())]
    torch = sys.modules.get("torch")
    seen: set[int] = set()
    left: list[Any] = [agent, *torch_generators()]
    while left:
        item = left.pop()
        kind = type(item)  # `isinstance` would run the code of a proxy.
        if id(item) in seen or issubclass(kind, _SHARED):
            continue
        seen.add(id(item))
        if len(seen) > _MOST_OBJECTS:
            return None
        if issubclass(kind, np.random.Generator | np.random.RandomState):
            found.append(pickle.dumps(item))
        elif issubclass(kind, random.Random):
            found.append(random.Random.getstate(item))
        elif torch and issubclass(kind, torch.Generator):
            found.append(item.get_state().numpy().tobytes())
        elif kind is FunctionType:  # Its globals would lead to every module.
            left += item.__closure__ or ()
        else:
            left += gc.get_referents(item)
    return found
