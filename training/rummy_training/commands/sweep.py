"""`rummy sweep`."""

import argparse
import json
import os
import sys
from typing import Any

from rummy_env._util.files import printable
from rummy_env.variant import REGISTRY, game_names
from rummy_training.commands._options import add_worker_options, chatter_to_stderr
from rummy_training.commands._settings import add_settings, number, pairs, parse, settings
from rummy_training.sweeps import Sweep, sweep

USAGE = """rummy sweep GAME [--arm NAME KEY=VALUE...]... [--seeds N...] [options]
       rummy sweep FILE.toml [options]
       rummy sweep FOLDER [--resume] [options]"""


def main(argv: list[str]) -> int:
    args = parse(_parser(), argv)
    own = "seeds", "out", "games", "measure", "checkpoint", "workers", "ray_address"
    chosen = settings(args, *own)
    if args.arm:
        chosen["arms"] = {name: pairs("--arm", words) for name, *words in args.arm}
        if len(chosen["arms"]) < len(args.arm):
            raise ValueError("each --arm needs a name of its own")
    if args.grid:
        chosen["grid"] = pairs("--grid", args.grid, lists=True)
    with chatter_to_stderr():
        result = _result(args.what, chosen, args.resume)
    print(json.dumps(result.to_dict(), indent=2) if args.json else result, flush=True)
    print(f"Runs, figures, tables and report: {printable(result.folder, 2000)}", file=sys.stderr)
    return 0


def _result(what: str | None, chosen: dict[str, Any], resume: bool) -> Sweep:
    is_game = what is None or any(what.lower() == game.key for game in REGISTRY.values())
    if what is None or is_game or not (os.path.exists(what) or os.sep in what or "." in what):
        return sweep(what, **chosen, resume=resume)
    key = "out" if os.path.isdir(what) else "config"
    if key in chosen:
        raise ValueError(f"give either {printable(what)} or --{key}, not both")
    if key == "config" or resume:
        chosen[key] = what
        return sweep(**chosen, resume=resume)
    if chosen.keys() - {"progress", "measure"}:
        raise ValueError(f"to add to the sweep in {printable(what)}, give --resume too")
    return Sweep.load(what, measure=chosen.get("measure"))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rummy sweep",
        usage=USAGE,
        description="Train each arm with several seeds, and compare the arms on fresh deals.",
    )
    add = parser.add_argument
    add(
        "what",
        nargs="?",
        metavar="GAME",
        help=f"{game_names()}; or a TOML file; or a sweep's folder",
    )
    add("--seeds", type=int, nargs="+", metavar="N", help="the training seeds (default 0 1 2)")
    add(
        "--arm",
        nargs="+",
        action="append",
        metavar=("NAME", "KEY=VALUE"),
        help="an arm and its own settings; repeat it for each, with the baseline first",
    )
    add(
        "--grid",
        nargs="+",
        action="extend",
        metavar="KEY=A,B",
        help="make an arm of every combination of these values",
    )
    add("--out", metavar="FOLDER", help="a new folder for the runs (default: under runs/)")
    add("--resume", action="store_true", help="train only what that folder lacks")
    add("--games", type=number, metavar="N", help="final games of each run (default 1000)")
    add("--checkpoint", metavar="NAME", help="best or last: which plays them (default best)")
    add("--measure", metavar="NAME", help="score or win (default: the first arm's reward)")
    add_worker_options(parser)
    add("--json", action="store_true", help="print JSON in place of the tables")
    add("--quiet", action="store_true", help="show no progress")
    add_settings(parser, skip=("seed",))
    return parser
