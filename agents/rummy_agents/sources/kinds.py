"""Telling what a value stands for. A new kind of reference is one more class in `KINDS`."""

import os
from typing import Any

from rummy_agents.sources.base import (
    Source,
)
from rummy_agents.sources.code import File, Imported, Lost, Object
from rummy_agents.sources.stored import Checkpoint, Name
from rummy_env._util.files import printable

KINDS: list[type[Source]] = [Object, Lost, Name, File, Imported, Checkpoint]
"""The first that claims a value gets it. `Checkpoint` takes any text that is left."""


def source_of(value: Any) -> Source:
    given = os.fspath(value) if isinstance(value, os.PathLike) else value
    for kind in KINDS:
        if kind is Name and isinstance(value, os.PathLike):
            continue
        if source := kind.claim(given):
            return source
    raise ValueError(f"{printable(repr(value))} is not an agent: it has no act method")
