"""Keeping an entry's machine code on disk, under a digest of everything that goes into it."""

import contextlib
import gc
import hashlib
import inspect
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.sigutils import normalize_signature

_PATIENCE = 600  # Seconds to wait for another process's compiler, which may have been suspended.
_NO_FOLDER = "no folder for a cache is writable"
_CHOSEN, _BESIDE_SOURCE, _USERS = CompileResultCacheImpl._locator_classes[:3]


class CachedEntry(CPUDispatcher):
    _cache: Any

    def compile(self, signature: Any) -> Any:
        """Name the cache after all that the entry reaches: numba watches only its own file."""
        with global_compiler_lock, contextlib.ExitStack() as until_saved:
            if gc.isenabled():  # The compiler makes millions of objects and drops few.
                until_saved.callback(gc.enable)
                gc.disable()
            if not self.overloads:
                self.py_func.__qualname__ = f"{self.py_func.__name__}_{fingerprint(self.py_func)}"
                with contextlib.suppress(RuntimeError):  # The function is in no file.
                    self._cache = _Cache(self.py_func)
            if isinstance(self._cache, _Cache):
                self._cache.until_saved = until_saved
            elif tuple(normalize_signature(signature)[0]) not in self.overloads:
                _announce(self.py_func, _NO_FOLDER)
            return super().compile(signature)


class _Unwritable(_USERS):  # type: ignore[misc, valid-type]
    """The last resort. Without it numba has no cache at all, not even to read."""

    def ensure_cache_path(self) -> None:
        pass


class _Store(CompileResultCacheImpl):
    """An entry's file also holds the machine code of its parts."""

    _locator_classes = (*CompileResultCacheImpl._locator_classes, _Unwritable)

    def reduce(self, compiled: Any) -> Any:
        parts = [part.serialize_using_object_code() for part in compiled.library.parts]
        return parts, super().reduce(compiled)

    def rebuild(self, context: Any, stored: Any) -> Any:
        parts, own = stored
        for part in parts:
            context.codegen().unserialize_library(part)
        return super().rebuild(context, own)


class _Cache(FunctionCache):
    """numba's cache, in which damage is a miss and only one process at a time fills an entry.

    It also reads the folders that numba passes over for being read-only, and files' times do not
    count, so an image that was filled once serves wherever it is copied.
    """

    _impl_class = _Store
    until_saved: contextlib.ExitStack

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        kinds = [_CHOSEN] * bool(numba.config.CACHE_DIR) + [_BESIDE_SOURCE, _USERS]
        folders = (kind(function, inspect.getfile(function)).get_cache_path() for kind in kinds)
        self._files = [
            IndexDataCacheFile(folder, self._impl.filename_base, source_stamp=None)
            for folder in (*itertools.takewhile(self.cache_path.__ne__, folders), self.cache_path)
        ]
        self._cache_file = self._files[-1]

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if found := self._load_if_sound(signature, context):
            return found
        if isinstance(self._impl.locator, _Unwritable):
            _announce(self._py_func, _NO_FOLDER)
            return None
        import filelock  # only now, since it takes a while to import

        _announce(self._py_func, "later runs take it from the cache")
        path = Path(self.cache_path, f"{self._impl.filename_base}.lock")
        with contextlib.suppress(OSError, NotImplementedError):  # Compile without the lock, then.
            self.until_saved.enter_context(filelock.FileLock(path, timeout=_PATIENCE))
        return self._load_if_sound(signature, context)

    def _load_if_sound(self, signature: Any, context: Any) -> Any:
        key = self._index_key(signature, context.codegen())
        for file in self._files:
            with contextlib.suppress(Exception):  # Unpickling a damaged file can raise anything.
                found = (stored := file.load(key)) and self._impl.rebuild(context, stored)
                # The index is written first, so after a failed save it may name other types' code.
                if found and found.signature.args == tuple(normalize_signature(signature)[0]):
                    return found
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # The disk is full, say: carry on without the cache.
            try:
                self._cache_file._load_index()
            except Exception:
                self.flush()
            super().save_overload(signature, compiled)


def can_be_kept() -> bool:
    """Whether there is a writable folder for the package's compiled code."""
    return not isinstance(_Store(can_be_kept).locator, _Unwritable)


def _announce(function: Any, remark: str) -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"Compiling {function.__module__}.{function.__name__}; {remark}.", file=sys.stderr)


def fingerprint(entry: Any) -> str:
    """Changes with every kernel that `entry` reaches, in any folder, and with their constants."""
    tools = (Path(__file__).with_name(name) for name in ("jit.py", "compiler.py"))
    parts = [*(tool.read_text("utf-8") for tool in tools), *_parts(entry, (), set())]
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
