"""`rummy evaluate`."""

from rummy_env._util.files import printable
from rummy_env.variant import game_names
from rummy_training.commands._arena import (
    AGENT,
    add_output_options,
    playing,
    print_json,
    with_shares,
)
from rummy_training.commands._flags import add_flags, given
from rummy_training.commands._parser import Parser
from rummy_training.contests.settings import EvaluationSettings
from rummy_training.contests.tournament import evaluate


def main(argv: list[str]) -> int:
    parser = Parser(
        prog="rummy evaluate",
        usage="rummy evaluate GAME AGENT [--opponents AGENT...] [options]",
        description="Measure one agent against opponents, playing each deal from every seat.",
    )
    parser.add_argument("game", metavar="GAME", help=game_names())
    parser.add_argument("agent", metavar="AGENT", help=AGENT)
    add_output_options(parser, cost=False)
    add_flags(parser, EvaluationSettings, defaults={"opponents": "heuristic"})
    args = parser.parse(argv)
    chosen = {"workers": None} | given(args, EvaluationSettings)
    opponents = chosen.pop("opponents", None) or ["heuristic"]
    with playing("evaluation"):
        result = evaluate(
            args.agent, args.game, with_shares(opponents), progress=not args.quiet, **chosen
        )
    if args.json:
        print_json(result.to_dict())
    else:
        who = printable(f"{args.agent} against {', '.join(opponents)}", limit=5000)
        print(f"{who}: {result}\n{result.verdict}")
    return 0
