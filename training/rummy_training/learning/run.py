"""`train`: from settings to a run folder."""

import re
import shlex
from pathlib import Path
from typing import Any

from rummy_env._util.files import StrPath, printable
from rummy_env.extras import require
from rummy_training.learning import folder
from rummy_training.learning.config import ConfigSource, TrainConfig, resolve_config
from rummy_training.learning.folder import Run

_MAY_CHANGE = ("steps", "device", "threads")
_SCHEDULED = ("learning_rate", "clip_range", "kl_coef")


def train(
    variant: str | None = None,
    *,
    config: ConfigSource = None,
    out: StrPath | None = None,
    resume: bool = False,
    progress: bool = True,
    callback: Any = None,
    logger: Any = None,
    **settings: Any,
) -> Run:
    """Train a PPO agent in a league, and return its run folder.

    Args:
        variant: "american" or "robbers"; a config may give it instead.
        config: A TOML file, a dict, a `TrainConfig`, or the recipe "selfplay" or "ppo".
        out: The run folder, new or empty. By default an unused one under `runs/`.
        resume: Continue the run in `out` from its last checkpoint. Only `steps`, `device` and
            `threads` may differ from its own settings.
        progress: Show a progress bar and each evaluation.
        callback: A Stable-Baselines3 callback, or a list of them.
        logger: A Stable-Baselines3 `Logger`, which gets every update's metrics too.
        settings: Fields of `TrainConfig`, and rule options. They override `config`. `network` may
            be a class. `learning_rate`, `clip_range` and `kl_coef` may be SB3 schedules.
    """
    schedules = {name: settings[name] for name in _SCHEDULED if callable(settings.get(name))}
    settings |= {name: float(schedule(1.0)) for name, schedule in schedules.items()}
    settings["scheduled"] = " ".join(schedules) or None
    if not resume:
        chosen = resolve_config(config, variant=variant, **settings)
        run = Run(folder.unused_folder(chosen.variant) if out is None else Path(out))
        folder.check_empty(run.folder)
    elif out is None:
        raise ValueError("to resume, give the run's folder as out")
    else:
        run = Run(Path(out))
        chosen = _resumed(run, config, variant=variant, **settings)
    for name in set(chosen.scheduled.split()) - schedules.keys():
        raise ValueError(f"{printable(name)} followed a schedule: pass that to train again")
    trainer = require("rummy_training.learning.loop", "train").Trainer(run, chosen, schedules)
    if logger is not None:
        trainer.model.set_logger(logger)
    with folder.claim(run, chosen, resume, trainer.restore):
        try:
            trainer.train(progress, callback)
        except (KeyboardInterrupt, OSError) as error:
            command = f"rummy train --resume {shlex.quote(str(run.folder))}"
            error.add_note(f"Checkpoints so far are safe. To continue: {command}")
            raise
        except (MemoryError, RuntimeError) as error:
            # torch has no class of its own for this on the CPU.
            if isinstance(error, RuntimeError) and not re.search(
                "allocate|out of memory", str(error)
            ):
                raise
            advice = require("rummy_training.learning.memory", "train").ADVICE
            raise MemoryError(f"training ran out of memory: {advice}") from error
    return run


def fixed_settings(config: TrainConfig) -> dict[str, Any]:
    """The settings and rule options that a resumed run must keep."""
    return {**config.to_dict(), **dict.fromkeys(["rules", *_MAY_CHANGE]), **config.rules}


def _resumed(run: Run, config: ConfigSource, **settings: Any) -> TrainConfig:
    """The run's own config, with the changes that leave its past meaningful."""
    if not folder.config_path(run).is_file():
        raise ValueError(f"{printable(run.folder)} holds no run to resume: it has no config.toml")
    own = run.config
    chosen = resolve_config(own, config, **settings)
    before, after = fixed_settings(own), fixed_settings(chosen)
    for key, value in before.items():
        if after[key] != value:
            raise ValueError(
                f"the run has {key} = {printable(value)}, and resuming may change only "
                "steps and device, or threads: start a new run, with init, to change more"
            )
    if chosen.steps + chosen.rollout <= run.steps:
        raise ValueError(f"steps is {chosen.steps:,}, but the run is already at {run.steps:,}")
    return chosen
