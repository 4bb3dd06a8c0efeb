"""Command-line options for the settings of a training run, made from `TrainConfig`."""

import argparse
import json
import re
import tomllib
from contextlib import suppress
from typing import Any

from rummy_env._util.checks import suggestion
from rummy_env._util.files import printable
from rummy_training.commands._options import add_rule_options, rule_options
from rummy_training.learning.config import SETTINGS


def add_settings(parser: argparse.ArgumentParser, skip: tuple[str, ...] = ()) -> None:
    """Add --config, an option for each setting not in `skip`, and the rule options."""
    group = parser.add_argument_group("settings (they override the config)")
    group.add_argument(
        "--config",
        metavar="FILE",
        help="a TOML file of settings, or a recipe: quick, selfplay, ppo",
    )
    if "opponents" not in skip:
        group.add_argument(
            "--opponents",
            nargs="+",
            metavar="AGENT[=SHARE]",
            help="the league: built-in agents, checkpoints, module:Class, self and past "
            "(default heuristic=0.8 self=0.1 past=0.1 for features, else self)",
        )
    group.add_argument(
        "--network-options",
        nargs="+",
        action="extend",
        metavar="KEY=VALUE",
        help="the network's own arguments, such as facts=false history=128",
    )
    for item in SETTINGS:
        if item.name in skip:
            continue
        flag, (default, others) = "--" + item.name.replace("_", "-"), item.metadata["defaults"]
        shown = default if default == others else f"{default} for features, else {others}"
        summary = item.metadata["doc"] + (f" (default {shown})" if default != "" else "")
        if isinstance(default, bool):
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=summary)
        elif isinstance(default, str):
            group.add_argument(flag, metavar="NAME", help=summary)
        else:
            group.add_argument(flag, type=number, metavar="N", help=summary)
    add_rule_options(parser)


def settings(args: argparse.Namespace, *others: str) -> dict[str, Any]:
    """The settings, rule options and `others` that the user gave, as keyword arguments."""
    chosen = given(args, *(item.name for item in SETTINGS), "config", *others) | rule_options(args)
    if getattr(args, "opponents", None):
        chosen["opponents"] = _shares(args.opponents)
    if args.network_options:
        chosen["network_options"] = pairs("--network-options", args.network_options)
    return chosen


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of these options that have a value, and `progress`, as keyword arguments."""
    values = {name: getattr(args, name, None) for name in names} | {"progress": not args.quiet}
    return {name: value for name, value in values.items() if value is not None}


def parse(parser: argparse.ArgumentParser, argv: list[str]) -> argparse.Namespace:
    """Like `parse_args`, but a mistyped option is refused with the nearest valid one."""
    known = parser._option_string_actions
    for word in argv:
        flag = word.partition("=")[0]
        if flag.startswith("--") and flag not in known:
            raise ValueError(f"unknown option {printable(flag)}: {suggestion(flag, known)}")
    return parser.parse_intermixed_args(argv)


def number(text: str) -> int | float:
    """A number such as 2000000, 2_000_000 or 2e6."""
    try:
        return int(text)
    except ValueError:
        return float(text)


def pairs(flag: str, words: list[str], lists: bool = False) -> dict[str, Any]:
    """Words such as KEY=VALUE, or JSON objects. With `lists`, commas part several values."""
    found: dict[str, Any] = {}
    for word in words:
        key, equals, text = word.rstrip(",").partition("=")
        if word.startswith("{") and isinstance(table := _value(word), dict):
            found |= table
        elif not (key and equals) or word.startswith("{"):
            raise ValueError(f"{flag} takes KEY=VALUE, not {printable(word)!r}")
        else:
            value = _value(f"[{text}]" if lists else text)
            found[key.strip().replace("-", "_")] = value
    return found


def _value(text: str) -> Any:
    """A value as JSON or TOML writes it. Text needs no quotes, in a list either."""
    text = text.strip()
    spelled = text.lower() if text.lower() in ("true", "false") else text
    with suppress(ValueError, RecursionError):
        return json.loads(spelled)
    with suppress(ValueError, RecursionError):
        return tomllib.loads(f"value = {text}")["value"]
    if text.startswith("[") and text.endswith("]"):
        return [_value(item) for item in re.findall(r"(?:\[[^\[\]]*\]|[^,])+", text[1:-1])]
    return text


def _shares(words: list[str]) -> dict[str, float]:
    shares: dict[str, float] = {}
    for word in words:
        name, _, tail = word.rstrip(",").rpartition("=")
        try:
            name, share = (name, float(tail)) if name else (tail, 1.0)
        except ValueError:  # the "=" is part of a path
            name, share = word, 1.0
        shares[name] = shares.get(name, 0) + share
    return shares
