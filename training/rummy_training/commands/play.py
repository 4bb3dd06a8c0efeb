"""`rummy play`: a person against agents, in the terminal."""

import contextlib
import importlib
import sys
from pathlib import Path

from rummy_env import Game, Record
from rummy_env._util.checks import whole_number
from rummy_env._util.files import printable, user_path
from rummy_env._util.shell import command_line
from rummy_env.variant import game_names
from rummy_training.commands._options import add_rule_options, rule_options
from rummy_training.commands._parser import Parser
from rummy_training.commands.play_session import Session
from rummy_training.table.saving import SavedGame
from rummy_training.table.sitting import Sitting, random_seed

MOST_DEALS = 1000


def main(argv: list[str]) -> int:
    parser = _parser()
    args = parser.parse(argv)
    if args.game and args.game.lower().endswith(".json"):
        raise ValueError(f"continue a saved game with --resume {printable(args.game)}")
    deals, opponents = whole_number("--deals", args.deals, 1, MOST_DEALS), args.opponents or None
    record = None
    if args.resume:
        if args.game or args.seed is not None or rule_options(args):
            parser.error("--resume takes the game, its rules and its seed from the record")
        record = Record.load(args.resume)
        sitting = Sitting.resumed(record, args.seat, opponents, args.hints, "--opponents", deals)
    elif args.game:
        is_seeded = args.seed is not None
        game = Game(args.game, seed=args.seed if is_seeded else random_seed(), **rule_options(args))
        sitting = Sitting(game, args.seat or 0, opponents, args.hints, is_seeded)
    else:
        parser.error(f"name a game ({game_names()}), or a saved one with --resume")
    session = Session(sitting, deals, _first_file(args.save, args.resume, sitting.game.variant))
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            importlib.import_module("readline")  # gives input() its editing keys and history
    if not args.save:
        session.saved = record  # So a finished game's file is left alone.
    session.save()
    try:
        session.run()
    finally:
        if session.saved:
            follow_up = ["replay"] if session.saved.replay().is_over else ["play", "--resume"]
            command = command_line("rummy", *follow_up, session.file.path)
            print(printable(f"Saved. Next: {command}", limit=2000))
    return 0


def _first_file(chosen: Path | None, resumed: Path | None, variant: str) -> SavedGame:
    if chosen and chosen.exists() and not (resumed and chosen.samefile(resumed)):
        raise ValueError(
            f"{printable(chosen)} exists: continue it with --resume, or choose another file"
        )
    named = chosen or resumed
    return SavedGame(named) if named else SavedGame.numbered(Path(f"{variant}.json"))


def _parser() -> Parser:
    parser = Parser(
        prog="rummy play",
        description="Play against agents in the terminal. The game is saved after every move.",
    )
    add = parser.add_argument
    add("game", nargs="?", help=game_names())
    add(
        "--opponents",
        nargs="+",
        default=[],
        metavar="AGENT",
        help="one agent for all other seats, or one per seat (default: the record's, or heuristic)",
    )
    add("--seat", type=int, metavar="N", help="your seat; seat 0 moves first (default 0)")
    add("--seed", type=int, metavar="N", help="the seed of the deal (default: random)")
    add("--deals", type=int, default=1, metavar="N", help="play N deals, with a running score")
    add("--hints", metavar="AGENT", help="the agent that gives hints (default expert)")
    add("--save", type=user_path, metavar="FILE", help="where to save (default: a new GAME-N.json)")
    add("--resume", type=user_path, metavar="FILE", help="continue a saved game")
    add_rule_options(parser)
    return parser
