"""`train`: from settings to a run folder."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rummy_agents.user_code.errors import is_out_of_memory
from rummy_env._util.files import StrPath, printable
from rummy_env._util.shell import command_line
from rummy_env.extras import extra
from rummy_training import folders
from rummy_training.learning import folder
from rummy_training.learning.announcements import Announcer
from rummy_training.learning.config import MAY_CHANGE, TrainConfig
from rummy_training.learning.folder import CONFIG_FILE, Run
from rummy_training.learning.rollouts import Place, start_actors
from rummy_training.learning.sources import ConfigSource, resolve_config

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
    """Train an agent by self-play PPO, and return its run folder.

    Args:
        variant: The game. A config may give it instead.
        config: A TOML file, a dict, a `TrainConfig`, or the name of a recipe, such as "quick".
        out: The run folder, new or empty. By default an unused one under `runs/`.
        resume: Continue the run in `out` from its last checkpoint. Only `steps`, `device` and
            `threads` may differ from its own settings.
        progress: Say what is trained, and show a progress bar and each evaluation.
        callback: A Stable-Baselines3 callback, or a list of them.
        logger: A Stable-Baselines3 `Logger`, which gets every row of metrics.csv too.
        distributed: Share one run among all processes that `torchrun` has started.
        settings: Fields of `TrainConfig`, and rule options. They override `config`. `network` may
            be a class or a module, which is copied. `loss` takes a function of a `Minibatch`, and
            `reward` one of `Steps`. `learning_rate`, `clip_range` and `kl_coef` may be schedules.
    """
    schedules = {name: settings[name] for name in _SCHEDULED if callable(settings.get(name))}
    settings |= {name: float(schedule(1.0)) for name, schedule in schedules.items()}
    settings |= {"variant": variant, "scheduled": " ".join(schedules) or None}
    if resume and out is None:
        raise ValueError("to resume, give the run's folder as out, and resume=True")
    if resume and out is not None:
        chosen = _resumed(Run(Path(out)), config, settings)
    else:
        chosen = resolve_config(config, **settings)
    for name in set(chosen.scheduled.split()) - schedules.keys():
        raise ValueError(f"{printable(name)} followed a schedule: pass that to train again")
    if not distributed and out is None and os.environ.get("WORLD_SIZE", "1") != "1":
        raise ValueError(
            "under torchrun, either share one run with distributed=True (--distributed), "
            "or give each process a folder of its own as out"
        )

    with ExitStack() as stack:
        peers = _joined(stack, chosen.device) if distributed else None
        place = Place(peers.rank, peers.size, peers.local) if peers else Place()
        if out is None and place.rank == 0:
            out = stack.enter_context(folders.new_folder(chosen.variant))
        if peers:
            out = _agreed_folder(peers, chosen, out)
        run = Run(Path(str(out)))
        if place.rank == 0:
            folders.is_begun(run.folder, CONFIG_FILE, resume)

        # The actors come first, so that they start while this process imports torch.
        actors = stack.enter_context(start_actors(chosen, run.steps, place))
        with extra("train"):
            from rummy_training.learning import loop
        stack.enter_context(loop.one_thread())
        trainer = loop.Trainer(run, chosen, schedules, peers)
        trainer.watch(callback, logger)
        if place.rank == 0:
            stack.enter_context(folders.claim(run.folder, CONFIG_FILE, resume))
        trainer.open()
        with _advice(run, distributed):
            trainer.train(actors, Announcer(run, chosen, shown=progress and place.rank == 0))
    return run


def _resumed(run: Run, config: ConfigSource, settings: dict[str, Any]) -> TrainConfig:
    """The run's own config, with the changes that leave its past meaningful."""
    if not folder.config_path(run).is_file():
        raise ValueError(f"{printable(run.folder)} holds no run to resume: it has no config.toml")
    own = run.config
    chosen = resolve_config(own, config, **settings)
    folders.check_unchanged(run.folder, own.fixed_settings(), chosen.fixed_settings(), MAY_CHANGE)
    folder.check_same_inputs(run, chosen, besides="init")
    if chosen.steps + chosen.rollout <= run.steps:
        raise ValueError(f"steps is {chosen.steps:,}, but the run is already at {run.steps:,}")
    return chosen


def _joined(stack: ExitStack, device: str) -> Any:
    with extra("train"):
        from rummy_training.learning.peers import joined
    return stack.enter_context(joined(device))


def _agreed_folder(peers: Any, config: TrainConfig, out: StrPath | None) -> StrPath:
    """The first process's folder, once all have shown the same settings."""
    folder_of_first: StrPath = peers.from_first(out)
    own = str(out or folder_of_first), config.steps, config.fixed_settings()
    if any(theirs != own for theirs in peers.gather(own)):
        raise ValueError("every process of a run needs the same settings and the same folder")
    return folder_of_first


@contextmanager
def _advice(run: Run, distributed: bool) -> Iterator[None]:
    """Say what is saved after an interruption or an error, and what to do about lack of memory."""
    try:
        try:
            yield
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            advice = "lower num_envs, n_steps, batch_size, threads or the network's size"
            raise MemoryError(f"training ran out of memory: {advice}") from error
    except (KeyboardInterrupt, Exception) as error:
        command = command_line("rummy", "train", "--resume", run.folder)
        command += " --distributed, under torchrun" * distributed
        if run.steps:
            error.add_note(f"The run is saved at {run.steps:,} steps. To continue: {command}")
        elif isinstance(error, KeyboardInterrupt | OSError):
            error.add_note(f"No update is saved yet. To start again: {command}")
        raise
