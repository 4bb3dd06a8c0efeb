"""`rummy review`: what a seat's decisions in a recorded game cost."""

import argparse
from pathlib import Path

import rummy_training
from rummy_env import Record
from rummy_env._util.files import printable, user_path, write_atomic
from rummy_env._util.shell import command_line
from rummy_training.coach.report import costliest
from rummy_training.commands.advise import add_playout_options, playout_options


def main(argv: list[str]) -> int:
    args = _parser().parse_args(argv)
    record = Record.load(args.record)
    html = _beside(args.record, "review.html") if args.html is True else args.html
    if html and html.resolve() == args.record.resolve():
        raise ValueError("the record and --html must be different files")
    retry = _beside(args.record, f"retry-{args.retry}.json")
    if args.retry is not None and retry.exists():
        raise ValueError(f"{printable(retry)} exists: go on with rummy play --resume, or remove it")
    review = rummy_training.review(record, args.seat, **playout_options(args))
    print(review)
    if html:
        print(f"\nWrote {printable(write_atomic(html, review.to_html()))}")
    if args.retry is not None:
        mistakes = costliest(review)
        if not 1 <= args.retry <= len(mistakes):
            raise ValueError(f"there is no mistake {args.retry}: the review found {len(mistakes)}")
        review.before(mistakes[args.retry - 1].step).save(retry)
        command = command_line("rummy", "play", "--resume", retry, "--seat", str(review.seat))
        print("\n" + printable(f"Saved the game before that mistake. Next: {command}", limit=2000))
    return 0


def _beside(record: Path, ending: str) -> Path:
    return record.with_name(f"{record.stem}-{ending}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rummy review",
        description="Find the decisions that cost a seat most, by what it could see.",
    )
    add = parser.add_argument
    add("record", type=user_path, help="a game record (JSON)")
    add("--seat", type=int, metavar="N", help="the seat to review (default: yours, or else 0)")
    add(
        "--html",
        type=user_path,
        nargs="?",
        const=True,
        metavar="FILE",
        help="also write a web page (default: RECORD-review.html)",
    )
    add("--retry", type=int, metavar="N", help="save the game before mistake N, to play on from it")
    add_playout_options(parser, samples=400)
    return parser
