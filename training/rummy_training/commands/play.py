"""`rummy play`: a person against agents, in the terminal."""

import argparse
import contextlib
import importlib
import re
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import rummy_agents
from rummy_env import Game, Record
from rummy_env._util.checks import whole_number
from rummy_env._util.files import printable, user_path
from rummy_env._util.shell import command_line
from rummy_env.variant import game_names
from rummy_training.commands._options import add_rule_options, rule_options
from rummy_training.commands.play_session import Session
from rummy_training.table.lineup import labels, without_letter
from rummy_training.table.sitting import Sitting, latest_players, own_seat, random_seed

MOST_DEALS = 1000


def main(argv: list[str]) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    if args.resume:
        if args.game or args.seed is not None or rule_options(args):
            parser.error("--resume takes the game, its rules and its seed from the record")
        record = Record.load(args.resume)
        game, earlier_names = record.replay(), record.names
    elif args.game:
        seed = random_seed() if args.seed is None else args.seed
        game, earlier_names = Game(args.game, seed=seed, **rule_options(args)), None
    else:
        parser.error(f"name a game ({game_names()}), or a saved one with --resume")
    seat = own_seat(earlier_names) if args.seat is None else args.seat
    whole_number("--seat", seat, 0, game.players - 1)
    deals = whole_number("--deals", args.deals, 1, MOST_DEALS)
    opponents = args.opponents or None
    if opponents is None and (deals > 1 or not game.is_over):
        opponents = _earlier_opponents(latest_players(earlier_names), seat)
    sitting = Sitting(game, seat, opponents, args.hints, args.seed is not None, earlier_names)
    session = Session(sitting, deals, _record_paths(args.save, args.resume, game.variant))
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            importlib.import_module("readline")  # gives input() its editing keys and history
    if args.resume and not args.save:
        session.saved = record  # So a finished game's file is left alone.
    session.save()
    try:
        session.run()
    finally:
        if session.saved:
            follow_up = ["replay"] if session.saved.replay().is_over else ["play", "--resume"]
            command = command_line("rummy", *follow_up, session.path)
            print(printable(f"Saved. Next: {command}", limit=2000))
    return 0


def _earlier_opponents(earlier_names: list[str], seat: int) -> dict[str, str] | None:
    shown = earlier_names[:seat] + earlier_names[seat + 1 :]
    opponents = [without_letter(name) for name in shown]
    # A record is only data: it does not get to choose which files are loaded.
    strangers = [name for name in opponents if name not in rummy_agents.names()]
    if strangers:
        raise ValueError(
            f"the record's player '{printable(strangers[0], 60)}' is not a built-in agent: "
            "say who plays with --opponents"
        )
    return dict(zip(labels(shown), opponents, strict=True)) or None


def _record_paths(chosen: Path | None, resumed: Path | None, variant: str) -> Iterator[Path]:
    """A file for each deal: the one that was named, and then numbered ones that do not exist."""
    if chosen and chosen.exists() and not (resumed and chosen.samefile(resumed)):
        raise ValueError(
            f"{printable(chosen)} exists: continue it with --resume, or choose another file"
        )
    if first := chosen or resumed:
        yield first
    model = first or Path(f"{variant}.json")
    stem = re.sub(r"-\d+$", "", model.stem)
    numbered = (model.with_stem(f"{stem}-{number}") for number in count(2 if first else 1))
    yield from (path for path in numbered if not path.exists())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rummy play",
        description="Play against agents in the terminal. The game is saved after every move.",
    )
    add = parser.add_argument
    add("game", nargs="?", type=str.lower, help=game_names())
    add(
        "--opponents",
        nargs="+",
        default=[],
        metavar="AGENT",
        help="one agent for all other seats, or one per seat (default heuristic)",
    )
    add("--seat", type=int, metavar="N", help="your seat; seat 0 moves first (default 0)")
    add("--seed", type=int, metavar="N", help="the seed of the deal (default: random)")
    add("--deals", type=int, default=1, metavar="N", help="play N deals, with a running score")
    add("--hints", metavar="AGENT", help="the agent that gives hints (default heuristic)")
    add("--save", type=user_path, metavar="FILE", help="where to save (default: a new GAME-N.json)")
    add("--resume", type=user_path, metavar="FILE", help="continue a saved game")
    add_rule_options(parser)
    return parser
