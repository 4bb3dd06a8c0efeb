"""The command line that repeats a call."""

import json
import re
from collections.abc import Sequence
from typing import Any

from rummy_env._util.shell import command_line
from rummy_env.variant import resolve_options


def command(name: str, variant: str, entrants: Sequence[Any], **arguments: Any) -> str | None:
    """`rummy NAME` with these arguments, or None if an entrant has no source to enter it by."""
    opponents = arguments.pop("opponents", None) or []
    if not all(isinstance(source, dict) for source in (*entrants, *opponents)):
        return None
    words = ["rummy", name, variant, *map(_word, entrants)]
    if opponents:
        words += ["--opponents", *map(_word, opponents)]
    defaults = resolve_options(variant, {})
    for key, value in arguments.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words += [f"--{'' if value else 'no-'}{flag}"] * (value != defaults.get(key, False))
        elif key not in defaults or value != defaults[key]:
            words += [f"--{flag}", str(value)]
    return command_line(*words)


def _word(source: dict[str, Any]) -> str:
    """AGENT or LABEL=AGENT where that says it all, and else JSON."""
    agent, label = str(source.get("agent")), str(source.get("label"))
    if source.keys() == {"agent", "label"} and re.fullmatch(r"\w[\w ./-]*", label):
        return agent if label == agent else f"{label}={agent}"
    return json.dumps(source)
