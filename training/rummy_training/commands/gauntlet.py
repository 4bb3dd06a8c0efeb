"""`rummy gauntlet`."""

import argparse
import json
import sys

from rummy_env._util.files import printable
from rummy_env.variant import game_names
from rummy_training.contests.gauntlet import leaderboard
from rummy_training.commands._arena import (
    add_play_options,
    check_not_folders,
    entry,
    saving_a_failed_game,
)
from rummy_training.commands._options import chatter_to_stderr
from rummy_training.commands._settings import given, number, parse


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="rummy gauntlet",
        usage="rummy gauntlet GAME AGENT... [options]",
        description="Compare an agent with heuristic on a fixed set of opponents and rules.",
    )
    add = parser.add_argument
    add("game", metavar="GAME", help=game_names())
    add(
        "agents",
        nargs="+",
        metavar="AGENT",
        help="a built-in agent, checkpoint, run folder or module:Class; several make a leaderboard",
    )
    add("--deals", type=number, metavar="N", help="deals per row (default: as in the standard)")
    add("--seed", type=number, metavar="N", help="the deals' seed (default 0, the standard)")
    add_play_options(parser)
    add("--rows", action="store_true", help="with a leaderboard, print each agent's rows too")
    add("--html", metavar="FILE", help="write a report with plots")
    args = parse(parser, argv)
    check_not_folders(args.html)
    chosen = given(
        args, "deals", "seed", "measure", "workers", "ray_address", "ray_gpus", "time_limit"
    )
    with saving_a_failed_game("gauntlet"), chatter_to_stderr():
        board = leaderboard(list(map(entry, args.agents)), args.game, **chosen)
    shown = board if len(board) > 1 else next(iter(board.values()))
    if args.json:
        print(json.dumps(shown.to_dict(cost=args.cost), indent=2))
    else:
        print(*(board.values() if args.rows and shown is board else ()), shown, sep="\n\n")
    if args.html:
        print(printable(f"Report: {shown.to_html(args.html)}", 2000), file=sys.stderr)
    return 0
