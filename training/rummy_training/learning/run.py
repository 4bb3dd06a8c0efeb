"""`train`: from settings to a run folder."""

import shlex
from pathlib import Path
from typing import Any

from rummy_env.extras import require
from rummy_env.files import StrPath, printable
from rummy_training.learning import folder
from rummy_training.learning.config import ConfigSource, TrainConfig, resolve_config
from rummy_training.learning.folder import Run

_MAY_CHANGE = ("steps", "device")


def train(
    variant: str | None = None,
    *,
    config: ConfigSource = None,
    out: StrPath | None = None,
    resume: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Train a PPO agent in a league, and return its run folder.

    Args:
        variant: "american" or "robbers"; a config may give it instead.
        config: A TOML file, a dict or a `TrainConfig`.
        out: The run folder, new or empty. By default an unused one under `runs/`.
        resume: Continue the run in `out` from its last checkpoint. Only `steps` and `device`
            may differ from its own settings.
        progress: Show a progress bar and each evaluation.
        settings: Fields of `TrainConfig`, and rule options. They override `config`.
    """
    if not resume:
        chosen = resolve_config(config, variant=variant, **settings)
        run = Run(folder.unused_folder(chosen.variant) if out is None else Path(out))
        folder.check_empty(run.folder)
    elif out is None:
        raise ValueError("to resume, give the run's folder as out")
    else:
        run = Run(Path(out))
        chosen = _resumed(run, config, {"variant": variant, **settings})
    trainer = require("rummy_training.learning.loop", "train").Trainer(run, chosen)
    with folder.claim(run, chosen, resume, trainer.restore):
        try:
            trainer.train(progress)
        except (KeyboardInterrupt, OSError) as error:
            command = f"rummy train --resume {shlex.quote(str(run.folder))}"
            error.add_note(f"Checkpoints so far are safe. To continue: {command}")
            raise
    return run


def fixed_settings(config: TrainConfig) -> dict[str, Any]:
    """The settings and rule options that a resumed run must keep."""
    return {**config.to_dict(), **dict.fromkeys(["rules", *_MAY_CHANGE]), **config.rules}


def _resumed(run: Run, *changes: ConfigSource) -> TrainConfig:
    """The run's own config, with the changes that leave its past meaningful."""
    if not folder.config_path(run).is_file():
        raise ValueError(f"{printable(run.folder)} holds no run to resume: it has no config.toml")
    own = run.config
    chosen = resolve_config(own, *changes)
    before, after = fixed_settings(own), fixed_settings(chosen)
    for key, value in before.items():
        if after[key] != value:
            raise ValueError(
                f"the run has {key} = {printable(value)}, and resuming may change only "
                f"{' and '.join(_MAY_CHANGE)}: start a new run, with init, to change more"
            )
    if chosen.steps + chosen.rollout <= run.steps:
        raise ValueError(f"steps is {chosen.steps:,}, but the run is already at {run.steps:,}")
    return chosen
