"""A tournament's folder: its manifest, its blocks and the records of its failures."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from rummy_env._util.files import StrPath, printable, read_json, user_path, write_atomic
from rummy_training.arena.entrants import Entrant
from rummy_training.arena.failures import FAILURES, FAULT_FILE
from rummy_training.arena.manifest import FORMAT, MANIFEST, VERSION, Manifest
from rummy_training.arena.played import Played
from rummy_training.arena.rows import check_columns, reading
from rummy_training.arena.schedule import Block
from rummy_training.arena.store import BLOCKS, Store
from rummy_training.migrations import tournaments as older
from rummy_training.settings import about


def load(path: StrPath) -> Played:
    """The games of a tournament of any release, finished or not."""
    return Folder.open(path).played()


def read_manifest(path: StrPath) -> Manifest:
    return _read(user_path(path))[0]


class Folder:
    """Nothing is written until `update`, which first converts a folder of an older version."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self.manifest = path, manifest
        self.store = Store(manifest.schedule, path.absolute())
        self._old_files: list[Path] = []

    @classmethod
    def open(cls, path: StrPath) -> Self:
        manifest, is_older = _read(user_path(path))
        folder = cls(user_path(path), manifest)
        if is_older:
            folder._migrate()
        else:
            folder.store.read_files()
        return folder

    def grow(self, now: Manifest, entrants: Sequence[Entrant]) -> None:
        """Continue as another tournament, which must contain this one."""
        before, cannot = self.manifest, f"cannot resume {printable(self.path)}"
        before.check_grows_into(now, self.path)
        begun = self.store.deals_begun()
        if (now.most_deals or now.deals) < begun:
            games = begun * now.schedule.players
            raise ValueError(f"{cannot}: games can only grow, and it already has {games:,}")
        if self.store.has_forfeits() and before.limits != now.limits:
            limits = before.limits.model_dump(exclude_defaults=True)
            raise ValueError(f"{cannot} with other limits: it has forfeits under {limits}")
        references = {entrant.label: entrant.reference for entrant in entrants}
        stored = dict(zip(before.labels, before.entrants, strict=True))
        changed = [x for x in stored if not references[x].was(stored[x].identity, now.variant)]
        for label in changed:
            if label != before.stopped_by or self.store.has_replies(label):
                identity = references[label].identity(now.variant)
                raise ValueError(
                    f"{cannot}: it was started with the entrant {label} = "
                    f"{printable(stored[label].identity)}, not {printable(identity)}"
                )
        for label in changed:  # It has been mended, and two versions must not be mixed.
            self.store.drop(label)
        history = {"package_version": before.package_version, "resumed_with": before.resumed_with}
        self.manifest = now.replace(**history)
        if now.most_deals:  # Go on with the round that was under way.
            reached = min(before.deals, now.most_deals) if before.precision else begun
            self.manifest = self.manifest.replace(deals=max(now.deals, reached))
        self.store.schedule = self.manifest.schedule

    def update(self, **changes: Any) -> None:
        self.manifest = manifest = self.manifest.replace(**changes)
        self.store.schedule = manifest.schedule
        is_new = version("rummy-env") not in (manifest.package_version, *manifest.resumed_with)
        if is_new and self.store.missing():
            resumed_with = [*manifest.resumed_with, version("rummy-env")]
            self.manifest = manifest.replace(resumed_with=resumed_with)
        self.store.write_adopted()
        write_atomic(self.path / MANIFEST, self.manifest.to_text())
        while self._old_files:
            self._old_files.pop().unlink()

    def played(self) -> Played:
        manifest = self.manifest
        asked = {"precision": manifest.precision, "measure": manifest.measure}
        return self.store.played(manifest.failures, provenance=manifest.provenance(), **asked)

    def save_failures(self, played: Played) -> None:
        """The records of earlier failures go, since their games may have new numbers."""
        for stale in (self.path / FAULT_FILE, *self.path.glob(f"{FAILURES}/*-game-*.json")):
            stale.unlink(missing_ok=True)
        for failure in played.failures:
            if failure.file:
                played.failure_record(failure).save(self.path / failure.file)

    def _migrate(self) -> None:
        schedule, blocks = self.store.schedule, {}
        old = self.manifest.model_dump() | {"options": schedule.options}
        self._old_files = sorted((self.path / BLOCKS).glob(older.BLOCK_FILES))
        for path in self._old_files:
            with reading(path) as arrays:
                check_columns(arrays, older.COLUMNS, schedule.players)
                older.check_block(old, int(path.stem), arrays)
            blocks[int(path.stem)] = arrays
        with about(self.path):
            for block, arrays in older.blocks(old, blocks).items():
                self.store.adopt(Block(*block), arrays)


def _read(folder: Path) -> tuple[Manifest, bool]:
    """The manifest, and whether it is stored in an older version."""
    path = folder / MANIFEST
    if not path.is_file():
        raise ValueError(f"{printable(folder)} holds no tournament: it has no {MANIFEST}")
    data = read_json(path)
    with about(path):
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise ValueError("this is not a tournament's manifest")
        if (found := data.get("version")) not in (*older.VERSIONS, VERSION):
            shown = printable(found)
            raise ValueError(
                f"its format is version {shown}, and this package reads 1 to {VERSION}"
            )
        is_older = found != VERSION
        return Manifest(**older.manifest(data) if is_older else data), is_older
