"""`rummy train`."""

import argparse
import os

from rummy_env._util.files import printable
from rummy_env.variant import game_names
from rummy_training.commands._settings import add_settings, parse, settings
from rummy_training.learning import train


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="rummy train",
        usage="rummy train [GAME] [--config FILE] [--out FOLDER | --resume FOLDER] [options]",
        description="Train a PPO agent in a league of built-in agents and its own snapshots.",
    )
    parser.add_argument("game", nargs="?", help=f"{game_names()}, unless the config says")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--out", metavar="FOLDER", help="a new run folder (default: under runs/)")
    where.add_argument("--resume", metavar="FOLDER", help="continue this run")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    parser.add_argument(
        "--distributed", action="store_true", help="share the run among torchrun's processes"
    )
    add_settings(parser)
    args = parse(parser, argv)
    resumed = {} if args.resume is None else {"out": args.resume, "resume": True}
    run = train(args.game, **settings(args, "out"), **resumed, distributed=args.distributed)
    if not args.distributed or os.environ.get("RANK", "0") == "0":
        print(f"Trained {run.steps:,} steps. Best checkpoint: {printable(run.best, 2000)}")
    return 0
