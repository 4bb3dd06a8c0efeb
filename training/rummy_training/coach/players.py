"""Who played a recorded game, and which agents play when nobody is named."""

import re
from collections import Counter
from collections.abc import Sequence

import rummy_agents
from rummy_env import Game, Record
from rummy_env._util.files import StrPath, printable

YOU = "you"
THEN = ", then "
"""Joins the names of those who played one seat in turn, such as in a game that was resumed."""


def as_record(source: Record | Game | StrPath) -> Record:
    if isinstance(source, Game):
        return Record.of(source)
    return source if isinstance(source, Record) else Record.load(source)


def default_opponent(variant: str) -> str:
    return first_known(variant, "heuristic", "greedy")


def default_policy(variant: str) -> str:
    """A strong agent that is fast enough for playouts."""
    return first_known(variant, "selfplay", "heuristic", "greedy")


def default_adviser(variant: str) -> str:
    """The agent whose moves are a table's hints, and a review's standard."""
    return first_known(variant, "expert", "selfplay", "heuristic", "greedy")


def first_known(variant: str, *names: str) -> str:
    """The first of these built-in agents that the game has, or else `random`."""
    return next((name for name in names if name in rummy_agents.names(variant)), "random")


def labels(names: Sequence[str]) -> list[str]:
    """Names fit to show, with a letter after those that several have."""
    shown = [printable(name, 60) for name in names]
    copies = Counter(shown)
    return [
        f"{name} {chr(ord('A') + shown[:place].count(name))}" if copies[name] > 1 else name
        for place, name in enumerate(shown)
    ]


def without_letter(label: str) -> str:
    """The name to which `labels` may have added a letter."""
    return re.sub(r" [A-Z]$", "", label)


def seat_labels(record: Record) -> list[str]:
    return labels(record.names or [f"seat {seat}" for seat in range(record.options["players"])])


def latest_players(names: Sequence[str] | None) -> list[str]:
    """Who was the last to play each seat of a record."""
    return [name.rpartition(THEN)[2] for name in names or ()]


def own_seat(names: Sequence[str] | None) -> int:
    """Where the person sat in a record."""
    players = latest_players(names)
    return players.index(YOU) if YOU in players else 0


def built_in_player(label: str, variant: str) -> str | None:
    """The built-in agent that a record's label stands for. A record never chooses a file."""
    name = without_letter(label)
    return name if name in rummy_agents.names(variant) else None


def outcome(game: Game, names: Sequence[str]) -> str:
    """A sentence on who won."""
    if not game.is_over:
        return "The game is not over."
    if not game.winners:
        return "The game was stopped without a winner."
    if len(game.winners) == game.players:
        return "The game is a tie."
    winners = " and ".join(names[seat] for seat in game.winners)
    if len(game.winners) > 1:
        return f"The win is shared by {winners}."
    return f"Won by {winners}, with a rummy." if game.rummy else f"Won by {winners}."
