"""What the commands that play games share."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rummy_agents.reference import Mixture
from rummy_env._util.files import printable
from rummy_training.arena.failures import FAULT_FILE, AgentError
from rummy_training.commands._options import chatter_to_stderr
from rummy_training.commands._parser import Parser, shares, value
from rummy_training.folders import new_folder

AGENT = "a built-in agent, a checkpoint, a .py file or module:Class"


def add_output_options(parser: Parser, *, cost: bool = True) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print the results as JSON")
    if cost:
        add("--cost", action="store_true", help="include the time per decision in the JSON")
    add("--quiet", action="store_true", help="hide the progress")


def check_cost(args: argparse.Namespace) -> None:
    if args.cost and not args.json:
        raise ValueError("--cost adds to the JSON: give --json too")


def with_shares(words: list[str]) -> list[Any]:
    """Agents that take turns or, if a word has the form AGENT=SHARE, agents with their shares."""
    entries: list[Any] = []
    for word in words:
        ((agent, share),) = shares([word]).items()
        data: Any = value(agent) if agent.startswith("{") else None
        if agent != word.rstrip(","):
            entries.append({"agent": agent, "share": share})
        elif Mixture.describes(data):
            entries += [{"agent": member, "share": part} for member, part in data.items()]
        else:
            entries.append(data if isinstance(data, dict) and "share" in data else agent)
    return entries


@contextmanager
def playing(stem: str | None = None) -> Iterator[None]:
    """Keep standard output clean. With a `stem`, a failed game is saved under that name."""
    try:
        with chatter_to_stderr():
            yield
    except ValueError as error:
        # Errors are printed in one line, and their notes in one line each.
        first, *more = str(error).splitlines() or [""]
        if more:
            error.args, error.__notes__ = (first,), [*more, *getattr(error, "__notes__", [])]
        if stem and isinstance(error, AgentError):
            with new_folder(stem) as folder:
                error.save(folder / FAULT_FILE)
        raise


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2), flush=True)


def tell(line: str) -> None:
    print(printable(line, limit=2000), file=sys.stderr)
