"""Keeping an entry's machine code on disk, under a digest of everything that goes into it."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.registry import CPUDispatcher


class CachedEntry(CPUDispatcher):
    def compile(self, signature: Any) -> Any:
        """Name the cache after all that the entry reaches: numba watches only its own file."""
        if not self.overloads:
            self.py_func.__qualname__ = f"{self.py_func.__name__}_{fingerprint(self.py_func)}"
            with contextlib.suppress(RuntimeError):  # No folder is writable: compile every time.
                self.enable_caching()
        return super().compile(signature)


def fingerprint(entry: Any) -> str:
    """Changes with every kernel that `entry` reaches, in any folder, and with their constants."""
    parts = [Path(__file__).with_name("jit.py").read_text("utf-8"), *_parts(entry, (), set())]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _parts(value: Any, names: tuple[str, ...], met: set[Any]) -> Iterator[str]:
    """Text for `value` and all behind it. Of a module, only the attributes in `names` count."""
    inner: list[Any] = []
    if isinstance(value, FunctionType | ModuleType):
        if (key := (value, isinstance(value, ModuleType) and names)) in met:
            return
        met.add(key)
    if hasattr(value, "py_func"):
        inner = [value.py_func, sorted(value.targetoptions.items())]
    elif isinstance(value, FunctionType):
        names, scope = tuple(_names(value.__code__)), value.__globals__
        inner = [value.__code__, value.__defaults__, *(scope[n] for n in names if n in scope)]
        inner += [cell.cell_contents for cell in value.__closure__ or ()]
    elif isinstance(value, ModuleType):
        inner = [vars(value)[name] for name in names if name in vars(value)]
    elif isinstance(value, CodeType):
        inner = [value.co_code, value.co_names, value.co_consts]
    elif isinstance(value, np.ndarray):
        inner = [value.dtype, value.shape, value.tobytes()]
    elif isinstance(value, tuple | list):
        inner = list(value)
    else:
        yield repr(value).partition(" at 0x")[0]
    for part in inner:
        yield from _parts(part, names, met)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (n for inner in code.co_consts if isinstance(inner, CodeType) for n in _names(inner))
