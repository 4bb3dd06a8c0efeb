"""Importing a bundle so that it has its modules to itself.

Each bundle becomes a package of its own. Its modules get their own `__import__`, by which
`import utils` means that package's `utils`, whenever the statement runs.
"""

import builtins
import hashlib
import importlib
import importlib.util
import os
import sys
import tempfile
from collections import defaultdict
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from rummy_agents.user_code.bundle import NEVER_OWN, Bundle
from rummy_env._util.files import write_atomic

_PREFIX = "_own_"
_PACKAGES: dict[str, "_Package"] = {}


def load(bundle: Bundle) -> ModuleType:
    """The bundle's module. It runs once in a process, and again if its files have changed."""
    return importlib.import_module(_PACKAGES[install(bundle)].main)


def install(bundle: Bundle) -> str:
    """Make the bundle importable without running it, and return its package's name."""
    # The name must not follow the contents, since numba's cache on disk holds it.
    place = hashlib.sha256(os.fsencode(bundle.root / bundle.module)).hexdigest()
    name = _PREFIX + place[:12]
    if name not in _PACKAGES or _PACKAGES[name].bundle.digest != bundle.digest:
        for module in [module for module in sys.modules if module.partition(".")[0] == name]:
            del sys.modules[module]
        _PACKAGES[name] = package = _Package(name, bundle)
        empty = ModuleSpec(name, None, is_package=True)
        empty.submodule_search_locations = package.path
        sys.modules[name] = importlib.util.module_from_spec(empty)
        importlib.invalidate_caches()
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    return name


def bundle_of(module: str) -> Bundle | None:
    """The bundle from which a module was loaded, if it was."""
    package = _PACKAGES.get(module.partition(".")[0])
    return package.bundle if package else None


def plain_name(module: str) -> str:
    """A module's name as its author knows it."""
    return module.partition(".")[2] if bundle_of(module) else module


class _Package:
    def __init__(self, name: str, bundle: Bundle) -> None:
        self.name, self.bundle, self.folder = name, bundle, bundle.root
        if not bundle.is_on_disk():  # This is another machine, or the files have changed since.
            self._copy = tempfile.TemporaryDirectory(prefix="rummy-")
            self.folder = Path(self._copy.name)
            for file, content in bundle.files.items():
                write_atomic(self.folder / file, content)
        self.path, self.is_file = [str(self.folder)], bundle.module in bundle.files
        stem = Path(bundle.module).stem.replace(".", "_")
        self.main = f"{name}.{stem if self.is_file else bundle.module}"
        self._homes: dict[str, set[Path]] = defaultdict(set)  # The folders that have each module.
        for source in (
            Path(file.removesuffix(".py")) for file in bundle.files if file[-3:] == ".py"
        ):
            for module in (source, *source.parents[:-1]):
                self._homes[module.name].add(self.folder / module.parent)
        self.builtins = vars(builtins) | {"__import__": self._import}
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            import_module=self._import_module, __getattr__=lambda name: getattr(importlib, name)
        )

    def _is_own(self, module: str) -> bool:
        top = module.partition(".")[0]
        homes = self._homes.get(top)
        if not homes or top in NEVER_OWN:
            return False
        if self.folder in homes:
            # If this process has imported that very file, it may have registered a game.
            return getattr(sys.modules.get(top), "__file__", None) != str(self.folder / f"{top}.py")
        added = [entry for entry in sys.path if Path(os.path.abspath(entry)) in homes]
        self.path += [entry for entry in added if entry not in self.path]
        return bool(added)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if level or not self._is_own(name):
            found = builtins.__import__(name, globals, locals, fromlist, level)
            return self._importlib if found is importlib else found
        found = builtins.__import__(f"{self.name}.{name}", globals, locals, fromlist)
        return found if fromlist else sys.modules[f"{self.name}.{name.partition('.')[0]}"]

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        full = f"{self.name}.{name}" if self._is_own(name) else name
        return importlib.import_module(full, package)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package = _PACKAGES.get(name.partition(".")[0])
        if package is None:
            return None
        if package.is_file and name == package.main:
            file = str(package.folder / package.bundle.module)
            return importlib.util.spec_from_file_location(name, file, loader=_Loader(name, file))
        found = PathFinder.find_spec(name, path)
        if found and isinstance(found.loader, SourceFileLoader):
            found.loader = _Loader(name, found.loader.path)
        return found


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Cached bytecode would miss an edit within the same second, and litter the folder."""
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _PACKAGES[self.name.partition(".")[0]].builtins
        super().exec_module(module)
