"""A user's own agents: files, importable classes, and code that was passed in Python."""

import functools
import importlib
import inspect
import os
import re
import sys
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Self

from rummy_agents import registry
from rummy_agents.agent import Adapter, Agent, is_player
from rummy_agents.networks import trained
from rummy_agents.sources.base import (
    AGENT_FILE,
    CODE_TEXT,
    Options,
    Source,
    check_options,
)
from rummy_agents.user_code import bundle, importing, isolation
from rummy_agents.user_code.errors import loading, naming_errors
from rummy_agents.user_code.fingerprint import Fingerprint
from rummy_env._util.files import printable, user_path


class Code(Source):
    """A class, a function that returns an agent, an object with `act`, or a torch module."""

    uses_rules = True

    def build(self, variant: str, seed: int | None, rules: Options, options: Options) -> Agent:
        code = self.code()
        if importing.is_torch_module(code) and not is_player(code):
            check_options(type(code).__name__, variant, options, ["temperature"])
            agent = trained.module_agent(variant, code, seed)
            return agent.at_temperature(options.get("temperature", 0))
        if is_player(code) and options:
            shown = printable(", ".join(options))
            raise ValueError(f"an agent that is already built takes no options, but got {shown}")
        if not (is_player(code) or callable(code)):
            raise ValueError(f"{printable(repr(code))} is not an agent: it has no act method")
        player = code if is_player(code) else _call(code, variant, seed, rules, options)
        name = type(player).__name__
        if not callable(getattr(player, "act", None)):
            raise ValueError(f"{name} has no act(observation, action_mask) method")
        if (own := getattr(player, "variant", variant)) != variant:
            raise ValueError(f"{name} was made for {own!r}: it plays {own}, not {variant}")
        if not isinstance(player, Agent):
            return Adapter(player, variant, seed)
        if not hasattr(player, "spec"):  # Its `__init__` did not call that of `Agent`.
            vars(player).update(vars(Agent(variant, seed)) | vars(player))
        return player


class File(Code):
    """`ann.py`, `ann.py:Class` or a folder with `agent.py`. It has its modules to itself."""

    def __init__(self, text: str, path: str, name: str) -> None:
        super().__init__(text)
        self.path, self.name = Path(os.path.abspath(user_path(path))), name
        self.is_folder = os.path.isdir(self.path)
        if self.path.name == AGENT_FILE and not name:
            self.path, self.is_folder = self.path.parent, True

    @classmethod
    def claim(cls, value: Any) -> Self | None:
        if not isinstance(value, str):
            return None
        path, _, name = value.rpartition(":")
        if not re.fullmatch(r"\w[\w.]*", name) or not path or os.path.exists(user_path(value)):
            path, name = value, ""
        is_code = path.lower().endswith(".py") or os.path.isfile(user_path(path) / AGENT_FILE)
        return cls(value, path, name) if is_code else None

    @functools.cached_property
    def files(self) -> bundle.Bundle:
        if not os.path.isfile(self.path / AGENT_FILE if self.is_folder else self.path):
            raise ValueError(f"cannot load {printable(self.text)}: there is no such file")
        if self.is_folder:
            return bundle.of_folder(self.path, AGENT_FILE)
        return bundle.of_files(self.path.parent, self.path.name, [self.path])

    @property
    def label(self) -> str:
        return self.name or (self.path.name if self.is_folder else self.path.stem)

    def identity(self, variant: str) -> tuple[str, str]:
        return f"{Path(self.files.module).stem}:{self.name}", self.files.digest

    def absolute_text(self) -> str:
        return f"{self.path}:{self.name}" if self.name else str(self.path)

    def read(self) -> None:
        self.files  # noqa: B018

    def code(self) -> Any:
        files = self.files
        with loading(self.text):
            module = isolation.load(files)
            if self.name:
                return importing.member(module, self.name)
        return _only_agent(module, self.text)


class Imported(Code):
    """`module:Class`, imported as Python would."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.module, _, self.name = text.partition(":")
        self.can_be_stored = self.module != "__main__"
        self._held: Object | None = None

    @classmethod
    def claim(cls, value: Any) -> Self | None:
        is_code = isinstance(value, str) and CODE_TEXT.fullmatch(value)
        return cls(value) if is_code and not os.path.isfile(user_path(value)) else None

    @functools.cached_property
    def files(self) -> bundle.Bundle | None:
        return bundle.of_module(self.module)

    @property
    def label(self) -> str:
        return self.name.rpartition(".")[2]

    def identity(self, variant: str) -> tuple[str, str]:
        if self.module == "__main__":
            return Object(self.code()).identity(variant)
        return self.text, self.files.digest if self.files else ""

    def modules(self) -> set[str]:
        self.read()
        return (self._held.modules() | {self.module}) - {"__main__"} if self._held else set()

    def read(self) -> None:
        """Code that no other process could import, such as a notebook's, is sent itself."""
        if self.files is None and self._held is None and self.module in sys.modules:
            file = getattr(sys.modules[self.module], "__file__", None)
            if self.module == "__main__" or (file and not os.path.exists(file)):
                self._held = Object(self.code())

    def code(self) -> Any:
        module, name, files = self.module, self.name, self.files
        if self._held:
            return self._held.target
        if module.startswith("rummy_agents.") and (moved := registry.class_named(module, name)):
            return moved
        with loading(self.text):
            if files and module not in sys.modules and not files.is_on_disk():
                return importing.member(isolation.load(files), name)
            if module not in sys.modules:
                importing.search_first(files.root if files else Path.cwd())
            return importing.member(importlib.import_module(module), name)


class Object(Code):
    """Code that was passed in Python."""

    def __init__(self, target: Any) -> None:
        self.target = target
        player = target.player if isinstance(target, Adapter) else target
        self._origin: Any = player if hasattr(player, "__qualname__") else type(player)
        path = importing.class_path(target)
        if path and isolation.bundle_of(target.__module__):
            path = None
        super().__init__(path or f"<{self.label} in Python>")
        self.can_be_stored = bool(path) and target.__module__ != "__main__"
        self.uses_rules = not (is_player(target) or importing.is_torch_module(target))

    @classmethod
    def claim(cls, value: Any) -> Self | None:
        return cls(value) if is_player(value) or callable(value) else None

    @property
    def label(self) -> str:
        return str(self._origin.__name__)

    @property
    def key(self) -> Hashable:
        return self.text if self.can_be_stored else id(self.target)

    def stamp(self, variant: str) -> Hashable:
        """A torch module plays as a copy, and may have learned since."""
        is_copied = importing.is_torch_module(self.target) and not is_player(self.target)
        return self.key, self.identity(variant) if is_copied else None

    def identity(self, variant: str) -> tuple[str, str]:
        if self.can_be_stored:
            return Imported(self.text).identity(variant)
        module = isolation.plain_name(self._origin.__module__ or "")
        return f"{module}:{self._origin.__qualname__}", Fingerprint(self.target).digest

    def code(self) -> Any:
        return self.target

    def modules(self) -> set[str]:
        return {x for x in Fingerprint(self.target).modules if not isolation.bundle_of(x)}

    def __reduce__(self) -> tuple[Any, ...]:
        """Isolated modules must be in place before their objects are unpickled."""
        bundles = {isolation.bundle_of(module) for module in Fingerprint(self.target).modules}
        installed = [_Installed(files) for files in bundles if files]
        names = {"text": self.text, "can_be_stored": self.can_be_stored}  # As they were here.
        return _arrived, (installed, self.target), names


class Lost(Source):
    """The text that a stored config has in place of an object."""

    can_be_stored = False

    @classmethod
    def claim(cls, value: Any) -> Self | None:
        is_lost = isinstance(value, str) and re.fullmatch(r"<.+ in Python( #\d+)?>", value)
        return cls(value) if is_lost else None

    def code(self) -> Any:
        raise ValueError(f"{printable(self.text)} cannot be loaded: pass it from Python again")

    def build(self, variant: str, seed: int | None, rules: Options, options: Options) -> Any:
        return self.code()


class _Installed:
    def __init__(self, files: bundle.Bundle) -> None:
        self.files = files

    def __reduce__(self) -> tuple[Any, ...]:
        return isolation.install, (self.files,)


def _arrived(packages: list[str], target: Any) -> Object:
    return Object(target)


def _call(factory: Any, variant: str, seed: int | None, rules: Options, options: Options) -> Any:
    """A class gets those of the game, the seed and the rules that it names, and all options."""
    with naming_errors(f"building {printable(getattr(factory, '__name__', factory))}"):
        parameters = inspect.signature(factory).parameters
        offered = {"variant": variant, "seed": seed, **rules}
        wanted = {name: value for name, value in offered.items() if name in parameters}
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            wanted |= {"variant": variant, "seed": seed}
        return factory(**{**wanted, **options})


def _only_agent(module: Any, text: str) -> type:
    """The one agent class that a file defines or else imports from a helper, bases aside."""
    classes = {x for x in vars(module).values() if isinstance(x, type) and hasattr(x, "act")}
    defined = {x for x in classes if x.__module__ == module.__name__}
    own = defined or {x for x in classes if isolation.bundle_of(x.__module__)}
    leaves = [x for x in own if not any(x in other.__mro__[1:] for other in own)]
    if len(leaves) == 1:
        return leaves[0]
    if not leaves:
        raise ValueError(f"{printable(text)} has no class with an act(observation, action_mask)")
    names = sorted(x.__name__ for x in leaves)
    raise ValueError(
        f"{printable(text)} has several agent classes, {printable(', '.join(names))}: "
        f"name one, as in {printable(text)}:{printable(names[0])}"
    )
