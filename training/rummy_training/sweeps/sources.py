"""Where a sweep's settings come from, besides its call: its file, and the folder it resumes."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rummy_env._util.files import printable, user_path
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run, config_path
from rummy_training.learning.sources import ConfigSource
from rummy_training.migrations.sweeps import file_of_runs, upgraded
from rummy_training.settings import about
from rummy_training.sweep_folder import DEFAULT_ARM, FILE, arm_folder, read_file, run_name, seeds_in
from rummy_training.sweeps.arms import expand
from rummy_training.sweeps.plan import split
from rummy_training.sweeps.recipes import Earlier
from rummy_training.sweeps.settings import SweepSettings


def read(config: ConfigSource) -> dict[str, Any]:
    """The keys of a sweep file, or of anything else that `train` takes as its config."""
    if isinstance(config, TrainConfig):
        return dict(config) | {"seed": None}
    if isinstance(config, Mapping):
        return upgraded(config)
    if isinstance(config, str | os.PathLike) and (user_path(config).exists() or "." in str(config)):
        return upgraded(read_file(config))
    return {"config": config}  # the name of a recipe


def earlier_in(root: Path) -> tuple[Earlier, str]:
    """What a sweep's folder has so far, and the file that shows it to be one."""
    if not root.is_dir():
        raise ValueError(f"to resume, give the sweep's folder as out: {printable(root)} is none")
    if (root / FILE).is_file():
        file, marker = read(root / FILE), FILE
    elif runs := _begun(root):
        file = file_of_runs(seeds_in(root), runs[0].config.to_dict())
        marker = str(config_path(runs[0]).relative_to(root))
    else:
        return Earlier(), FILE
    with about(root / FILE):
        own, shared = split(file)
        stored = SweepSettings(**own)
        arms = expand(stored.arms, stored.grid, shared={})
    begun = {arm: runs[0].config for arm in arms if (runs := _begun(arm_folder(root, arm)))}
    own = {key: value for key, value in own.items() if key not in ("arms", "grid")}
    return Earlier(own, shared, arms, begun), marker


def _begun(folder: Path) -> list[Run]:
    runs = (Run(folder / run_name(DEFAULT_ARM, seed)) for seed in seeds_in(folder))
    return [run for run in runs if config_path(run).is_file()]
