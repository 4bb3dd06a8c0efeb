"""`rummy tournament`."""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rummy_env._util.files import printable, user_path
from rummy_env._util.shell import command_line
from rummy_env.variant import REGISTRY, game_names
from rummy_training.arena.entrants import entrants_of
from rummy_training.arena.failures import AgentError
from rummy_training.arena.manifest import MANIFEST
from rummy_training.commands._arena import (
    AGENT,
    add_output_options,
    check_cost,
    playing,
    print_json,
    tell,
    with_shares,
)
from rummy_training.commands._flags import add_flags, given
from rummy_training.commands._parser import Parser
from rummy_training.contests.settings import TournamentSettings, from_file, from_folder
from rummy_training.contests.tournament import tournament
from rummy_training.folders import check_outputs, new_folder, unused
from rummy_training.reports.results import Results
from rummy_training.settings import layered

USAGE = """rummy tournament GAME ENTRANT... [options]
       rummy tournament FILE.toml [ENTRANT...] [options]
       rummy tournament FOLDER [--record N] [options]
       rummy tournament FOLDER [ENTRANT...] --resume [--games N] [options]"""


def main(argv: list[str]) -> int:
    args = _parser().parse(argv)
    check_cost(args)
    check_outputs({".csv": args.csv, ".html": args.html}, inputs=[args.what, *args.entrants])
    typed = given(args, TournamentSettings)
    if "opponents" in typed:
        typed["opponents"] = with_shares(typed["opponents"])

    is_game = any(args.what.lower() == game.key for game in REGISTRY.values())
    if is_game or not _names_a_path(args.what):
        base = {"variant": args.what}
    elif not os.path.isdir(args.what):
        base = from_file(args.what)
    elif args.resume:
        base = _resumed(args.what, typed)
    elif typed.keys() - {"measure"} and Path(args.what, MANIFEST).exists():
        raise ValueError(f"to play on in {printable(args.what)}, add --resume")
    elif not Path(args.what, MANIFEST).exists():
        raise ValueError(
            f"{printable(args.what)} holds no tournament: "
            f"to play a new one, start with {game_names()} or a TOML file"
        )
    else:
        return _show(Results.load(args.what, measure=args.measure), Path(args.what), args)

    chosen = layered({"entrants": []}, base, typed)
    with ExitStack() as stack:
        if not args.resume and "out" not in chosen:
            chosen["out"] = stack.enter_context(new_folder("tournament"))
        return _play(chosen, args)


def _resumed(folder: str, typed: dict[str, Any]) -> dict[str, Any]:
    """The stored settings. Typed entrants join the stored ones, or stand for their namesakes."""
    if "out" in typed and user_path(typed["out"]).resolve() != Path(folder).resolve():
        raise ValueError(f"--out names another folder than {printable(folder)}")
    stored = from_folder(folder)
    if "precision" in typed and "precision" not in stored:
        del stored["games"]  # It would be the most.
    if "entrants" in typed:
        added = {x.label: x.reference for x in entrants_of(typed.pop("entrants"))}
        entrants = [added.pop(source.get("label"), source) for source in stored["entrants"]]
        stored["entrants"] = [*entrants, *added.values()]
    return stored


def _play(chosen: dict[str, Any], args: argparse.Namespace) -> int:
    try:
        with playing():
            results = tournament(**chosen, resume=args.resume, progress=not args.quiet)
    except (KeyboardInterrupt, ValueError, OSError, ImportError) as error:
        is_agents = isinstance(error, AgentError)
        has_stopped = is_agents or not isinstance(error, ValueError)
        if has_stopped and Path(chosen.get("out", ""), MANIFEST).exists():
            command = command_line("rummy", "tournament", chosen["out"], "--resume")
            error.add_note(f"Finished games are kept. To continue: {command}")
            if isinstance(error, AgentError) and error.results is not None:
                error.add_note(f"If {error.entrant} is changed first, its games are played again.")
        if is_agents and chosen.get("on_error") != "forfeit":
            error.add_note("With --on-error forfeit, a failure costs only that game.")
        raise
    return _show(results, Path(chosen["out"]), args)


def _names_a_path(word: str) -> bool:
    return os.path.exists(word) or os.sep in word or "." in word


def _show(results: Results, folder: Path, args: argparse.Namespace) -> int:
    if args.record is not None:
        record, path = results.record(args.record), folder / f"game-{args.record}.json"
        record.save(path := unused(path))
        tell(f"To watch game {args.record}: {command_line('rummy', 'replay', path)}")
    if args.json:
        print_json(results.to_dict(cost=args.cost))
    elif args.record is None:
        print(results, flush=True)
    tell(f"Results: {folder}")
    failure = None
    exports = {"csv": ("Games", results.to_csv), "html": ("Report", results.to_html)}
    for flag, (title, write) in exports.items():
        if path := getattr(args, flag):
            try:
                tell(f"{title}: {write(path)}")
            except OSError as error:  # A file that is open in Excel must not cost the other one.
                failure = failure or error
                again = command_line("rummy", "tournament", folder, f"--{flag}", path)
                failure.add_note(f"The games are kept. To write the file later: {again}")
    if failure:
        raise failure
    return 0


def _parser() -> Parser:
    parser = Parser(
        prog="rummy tournament",
        usage=USAGE,
        description="Rank agents on duplicate deals, with the seats rotated.",
    )
    add = parser.add_argument
    add("what", metavar="GAME", help=f"{game_names()}; or a TOML file; or a results folder")
    folders = "or the folder of a run, a sweep or submissions"
    summary = f"{AGENT}, {folders}; LABEL=... names it"
    add("entrants", nargs="*", default=[], metavar="ENTRANT", help=summary)
    summary = "play only what the folder lacks, also for more games or more entrants"
    add("--resume", action="store_true", help=summary)
    add("--csv", metavar="FILE", help="write one row for each seat of each game")
    add("--html", metavar="FILE", help="write a report with plots")
    add("--record", type=int, metavar="N", help="write the record of game N into the folder")
    add_output_options(parser)
    skip, defaults = ("config_version", "entrants"), {"out": "a new one under runs/"}
    add_flags(parser, TournamentSettings, skip=skip, defaults=defaults)
    return parser
