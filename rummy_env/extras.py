"""Importing the libraries that only an extra installs."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Around imports: if a library is missing, say how to install the extra that provides it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if isinstance(error.__cause__, ModuleNotFoundError):  # An inner block has named its extra.
            raise
        raise ModuleNotFoundError(
            f"this needs {error.name}, from the {name!r} extra: "
            f'run pip install ".[{name}]" in a clone of rummy-env',
            name=error.name,
        ) from error


def require(module: str, name: str) -> ModuleType:
    """Import a module whose name is known only at run time, and which needs the extra `name`."""
    with extra(name):
        return importlib.import_module(module)
