"""`rummy evaluate`."""

import argparse
import json
from dataclasses import asdict

from rummy_env._util.files import printable
from rummy_env.variant import game_names
from rummy_training.contests.tournament import evaluate
from rummy_training.commands._arena import add_play_options, entry, saving_a_failed_game
from rummy_training.commands._options import add_rule_options, chatter_to_stderr, rule_options
from rummy_training.commands._settings import given, number, parse


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="rummy evaluate",
        usage="rummy evaluate GAME AGENT [--opponents AGENT...] [options]",
        description="Measure one agent against opponents, playing each deal from every seat.",
    )
    add = parser.add_argument
    add("game", metavar="GAME", help=game_names())
    add("agent", metavar="AGENT", help="a built-in agent, a checkpoint or module:Class")
    add(
        "--opponents",
        nargs="+",
        default=["heuristic"],
        metavar="AGENT",
        help="the agents in the other seats (default heuristic)",
    )
    add("--games", type=number, default=1000, metavar="N", help="games to play (default 1000)")
    add("--seed", type=number, default=0, metavar="N", help="the random seed (default 0)")
    add_play_options(parser, cluster=False)
    add_rule_options(parser)
    args = parse(parser, argv)
    chosen = given(args, "games", "seed", "measure", "workers", "time_limit") | rule_options(args)
    with saving_a_failed_game("evaluation"), chatter_to_stderr():
        result = evaluate(entry(args.agent), args.game, list(map(entry, args.opponents)), **chosen)
    data = json.loads(json.dumps(asdict(result)), parse_constant=lambda _: None)  # no Infinity
    line = f"{args.agent} against {', '.join(args.opponents)}: {result}"
    print(json.dumps(data, indent=2) if args.json else printable(line, limit=5000))
    return 0
