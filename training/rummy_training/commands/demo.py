"""`rummy demo`."""

from rummy_training.commands._parser import Parser
from rummy_training.experiments.demo import demo


def main(argv: list[str]) -> int:
    parser = Parser(
        prog="rummy demo",
        description="Train an agent for each game by self-play, then enter it in a tournament.",
    )
    parser.add_argument("--out", metavar="FOLDER", help="a new folder (default: under runs/)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default 0")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="train for only a few seconds, to check an installation",
    )
    args = parser.parse(argv)
    demo(out=args.out, seed=args.seed, quick=args.quick)
    return 0
