"""A schedule's finished games, as statistics and reports take them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rummy_env import Record
from rummy_training.arena.failures import Failure, record_of
from rummy_training.arena.rows import Array, Games, Rows
from rummy_training.arena.schedule import Block, Schedule

FORFEIT_RULE = (
    "A forfeit counts as a loss with the worst score that the rules allow. "
    "A stand-in finishes that game, and the other seats keep what they earn against it."
)
_TRANSCRIPT = "seat", "prompt", "reply", "action", "outcome", "problem"


@dataclass(frozen=True)
class Played:
    """In `rows`, which are in order, `game` is a number and `entrant` an index of the labels.

    `counted` marks the games that are a fair sample, which in an unfinished tournament are not
    all that have ended.
    """

    schedule: Schedule
    rows: Rows
    cost: Array = field(default_factory=lambda: np.zeros((0, 3)))
    """For each label, its seconds, its decisions and its calls."""
    replies: Array = field(default_factory=lambda: np.zeros((0, 3), np.int64))
    """For each label, the replies of its model that were accepted, refused and fallbacks."""
    failures: list[Failure] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
    precision: float | None = None
    """If it is set, the number of games was chosen by looking at their results."""
    measure: str | None = None
    """The measure that was asked for when the games were played."""
    read: Callable[[Block], Games | None] = field(default=lambda _: None, repr=False)

    def __post_init__(self) -> None:
        for name in ("cost", "replies"):
            if not len(given := getattr(self, name)):
                zeros = np.zeros((len(self.schedule.labels), 3), given.dtype)
                object.__setattr__(self, name, zeros)

    @property
    def complete(self) -> bool:
        return len(self.rows["game"]) == self.schedule.games

    def record(self, game: int, moves: int | None = None) -> Record:
        """The record of a finished game, or of its first moves."""
        block, place = self.schedule.locate(game)
        games = self.read(block)
        if games is None or place not in games.rows["game"]:
            raise ValueError(f"game {game} has not been played")
        row, members = int(np.searchsorted(games.rows["game"], place)), self.schedule.members(block)
        labels = (members[role] for role in games.rows["entrant"][row])
        seed = int(games.rows["seed"][row])
        return record_of(self.schedule, seed, games.moves(row)[:moves], labels)

    def failure_record(self, failure: Failure) -> Record:
        """The first game of a failure, up to the decision that failed."""
        if failure.game is None:
            raise ValueError(f"{failure.entrant} could not be loaded, and played no game")
        block, place = self.schedule.locate(failure.game)
        games, role = self.read(block), self.schedule.members(block).index(failure.entrant)
        incidents = [] if games is None else games.incidents
        moves = next((x.moves for x in incidents if (x.place, x.role) == (place, role)), None)
        return self.record(failure.game, moves)

    def transcripts(self, label: str) -> dict[str, list[Any]]:
        """The columns of a table with a row for each call of an entrant's model, game by game."""
        found = []
        for block in self.schedule.blocks:
            members = self.schedule.members(block)
            if label in members and (games := self.read(block)) is not None:
                own = (x for x in games.exchanges if members[x.role] == label)
                found += [(self.schedule.game_at(block.pairing, x.place), x) for x in own]
        found.sort(key=lambda pair: pair[0])
        columns = {name: [getattr(x, name) for _, x in found] for name in _TRANSCRIPT}
        return {"game": [game for game, _ in found], **columns}
