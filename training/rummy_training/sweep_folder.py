"""What a sweep's folder holds, and where. A tournament reads this too, to enter its runs."""

import hashlib
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from rummy_env._util.files import StrPath, printable, read_text, read_toml, write_atomic
from rummy_training.settings import Settings, about

FILE = "sweep.toml"
VERSION = 2  # A training config is a sweep file too, so the two formats count alike.
GAMES = "final-games"  # They hold a copy of FILE, as it was when they were played.
DEFAULT_ARM = "default"  # the only arm of a sweep that names none
MAX_BYTES = 2**20  # of a sweep file

_NEXT_GAMES, _FORMER_GAMES = ".next-games", ".former-games"


class _Listing(Settings):
    """The keys of a stored sweep file that say which runs are reported, and how."""

    arms: dict[str, dict[str, Any]] = Field(min_length=1)
    seeds: list[int] = Field(min_length=1)
    measure: str | None = None
    checkpoint: Literal["best", "last"] = "best"


@dataclass(frozen=True)
class Finished:
    """The part of a sweep that has played its final games."""

    arms: list[str]
    seeds: list[int]
    measure: str | None
    checkpoint: str
    games: Path
    file: Path
    runs: dict[tuple[str, int], Path]
    missing: int
    """The runs of an addition that has not been finished."""


def read_file(path: StrPath) -> dict[str, Any]:
    """The keys of a sweep file."""
    data = read_toml(path, MAX_BYTES)
    with about(path):
        version_of(data)
    return data


def version_of(file: Mapping[str, Any]) -> int:
    if (version := file.get("config_version", VERSION)) not in range(1, VERSION + 1):
        raise ValueError(
            f"config_version is {printable(repr(version))}, but this release reads 1 to {VERSION}"
        )
    return int(version)


def seeds_in(folder: Path) -> list[int]:
    """Those that have a run in the folder of an arm."""
    names = (run.name.removeprefix("seed-") for run in folder.glob("seed-*"))
    return sorted(map(int, filter(str.isdecimal, names)))


def arm_folder(root: Path, arm: str) -> Path:
    return root / _folder_of(arm)


def finished(root: Path) -> Finished:
    """The runs that have played, and that the sweep's file still lists."""
    games = _games(root)
    if games is None or not (root / FILE).is_file():
        raise ValueError(
            f"{printable(root)} holds no finished sweep with a {FILE}: "
            "to finish one, repeat its call with resume"
        )
    file = games / FILE if (games / FILE).is_file() else root / FILE
    listed, played = _listing(root / FILE), _listing(file)
    arms = [arm for arm in listed.arms if arm in played.arms] or list(played.arms)
    seeds = [seed for seed in listed.seeds if seed in played.seeds] or played.seeds
    runs = {(arm, seed): root / run_name(arm, seed) for arm in arms for seed in seeds}
    missing = sum((arm, seed) not in runs for arm in listed.arms for seed in listed.seeds)
    return Finished(arms, seeds, listed.measure, played.checkpoint, games, file, runs, missing)


def write_file(root: Path, text: str) -> None:
    """Store a new plan, and keep the final games readable until they are replaced."""
    games = _games(root)
    if games is not None and not (games / FILE).exists() and (root / FILE).exists():
        write_atomic(games / FILE, read_text(root / FILE, MAX_BYTES))  # Version 1 kept no copy.
    write_atomic(root / FILE, text)


@contextmanager
def next_games(root: Path) -> Iterator[Path]:
    """A folder to play the final games into. They replace the earlier ones once all are played."""
    draft, former = root / _NEXT_GAMES, root / _FORMER_GAMES
    shutil.rmtree(draft, ignore_errors=True)
    yield draft
    write_atomic(draft / FILE, read_text(root / FILE, MAX_BYTES))
    if (root / GAMES).exists():
        shutil.rmtree(former, ignore_errors=True)
        (root / GAMES).rename(former)
    draft.rename(root / GAMES)
    shutil.rmtree(former, ignore_errors=True)


def checkpoints(folder: Path) -> dict[str, Path]:
    """By label, one checkpoint of each run that a sweep reports, or that one of its arms does."""
    root = next((x for x in (folder, folder.resolve().parent) if (x / FILE).is_file()), None)
    arms, checkpoint = [DEFAULT_ARM], "best"
    if root is None:  # Early releases stored only the runs.
        seeds = seeds_in(folder)
    else:
        listing = _listing(root / FILE) if _games(root) is None else finished(root)
        seeds, checkpoint = listing.seeds, listing.checkpoint
        if root == folder:
            arms = list(listing.arms)
    pattern = "snapshots/step-*.safetensors" if checkpoint == "last" else "best.safetensors"
    found = {}
    for arm in arms:
        for seed in seeds:
            if files := sorted((folder / run_name(arm, seed)).glob(pattern)):
                found[run_label(arm, seed)] = files[-1]
    return found


def run_name(arm: str, seed: int) -> str:
    """The path of a run within its sweep's folder."""
    return f"{_folder_of(arm)}/seed-{seed}".removeprefix("./")


def run_label(arm: str, seed: int) -> str:
    return f"seed-{seed}" if arm == DEFAULT_ARM else f"{arm}/seed-{seed}"


def _folder_of(arm: str) -> str:
    """A name that every file system takes, and that no other arm or file of the sweep has."""
    if arm == DEFAULT_ARM:
        return "."
    safe = re.sub(r"[^a-z0-9_]+", "-", arm.lower())[:40].strip("-")
    if safe == arm and not re.fullmatch(rf"seed-\d+|{GAMES}|con|prn|aux|nul|(com|lpt)\d", arm):
        return arm
    return f"{safe or 'arm'}-{hashlib.sha256(arm.encode()).hexdigest()[:6]}"


def _games(root: Path) -> Path | None:
    """The former games stand in if a process was killed between the two renames."""
    return next((x for x in (root / GAMES, root / _FORMER_GAMES) if x.is_dir()), None)


def _listing(path: Path) -> _Listing:
    data = read_file(path)
    with about(path):
        return _Listing(**{key: data[key] for key in _Listing.model_fields if key in data})
