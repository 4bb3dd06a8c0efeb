"""The results folder: a manifest, and one file for each block, written as soon as it is played."""

import io
import json
import re
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from rummy_env import spec
from rummy_env.files import StrPath, printable, read_json, write_atomic
from rummy_env.variant import resolve_options
from rummy_training.arena.entrants import Entrant
from rummy_training.arena.rows import COLUMNS, SEAT_COLUMNS, Array, Rows
from rummy_training.arena.schedule import Schedule

FORMAT = "rummy-tournament"
VERSION = 1
MANIFEST = "tournament.json"
MAX_BLOCK_BYTES = 2**28
DAMAGE = (ValueError, KeyError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Store:
    """One tournament's folder."""

    def __init__(self, folder: Path, schedule: Schedule, entrants: list[dict[str, Any]]) -> None:
        self.folder, self.schedule, self.entrants = folder, schedule, entrants

    @classmethod
    def start(
        cls, out: StrPath | None, schedule: Schedule, entrants: Sequence[Entrant], resume: bool
    ) -> Self:
        """A new folder, a temporary one if `out` is None, or the same tournament's if resuming."""
        if out is None and resume:
            raise ValueError("to resume, give the tournament's folder as out")
        folder = Path(tempfile.mkdtemp(prefix="rummy-") if out is None else out).expanduser()
        described = [{"identity": e.identity, "source": e.source} for e in entrants]
        store = cls(folder, schedule, json.loads(json.dumps(described, default=repr)))
        if out is None:
            weakref.finalize(store, shutil.rmtree, folder, ignore_errors=True)
        if (folder / MANIFEST).exists():
            if not resume:
                raise ValueError(
                    f"{printable(folder)} already holds a tournament: "
                    "resume it, or choose another folder"
                )
            check_unchanged(folder, cls.open(folder)._identity(), store._identity())
        elif folder.exists() and any(not file.name.startswith(".") for file in folder.iterdir()):
            raise ValueError(f"{printable(folder)} is not empty, and holds no tournament")
        else:
            header = {"format": FORMAT, "version": VERSION, "env_id": spec(schedule.variant).env_id}
            manifest = {**header, **asdict(schedule), "entrants": store.entrants}
            write_atomic(folder / MANIFEST, json.dumps(manifest, indent=2) + "\n")
        return store

    @classmethod
    def open(cls, folder: StrPath) -> Self:
        path = Path(folder).expanduser() / MANIFEST
        if not path.is_file():
            raise ValueError(f"{printable(folder)} holds no tournament: it has no {MANIFEST}")
        manifest = read_json(path)
        try:
            return cls(path.parent, *_parse(manifest))
        except ValueError as error:
            raise ValueError(f"{printable(path)}: {error}") from None

    def write(self, number: int, rows: Rows, actions: Array) -> None:
        buffer = io.BytesIO()
        arrays: dict[str, Any] = {**rows, "actions": actions}
        np.savez_compressed(buffer, **arrays)
        write_atomic(self._path(number), buffer.getvalue())

    def rows(self) -> dict[int, Rows]:
        """The rows of every block that has a file, by block number."""
        stored = (number for number in range(self.schedule.blocks) if self._path(number).exists())
        return {number: self._read(number, COLUMNS) for number in stored}

    def moves(self, game: int) -> tuple[int, list[int]]:
        """A finished game's seed and actions."""
        number = game // self.schedule.block_games
        if self._path(number).exists():
            block = self._read(number, [*COLUMNS, "actions"])
            for row in np.flatnonzero(block["game"] == game):
                actions = np.split(block["actions"], np.cumsum(block["decisions"]))[row]
                return int(block["seed"][row]), actions.tolist()
        raise ValueError(f"game {game} has not been played")

    def _path(self, number: int) -> Path:
        return self.folder / "blocks" / f"{number:06}.npz"

    def _read(self, number: int, names: Iterable[str]) -> dict[str, Array]:
        path = self._path(number)
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BLOCK_BYTES:
                    raise ValueError(f"it is larger than the limit of {MAX_BLOCK_BYTES:,} bytes")
                arrays = {
                    name: np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
                    for name in names
                }
            self._check_block(number, arrays)
        except DAMAGE as error:
            raise ValueError(
                f"{printable(path)} is damaged ({printable(error)}): "
                "delete it, and resume to play its games again"
            ) from None
        return arrays

    def _check_block(self, number: int, arrays: dict[str, Array]) -> None:
        games = arrays["game"]
        for name, kind in COLUMNS.items():
            shape = (games.size, self.schedule.players) if name in SEAT_COLUMNS else (games.size,)
            if arrays[name].shape != shape or arrays[name].dtype != kind:
                raise ValueError(f"{name} has the wrong shape or type")
        if not np.array_equal(games, np.intersect1d(games, self.schedule.games_of(number))):
            raise ValueError("it holds games of another block")
        seeds, seats = self.schedule.seating(number)
        place = games - self.schedule.games_of(number).start
        if (arrays["seed"] != seeds[place]).any() or (arrays["entrant"] != seats[place]).any():
            raise ValueError("it holds games of another tournament")

    def arguments(self, entries: Sequence[Any]) -> dict[str, Any]:
        """What `tournament` was called with, given an entry for each label."""
        schedule = self.schedule
        return {
            "variant": schedule.variant,
            **schedule.options,
            "entrants": entries[: schedule.challengers],
            "opponents": entries[schedule.challengers :] or None,
            "games": schedule.deals * schedule.players,
            "seed": schedule.seed,
            "block": schedule.block,
        }

    def _identity(self) -> dict[str, Any]:
        labels = self.schedule.labels
        # A built-in agent's class is the same player in whichever module it lives.
        agents = (re.sub(r"^rummy_agents\.[\w.]+:", "", str(e["identity"])) for e in self.entrants)
        named = {f"the entrant {label}": x for label, x in zip(labels, agents, strict=True)}
        return self.arguments(labels) | named


def check_unchanged(folder: Path, before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """Refuse to resume a folder with other settings than it was started with."""
    for name, value in before.items():
        if now.get(name) != value:
            raise ValueError(
                f"cannot resume {printable(folder)}: it was started with "
                f"{printable(name)} = {printable(value)}, not {printable(now.get(name))}"
            )


def _parse(manifest: Any) -> tuple[Schedule, list[dict[str, Any]]]:
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ValueError("this is not a tournament's manifest")
    if manifest.get("version") != VERSION:
        found = printable(manifest.get("version"))
        raise ValueError(f"its format is version {found}, and this package reads {VERSION}")
    kinds = {"variant": str, "env_id": str, "options": dict, "labels": list, "entrants": list}
    for key, kind in kinds.items():
        if not isinstance(manifest.get(key), kind):
            raise ValueError(f"{key} is missing or is not a {kind.__name__}")
    if manifest["env_id"] != (env_id := spec(manifest["variant"]).env_id):
        raise ValueError(f"it was played on {printable(manifest['env_id'])}, not {env_id}")
    labels, entrants = manifest["labels"], manifest["entrants"]
    if not all(isinstance(label, str) and label.isprintable() for label in labels):
        raise ValueError("labels must be printable text")
    described = all(isinstance(e, dict) and e.keys() >= {"identity", "source"} for e in entrants)
    if not described or not len(set(labels)) == len(labels) == len(entrants):
        raise ValueError("each entrant needs a label of its own, an identity and a source")
    settings: dict[str, Any] = {field.name: manifest.get(field.name) for field in fields(Schedule)}
    settings["labels"] = tuple(labels)
    settings["options"] = resolve_options(manifest["variant"], manifest["options"])
    return Schedule(**settings), entrants
