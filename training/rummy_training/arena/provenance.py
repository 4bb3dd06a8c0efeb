"""The command line that repeats a call."""

import json
import re
from collections.abc import Sequence
from typing import Any

from rummy_agents.reference import Reference
from rummy_env._util.shell import command_line
from rummy_env.variant import resolve_options


def source(reference: Reference) -> dict[str, Any] | None:
    """How another process can enter an agent from any folder, if it can."""
    if not reference.can_be_stored:
        return None
    stored = reference.stored(absolute=True)
    return (stored if isinstance(stored, dict) else {"agent": stored}) | {"label": reference.label}


def command(name: str, variant: str, entrants: Sequence[Any], **arguments: Any) -> str | None:
    """`rummy NAME` with these arguments, or None if an entrant has no source to enter it by."""
    opponents = arguments.pop("opponents", None) or []
    if None in (*entrants, *opponents):
        return None
    words = ["rummy", name, variant, *map(_word, entrants)]
    if opponents:
        words += ["--opponents", *map(_word, opponents)]
    defaults = resolve_options(variant, {})
    for key, value in arguments.items():
        flag = key.replace("_", "-")
        if value is None or (key in defaults and value == defaults[key]):
            continue
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [f"--{flag}", str(value)]
    return command_line(*words)


def _word(source: dict[str, Any]) -> str:
    """AGENT or LABEL=AGENT where that says it all, and else JSON. Then any =SHARE."""
    if "share" in source:
        rest = {key: value for key, value in source.items() if key != "share"}
        return f"{_word(rest)}={source['share']}"
    agent, label = str(source.get("agent")), str(source.get("label"))
    if source.keys() == {"agent", "label"} and re.fullmatch(r"\w[\w ./-]*", label):
        return agent if label == agent else f"{label}={agent}"
    return json.dumps(source)
