"""A shorter way through numba: an entry and all its kernels become machine code once, together.

Left alone, numba optimises each kernel, emits its machine code, and does both again inside every
caller, and every caller's caller.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _KernelLibrary(JITCodeLibrary):
    """Keeps a kernel as LLVM code for its callers to link."""

    _final_module: Any

    def finalize(self) -> None:
        # All that numba needs in memory is the variable for the kernel's Python objects.
        self.code = self._final_module
        shared = [v for v in self.code.global_variables if v.linkage == llvm.Linkage.common]
        self._final_module = llvm.parse_assembly("\n".join(map(str, shared)))
        self._finalize_final_module()

    def _get_module_for_linking(self) -> Any:
        """For a caller that is a plain numba function."""
        module = self.code.clone()
        _link(module, self, llvm.Linkage.linkonce_odr)
        return module


class _EntryLibrary(JITCodeLibrary):
    def finalize(self) -> None:
        module = self._final_module
        own = [function.name for function in module.functions if not function.is_declaration]
        # Knowing every caller, LLVM drops the error codes and unused arguments of the kernels.
        _link(module, self, llvm.Linkage.internal)
        for name in own:
            module.get_function(name).linkage = llvm.Linkage.external
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_unrolling = False  # It takes time and gains none.
        passes = llvm.create_pass_builder(self._codegen._tm, tuning)
        _aside(lambda: passes.getModulePassManager().run(module, passes))
        _aside(self._finalize_final_module)


def _reached(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    """The libraries that one calls, however indirectly, each after those that it calls itself."""
    for other in library._linking_libraries:
        if other not in found and isinstance(other, _KernelLibrary):
            _reached(other, found)
        found[other] = None
    return found


def _link(module: Any, library: Any, linkage: Any) -> None:
    for other in reversed(_reached(library, {})):
        code = other.code if isinstance(other, _KernelLibrary) else other._get_module_for_linking()
        module.link_in(code, preserve=True)
    for function in module.functions:
        if not function.is_declaration:
            function.linkage = linkage


def _aside(work: Callable[[], None]) -> None:
    """LLVM is deaf to Ctrl-C for seconds, so it works on a thread that can be left behind."""
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not outcome.done():
        wait([outcome], 0.1)  # On Windows, a signal does not end a wait.
    outcome.result()


class KernelCompiler(Compiler):
    library: Any = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class EntryCompiler(KernelCompiler):
    library = _EntryLibrary
