"""Command-line options that several commands share."""

import argparse
import sys
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

from rummy_env.variant import REGISTRY, option_names


def add_rule_options(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each option of any game. The values are checked when a game is made."""
    group = parser.add_argument_group("rules")
    for name in option_names():
        uses = {
            game.title: game.options[name] for game in REGISTRY.values() if name in game.options
        }
        summary = " ".join(f"{game}: {x.doc} (default {x.default})" for game, x in uses.items())
        kinds: dict[type, dict[str, Any]] = {
            bool: {"action": argparse.BooleanOptionalAction},
            int: {"type": int, "metavar": "N"},
            str: {
                "type": str.lower,
                "choices": sorted({c for x in uses.values() for c in x.allowed}),
            },
        }
        kind = kinds[type(next(iter(uses.values())).default)]
        group.add_argument("--" + name.replace("_", "-"), help=summary.replace("`", ""), **kind)


def rule_options(args: argparse.Namespace) -> dict[str, Any]:
    """The rule options that the user gave, as keyword arguments for `Game`."""
    return {
        name: value for name in option_names() if (value := getattr(args, name, None)) is not None
    }


def chatter_to_stderr() -> AbstractContextManager[Any]:
    """Keep what agents and Ray print out of standard output, which may be read as JSON."""
    return redirect_stdout(sys.stderr)
