"""`rummy sweep`."""

import difflib
import json
import os
import sys
from typing import Any

from rummy_env._util.files import printable
from rummy_env.variant import REGISTRY, game_names
from rummy_training.commands._flags import add_flags, given
from rummy_training.commands._options import chatter_to_stderr
from rummy_training.commands._parser import Parser, key_and_text, pairs, value
from rummy_training.commands._training import add_training_flags, training_arguments
from rummy_training.learning.config import TrainConfig
from rummy_training.sweeps.results import Sweep
from rummy_training.sweeps.running import sweep
from rummy_training.sweeps.settings import SweepSettings

USAGE = """rummy sweep GAME [--arm [NAME] KEY=VALUE...]... [--seeds N...] [options]
       rummy sweep FILE.toml [options]
       rummy sweep FOLDER [--resume] [options]"""


def main(argv: list[str]) -> int:
    args = _parser().parse(argv)
    typed = given(args, SweepSettings) | training_arguments(args)
    progress = typed.pop("progress")
    chosen = {key: value for key, value in typed.items() if value is not None}
    if args.arm:
        chosen["arms"] = dict(map(_arm, args.arm))
        if len(chosen["arms"]) < len(args.arm):
            raise ValueError("each --arm needs a name of its own")
    if args.axes:
        chosen["grid"] = _grid(args.axes)
    with chatter_to_stderr():
        result = _result(args.what, chosen, args.resume, progress)
    print(json.dumps(result.to_dict(), indent=2) if args.json else result, flush=True)
    print(f"Runs, figures, tables and report: {printable(result.folder, 2000)}", file=sys.stderr)
    return 0


def _arm(words: list[str]) -> tuple[str, dict[str, Any]]:
    """An arm's name and settings. One that begins with a setting is named by its settings."""
    first, *rest = words
    settings = pairs("--arm", rest)
    key, equals, _ = first.replace("-", "_").partition("=")
    # A key that is nearly a setting is taken for one, so that it is refused as mistyped.
    near = difflib.get_close_matches(key.partition(".")[0], TrainConfig.known_keys(), cutoff=0.8)
    is_setting = equals and (near or key == "config") and key not in settings
    if is_setting or first.startswith('{"'):
        return ", ".join(word.rstrip(",") for word in words), pairs("--arm", words)
    return first, settings


def _grid(words: list[str]) -> dict[str, list[Any]]:
    """The values of a repeated key add up."""
    grid: dict[str, list[Any]] = {}
    for word in words:
        if word.startswith("{"):
            axes = pairs("--grid", [word])
        else:
            key, text = key_and_text("--grid", word)
            axes = {key: value(f"[{text}]")}
        for key, values in axes.items():
            grid.setdefault(key, []).extend(values if isinstance(values, list) else [values])
    return grid


def _result(what: str | None, chosen: dict[str, Any], resume: bool, progress: bool) -> Sweep:
    if what is None or not _is_path(what):
        return sweep(what, **chosen, resume=resume, progress=progress)
    key = "out" if os.path.isdir(what) else "config"
    if key in chosen:
        raise ValueError(f"give either {printable(what)} or --{key}, not both")
    if key == "config" or resume:
        chosen[key] = what
        return sweep(**chosen, resume=resume, progress=progress)
    if chosen.keys() - {"measure"}:
        raise ValueError(f"to add to the sweep in {printable(what)}, give --resume too")
    return Sweep.load(what, measure=chosen.get("measure"))


def _is_path(word: str) -> bool:
    is_game = any(word.lower() == game.key for game in REGISTRY.values())
    return not is_game and (os.path.exists(word) or os.sep in word or "." in word)


def _parser() -> Parser:
    parser = Parser(
        prog="rummy sweep",
        usage=USAGE,
        description="Train each arm with several seeds, and compare the arms on fresh deals.",
    )
    add = parser.add_argument
    add("what", nargs="?", metavar="GAME", help=f"{game_names()}; a TOML file; or a sweep's folder")
    add(
        "--arm",
        nargs="+",
        action="append",
        metavar=("[NAME]", "KEY=VALUE"),
        help="an arm and its own settings; repeat it for each, with the baseline first",
    )
    add(
        "--grid",
        dest="axes",
        nargs="+",
        metavar="KEY=A,B",
        help="make an arm of every combination of these values",
    )
    add("--resume", action="store_true", help="train only what the sweep's folder lacks")
    add("--json", action="store_true", help="print JSON in place of the tables")
    add_flags(parser, SweepSettings, skip=("arms", "grid"), title="the sweep")
    add_training_flags(parser, skip=("seed",))
    return parser
