"""The results folder: a manifest, and one file for each block, written as soon as it is played."""

import io
import json
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from rummy_env import spec
from rummy_env._files import StrPath, printable, read_json, write_atomic
from rummy_env.rules import resolve_options
from rummy_training.arena.entrants import Entrant
from rummy_training.arena.plan import Plan
from rummy_training.arena.table import GAME_COLUMNS, SEAT_COLUMNS, Array, Block, Rows

FORMAT = "rummy-tournament"
VERSION = 1
MANIFEST = "tournament.json"
MAX_BLOCK_BYTES = 2**28
DAMAGE = (ValueError, KeyError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Store:
    """One tournament's folder."""

    def __init__(self, folder: Path, plan: Plan, entrants: list[dict[str, Any]]) -> None:
        self.folder, self.plan, self.entrants = folder, plan, entrants

    @classmethod
    def start(
        cls, out: StrPath | None, plan: Plan, entrants: Sequence[Entrant], resume: bool
    ) -> Self:
        """A new folder, a temporary one if `out` is None, or the same tournament's if resuming."""
        if out is None and resume:
            raise ValueError("to resume, give the tournament's folder as out")
        folder = Path(tempfile.mkdtemp(prefix="rummy-") if out is None else out).expanduser()
        described = [{"identity": e.identity, "source": e.source} for e in entrants]
        store = cls(folder, plan, json.loads(json.dumps(described, default=repr)))
        if out is None:
            weakref.finalize(store, shutil.rmtree, folder, ignore_errors=True)
        if (folder / MANIFEST).exists():
            if not resume:
                raise ValueError(
                    f"{printable(folder)} already holds a tournament: "
                    "resume it, or choose another folder"
                )
            store._check_same(cls.open(folder))
        elif folder.exists() and any(not file.name.startswith(".") for file in folder.iterdir()):
            raise ValueError(f"{printable(folder)} is not empty, and holds no tournament")
        else:
            header = {"format": FORMAT, "version": VERSION, "env_id": spec(plan.variant).env_id}
            manifest = {**header, **asdict(plan), "entrants": store.entrants}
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

    def write(self, number: int, block: Block) -> None:
        buffer = io.BytesIO()
        arrays: dict[str, Any] = {**block.rows, "actions": block.actions}
        np.savez_compressed(buffer, **arrays)
        write_atomic(self._path(number), buffer.getvalue())

    def rows(self) -> dict[int, Rows]:
        """The rows of every block that has a file, by block number."""
        stored = (number for number in range(self.plan.blocks) if self._path(number).exists())
        return {number: self._read(number, GAME_COLUMNS | SEAT_COLUMNS) for number in stored}

    def moves(self, game: int) -> tuple[int, list[int]]:
        """A finished game's seed and actions."""
        number = game // len(self.plan.games_of(0))
        if self._path(number).exists():
            block = self._read(number, [*GAME_COLUMNS, *SEAT_COLUMNS, "actions"])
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
        for name, kind in (GAME_COLUMNS | SEAT_COLUMNS).items():
            shape = (games.size, self.plan.players) if name in SEAT_COLUMNS else (games.size,)
            if arrays[name].shape != shape or arrays[name].dtype != kind:
                raise ValueError(f"{name} has the wrong shape or type")
        if not np.array_equal(games, np.intersect1d(games, self.plan.games_of(number))):
            raise ValueError("it holds games of another block")
        seeds, seats = self.plan.seating(number)
        place = games - self.plan.games_of(number).start
        if (arrays["seed"] != seeds[place]).any() or (arrays["entrant"] != seats[place]).any():
            raise ValueError("it holds games of another tournament")

    def _check_same(self, stored: "Store") -> None:
        ours, theirs = self._settings(), stored._settings()
        for name, value in theirs.items():
            if ours.get(name) != value:
                raise ValueError(
                    f"cannot resume {printable(self.folder)}: it was started with "
                    f"{printable(name)} = {printable(value)}, not {printable(ours.get(name))}"
                )

    def _settings(self) -> dict[str, Any]:
        plan = self.plan
        identities = zip(plan.labels, self.entrants, strict=True)
        return {
            "variant": plan.variant,
            **plan.options,
            "entrants": plan.labels[: plan.challengers],
            "opponents": plan.labels[plan.challengers :],
            "games": plan.deals * plan.players,
            "seed": plan.seed,
            "block": plan.block,
            **{f"the entrant {label}": entrant["identity"] for label, entrant in identities},
        }


def _parse(manifest: Any) -> tuple[Plan, list[dict[str, Any]]]:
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
    settings: dict[str, Any] = {field.name: manifest.get(field.name) for field in fields(Plan)}
    settings["labels"] = tuple(labels)
    settings["options"] = resolve_options(manifest["variant"], manifest["options"])
    return Plan(**settings), entrants
