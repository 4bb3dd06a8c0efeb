"""Command-line options that several commands share."""

import argparse
import sys
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

from rummy_env.variant import REGISTRY, Option, option_names


def add_rule_options(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each option of any game. The values are checked when a game is made."""
    group = parser.add_argument_group("rules")
    for name in option_names():
        uses = {game.key: game.options[name] for game in REGISTRY.values() if name in game.options}
        default = next(iter(uses.values())).default
        form: dict[str, Any] = {"type": int, "metavar": "N"}
        if isinstance(default, bool):
            form = {"action": argparse.BooleanOptionalAction}
        elif isinstance(default, str):
            choices = {choice for option in uses.values() for choice in option.allowed}
            form = {"type": str.lower, "choices": sorted(choices)}
        group.add_argument("--" + name.replace("_", "-"), help=_summary(uses), **form)


def _summary(uses: dict[str, Option]) -> str:
    """What an option means in each game that has it. Games that agree are named together."""
    games: dict[str, list[str]] = {}
    for game, option in uses.items():
        games.setdefault(f"{option.doc} (default {option.default})", []).append(game)
    summary = "; ".join(f"{', '.join(keys)}: {text}" for text, keys in games.items())
    return summary.replace("`", "").replace("%", "%%")


def rule_options(args: argparse.Namespace) -> dict[str, Any]:
    """The rule options that the user gave, as keyword arguments for `Game`."""
    return {
        name: value for name in option_names() if (value := getattr(args, name, None)) is not None
    }


def chatter_to_stderr() -> AbstractContextManager[Any]:
    """Keep what agents and Ray print out of standard output, which may be read as JSON."""
    return redirect_stdout(sys.stderr)
