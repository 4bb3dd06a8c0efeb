"""`rummy check`."""

from rummy_env.variant import REGISTRY, game_names
from rummy_training.commands._arena import add_output_options, playing, print_json
from rummy_training.commands._flags import add_flags, given
from rummy_training.commands._parser import Parser
from rummy_training.contests.checking import Check, CheckSettings, check


def main(argv: list[str]) -> int:
    parser = Parser(
        prog="rummy check",
        usage="rummy check [GAME] FILE... [options]",
        description="Test an agent as a tournament does before its first game, and time it.",
        epilog=f"GAME is {game_names()}. Without it, each is tried, and one must work.",
    )
    parser.add_argument(
        "words", nargs="+", metavar="FILE", help="a .py file, a folder or any agent"
    )
    add_output_options(parser, cost=False)
    add_flags(parser, CheckSettings, skip=("on_error",))
    args = parser.parse(argv)
    agents, chosen = list(args.words), given(args, CheckSettings)
    games = list(dict.fromkeys(game.key for game in REGISTRY.values()))
    if agents[0].lower() in games:
        games = [agents.pop(0)]
    elif chosen.keys() - CheckSettings.model_fields.keys():
        raise ValueError(f"rule options need the game before the file: {game_names()}")
    if not agents:
        raise ValueError("name the file to check")
    with playing():
        checks = [check(agents, game, progress=not args.quiet, **chosen) for game in games]
    result = Check([agent for one in checks for agent in one.agents])
    if args.json:
        print_json(result.to_dict())
    else:
        print(result)
    return 0 if result.passed else 1
