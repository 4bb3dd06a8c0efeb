"""`rummy review`: what a seat's decisions in a recorded game cost."""

from pathlib import Path

from rummy_env import Record
from rummy_env._util.checks import whole_number
from rummy_env._util.files import printable, user_path
from rummy_env._util.shell import command_line
from rummy_training.coach.report import costliest
from rummy_training.coach.review import MOST_DECISIONS, review
from rummy_training.commands._parser import Parser
from rummy_training.commands.advise import add_playout_options, playout_options
from rummy_training.folders import check_outputs, unused


def main(argv: list[str]) -> int:
    args = _parser().parse(argv)
    named_page = None if args.html is True else args.html
    check_outputs({".html": named_page}, inputs=[args.record])
    if args.retry is not None:
        whole_number("--retry", args.retry, 1, MOST_DECISIONS)
    found = review(Record.load(args.record), args.seat, **playout_options(args))
    print(found)
    if args.html:
        page = found.to_html(named_page or _beside(args.record, "review.html"))
        print(f"\nWrote {printable(page)}")
    if args.retry is not None:
        mistakes = costliest(found)
        if args.retry > len(mistakes):
            raise ValueError(f"there is no mistake {args.retry}: the review found {len(mistakes)}")
        earlier = found.before(mistakes[args.retry - 1].step)
        saved = earlier.save(_beside(args.record, f"retry-{args.retry}.json"))
        command = command_line("rummy", "play", "--resume", saved, "--seat", str(found.seat))
        print("\n" + printable(f"Saved the game before that mistake. Next: {command}", limit=2000))
    return 0


def _beside(record: Path, ending: str) -> Path:
    return unused(record.with_name(f"{record.stem}-{ending}"))


def _parser() -> Parser:
    parser = Parser(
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
        help="also write a web page (default: a new RECORD-review.html)",
    )
    add("--retry", type=int, metavar="N", help="save the game before mistake N, to play on from it")
    add_playout_options(parser, samples=400)
    return parser
