"""Importing the libraries that only an extra installs."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}, from the {extra!r} extra: "
            f'run pip install ".[{extra}]" in a clone of rummy-env',
            name=error.name,
        ) from error
