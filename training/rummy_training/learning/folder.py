"""A run folder: where its files are, and its config and versions."""

import json
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import tomli_w

from rummy_env import spec
from rummy_env._util.files import printable, read_json, read_text, user_path, write_atomic
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.sources import resolve_config
from rummy_training.migrations.runs import is_whole_config
from rummy_training.settings import about

if TYPE_CHECKING:
    import pandas as pd

RUN_VERSION = 2
CONFIG_FILE = "config.toml"
_LIBRARIES = ("rummy-env", "numpy", "numba", "torch")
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
        with about(config_path(self)):
            return resolve_config(config_path(self))

    @property
    def best(self) -> Path:
        """The latest checkpoint, unless an earlier one did clearly better in its evaluation."""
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
        import pandas as pd  # Slow to import, and an actor process has no use for it.

        return pd.read_csv(metrics_path(self))


def config_path(run: Run) -> Path:
    return run.folder / CONFIG_FILE


def write_config(run: Run, config: TrainConfig) -> None:
    settings = tomli_w.dumps(config.to_dict())
    write_atomic(config_path(run), f"{_FIRST_LINE}\n{settings}{_LAST_LINE}\n")


def _check_whole(path: Path) -> None:
    """Most cuts leave valid TOML, whose missing settings would get their defaults."""
    text = read_text(path)
    if text.startswith(_FIRST_LINE):
        whole, end = _LAST_LINE in text.splitlines(), f'the line "{_LAST_LINE}"'
    else:
        whole, end = is_whole_config(text), "its [opponents] and a line break"
    if not whole:
        raise ValueError(f"{printable(path)} is cut short: a run's config ends with {end}")


def metrics_path(run: Run) -> Path:
    return run.folder / "metrics.csv"


def resume_path(run: Run) -> Path:
    return run.folder / "resume.safetensors"


def snapshot_path(run: Run, steps: int) -> Path:
    return run.folder / "snapshots" / f"step-{steps:012}.safetensors"


def versions_path(run: Run) -> Path:
    return run.folder / "versions.json"


def write_versions(run: Run, config: TrainConfig) -> None:
    """Those with which the run was started."""
    if (path := versions_path(run)).exists():
        return
    versions = {
        "run_version": RUN_VERSION,
        "env": spec(config.variant).env_id,
        "python": platform.python_version(),
        **{name: version(name) for name in _LIBRARIES},
        "digests": config.digests(),
    }
    write_atomic(path, json.dumps(versions, indent=2) + "\n")


def check_same_inputs(run: Run, config: TrainConfig, besides: str = "") -> None:
    """Refuse a checkpoint, a built-in agent or a function that has changed under its name."""
    path = versions_path(run)
    before = read_json(path).get("digests", {}) if path.exists() else {}
    for name, digest in config.digests().items():
        if name != besides and before.get(name, digest) != digest:
            raise ValueError(
                f"cannot resume {printable(run.folder)}: what its {name} names has changed since "
                "it was started. Restore that, or start a new run"
            )
