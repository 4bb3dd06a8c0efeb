"""A digest of what an object is, which is the same in every process and after every import."""

import copyreg
import hashlib
import random
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from rummy_agents.user_code import bundle, isolation
from rummy_agents.user_code.importing import class_path

GENERATORS = np.random.Generator | np.random.RandomState | random.Random
_PLAIN = str | bytes | int | float | complex | None
_CLASS_BOOKKEEPING = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}


class Fingerprint:
    """Takes in an object's attributes and weights, and the source files of a user's classes.

    Code without a file of its own, as in a notebook or the main script, counts by its bytecode and
    the variables that it uses. Random generators do not count, since they are seeded anew. An
    object with a method `identity()` counts by what that returns.
    """

    def __init__(self, value: Any) -> None:
        self.modules: set[str] = set()
        """The user's own modules that the object needs."""
        self._digests: dict[str, str] = {}
        self._seen: dict[int, Any] = {}  # Holding an object keeps its id from being used again.
        digest, waiting = hashlib.sha256(), [value]
        while waiting:
            item = waiting.pop()
            if isinstance(item, bytes):
                digest.update(b"%d:" % len(item))
                digest.update(item)
            elif isinstance(item, _PLAIN):
                digest.update(ascii(item).encode() + b",")
            elif isinstance(item, tuple | frozenset) or id(item) not in self._seen:
                self._seen[id(item)] = item
                parts = self._parts(item)
                waiting += [*reversed(parts), len(parts)]
            else:
                digest.update(b"again,")
        self.digest = digest.hexdigest()

    def _parts(self, item: Any) -> list[Any]:
        torch = sys.modules.get("torch")
        if isinstance(item, GENERATORS):
            return []
        if isinstance(item, np.ndarray | np.generic):
            content = item.tolist() if item.dtype.hasobject else item.tobytes()
            return [str(item.dtype), str(item.shape), content]
        if torch and isinstance(item, torch.Tensor) and not torch.nn.parameter.is_lazy(item):
            flat = item.detach().cpu().to_dense().contiguous().reshape(-1)
            return [str(item.dtype), str(item.shape), flat.view(torch.uint8).numpy()]
        if type(item) in (list, tuple):
            return list(item)
        if isinstance(item, set | frozenset):
            return sorted(Fingerprint(x).digest for x in item)
        if isinstance(item, Mapping) and not hasattr(item, "act"):
            return list(item.items())
        if isinstance(item, ModuleType):
            return self._module(item.__name__)
        if isinstance(item, type | FunctionType):
            return self._definition(item)
        if isinstance(item, CodeType):
            return [item.co_code, item.co_consts, item.co_names]
        if isinstance(item, MethodType):
            return [item.__func__, item.__self__]
        return self._instance(item)

    def _module(self, name: str) -> list[Any]:
        if name not in self._digests:
            files = isolation.bundle_of(name) or bundle.of_module(name)
            self._digests[name] = files.digest if files else ""
            if files:
                self.modules.add(name)
        is_ours = name.startswith("rummy_")  # Ours may move between releases.
        return ["" if is_ours else isolation.plain_name(name), self._digests[name]]

    def _definition(self, code: Any) -> list[Any]:
        module = code.__module__ or ""
        parts = [code.__qualname__, *self._module(module)]
        is_users = module == "__main__" or module in self.modules or module not in sys.modules
        if not is_users or (module in self.modules and class_path(code)):
            return parts
        if isinstance(code, type):
            members = {k: x for k, x in vars(code).items() if k not in _CLASS_BOOKKEEPING}
            return [*parts, code.__bases__, members]
        cells = [x for cell in code.__closure__ or () for x in _contents(cell)]
        used = [code.__globals__.get(name) for name in _names(code.__code__)]
        variables = [] if module in self.modules else used
        return [*parts, code.__code__, code.__defaults__, code.__kwdefaults__, cells, variables]

    def _instance(self, item: Any) -> list[Any]:
        if hasattr(item, "act") and callable(getattr(item, "identity", None)):
            return [type(item), item.identity()]
        if isinstance(item, property):
            return [item.fget]
        for name in ("py_func", "__wrapped__"):  # A compiled function, or a decorated one.
            if isinstance(getattr(item, "__dict__", {}).get(name), FunctionType):
                return [vars(item)[name]]
        if isinstance(item, staticmethod | classmethod):
            return [item.__func__]
        try:
            reduce = copyreg.dispatch_table.get(type(item))
            reduced = reduce(item) if reduce else item.__reduce_ex__(4)
        except Exception:  # A lock or a connection, say, which has nothing to compare.
            return [type(item)]
        if isinstance(reduced, str):
            return [reduced]
        return [list(x) if isinstance(x, Iterator) else x for x in reduced]


def _contents(cell: Any) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:  # The variable has not been set yet.
        return []


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
