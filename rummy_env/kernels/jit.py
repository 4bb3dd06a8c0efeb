"""How kernels are compiled and cached, and the few machine instructions they need.

Only this module, `cache`, `digest` and `compiler` use numba's internals. tests/kernels checks what
they assume.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.cgutils import alloca_once_value, false_bit, intp_t
from numba.core.compiler import Compiler
from numba.core.imputils import RefType, iternext_impl
from numba.core.registry import CPUDispatcher
from numba.core.types import Integer
from numba.extending import lower_builtin, models, register_model, type_callable

from rummy_env.kernels.cache import STOCK, CachedEntry, stable_record_names
from rummy_env.kernels.interpreted import Fields, interpreted

__all__ = ["Array", "Struct", "each", "entry", "inlined", "kernel", "lsb", "popcount"]
__all__ += ["row_viewer", "thread_scratch"]

F = TypeVar("F", bound=Callable[..., Any])

Struct = Any
"""One element of a structured array. Kernels get it by reference and use its fields by name."""

Array = np.ndarray[Any, Any]

# Kernels never allocate, so they can do without numba's reference counting (`_nrt`).
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

if STOCK:  # `compiler` is not even imported, in case that is what fails.
    KernelCompiler = EntryCompiler = Compiler
else:
    from rummy_env.kernels.compiler import EntryCompiler, KernelCompiler  # type: ignore[no-redef]


class _Kernel(CPUDispatcher):
    def __call__(self, *args: Any) -> Any:
        return self.py_func(*args)

    def compile(self, signature: Any) -> Any:
        with stable_record_names():
            return super().compile(signature)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Left alone, numba compiles a kernel again for every constant and integer width."""
        kinds = map(numba.types.unliteral, args)
        widened = tuple(numba.int64 if k in numba.types.signed_domain else k for k in kinds)
        return super().get_call_template(widened, kws)


def _compiled(function: F, kind: type, compiler: type, **options: Any) -> F:
    compiled = numba.njit(**_OPTIONS, **options, pipeline_class=compiler)(function)
    if compiled is not function:
        compiled.__class__ = kind
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile a function for other kernels. Called from Python, it runs as plain Python."""
    # Left out, `forceinline` would be inherited from a caller.
    return _compiled(function, _Kernel, KernelCompiler, no_cpython_wrapper=True, forceinline=False)


def inlined(function: F) -> F:
    """Like `kernel`, but always inlined into its callers. Use it for small functions."""
    return _compiled(function, _Kernel, KernelCompiler, no_cpython_wrapper=True, forceinline=True)


def entry(function: F) -> F:
    """Compile a function that Python calls, and keep its machine code on disk."""
    if numba.config.DISABLE_JIT:
        return cast(F, interpreted(function))
    return _compiled(function, CachedEntry, EntryCompiler)


def for_types_of(function: F, *arguments: Any) -> F:
    """An entry that no longer looks at its arguments' types, which must always be those given."""
    compiled: Any = function
    if numba.config.DISABLE_JIT:
        return function
    return cast(F, compiled.compile(tuple(map(numba.typeof, arguments))))


def _instruction(result: Any, takes: Any, emit: Callable[..., Any]) -> Callable[[F], F]:
    """Let kernels call a function of one argument as `emit(context, builder, type, value)`."""

    def teach(function: F) -> F:
        type_callable(function)(lambda _: lambda value: result)
        lower_builtin(function, takes)(lambda c, b, sig, args: emit(c, b, sig.args[0], args[0]))
        return function

    return teach


def _on_bits(emit: Callable[..., Any], result: Any = numba.int64) -> Callable[[F], F]:
    return _instruction(result, Integer, lambda c, b, t, x: emit(b, c.cast(b, x, t, numba.int64)))


@_on_bits(lambda builder, bits: builder.ctpop(bits))
def popcount(bits: int) -> int:
    """The number of bits set."""
    return (int(bits) % 2**64).bit_count()


@_on_bits(lambda builder, bits: builder.cttz(bits, false_bit))
def lsb(bits: int) -> int:
    """The index of the lowest bit set; 64 if there is none."""
    return (int(bits & -bits).bit_length() or 65) - 1


class _Bits(numba.types.SimpleIteratorType):
    """A pointer to the bits that a loop has yet to visit."""


register_model(_Bits)(lambda dmm, kind: models.PrimitiveModel(dmm, kind, intp_t.as_pointer()))


@lower_builtin("iternext", _Bits)
@iternext_impl(RefType.UNTRACKED)
def _next_bit(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    bits = builder.load(args[0])
    result.set_valid(builder.icmp_signed("!=", bits, bits.type(0)))
    result.yield_(builder.cttz(bits, false_bit))
    builder.store(builder.and_(bits, builder.sub(bits, bits.type(1))), args[0])


@_on_bits(alloca_once_value, _Bits("bits", numba.int64))
def each(board: int) -> list[int]:
    """The indices of the bits set, lowest first: `for card in each(board)`."""
    return [lsb(board), *each(board & board - 1)] if board else []


def row_viewer(dtype: np.dtype[Any]) -> Callable[[Array], Struct]:
    """A kernel that gives a contiguous row of `dtype.itemsize` bytes the fields of `dtype`."""
    record = numba.from_dtype(dtype)

    def emit(context: Any, builder: Any, kind: Any, row: Any) -> Any:
        data = context.make_array(kind)(context, builder, row).data
        return builder.bitcast(data, context.get_value_type(record))

    def view(row: Any) -> Struct:
        return Fields(row.raw[: dtype.itemsize // row.raw.itemsize].view(dtype)[0])

    return _instruction(record, numba.types.Array, emit)(view)


_LANES = 32  # Wider vectors make some processors lower their clock, for Python's code too.


def bit_adder(size: int) -> Callable[[Array, int], None]:
    """A kernel that adds the lowest `size` bits of a number to as many int8 counts, all at once.

    A loop over the bits would end at a point that the processor cannot foresee.
    """

    def add_bits(counts: Array, bits: int) -> None:
        for place in each(bits):
            counts[place] += 1

    @type_callable(add_bits)
    def typer(_: Any) -> Any:
        def result(counts: Any, bits: Any) -> Any:
            fits = (counts.dtype, counts.ndim, counts.layout) == (numba.int8, 1, "C")
            return numba.void if fits else None

        return result

    @lower_builtin(add_bits, numba.types.Array, Integer)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        octets = context.cast(builder, args[1], signature.args[1], numba.int64)
        octets = builder.bitcast(octets, ir.VectorType(ir.IntType(8), 8))
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        for start in range(0, size, _LANES):
            part = range(start, min(start + _LANES, size))
            lanes, places = (ir.VectorType(ir.IntType(width), len(part)) for width in (8, 32))
            bits = builder.shuffle_vector(octets, octets, places([n // 8 for n in part]))
            bits = builder.and_(bits, lanes([1 << n % 8 for n in part]))
            ones = builder.zext(builder.icmp_unsigned("!=", bits, lanes(None)), lanes)
            counts = builder.bitcast(builder.gep(data, [intp_t(start)]), lanes.as_pointer())
            builder.store(builder.add(builder.load(counts, align=1), ones), counts, align=1)
        return context.get_dummy_value()

    return add_bits


_threads = threading.local()


def thread_scratch(dtype: np.dtype[Any]) -> Array:
    """The calling thread's own one-element array of a module-level `dtype`, to work in."""
    arrays: dict[Any, Array] = _threads.__dict__
    try:
        return arrays[id(dtype)]
    except KeyError:
        return arrays.setdefault(id(dtype), np.zeros(1, dtype))
