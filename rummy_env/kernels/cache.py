"""Keeping an entry's machine code on disk, under a digest of everything that goes into it."""

import contextlib
import gc
import inspect
import itertools
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile, NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.sigutils import normalize_signature

from rummy_env.kernels.digest import fingerprint

STOCK = os.environ.get("RUMMY_STOCK_NUMBA", "0") not in ("", "0")
"""Whether to compile with numba's own pipeline in place of `compiler`."""

_PATIENCE = 600  # Seconds to wait for another process's compiler, which may have been suspended.
_NO_FOLDER = "no folder for a cache is writable"
_CHOSEN, _BESIDE_SOURCE, _USERS = CompileResultCacheImpl._locator_classes[:3]


@contextlib.contextmanager
def stable_record_names() -> Iterator[None]:
    """While a kernel compiles, name record types in machine code by their fields.

    numba numbers them in the order in which a process meets them, so code cached by one process
    could take the place of another's. The lock keeps other threads from seeing the change.
    """
    record = numba.types.Record
    with global_compiler_lock:
        before = record.mangling_args
        record.mangling_args = property(lambda r: ("Record", (zlib.crc32(r.name.encode()),)))
        try:
            yield
        finally:
            record.mangling_args = before


class CachedEntry(CPUDispatcher):
    _cache: Any
    _why_not_cached = _NO_FOLDER

    def compile(self, signature: Any) -> Any:
        """Name the cache after all that the entry reaches: numba watches only its own file."""
        with stable_record_names(), contextlib.ExitStack() as until_saved:
            if gc.isenabled():  # The compiler makes millions of objects and drops few.
                until_saved.callback(gc.enable)
                gc.disable()
            if not self.overloads:
                self._open_cache()
            if isinstance(self._cache, _Cache):
                self._cache.until_saved = until_saved
            elif tuple(normalize_signature(signature)[0]) not in self.overloads:
                _announce(self.py_func, self._why_not_cached)
            return super().compile(signature)

    def _open_cache(self) -> None:
        digest = fingerprint(self.py_func, salt="stock" * STOCK)
        if digest is None:
            self._cache = NullCache()
            self._why_not_cached = "it is not cached, as it uses an object that cannot be hashed"
            return
        self.py_func.__qualname__ = f"{self.py_func.__name__}_{digest}"
        with contextlib.suppress(RuntimeError):  # The function is in no file.
            self._cache = _Cache(self.py_func)


class _Unwritable(_USERS):  # type: ignore[misc, valid-type]
    """The last resort. Without it numba has no cache at all, not even to read."""

    def ensure_cache_path(self) -> None:
        pass


class _Store(CompileResultCacheImpl):
    """An entry's file also holds the machine code of its parts."""

    _locator_classes = (*CompileResultCacheImpl._locator_classes, _Unwritable)

    def reduce(self, compiled: Any) -> Any:
        parts = (
            [] if STOCK else [part.serialize_using_object_code() for part in compiled.library.parts]
        )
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
