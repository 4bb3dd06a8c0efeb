"""Where a sweep keeps each of its runs, which a tournament must know to enter them."""

import hashlib
import re
from pathlib import Path
from typing import Any

from rummy_env._util.files import StrPath, read_toml

FILE = "sweep.toml"
GAMES = "final-games"
DEFAULT_ARM = "default"  # the only arm of a sweep that names none
MAX_BYTES = 2**20  # of a sweep file


def read_file(path: StrPath) -> dict[str, Any]:
    return read_toml(path, MAX_BYTES)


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


def checkpoints(folder: Path) -> dict[str, Path]:
    """By label, one checkpoint of each run in the folder of a sweep, or of one of its arms."""
    stored = next((read_file(f) for f in (folder / FILE, folder.parent / FILE) if f.is_file()), {})
    last = stored.get("checkpoint") == "last"
    named = stored.get("arms") if (folder / FILE).is_file() else None
    found = {}
    for arm in named if isinstance(named, dict) else [DEFAULT_ARM]:
        names = (
            run.name.removeprefix("seed-") for run in (folder / _folder_of(arm)).glob("seed-*")
        )
        for seed in sorted(map(int, filter(str.isdecimal, names))):
            run = folder / run_name(arm, seed)
            if files := sorted(run.glob("snapshots/*.safetensors" if last else "best.safetensors")):
                found[run_label(arm, seed)] = files[-1]
    return found
