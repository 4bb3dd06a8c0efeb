"""Importing a user's module as Python would, with the working folder searched first."""

import functools
import importlib
import sys
from pathlib import Path
from typing import Any

from rummy_agents.user_code.errors import loading

OWN_PACKAGES = frozenset({"rummy_env", "rummy_agents", "rummy_training"})


def search_first(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


def import_module(module: str) -> Any:
    """A module by its name or its .py file."""
    file = Path(module).resolve(strict=True) if module.endswith(".py") else None
    search_first(file.parent if file else Path.cwd())
    with loading(module):
        found: Any = importlib.import_module(file.stem if file else module)
        if file and Path(found.__file__).resolve() != file:
            raise ImportError(f"{found.__file__} has the same module name; rename the file")
    return found


def member(module: Any, name: str) -> Any:
    """What a name, perhaps with dots, stands for in a module."""
    return functools.reduce(getattr, name.split("."), module)


def class_path(code: Any) -> str | None:
    """`module:Class`, if importing that gives this class or function."""
    module, name = getattr(code, "__module__", ""), getattr(code, "__qualname__", "")
    try:
        return f"{module}:{name}" if member(sys.modules[module], name) is code else None
    except (KeyError, AttributeError):
        return None


def is_torch_module(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)
