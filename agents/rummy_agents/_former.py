"""The references that stand for a user's own code: `module:Class`, a class or an object."""

import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from rummy_agents.agent import Adapter
from rummy_env._util.files import printable

CLASS_PATH = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<name>\w[\w.]*)")


class Named(str):
    """A class or an object with the text that stands for it, for settings that are stored."""

    target: Any

    def __new__(cls, text: str, target: Any = None) -> Self:
        named = super().__new__(cls, text)
        named.target = target
        return named

    def __deepcopy__(self, memo: Any) -> Self:
        return self


Adopted = Adapter


def is_object(reference: object) -> bool:
    return hasattr(reference, "act") and not isinstance(reference, type)


def code_of(reference: Any) -> Any:
    """The class, function or object that a reference stands for; None for a name or a file."""
    if isinstance(reference, Named):
        return reference.target
    if isinstance(reference, str | os.PathLike):
        text = os.path.expanduser(reference)
        match = None if os.path.isfile(text) else CLASS_PATH.fullmatch(text)
        if re.fullmatch(r"<.+ in Python( #\d+)?>", text):
            raise ValueError(f"{printable(text)} cannot be loaded: pass it from Python again")
        if match is None:
            return None
        reference = import_from(match["module"], match["name"])
    if not (is_object(reference) or callable(reference)):
        raise ValueError(f"{printable(repr(reference))} is not an agent: it has no act method")
    return reference


def with_network(reference: Any) -> tuple[Any, dict[str, str]]:
    """`PATH@module:Class` as a checkpoint and its `network`; any other reference as it is."""
    if isinstance(reference, str) and not isinstance(reference, Named):
        path, _, network = reference.rpartition("@")
        if CLASS_PATH.fullmatch(network) and os.path.exists(os.path.expanduser(path)):
            return path, {"network": network}
    return reference, {}


def class_path(code: Any) -> str | None:
    """`module:Class`, if importing that gives this class or function."""
    module, name = getattr(code, "__module__", ""), getattr(code, "__qualname__", "")
    found = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return f"{module}:{name}" if found is code else None


def as_text(reference: Any, taken: Container[str] = ()) -> str:
    """Any reference as text, not among `taken`, that `make` turns into the same agent."""
    if isinstance(reference, str | os.PathLike):
        return reference if isinstance(reference, str) else os.fspath(reference)
    name = getattr(code_of(reference), "__name__", type(reference).__name__)
    text, number = class_path(reference) or f"<{name} in Python>", 1
    while text in taken:
        number += 1
        text = f"<{name} in Python #{number}>"
    return Named(text, reference)


def build(
    code: Any, variant: str, seed: int | None, rules: Mapping[str, Any], own: Mapping[str, Any]
) -> Any:
    """An object as it is, or what a class gives for the game, seed and rules that it asks for."""
    if is_object(code) and own:
        shown = "".join(f" {key}={value!r}" for key, value in own.items())
        raise ValueError(f"an agent that is already built takes no options:{printable(shown)}")
    player = code if is_object(code) else _call(code, variant, seed, rules, own)
    name = type(player).__name__
    if not callable(getattr(player, "act", None)):
        raise ValueError(f"{name} has no act(observation, action_mask) method")
    if (made_for := getattr(player, "variant", variant)) != variant:
        raise ValueError(f"{name} was made for {made_for!r}: it plays {made_for}, not {variant}")
    return player


def explain(error: BaseException) -> str:
    return printable(f"{type(error).__name__}: {error}", limit=500)


def is_out_of_memory(error: BaseException) -> bool:
    """On a CPU, torch has no class of its own for this."""
    said = isinstance(error, RuntimeError) and re.search("allocate|out of memory", str(error))
    return isinstance(error, MemoryError) or bool(said)


def hook_name(kind: str, function: Any) -> str:
    name = getattr(function, "__name__", type(function).__name__)
    return f"the {kind} function {printable(name)}"


@contextmanager
def naming_errors(name: str, besides: Any = ()) -> Iterator[None]:
    """Turn what a user's code raises into a ValueError that says whose code it was."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if is_out_of_memory(error) or isinstance(error, besides):
            raise
        raise ValueError(f"{name} raised {explain(error)}") from error


def _call(
    factory: Callable[..., Any],
    variant: str,
    seed: int | None,
    rules: Mapping[str, Any],
    own: Mapping[str, Any],
) -> Any:
    with naming_errors(f"building {printable(getattr(factory, '__name__', factory))}"):
        parameters = inspect.signature(factory).parameters
        kinds = {parameter.kind for parameter in parameters.values()}
        offered = {"variant": variant, "seed": seed, **rules}
        wanted = {name: value for name, value in offered.items() if name in parameters}
        if inspect.Parameter.VAR_KEYWORD in kinds:
            wanted |= {"variant": variant, "seed": seed}
        return factory(**{**wanted, **own})


def import_from(module: str, name: str = "") -> Any:
    """A module or a .py file, or its object `name`. The working folder is searched first."""
    folder, module_name = Path.cwd(), module
    if module.endswith(".py"):
        file = Path(module).resolve(strict=True)
        folder, module_name = file.parent, file.stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        found: Any = importlib.import_module(module_name)
        if module.endswith(".py") and Path(found.__file__).resolve() != file:
            raise ImportError(f"{found.__file__} has the same module name; rename the file")
        for part in name.split(".") if name else ():
            found = getattr(found, part)
    except (Exception, SystemExit) as error:
        shown = printable(f"{module}:{name}" if name else module)
        raise ValueError(f"cannot load {shown}: {explain(error)}") from error
    return found
