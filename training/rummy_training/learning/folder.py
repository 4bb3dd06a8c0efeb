"""A run folder: what it holds, and creating or reopening one without losing anything."""

import platform
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING

from rummy_agents.networks import features
from rummy_env import spec
from rummy_env._util.files import is_draft, is_litter, printable, read_text, user_path, write_atomic
from rummy_env.extras import require
from rummy_training.learning.config import TrainConfig, resolve_config

if TYPE_CHECKING:
    import pandas as pd

RUN_VERSION = 1
_LIBRARIES = ("rummy-env", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")
_LOCK = ".lock"
_FIRST_LINE, _LAST_LINE = '# The settings of a run, down to the line "# End".', "# End"


@dataclass(frozen=True)
class Run:
    """The folder of a training run."""

    folder: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "folder", user_path(self.folder))

    @property
    def config(self) -> TrainConfig:
        """Every setting of the run."""
        _check_whole(config_path(self))
        return resolve_config(config_path(self))

    @property
    def best(self) -> Path:
        """The checkpoint that did best in the run's evaluations."""
        return self.folder / "best.safetensors"

    @property
    def snapshots(self) -> list[Path]:
        """Every checkpoint, oldest first."""
        paths = (self.folder / "snapshots").glob("*")
        return sorted(p for p in paths if re.fullmatch(r"step-\d{12}\.safetensors", p.name))

    @property
    def last(self) -> Path:
        """The newest checkpoint."""
        if not self.snapshots:
            raise ValueError(f"{printable(self.folder)} has no checkpoint yet")
        return self.snapshots[-1]

    @property
    def steps(self) -> int:
        """The steps trained up to the newest checkpoint."""
        return int(self.last.stem.removeprefix("step-")) if self.snapshots else 0

    def metrics(self) -> "pd.DataFrame":
        """One row for each update."""
        table: pd.DataFrame = require("pandas", "train").read_csv(metrics_path(self))
        return table


def config_path(run: Run) -> Path:
    return run.folder / "config.toml"


def write_config(run: Run, config: TrainConfig) -> None:
    settings = require("tomli_w", "train").dumps(config.to_dict())
    write_atomic(config_path(run), f"{_FIRST_LINE}\n{settings}{_LAST_LINE}\n")


def _check_whole(path: Path) -> None:
    """Most cuts leave valid TOML, whose missing settings would get their defaults."""
    text = read_text(path)
    if text.startswith(_FIRST_LINE):
        whole, end = _LAST_LINE in text.splitlines(), f'the line "{_LAST_LINE}"'
    else:  # As release 0.1.0 wrote it, with the opponents last.
        whole = bool(re.search(r"(?m)^\[opponents\]\s*\n.*=", text)) and text.endswith("\n")
        end = "its [opponents] and a line break"
    if not whole:
        raise ValueError(f"{printable(path)} is cut short: a run's config ends with {end}")


def metrics_path(run: Run) -> Path:
    return run.folder / "metrics.csv"


def snapshot_path(run: Run, steps: int) -> Path:
    return run.folder / "snapshots" / f"step-{steps:012}.safetensors"


def unused_folder(stem: str) -> Path:
    """runs/STEM, or runs/STEM-2 and so on if that exists."""
    folder, number = Path("runs", stem), 1
    while folder.exists():
        number += 1
        folder = Path("runs", f"{stem}-{number}")
    return folder


def check_empty(folder: Path) -> None:
    """Refuse a folder that holds anything, since a new run would overwrite it."""
    if config_path(Run(folder)).exists():
        raise FileExistsError(
            f"{printable(folder)} already holds a run: resume it, or choose another folder"
        )
    if folder.exists() and (folder.is_file() or not all(map(is_litter, folder.iterdir()))):
        raise FileExistsError(f"{printable(folder)} is not an empty folder: choose another")


@contextmanager
def claim(
    run: Run, config: TrainConfig, resume: bool, restore: Callable[[], None]
) -> Iterator[None]:
    """Keep other processes out of the folder; if `restore` succeeds, write config and versions."""
    filelock = require("filelock", "train")
    run.folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(run.folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another process is training in {printable(run.folder)}") from None
    with held:
        if not resume:
            check_empty(run.folder)
        restore()
        for draft in filter(is_draft, list(run.folder.rglob(".*.tmp"))):
            draft.unlink()
        write_config(run, config)
        if not (versions := run.folder / "versions.json").exists():
            write_atomic(versions, dumps(_versions(config.variant), indent=2) + "\n")
        yield


def _versions(variant: str) -> dict[str, object]:
    return {
        "run_version": RUN_VERSION,
        "env": spec(variant).env_id,
        "features_version": features.VERSION,
        "python": platform.python_version(),
        **{name: version(name) for name in _LIBRARIES},
    }
