"""How kernels are compiled and cached, and the few machine instructions they need."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])

Struct = Any
"""One element of a structured array. Kernels get it by reference and use its fields by name."""

Array = np.ndarray[Any, Any]

# Kernels never allocate, so they can do without numba's reference counting (`_nrt`).
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parents[1]
_GAMES = ("american", "robbers")


def _inner(function: F, forceinline: bool) -> F:
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=forceinline, **_OPTIONS)(function)
    name, template_for = function.__qualname__, compiled.get_call_template

    def widened(kind: Any) -> Any:
        kind = numba.types.unliteral(kind)
        return numba.int64 if isinstance(kind, numba.types.Integer) and kind.signed else kind

    def template(args: Any, kws: Any) -> Any:
        # Left alone, numba compiles a kernel again for every constant and integer width it gets.
        args = tuple(map(widened, args))
        # It also names machine code by counters of the compiling process. Code for one game that
        # was cached by one process could then take the place of the other game's, from another.
        function.__qualname__ = f"{name}_{zlib.crc32(str(args).encode()):x}"
        return template_for(args, kws)

    compiled.get_call_template = template
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile a function that only other kernels call."""
    return _inner(function, forceinline=False)


def inlined(function: F) -> F:
    """Compile a small function that only other kernels call, and paste it into them."""
    return _inner(function, forceinline=True)


def entry(function: F) -> F:
    """Compile a function that Python calls, and keep its machine code on disk.

    numba notices a change only in the function's own file, and would go on running old code after
    a change in a kernel that it calls. So the cache is named after the sources of the function's
    own folder, of this one, and of the game that its name or its module's name mentions.
    """
    own_folder = Path(function.__code__.co_filename).parent
    games = [game for game in _GAMES if game in function.__module__ + function.__qualname__]
    folders = {own_folder, *(_PACKAGE / name for name in ("_core", *games))}
    function.__qualname__ += f"_{sum(map(_fingerprint, folders)):x}"
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No folder is writable: compile in every process.
        return cast(F, numba.njit(**_OPTIONS)(function))


@functools.cache
def _fingerprint(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))


def _instruction(emit: Callable[..., Any]) -> Callable[[int], int]:
    def typed(_context: Any, _bits: Any) -> Any:
        return numba.int64(numba.int64), lambda _c, builder, _s, args: emit(builder, args[0])

    return cast(Callable[[int], int], intrinsic(typed))


count = _instruction(lambda builder, bits: builder.ctpop(bits))
"""The number of bits set."""

lowest = _instruction(lambda builder, bits: builder.cttz(bits, numba.core.cgutils.false_bit))
"""The index of the lowest bit set."""


def row_viewer(dtype: np.dtype[Any]) -> Callable[[Array], Struct]:
    """A kernel that gives a contiguous row of `dtype.itemsize` bytes the fields of `dtype`."""
    record = numba.from_dtype(dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row = context.make_array(signature.args[0])(context, builder, args[0])
        return builder.bitcast(row.data, context.get_value_type(record))

    def typed(_context: Any, row: Any) -> Any:
        return record(row), emit

    return cast(Callable[[Array], Struct], intrinsic(typed))
