"""What the games use of `rummy_agents`, which depends on them and so plugs in by entry points."""

import functools
from importlib import metadata
from typing import Any


@functools.cache
def plugin(name: str) -> Any:
    """The object of that name in the entry point group `rummy_env`."""
    for point in metadata.entry_points(group="rummy_env", name=name):
        return point.load()
    raise ImportError("agents need the package installed: run pip install . in a clone")
