"""Saying whose code raised an error."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rummy_env._util.files import printable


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


@contextmanager
def loading(text: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot load {printable(text)}: {explain(error)}") from error
