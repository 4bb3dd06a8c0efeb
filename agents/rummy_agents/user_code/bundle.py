"""The files that make up a user's module, read without running any of them."""

import ast
import functools
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path

from rummy_agents.user_code.importing import OWN_PACKAGES
from rummy_env._util.files import is_litter, printable

MAX_BYTES, MAX_FILES = 2**29, 10_000
NEVER_OWN = OWN_PACKAGES | sys.stdlib_module_names
"""A file of such a name is not taken for a helper: it may be somebody else's, in a class folder."""


@dataclass(frozen=True, eq=False)
class Bundle:
    """A module and its helpers as they were when they were read."""

    root: Path
    """The folder from which they are imported."""
    module: str
    """The dotted name of the module, or the name of its file, which need not be importable."""
    files: Mapping[str, bytes]
    """By their paths below `root`."""

    @functools.cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for name, content in sorted(self.files.items()):
            digest.update(os.fsencode(f"{name} {len(content)} "))
            digest.update(content)
        return digest.hexdigest()

    def is_on_disk(self) -> bool:
        """Whether this machine has these very files under `root`."""
        try:
            return all((self.root / name).read_bytes() == x for name, x in self.files.items())
        except OSError:
            return False


def of_folder(folder: Path, module: str) -> Bundle:
    """Everything in a folder but hidden files and caches."""

    def paths() -> Iterator[Path]:
        for parent, folders, files in os.walk(folder):
            folders[:] = [x for x in folders if x != "__pycache__" and not is_litter(Path(x))]
            yield from (Path(parent, x) for x in files if not is_litter(Path(x)))

    return _read(folder, module, filter(Path.is_file, paths()))


def of_files(root: Path, module: str, files: list[Path]) -> Bundle:
    """Some files, and the modules under `root` that their imports name, however indirectly."""

    def paths() -> Iterator[Path]:
        waiting, seen = list(files), set()
        while waiting:
            if (path := waiting.pop()) not in seen:
                seen.add(path)
                yield path
                for name in _imports(path, path.relative_to(root).parts[:-1]):
                    waiting += _files_of(root, name)

    return _read(root, module, paths())


def of_module(module: str) -> Bundle | None:
    """The files of a user's module. None for one that is ours, installed, or has no source."""
    top = module.partition(".")[0]
    if top in NEVER_OWN or top == "__main__":
        return None
    found = getattr(sys.modules.get(top), "__spec__", None)
    found = found or PathFinder.find_spec(top, [os.getcwd(), *sys.path])
    places = found and (found.submodule_search_locations or [found.origin])
    for root in (Path(place).parent for place in places or () if place):
        is_installed = root.name in ("site-packages", "dist-packages")
        if not is_installed and (files := _files_of(root, module)):
            return of_files(root, module, files)
    return None


def _read(root: Path, module: str, paths: Iterable[Path]) -> Bundle:
    files: dict[str, bytes] = {}
    size = 0
    for path in paths:
        size += path.stat().st_size
        if size > MAX_BYTES or len(files) == MAX_FILES:
            raise ValueError(
                f"the agent in {printable(root)} is over the limit of "
                f"{MAX_BYTES:,} bytes or {MAX_FILES:,} files"
            )
        files[path.relative_to(root).as_posix()] = path.read_bytes()
    return Bundle(root, module, files)


def _files_of(root: Path, module: str) -> list[Path]:
    """The source files that importing a module from `root` runs: its packages', then its own."""
    parts = module.split(".")
    if parts[0] in NEVER_OWN or not all(parts):
        return []
    found = []
    for depth in range(1, len(parts) + 1):
        place = root.joinpath(*parts[:depth])
        choices = place / "__init__.py", place.with_name(f"{place.name}.py")
        found += [path for path in choices if os.path.isfile(path)][:1]
    return found


def _imports(file: Path, package: tuple[str, ...]) -> Iterator[str]:
    """The full names in a file's imports, also of those within functions."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # Importing it will say so.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            parents = [*start, *filter(None, [node.module])]
            yield from (".".join([*parents, alias.name]) for alias in node.names)
        elif isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            if called in ("import_module", "__import__"):
                yield str(node.args[0].value)
