"""Command-line options that several commands share."""

import argparse
import sys
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

# The ranges are checked in one place, `rummy_env.rules.resolve_options`.
_NUMBERS = {
    "players": "seats at the table (default 4)",
    "jokers": "Robbers': jokers in the pack (default 2)",
    "hand_size": "Robbers': cards dealt to each player (default 13)",
    "opening_points": "value needed to open (default 40 in Double Rummy, 0 in Robbers')",
    "max_rounds": "turns a player before the game is truncated (default 100)",
}
_SWITCHES = {
    "short_table": "Double Rummy: allow 2 or 3 players",
    "single_meld_opening": "Double Rummy: one meld alone must reach the opening points",
    "discard_pile": "Robbers': play with Danyliuk's discard rule",
}


def add_rule_options(parser: argparse.ArgumentParser) -> None:
    """Add an option for each rule of either game."""
    group = parser.add_argument_group("rules")
    for name, summary in _NUMBERS.items():
        group.add_argument(_flag(name), type=int, metavar="N", help=summary)
    for name, summary in _SWITCHES.items():
        group.add_argument(_flag(name), action=argparse.BooleanOptionalAction, help=summary)
    group.add_argument(
        "--reward",
        type=str.lower,
        choices=["win", "score"],
        help="what is rewarded (default score in Double Rummy, win in Robbers')",
    )


def rule_options(args: argparse.Namespace) -> dict[str, Any]:
    """The rule options that the user gave, as keyword arguments for `Game`."""
    given = {name: getattr(args, name) for name in [*_NUMBERS, *_SWITCHES, "reward"]}
    return {name: value for name, value in given.items() if value is not None}


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    """Add --workers and --ray."""
    parser.add_argument(
        "--workers", type=int, metavar="N", help="worker processes (default: one a core)"
    )
    parser.add_argument(
        "--ray", dest="ray_address", metavar="ADDRESS", help="work on this running Ray cluster"
    )


def chatter_to_stderr() -> AbstractContextManager[Any]:
    """Keep what agents and Ray print out of standard output, which may be read as JSON."""
    return redirect_stdout(sys.stderr)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
