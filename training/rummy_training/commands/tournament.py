"""`rummy tournament`."""

import argparse
import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rummy_env._util.files import printable
from rummy_env._util.shell import command_line
from rummy_env.variant import REGISTRY, game_names
from rummy_training.contests import settings
from rummy_training.arena.runner import AgentError
from rummy_training.arena.store import MANIFEST
from rummy_training.contests.tournament import tournament
from rummy_training.commands._arena import add_play_options, check_not_folders, entry, new_folder
from rummy_training.commands._options import (
    add_rule_options,
    chatter_to_stderr,
    rule_options,
)
from rummy_training.commands._settings import given, number, parse
from rummy_training.reports.results import Results

USAGE = """rummy tournament GAME ENTRANT... [options]
       rummy tournament FILE.toml [ENTRANT...] [options]
       rummy tournament FOLDER [--resume] [--record N] [options]"""


def main(argv: list[str]) -> int:
    args = parse(_parser(), argv)
    check_not_folders(args.csv, args.html)
    changes = given(
        args,
        "games",
        "seed",
        "measure",
        "block",
        "out",
        "workers",
        "ray_address",
        "ray_gpus",
        "time_limit",
        "round_robin",
    )
    changes |= rule_options(args)
    for name in ("entrants", "opponents"):
        if words := getattr(args, name):
            changes[name] = [entry(word) for word in words]

    if any(args.what.lower() == game.key for game in REGISTRY.values()) or not _names_a_path(
        args.what
    ):
        base = {"variant": args.what}
    elif not os.path.isdir(args.what):
        base = settings.from_file(args.what)
    elif args.resume:
        base = settings.from_folder(args.what)
    elif changes.keys() - {"progress", "measure"}:
        raise ValueError(
            f"{printable(args.what)} is a folder, whose results can be shown or resumed: "
            f"to play a new tournament, start with {game_names()} or a TOML file"
        )
    else:
        return _show(Results.load(args.what, measure=args.measure), Path(args.what), args)

    chosen: dict[str, Any] = {"entrants": [], **base, **changes}
    with ExitStack() as stack:
        if not args.resume and "out" not in chosen:
            chosen["out"] = stack.enter_context(new_folder("tournament"))
        return _play(chosen, args)


def _play(chosen: dict[str, Any], args: argparse.Namespace) -> int:
    try:
        with chatter_to_stderr():
            results = tournament(**chosen, resume=args.resume)
    except (KeyboardInterrupt, ValueError, OSError, ImportError) as error:
        stopped = not isinstance(error, ValueError) or isinstance(error, AgentError)
        if stopped and Path(chosen.get("out", ""), MANIFEST).exists():
            command = command_line("rummy", "tournament", chosen["out"], "--resume")
            error.add_note(f"Finished games are kept. To continue: {command}")
        raise
    return _show(results, Path(chosen["out"]), args)


def _names_a_path(word: str) -> bool:
    return os.path.exists(word) or os.sep in word or "." in word


def _show(results: Results, folder: Path, args: argparse.Namespace) -> int:
    if args.record is None:
        data = results.to_dict(cost=args.cost)
        print(json.dumps(data, indent=2) if args.json else results, flush=True)
        _tell(f"Results: {folder}")
    else:
        path = folder / f"game-{args.record}.json"
        results.record(args.record).save(path)
        _tell(f"To watch game {args.record}: {command_line('rummy', 'replay', path)}")
    failure = None
    exports = {"csv": ("Games", results.to_csv), "html": ("Report", results.to_html)}
    for flag, (title, write) in exports.items():
        if path := getattr(args, flag):
            try:
                _tell(f"{title}: {write(path)}")
            except OSError as error:  # A file that is open in Excel must not cost the other one.
                failure = failure or error
                again = command_line("rummy", "tournament", folder, f"--{flag}", path)
                failure.add_note(f"The games are kept. To write the file later: {again}")
    if failure:
        raise failure
    return 0


def _tell(line: str) -> None:
    print(printable(line, limit=2000), file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rummy tournament",
        usage=USAGE,
        description="Rank agents on duplicate deals, with the seats rotated.",
    )
    add = parser.add_argument
    add("what", metavar="GAME", help=f"{game_names()}; or a TOML file; or a results folder")
    add(
        "entrants",
        nargs="*",
        default=[],
        metavar="ENTRANT",
        help="a built-in agent, checkpoint, run folder or module:Class; LABEL=... names it",
    )
    add(
        "--opponents", nargs="+", metavar="AGENT", help="the agents that each entrant plays against"
    )
    add(
        "--round-robin",
        action="store_const",
        const=True,
        help="play each entrant alone against copies of each other one",
    )
    add(
        "--games",
        type=number,
        metavar="N",
        help="in total, or per pairing with --opponents or --round-robin (default 1000)",
    )
    add("--seed", type=number, metavar="N", help="the random seed (default 0)")
    add("--block", type=number, metavar="N", help="games played as one batch (default 256)")
    add("--out", metavar="FOLDER", help="a new results folder (default: under runs/)")
    add("--resume", action="store_true", help="play only the games missing from the folder")
    add_play_options(parser)
    add("--csv", metavar="FILE", help="write one row for each seat of each game")
    add("--html", metavar="FILE", help="write a report with plots")
    add("--record", type=int, metavar="N", help="write the record of game N into the folder")
    add_rule_options(parser)
    return parser
