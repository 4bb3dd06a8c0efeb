"""`rummy gauntlet`."""

from rummy_env.variant import game_names
from rummy_training.commands._arena import (
    AGENT,
    add_output_options,
    check_cost,
    playing,
    print_json,
    tell,
)
from rummy_training.commands._flags import add_flags, given
from rummy_training.commands._parser import Parser
from rummy_training.contests.gauntlet import leaderboard
from rummy_training.contests.settings import GauntletSettings
from rummy_training.folders import check_outputs


def main(argv: list[str]) -> int:
    parser = Parser(
        prog="rummy gauntlet",
        usage="rummy gauntlet GAME AGENT... [options]",
        description="Compare an agent with heuristic on a fixed set of opponents and rules.",
    )
    add = parser.add_argument
    add("game", metavar="GAME", help=game_names())
    add("agents", nargs="+", metavar="AGENT", help=f"{AGENT}; several make a leaderboard")
    add("--rows", action="store_true", help="with a leaderboard, print each agent's rows too")
    add("--html", metavar="FILE", help="write a report with plots")
    add_output_options(parser)
    add_flags(parser, GauntletSettings)
    args = parser.parse(argv)
    check_cost(args)
    if args.rows and args.json:
        raise ValueError("--rows is for the printed text: the JSON always has the rows")
    check_outputs({".html": args.html}, inputs=args.agents)
    chosen = given(args, GauntletSettings)
    with playing("gauntlet"):
        board = leaderboard(args.agents, args.game, progress=not args.quiet, **chosen)
    first = next(iter(board.values()))
    is_alone = len(board) == 1 and len(board.failures) == len(first.failures)  # none is left out
    shown = first if is_alone else board
    if args.json:
        print_json(shown.to_dict(cost=args.cost))
    else:
        print(*(board.values() if args.rows and shown is board else ()), shown, sep="\n\n")
    if args.html:
        tell(f"Report: {shown.to_html(args.html)}")
    return 0
