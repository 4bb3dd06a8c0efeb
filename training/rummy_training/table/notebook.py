"""The table and the replay, for a notebook. They need the `table` extra."""

from numbers import Real
from typing import TYPE_CHECKING, Any

from rummy_env import Game, Record
from rummy_env._util.files import StrPath, printable
from rummy_env.extras import require
from rummy_training.table.host import Host
from rummy_training.table.lineup import made, named
from rummy_training.table.opinions import as_record
from rummy_training.table.replaying import Replay
from rummy_training.table.scene import check_room
from rummy_training.table.sitting import Sitting, own_seat, random_seed

if TYPE_CHECKING:
    from rummy_training.table.widget import Page, Table

__all__ = ["play", "replay"]


def play(
    variant: str | Game | Record,
    opponents: Any = None,
    *,
    seat: int | None = None,
    seed: int | None = None,
    hints: Any = None,
    inspect: Any = (),
    pace: float = 0.8,
    **options: Any,
) -> "Table":
    """A table at which you play by clicking: a new deal, or on from a `Game` or a `Record`.

    `opponents` is any agent for all other seats, or a list or a dict by name with one for each.
    `hints` is the agent that gives hints. Both are `heuristic` by default. `inspect` is one or two
    agents whose probabilities are shown on your cards. The opponents move every `pace` seconds.
    """
    require("anywidget", "table")
    from rummy_training.table.widget import Table

    if not isinstance(variant, Game | Record):
        game = Game(variant, seed=random_seed() if seed is None else seed, **options)
    elif seed is None and not options:
        game = as_record(variant).replay()
    else:
        raise ValueError("a game or a record brings its own seed and rules")
    if not (isinstance(pace, Real) and 0 <= pace <= 60):
        raise ValueError(f"pace must be from 0 to 60 seconds, not {printable(repr(pace), 40)}")
    check_room(len(named(inspect)))
    names = variant.names if isinstance(variant, Record) else None
    seat = own_seat(names) if seat is None else seat
    sitting = Sitting(game, seat, opponents, hints, seed is not None, names)
    return Table(Host(sitting, made(inspect, game)), float(pace))


def replay(
    record: Record | Game | StrPath, inspect: Any = (), *, seat: int | None = None
) -> "Page":
    """A game to step through, with the probabilities and values of one or two agents on the cards.

    With `seat`, only what that seat saw, until the hands are opened at the end.
    """
    require("anywidget", "table")
    from rummy_training.table.widget import Page

    check_room(len(named(inspect)))
    return Page(Replay(as_record(record), inspect, seat))
