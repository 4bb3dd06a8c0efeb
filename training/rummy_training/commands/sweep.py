"""`rummy sweep`."""

import argparse
import json
import sys

from rummy_env._util.files import printable
from rummy_env.variant import game_names
from rummy_training.commands._options import add_worker_options, chatter_to_stderr
from rummy_training.commands._settings import add_settings, number, parse, settings
from rummy_training.experiments.sweeps import sweep


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="rummy sweep",
        usage="rummy sweep [GAME] [--config FILE] [--seeds N...] [--out FOLDER] [options]",
        description="Train once for each seed, and play each best checkpoint on fresh deals.",
    )
    add = parser.add_argument
    add("game", nargs="?", metavar="GAME", help=f"{game_names()}, unless the config says")
    add("--seeds", type=int, nargs="+", default=[0, 1, 2], metavar="N", help="(default 0 1 2)")
    add("--out", metavar="FOLDER", help="a new folder for the runs (default: under runs/)")
    add("--resume", action="store_true", help="train only what that folder lacks")
    add("--games", type=number, default=1000, metavar="N", help="final games a seed (default 1000)")
    add_worker_options(parser)
    add("--json", action="store_true", help="print JSON in place of the tables")
    add("--quiet", action="store_true", help="show no progress")
    add_settings(parser, skip=("seed",))
    args = parse(parser, argv)
    chosen = settings(args, "seeds", "out", "resume", "games", "workers", "ray_address")
    with chatter_to_stderr():
        result = sweep(args.game, **chosen)
    print(json.dumps(result.results.to_dict(), indent=2) if args.json else result, flush=True)
    root = result.runs[args.seeds[0]].folder.parent
    print(f"Runs and report: {printable(root, limit=2000)}", file=sys.stderr)
    return 0
