"""A shorter way through numba, on which a kernel becomes machine code about once.

Left alone, numba optimises each kernel, emits its machine code, and does both again inside every
caller, and every caller's caller. Here kernels wait as LLVM code until an entry needs them.
"""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags

_BULK = 16
"""A kernel that brings so many others along is built apart, once for all entries of a process."""


class _Library(JITCodeLibrary):
    _final_module: Any
    _linking_libraries: list[Any]

    def _optimize_functions(self, module: Any) -> None:
        """A first tidying, which all callers share."""
        module.data_layout = self._codegen._data_layout
        for function in _defined(module):
            passes = self._passes(level=1)
            passes.getFunctionPassManager().run(function, passes)

    def _passes(self, level: int) -> Any:
        tuning = llvm.create_pipeline_tuning_options(speed_level=level)
        tuning.loop_unrolling = False  # It takes time and gains none.
        return llvm.create_pass_builder(self._codegen._tm, tuning)


class _KernelLibrary(_Library):
    """Keeps a kernel as LLVM code for its callers to link."""

    pasted: bool

    def finalize(self) -> None:
        self.code = self._final_module
        self.bulky = not self.pasted and len(_reached(self, skip_bulky=True)) >= _BULK
        # All that numba needs in memory is the variable for the kernel's Python objects.
        shared = [v for v in self.code.global_variables if v.linkage == llvm.Linkage.common]
        self._final_module = llvm.parse_assembly("\n".join(map(str, shared)))
        self._finalize_final_module()

    @functools.cached_property
    def built(self) -> "_EntryLibrary":
        library = _EntryLibrary(self._codegen, self.name)
        library._final_module = self.code.clone()
        library._linking_libraries = self._linking_libraries
        library.enable_object_caching()
        library.finalize()
        return library

    def _get_module_for_linking(self) -> Any:
        """For a caller that is a plain numba function."""
        module = self.code.clone()
        _link(module, _reached(self, skip_bulky=False), llvm.Linkage.linkonce_odr)
        return module


class _EntryLibrary(_Library):
    """Machine code, which calls that of its `parts`."""

    def finalize(self) -> None:
        reached = _reached(self, skip_bulky=False)
        self.parts = [other.built for other in reached if getattr(other, "bulky", False)]
        self._dynamic_globals += [name for part in self.parts for name in part._dynamic_globals]
        module, passes = self._final_module, self._passes(level=3)
        own = [function.name for function in _defined(module)]
        # Knowing every caller, LLVM drops the error codes and unused arguments of the kernels.
        _link(module, _reached(self, skip_bulky=True), llvm.Linkage.internal)
        for function in _defined(module):
            if function.name in own:
                function.linkage = llvm.Linkage.external
            else:  # Under the kernel's name, a plain numba function would call this changed copy.
                function.name += ".copy"
        _aside(lambda: passes.getModulePassManager().run(module, passes))
        _aside(self._finalize_final_module)


def _defined(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


def _reached(library: Any, skip_bulky: bool) -> list[Any]:
    """The libraries that one calls, however indirectly, each after those that it calls itself."""
    found: dict[Any, None] = {}

    def visit(caller: Any) -> None:
        for other in caller._linking_libraries:
            if not isinstance(other, _KernelLibrary):  # It holds all that it calls.
                found[other] = None
            elif other not in found and not (skip_bulky and other.bulky):
                visit(other)
                found[other] = None

    visit(library)
    return list(found)


def _link(module: Any, libraries: list[Any], linkage: Any) -> None:
    for other in reversed(libraries):
        code = other.code if isinstance(other, _KernelLibrary) else other._get_module_for_linking()
        module.link_in(code, preserve=True)
    for function in _defined(module):
        function.linkage = linkage


def _aside(work: Callable[[], object]) -> None:
    """LLVM is deaf to Ctrl-C for seconds, so it works on a thread that can be left behind."""
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not outcome.done():
        wait([outcome], 0.1)  # On Windows, a signal does not end a wait.
    outcome.result()


class _Flags(Flags):
    """numba looks every operator up under these options, and is slow to compare them."""

    def __hash__(self) -> int:
        return 0

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Flags) and bool(self._values == other._values)


class _Types(tuple[Any, ...]):
    """numba spells the arguments' types out before every pass, and records are long."""

    def __str__(self) -> str:
        return "(...)"


class KernelCompiler(Compiler):
    library: Any = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.flags, state.args = _Flags(state.flags), _Types(state.args)
        state.library = self.library(state.targetctx.codegen(), function.__qualname__)
        state.library.pasted = state.flags.forceinline
        state.library.enable_object_caching()
        return super().compile_extra(function)


class EntryCompiler(KernelCompiler):
    library = _EntryLibrary
