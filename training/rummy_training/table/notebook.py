"""The table and the replay, for a notebook. They need the `table` extra."""

import os
from numbers import Real
from typing import Any

from rummy_env import Game, Record
from rummy_env._util.files import StrPath, printable, user_path
from rummy_env.variant import find_variant
from rummy_training.coach.players import as_record
from rummy_training.table.host import Host
from rummy_training.table.names import made, named
from rummy_training.table.replaying import Replay
from rummy_training.table.scene import check_room
from rummy_training.table.sitting import Sitting, random_seed
from rummy_training.table.widget import Page, Table

__all__ = ["play", "replay"]


def play(
    variant: StrPath | Game | Record,
    opponents: Any = None,
    *,
    seat: int | None = None,
    seed: int | None = None,
    hints: Any = None,
    inspect: Any = (),
    pace: float = 0.8,
    **options: Any,
) -> Table:
    """A table at which you play by clicking.

    Args:
        variant: The name of a game, or a `Game`, a `Record` or a record's file to continue.
        opponents: Any agent for all other seats, shares to draw them by, or a list or a dict by
            name with one for each. By default those that the record names, or else `heuristic`.
        seat: By default the one in which you sat, or else seat 0, which moves first.
        seed: The seed of the first deal; by default a random one.
        hints: The agent that gives hints; by default `expert`, as in a review.
        inspect: One or two agents whose probabilities are shown on your cards.
        pace: The seconds between two moves of the opponents.
        options: The game's rule options.
    """
    if not (isinstance(pace, Real) and 0 <= pace <= 60):
        raise ValueError(f"pace must be from 0 to 60 seconds, not {printable(repr(pace), 40)}")
    check_room(len(named(inspect)))
    if not _is_saved(variant):
        game = Game(str(variant), seed=random_seed() if seed is None else seed, **options)
        sitting = Sitting(game, 0 if seat is None else seat, opponents, hints, seed is not None)
    elif seed is None and not options:
        sitting = Sitting.resumed(as_record(variant), seat, opponents, hints)
    else:
        raise ValueError("a game or a record brings its own seed and rules")
    return Table(Host(sitting, made(inspect, sitting.game)), float(pace))


def replay(record: Record | Game | StrPath, inspect: Any = (), *, seat: int | None = None) -> Page:
    """A game to step through, with the probabilities and values of one or two agents on the cards.

    With `seat`, only what that seat saw, until the hands are opened at the end.
    """
    check_room(len(named(inspect)))
    return Page(Replay(as_record(record), inspect, seat))


def _is_saved(source: object) -> bool:
    """Whether this is a game to continue, and not a game's name."""
    if not isinstance(source, str):
        return isinstance(source, Game | Record | os.PathLike)
    try:
        find_variant(source)
    except ValueError:
        return source.lower().endswith(".json") or os.path.isfile(user_path(source))
    return False
