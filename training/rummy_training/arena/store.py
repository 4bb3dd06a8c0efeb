"""The results folder: a manifest, and one file for each block, written as soon as it is played."""

import io
import json
import re
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np

from rummy_env import Record, spec
from rummy_env._util.files import StrPath, is_litter, printable, read_json, write_atomic
from rummy_env.extras import require
from rummy_env.variant import resolve_options
from rummy_training.arena import provenance
from rummy_training.arena.entrants import Entrant
from rummy_training.arena.rows import COLUMNS, SEAT_COLUMNS, Array, Block, Rows
from rummy_training.arena.schedule import Schedule, seat_names

FORMAT = "rummy-tournament"
VERSIONS = (1, 2)  # 2 adds the round robin; other tournaments stay readable as 1
LOCK = ".lock"
MANIFEST = "tournament.json"
MAX_BLOCK_BYTES = 2**28
DAMAGE = (ValueError, KeyError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Store:
    """One tournament's folder."""

    def __init__(self, folder: Path, manifest: Any) -> None:
        self.folder, self.manifest = folder, manifest
        self.schedule, self.entrants = _parse(manifest)

    @classmethod
    @contextmanager
    def start(
        cls, out: StrPath | None, schedule: Schedule, entrants: Sequence[Entrant], resume: bool
    ) -> Iterator[Self]:
        """A new folder, a temporary one if `out` is None, or the same tournament's if resuming.

        No other process can play into it until the `with` block ends.
        """
        if out is None and resume:
            raise ValueError("to resume, give the tournament's folder as out")
        folder = Path(tempfile.mkdtemp(prefix="rummy-") if out is None else out).expanduser()
        manifest = {
            "format": FORMAT,
            "version": VERSIONS[schedule.round_robin],
            "package_version": version("rummy-env"),
            "env_id": spec(schedule.variant).env_id,
            **asdict(schedule),
            "entrants": [{"identity": e.identity, "source": e.source} for e in entrants],
        }
        store = cls(folder, json.loads(json.dumps(manifest, default=repr)))
        store.manifest["command"] = store.command()
        if out is None:
            weakref.finalize(store, shutil.rmtree, folder, ignore_errors=True)
        store._earlier(resume)  # before the lock, which would leave a file in a stranger's folder
        with locked(folder):
            if (earlier := store._earlier(resume)) is not None:
                store.manifest = earlier.manifest
                store.entrants = earlier.entrants
            else:
                store._write_manifest()
            yield store

    def _earlier(self, resume: bool) -> Self | None:
        """The same tournament, if the folder has begun it. Anything else there is refused."""
        folder = self.folder
        if (folder / MANIFEST).exists():
            if not resume:
                raise ValueError(
                    f"{printable(folder)} already holds a tournament: "
                    "resume it, or choose another folder"
                )
            earlier = self.open(folder)
            check_unchanged(folder, earlier._identity(), self._identity())
            return earlier
        if folder.exists() and not all(map(is_litter, folder.iterdir())):
            raise ValueError(f"{printable(folder)} is not empty, and holds no tournament")
        return None

    def _write_manifest(self) -> None:
        write_atomic(self.folder / MANIFEST, json.dumps(self.manifest, indent=2) + "\n")

    @classmethod
    def open(cls, folder: StrPath) -> Self:
        path = Path(folder).expanduser() / MANIFEST
        if not path.is_file():
            raise ValueError(f"{printable(folder)} holds no tournament: it has no {MANIFEST}")
        manifest = read_json(path)
        try:
            return cls(path.parent, manifest)
        except ValueError as error:
            raise ValueError(f"{printable(path)}: {error}") from None

    def write(self, number: int, block: Block) -> None:
        resumed, now = self.manifest.get("resumed_with", []), version("rummy-env")
        if now not in (self.manifest.get("package_version"), *resumed):
            self.manifest["resumed_with"] = [*resumed, now]
            self._write_manifest()
        buffer = io.BytesIO()
        arrays: dict[str, Any] = {**block.rows, "actions": block.actions, "cost": block.cost}
        np.savez_compressed(buffer, **arrays)
        write_atomic(self._path(number), buffer.getvalue())

    def read(self) -> tuple[dict[int, Rows], Array]:
        """The rows of every block that has a file, by block number, and their total cost."""
        stored = (number for number in range(self.schedule.blocks) if self._path(number).exists())
        blocks = {number: self._read(number, COLUMNS) for number in stored}
        none = np.zeros((len(self.entrants), 3))  # release 0.1.0 measured none
        return blocks, sum((rows.pop("cost", none) for rows in blocks.values()), none)

    def record(self, game: int) -> Record:
        """The record of a finished game."""
        schedule = self.schedule
        number = game // schedule.block_games
        if self._path(number).exists():
            block = self._read(number, [*COLUMNS, "actions"])
            for row in np.flatnonzero(block["game"] == game):
                actions = np.split(block["actions"], np.cumsum(block["decisions"]))[row]
                names = seat_names(schedule.labels[index] for index in block["entrant"][row])
                start = schedule.variant, schedule.options, int(block["seed"][row])
                return Record(*start, actions.tolist(), names=names)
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
                    for name in [*names, *["cost"] * ("cost.npy" in archive.namelist())]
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
        cost = arrays.get("cost")
        if cost is not None and (cost.shape != (len(self.entrants), 3) or cost.dtype != float):
            raise ValueError("cost has the wrong shape or type")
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
            "round_robin": schedule.round_robin,
            "games": schedule.deals * schedule.players,
            "seed": schedule.seed,
            "block": schedule.block,
        }

    def command(self) -> str | None:
        """The command that plays the same games, unless an entrant was a Python object."""
        arguments = self.arguments([entrant["source"] for entrant in self.entrants])
        return provenance.command("tournament", **arguments)

    def provenance(self) -> dict[str, Any]:
        """What played these games. Release 0.1.0 stored no version of the package."""
        identities = zip(self.schedule.labels, self.entrants, strict=True)
        return {
            "package_version": self.manifest.get("package_version"),
            "resumed_with": self.manifest.get("resumed_with", []),
            "env_id": self.manifest["env_id"],
            "entrants": {label: entrant["identity"] for label, entrant in identities},
            "command": self.command(),
        }

    def _identity(self) -> dict[str, Any]:
        labels = self.schedule.labels
        # A built-in agent's class is the same player in whichever module it lives.
        agents = (re.sub(r"^rummy_agents\.[\w.]+:", "", str(e["identity"])) for e in self.entrants)
        named = {f"the entrant {label}": x for label, x in zip(labels, agents, strict=True)}
        return self.arguments(labels) | named


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder, and refuse it to other processes meanwhile."""
    filelock = require("filelock", "tournament")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(
            f"another process is writing to {printable(folder)}: choose another folder"
        ) from None
    with held:
        yield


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
    if manifest.get("version") not in VERSIONS:
        found = printable(manifest.get("version"))
        raise ValueError(f"its format is version {found}, and this package reads 1 and 2")
    kinds = {"variant": str, "env_id": str, "options": dict, "labels": list, "entrants": list}
    for key, kind in kinds.items():
        if not isinstance(manifest.get(key), kind):
            raise ValueError(f"{key} is missing or is not a {kind.__name__}")
    if manifest["env_id"] != (env_id := spec(manifest["variant"]).env_id):
        raise ValueError(f"it was played on {printable(manifest['env_id'])}, not {env_id}")
    if not isinstance(manifest.get("resumed_with", []), list):
        raise ValueError("resumed_with is not a list")
    labels, entrants = manifest["labels"], manifest["entrants"]
    if not all(isinstance(label, str) and label.isprintable() for label in labels):
        raise ValueError("labels must be printable text")
    described = all(isinstance(e, dict) and e.keys() >= {"identity", "source"} for e in entrants)
    if not described or not len(set(labels)) == len(labels) == len(entrants):
        raise ValueError("each entrant needs a label of its own, an identity and a source")
    settings: dict[str, Any] = {field.name: manifest.get(field.name) for field in fields(Schedule)}
    settings["round_robin"] = manifest.get("round_robin", False)
    settings["labels"] = tuple(labels)
    settings["options"] = resolve_options(manifest["variant"], manifest["options"])
    return Schedule(**settings), entrants
