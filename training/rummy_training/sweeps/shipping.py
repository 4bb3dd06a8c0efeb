"""Training on a machine that shares no files with the caller, and bringing the run back."""

import io
import os
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import rummy_agents
from rummy_agents.reference import Named, code_of, with_network
from rummy_env._util.files import user_path, write_atomic
from rummy_env.extras import require
from rummy_training.arena.entrants import is_built_in
from rummy_training.learning import Run, TrainConfig, folder
from rummy_training.sweeps.trials import Trackers, Trial, train_trial

Files = dict[str, tuple[bytes, Any]]  # by reference: a checkpoint, and any class that it names


def with_code(config: TrainConfig) -> TrainConfig:
    """The same config, holding the classes and functions that it names."""

    def attach(name: str) -> str:
        code = None if with_network(name)[1] else code_of(name)
        return name if code is None else Named(name, code)

    attached = config.with_references(attach)
    # A table's single opponent stays a name: a resumed run must have the settings that it stored.
    tables = [
        {**new, "opponents": attach(name)} if isinstance(name := old.get("opponents"), str) else new
        for old, new in zip(config.tables, attached.tables, strict=True)
    ]
    return replace(attached, tables=tables)


def files_of(configs: Iterable[TrainConfig]) -> Files:
    files: Files = {}
    for name in {name for config in configs for name in config.references()}:
        path, named = with_network(name)
        if not is_built_in(name) and os.path.isfile(user_path(path)):
            files[name] = user_path(path).read_bytes(), code_of(named.get("network", ""))
    return files


def modules_of(configs: Iterable[TrainConfig], files: Files, trackers: Trackers) -> set[str]:
    """Where the code is defined that `with_code` has attached, and that of the other two."""
    code = [getattr(name, "target", None) for config in configs for name in config.references()]
    code += [*(network for _, network in files.values()), *trackers.values()]
    return {(x.func if isinstance(x, partial) else x).__module__ for x in code if x is not None}


def train_far_away(trial: Trial, trackers: Trackers, files: Files) -> bytes:
    """Returns the run folder, zipped."""
    with tempfile.TemporaryDirectory(prefix="rummy-") as scratch:

        def here(name: str) -> str:
            if name not in files:
                return name
            (data, network), place = files[name], list(files).index(name)
            path = str(write_atomic(Path(scratch, f"{place}.safetensors"), data))
            return (
                Named(name, partial(rummy_agents.make, path, network=network)) if network else path
            )

        device = trial.config.device.partition(":")[0]  # the task sees only the GPU it has reserved
        if not require("ray", "ray").get_gpu_ids():  # Ray would not hide other tasks' GPUs
            device = "cpu"
        config = replace(trial.config.with_references(here), device=device)
        train_trial(replace(trial, config=config), trackers, out := Path(scratch, "run"))
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in out.rglob("*"):
                archive.write(file, file.relative_to(out))
        return packed.getvalue()


def unpack(packed: bytes, run: Run, config: TrainConfig) -> None:
    """Make the run folder appear whole or not at all."""
    run.folder.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=run.folder.parent, prefix=".arriving-") as scratch:
        draft = Run(Path(scratch, "run"))
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            archive.extractall(draft.folder)
        # The worker's config names its own copies of any checkpoints.
        folder.write_config(draft, config)
        draft.folder.replace(run.folder)
