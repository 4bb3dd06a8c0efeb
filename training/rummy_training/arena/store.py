"""A schedule's finished games, in memory and in one file for each block."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rummy_env._util.files import write_atomic
from rummy_training.arena.failures import Failure
from rummy_training.arena.played import Played
from rummy_training.arena.rows import Array, Games, Rows, join, no_rows, reading
from rummy_training.arena.schedule import Block, Schedule

BLOCKS, JOURNALS = "blocks", "replies"


class Store:
    """Blocks are known by their members' labels, so they stay valid when `schedule` grows.

    Without a folder, moves and transcripts are not kept.
    """

    def __init__(self, schedule: Schedule, folder: Path | None = None) -> None:
        self.schedule, self.folder = schedule, folder
        self._games: dict[str, Games] = {}
        self._unwritten: set[str] = set()

    def read_files(self) -> None:
        for block in self.schedule.blocks:
            if self._file(name := _name(self.schedule, block)).exists():
                self._games[name] = _summary(self._read(self.schedule, block))

    def adopt(self, block: Block, arrays: dict[str, Array]) -> None:
        """Take a block that has no file yet. `write_adopted` gives it one."""
        name = _name(self.schedule, block)
        self._games[name] = _checked(self.schedule, block, arrays)
        self._unwritten.add(name)

    def write_adopted(self) -> None:
        while self._unwritten:
            name = self._unwritten.pop()
            self._put(name, self._games[name])

    def missing(self) -> dict[Block, int]:
        """The blocks that are not whole, each with the number of its first games that can stay.

        Games that drew random numbers are played again, as part of the larger batch. That makes
        a tournament that has grown equal to one that was played at once.
        """
        found = {}
        for block in self.schedule.blocks:
            games, fair = self._games.get(_name(self.schedule, block)), self._fair(block)
            if fair < len(self.schedule.places(block)):
                found[block] = fair if games and fair == len(games) and not games.drew else 0
        return found

    def deals_begun(self) -> int:
        last = (int(games.rows["game"][-1]) for games in self._games.values() if games)
        return max(last, default=-1) // self.schedule.players + 1

    def has_forfeits(self) -> bool:
        return any(games.incidents for games in self._games.values())

    def has_replies(self, label: str) -> bool:
        """Whether a model has replied in an entrant's games, which may have cost money."""
        blocks = (x for x in self.schedule.blocks if label in self.schedule.members(x))
        return any(
            (name in self._games and self._games[name].replies.any()) or self._journals(name)
            for name in (_name(self.schedule, block) for block in blocks)
        )

    def journal(self, block: Block, role: int) -> Path | None:
        name = f"{_name(self.schedule, block)}-{role}.jsonl"
        return None if self.folder is None else self.folder.absolute() / JOURNALS / name

    def keep(self, block: Block, skip: int, games: Games) -> None:
        """Store the games after a block's first `skip`. An unfinished block displaces nothing."""
        name, is_whole = _name(self.schedule, block), bool(games and games.rows["counted"].all())
        if not is_whole and (name in self._games or not games):
            return
        if skip:
            games = self._whole(self.schedule, block) + games
        self._put(name, games)
        if is_whole and games.exchanges:
            for path in self._journals(name):
                path.unlink()

    def drop(self, label: str) -> None:
        """Forget the games of an entrant."""
        for block in self.schedule.blocks:
            if label in self.schedule.members(block):
                self._games.pop(name := _name(self.schedule, block), None)
                self._unwritten.discard(name)
                self._file(name).unlink(missing_ok=True)

    def played(self, left_out: list[Failure], **about: Any) -> Played:
        schedule = self.schedule
        parts, fair = [no_rows(schedule.players)], self._fair_places()
        cost, replies = (np.zeros((len(schedule.labels), 3), kind) for kind in (float, np.int64))
        incidents = []
        for block in schedule.blocks:
            if (games := self._games.get(_name(schedule, block))) is None:
                continue
            members, places = (
                np.array(schedule.pairings[block.pairing], np.int16),
                games.rows["game"],
            )
            numbered: Rows = {
                "game": schedule.game_at(block.pairing, places),
                "entrant": members[games.rows["entrant"]],
                "counted": places < fair[block.pairing],
            }
            parts.append(games.rows | numbered)
            cost[members] += games.cost
            replies[members] += games.replies
            for x in games.incidents:
                game = schedule.game_at(block.pairing, x.place)
                incidents.append((members[x.role], game, x.kind, x.message))
        rows = join(parts)
        order = rows["game"].argsort()
        rows = {name: values[order] for name, values in rows.items()}
        failures = [*left_out, *_failures(schedule, incidents)]

        def read(block: Block) -> Games | None:
            return self._whole(schedule, block) if _name(schedule, block) in self._games else None

        return Played(schedule, rows, cost, replies, failures, read=read, **about)

    def _fair(self, block: Block) -> int:
        """How many of a block's games count, from its first one on."""
        if (games := self._games.get(_name(self.schedule, block))) is None:
            return 0
        unbroken = games.rows["game"] == self.schedule.places(block).start + np.arange(len(games))
        return int(np.logical_and.accumulate(unbroken & games.rows["counted"]).sum())

    def _fair_places(self) -> list[int]:
        """For each pairing, how many of its games are a fair sample.

        Blocks of short games come back first, so only those before the first gap count. In a round
        robin, only the deals that every pairing has played do.
        """
        schedule, fair = self.schedule, [0] * len(self.schedule.pairings)
        for block in schedule.blocks:
            if fair[block.pairing] == schedule.places(block).start:
                fair[block.pairing] += self._fair(block)
        return [min(fair)] * len(fair) if schedule.round_robin else fair

    def _put(self, name: str, games: Games) -> None:
        if self.folder is not None:
            write_atomic(self._file(name), games.to_bytes())
        self._games[name] = _summary(games)

    def _whole(self, schedule: Schedule, block: Block) -> Games:
        name = _name(schedule, block)
        if self.folder is None or name in self._unwritten:
            return self._games[name]
        return self._read(schedule, block)

    def _read(self, schedule: Schedule, block: Block) -> Games:
        with reading(self._file(_name(schedule, block))) as arrays:
            return _checked(schedule, block, arrays)

    def _file(self, name: str) -> Path:
        assert self.folder is not None
        return self.folder / BLOCKS / f"{name}.npz"

    def _journals(self, name: str) -> list[Path]:
        return list(self.folder.glob(f"{JOURNALS}/{name}-*.jsonl")) if self.folder else []


def _name(schedule: Schedule, block: Block) -> str:
    members = hashlib.sha256(json.dumps(schedule.members(block)).encode()).hexdigest()[:16]
    return f"{members}-{block.number:06}"


def _summary(games: Games) -> Games:
    """Without what is large and rarely wanted."""
    return replace(games, actions=np.zeros(0, np.int16), exchanges=[])


def _checked(schedule: Schedule, block: Block, arrays: dict[str, Array]) -> Games:
    size = len(schedule.pairings[block.pairing])
    games = Games.from_arrays(arrays, schedule.players, size)
    places, allowed = games.rows["game"], schedule.places(block)
    if not np.array_equal(places, np.intersect1d(places, allowed)):
        raise ValueError("it holds games of another block")
    seeds, roles = (part[places - allowed.start] for part in schedule.roles(block))
    if (games.rows["seed"] != seeds).any() or (games.rows["entrant"] != roles).any():
        raise ValueError("it holds games of another tournament")
    if not all(x.place in allowed and x.role in range(size) for x in games.incidents):
        raise ValueError("it holds failures of another block")
    return games


def _failures(schedule: Schedule, incidents: list[tuple[int, int, str, str]]) -> list[Failure]:
    found: dict[tuple[int, str], Failure] = {}
    for entrant, game, kind, message in sorted(incidents):
        first = Failure(schedule.labels[entrant], kind, 0, game, message)
        so_far = found.get((entrant, kind), first)
        found[entrant, kind] = so_far._replace(count=so_far.count + 1)
    return list(found.values())
