"""`rummy train`."""

import os

from rummy_env._util.files import printable
from rummy_env.variant import game_names
from rummy_training.commands._parser import Parser
from rummy_training.commands._training import add_training_flags, training_arguments
from rummy_training.learning.announcements import next_command
from rummy_training.learning.run import train


def main(argv: list[str]) -> int:
    parser = Parser(
        prog="rummy train",
        usage="rummy train [GAME] [--config FILE] [--out FOLDER | --resume FOLDER] [options]",
        description="Train an agent by self-play PPO.",
    )
    parser.add_argument("game", nargs="?", help=f"{game_names()}, unless the config says")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--out", metavar="FOLDER", help="a new run folder (default: under runs/)")
    where.add_argument("--resume", metavar="FOLDER", help="continue this run")
    parser.add_argument(
        "--distributed", action="store_true", help="share the run among torchrun's processes"
    )
    add_training_flags(parser)
    args = parser.parse(argv)
    resume = args.resume is not None
    run = train(
        args.game,
        out=args.resume if resume else args.out,
        resume=resume,
        distributed=args.distributed,
        **training_arguments(args),
    )
    if not args.distributed or os.environ.get("RANK", "0") == "0":
        is_exact = "nash_conv" in run.metrics()
        command = next_command(run, "exploitability" if is_exact else "evaluate")
        print(f"Trained {run.steps:,} steps. Best checkpoint: {printable(run.best, 2000)}")
        print(f"Try it: {printable(command, 2000)}")
    return 0
