"""Keeping an entry's machine code on disk, under a digest of everything that goes into it."""

import contextlib
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.sigutils import normalize_signature

_PATIENCE = 600  # Seconds to wait for another process's compiler, which may have been suspended.


class CachedEntry(CPUDispatcher):
    _cache: Any

    def compile(self, signature: Any) -> Any:
        """Name the cache after all that the entry reaches: numba watches only its own file."""
        with global_compiler_lock, contextlib.ExitStack() as until_saved:
            if not self.overloads:
                self.py_func.__qualname__ = f"{self.py_func.__name__}_{fingerprint(self.py_func)}"
                with contextlib.suppress(RuntimeError):  # No folder is writable.
                    self._cache = _Cache(self.py_func)
            if isinstance(self._cache, _Cache):
                self._cache.until_saved = until_saved
            elif tuple(normalize_signature(signature)[0]) not in self.overloads:
                _announce(self.py_func, "no folder for a cache is writable")
            return super().compile(signature)


class _Cache(FunctionCache):
    """numba's cache, in which damage is a miss and only one process at a time fills an entry."""

    until_saved: contextlib.ExitStack

    def load_overload(self, signature: Any, context: Any) -> Any:
        if found := self._load_if_sound(signature, context):
            return found
        import filelock  # only now, since it takes a while to import

        _announce(self._py_func, "later runs take it from the cache")
        path = Path(self.cache_path, f"{self._impl.filename_base}.lock")
        with contextlib.suppress(OSError, NotImplementedError):  # Compile without the lock, then.
            self.until_saved.enter_context(filelock.FileLock(path, timeout=_PATIENCE))
        return self._load_if_sound(signature, context)

    def _load_if_sound(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            return None
        # numba writes the index first, so after a failed save it may name another signature's file.
        wanted = tuple(normalize_signature(signature)[0])
        return found if found and tuple(found.signature.args) == wanted else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # The disk is full, say: carry on without the cache.
            try:
                self._cache_file._load_index()
            except Exception:
                self.flush()
            super().save_overload(signature, compiled)


def _announce(function: Any, remark: str) -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"Compiling {function.__module__}.{function.__name__}; {remark}.", file=sys.stderr)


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
