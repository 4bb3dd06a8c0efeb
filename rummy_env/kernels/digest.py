"""A digest of everything that numba could read while it compiles a function.

numba freezes globals, closures and registered extensions into machine code, so all of them count.
Comments and docstrings do not.
"""

import ast
import contextlib
import dis
import enum
import functools
import hashlib
import os
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import datamodel, imputils
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.typing import templates
from numba.np.ufunc.dufunc import DUFunc

_OURS = ("rummy_env", "rummy_agents", "rummy_training")
_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes)
_LOADS_OF_FIRST_CONSTANT = [bytes((opcode, 0)) for opcode in dis.hasconst if opcode < 256]


def fingerprint(function: Any, salt: str = "") -> str | None:
    """The digest, or None if the function reaches an object whose state cannot be read."""
    walk = _Walk()
    try:
        walk.visit([salt, _tools(), np.__version__, function])
        # An overload of an operator or a method is reached without being named. So all the
        # extensions count, except that users' cannot change a kernel that is wholly built in.
        built_in = walk.packages.issubset(_OURS)
        walk.visit([parts for home, parts in _extensions() if home in _OURS or not built_in])
    except Exception:  # An object may raise anything when it is asked for its state.
        return None
    return walk.digest.hexdigest()[:16]


class _Walk:
    """Hashes a graph of objects. Of a module, only the attributes that some code names count."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self.packages: set[str] = set()
        self.names: set[str] = set()
        self.modules: dict[ModuleType, set[str]] = {}  # with the attributes already visited
        self.met: dict[int, tuple[int, Any]] = {}  # Holding an object keeps its id from reuse.

    def visit(self, root: Any) -> None:
        waiting = deque([root])
        while waiting:
            while waiting:
                waiting += self._enter(waiting.popleft())
            for module, visited in self.modules.items():
                new = sorted(self.names.intersection(vars(module)) - visited)
                visited.update(new)
                waiting += [(module.__name__, name, vars(module)[name]) for name in new]

    def _enter(self, value: Any) -> list[Any]:
        kind, inner = type(value), []
        if kind in _PLAIN:
            text = repr(value)
        elif kind is not tuple and id(value) in self.met and not _is_data(value):
            text = f"#{self.met[id(value)][0]}"
        else:
            if kind is not tuple and not _is_data(value):
                self.met[id(value)] = len(self.met), value
            inner = self._parts(value)
            text = f"{kind.__name__}/{len(inner)}"
        self.digest.update(f"{text}\n".encode())
        return inner

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (tuple, list):
            return list(value)
        if type(value) in (dict, MappingProxyType):
            return list(value.items())
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            data = hashlib.sha256(value.tobytes()).digest()
            return [repr(value.dtype), value.shape, value.strides, data]
        if isinstance(value, np.dtype):
            return [repr(value)]
        if isinstance(value, ModuleType):
            if not _is_library(value.__name__):
                self.modules[value] = set()
            return [value.__name__]
        if isinstance(value, CodeType):
            return _code_parts(value)
        if isinstance(value, enum.EnumType):
            return [(name, member.value) for name, member in value.__members__.items()]  # type: ignore[var-annotated]
        if isinstance(value, enum.Enum):
            return [type(value), value.value]
        if isinstance(value, FunctionType) and not _is_library(_home(value)):
            return self._function_parts(value)
        if isinstance(value, type) and hasattr(value, "class_type"):  # a jitclass
            return [value.class_type]
        if isinstance(value, type) and not _is_library(value.__module__):
            own = [item for item in vars(value).items() if _is_behaviour(*item)]
            return [value.__qualname__, value.__bases__, own]
        if isinstance(value, type | FunctionType):
            return [value.__module__, value.__qualname__, getattr(value, "__wrapped__", None)]
        return _object_parts(value)

    def _function_parts(self, function: FunctionType) -> list[Any]:
        names, scope = list(_names(function.__code__)), function.__globals__
        self.names.update(names)
        self.packages.add(_home(function).partition(".")[0])
        used = {name: scope[name] for name in names if name in scope and name != "__doc__"}
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        imported = [sys.modules[name] for name in _imports(function.__code__, scope)]
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, defaults, used, cells, imported, vars(function)]


def _is_data(value: Any) -> bool:
    """Whether equal values are one object only by chance, so that identity must not count."""
    return isinstance(value, np.dtype | np.generic | frozenset)


def _code_parts(code: CodeType) -> list[Any]:
    constants = code.co_consts
    first_is_used = any(load in code.co_code for load in _LOADS_OF_FIRST_CONSTANT)
    if constants and isinstance(constants[0], str) and not first_is_used:
        constants = constants[1:]  # the docstring
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    names = " ".join([*arguments, "/", *code.co_names])
    return [code.co_code + code.co_exceptiontable, names, *constants]


def _object_parts(value: Any) -> list[Any]:
    if isinstance(value, Dispatcher):
        fixed = [] if value._can_compile else list(map(str, value.nopython_signatures))
        return [value.py_func, str(sorted(value.targetoptions.items())), value.locals, fixed]
    if isinstance(value, DUFunc):
        return [value._dispatcher.py_func, value.types if value._frozen else None]
    if isinstance(value, _Intrinsic):
        return [value._defn]
    if isinstance(value, numba.types.ClassType):
        return [value.struct, value.jit_methods, value.jit_props, value.jit_static_methods]
    if isinstance(value, numba.types.Type):
        return [type(value), value.name]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if hasattr(value, "__wrapped__"):  # a static method, or a function behind a cache
        return [value.__wrapped__]
    if isinstance(value, np.ufunc):
        return [value.__name__]
    state = value.__reduce_ex__(4)  # what `copy` would take from it
    if isinstance(state, str):
        return [state]
    return [list(part) if isinstance(part, Iterator) else part for part in state]


def _is_behaviour(name: str, value: Any) -> bool:
    """Whether an attribute of a class is more than Python's own bookkeeping."""
    special = name.startswith(("__", "_abc_"))
    return isinstance(value, FunctionType | staticmethod | classmethod) or not special


def _names(code: CodeType) -> Iterator[str]:
    """The names in the code, and the strings that it could pass to `getattr`."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
        elif isinstance(constant, str) and "getattr" in code.co_names:
            yield constant


def _imports(code: CodeType, scope: dict[str, Any]) -> Iterator[str]:
    """Import the modules that an overload imports inside its body, and name them."""
    if dis.opmap["IMPORT_NAME"] in code.co_code[::2]:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, wanted, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                yield __import__(step.argval, scope, None, wanted.argval, level.argval).__name__
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports(constant, scope)


def _home(value: Any) -> str:
    """The module in which a function or class was written, whatever `functools.wraps` says."""
    is_function = isinstance(value, FunctionType)
    return str(value.__globals__.get("__name__") if is_function else value.__module__)


@functools.cache
def _is_library(module: str) -> bool:
    """Whether the module is part of Python, numpy or numba, whose versions stand for their code."""
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:  # A user's file may have taken the name.
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return not file.endswith(".py") or file.startswith(os.path.dirname(os.__file__))
    return package in ("numba", "llvmlite", "numpy")


def _extensions() -> Iterator[tuple[str, list[Any]]]:
    """The overloads, typing rules, lowerings and data models that were added to numba."""
    typing, lowering = templates.builtin_registry, imputils.builtin_registry
    rows: list[Any] = [
        (code, vars(template).get("key"), vars(template).get("_attr"), options)
        for template in (*typing.functions, *typing.attributes)
        for options in [vars(template).get("_jit_options")]
        for code in _added_code(template)
    ]
    tables = lowering.functions, lowering.getattrs, lowering.setattrs, lowering.casts
    for row in (row for table in (*tables, lowering.constants) for row in table):
        if row[0] is not row[1]:  # An intrinsic adds such a row whenever it is compiled.
            rows += [(code, *row[1:]) for code in _added_code(row[0])]
    for kind, model in datamodel.default_manager._handlers.items():
        rows += [(code, kind) for code in _added_code(model)]
    for code, *rest in rows:
        if _home(code) != f"{__package__}.jit":
            yield _home(code).partition(".")[0], [code, *rest]


@functools.cache
def _added_code(holder: Any) -> list[Any]:
    """The functions from outside numba that one of its templates or wrappers holds."""
    members = vars(holder).values() if isinstance(holder, type) else [holder]
    found = [member.__func__ if isinstance(member, staticmethod) else member for member in members]
    found = [member for member in found if isinstance(member, FunctionType)]
    for wrapper in [function for function in found if _is_library(_home(function))]:
        for cell in wrapper.__closure__ or ():
            with contextlib.suppress(ValueError):  # The cell is empty.
                found.append(cell.cell_contents)
    return [x for x in found if isinstance(x, FunctionType) and not _is_library(_home(x))]


@functools.cache
def _tools() -> str:
    """The code of the two files that decide how kernels are compiled, without their prose."""
    trees = [
        ast.parse(Path(__file__).with_name(name).read_bytes()) for name in ("jit.py", "compiler.py")
    ]
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [line for line in body if not _is_prose(line)]
    return "".join(map(ast.dump, trees))


def _is_prose(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
