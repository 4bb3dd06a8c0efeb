"""`train`: from settings to a run folder."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from rummy_agents.networks.trained import FEATURES
from rummy_agents.reference import is_out_of_memory
from rummy_env._util.files import StrPath, printable
from rummy_env._util.shell import command_line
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
    distributed: bool = False,
    **settings: Any,
) -> Run:
    """Train an agent with PPO, and return its run folder.

    Args:
        variant: The game. A config may give it instead.
        config: A TOML file, a dict, a `TrainConfig`, or a recipe: "quick", "selfplay" or "ppo".
        out: The run folder, new or empty. By default an unused one under `runs/`.
        resume: Continue the run in `out` from its last checkpoint. Only `steps`, `device` and
            `threads` may differ from its own settings.
        progress: Show a progress bar and each evaluation.
        callback: A Stable-Baselines3 callback, or a list of them.
        logger: A Stable-Baselines3 `Logger`, which gets every row of metrics.csv too.
        distributed: Share one run among all processes that `torchrun` has started.
        settings: Fields of `TrainConfig`, and rule options. They override `config`. `network` may
            be a class or a module, which is copied. `loss` takes a function of a `Minibatch`, and
            `reward` one of `Steps`. `learning_rate`, `clip_range` and `kl_coef` may be schedules.
    """
    schedules = {name: settings[name] for name in _SCHEDULED if callable(settings.get(name))}
    settings |= {name: float(schedule(1.0)) for name, schedule in schedules.items()}
    settings["scheduled"] = " ".join(schedules) or None
    if not resume:
        chosen = resolve_config(config, variant=variant, **settings)
        run = Run(folder.unused_folder(chosen.variant) if out is None else Path(out))
        folder.check_empty(run.folder)
        for message in chosen.without_effect():
            warnings.warn(message, stacklevel=2)
    elif out is None:
        raise ValueError("to resume, give the run's folder as out, and resume=True")
    else:
        run = Run(Path(out))
        chosen = _resumed(run, config, variant=variant, **settings)
    for name in set(chosen.scheduled.split()) - schedules.keys():
        raise ValueError(f"{printable(name)} followed a schedule: pass that to train again")
    if distributed and chosen.network == FEATURES:
        raise ValueError("a distributed run needs a network other than features")
    if not distributed and os.environ.get("WORLD_SIZE", "1") != "1":
        warnings.warn(
            "without distributed=True, each process trains a run of its own", stacklevel=2
        )

    with require("rummy_training.learning.peers", "train").joined(distributed) as peers:
        if any(x != _shared(run, chosen) for x in peers.gather(_shared(run, chosen))):
            raise ValueError("every process of a run needs the same settings and the same folder")
        loop = require("rummy_training.learning.loop", "train")
        trainer = loop.Trainer(run, chosen, schedules, peers)
        if logger is not None and not peers.rank:
            trainer.model.set_logger(logger)
        leading = folder.claim(run, chosen, resume, trainer.restore)
        with nullcontext(trainer.restore()) if peers.rank else leading, _advice(run, distributed):
            peers.gather(None)  # The first process has now made the folder.
            if not folder.config_path(run).exists():
                raise ValueError(f"every node must see {printable(run.folder)}: use a shared disk")
            trainer.train(progress, callback)
            peers.gather(None)  # It has now written the last checkpoint.
    return run


def _shared(run: Run, config: TrainConfig) -> str:
    return repr([str(run.folder), config.steps, fixed_settings(config)])


@contextmanager
def _advice(run: Run, distributed: bool) -> Iterator[None]:
    """Say what to do about an interruption or a lack of memory."""
    try:
        yield
    except (KeyboardInterrupt, OSError, ValueError) as error:
        if isinstance(error, ValueError) and not run.snapshots:
            raise
        command = command_line("rummy", "train", "--resume", run.folder)
        command += " --distributed, under torchrun" * distributed
        error.add_note(f"Checkpoints so far are safe. To continue: {command}")
        raise
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        advice = require("rummy_training.learning.memory", "train").ADVICE
        raise MemoryError(f"training ran out of memory: {advice}") from error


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
