"""One run of a sweep: whether it is finished, and training it with its own trackers."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rummy_env._util.files import printable
from rummy_training.folders import check_unchanged, is_begun
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import CONFIG_FILE, Run, check_same_inputs
from rummy_training.learning.run import train
from rummy_training.sweep_folder import run_name
from rummy_training.sweeps.plan import about_arm


@dataclass(frozen=True)
class Trial:
    """What the functions `callback` and `logger` of a sweep are told about a run."""

    arm: str
    config: TrainConfig

    @property
    def seed(self) -> int:
        return self.config.seed

    @property
    def name(self) -> str:
        """The run's path within the sweep's folder, such as "raw/seed-0"."""
        return run_name(self.arm, self.seed)


Trackers = dict[str, Callable[[Trial], Any]]  # by the argument of `train` that each gives


def is_finished(trial: Trial, run: Run, on_cluster: bool) -> bool:
    """Raises if the folder holds something that this trial cannot continue."""
    if not is_begun(run.folder, CONFIG_FILE, resume=True):
        return False
    before, now = run.config, trial.config
    check_unchanged(run.folder, before.fixed_settings(), now.fixed_settings())
    check_same_inputs(run, now)
    if before.steps != now.steps:
        raise ValueError(
            f"cannot resume {printable(run.folder)}: it was started with steps = {before.steps}, "
            f"not {now.steps}. The learning rate decays over all steps, so it would not be "
            "comparable with a new run: for other steps, start a new sweep"
        )
    if run.steps < now.steps and on_cluster:
        raise ValueError(
            f"{printable(run.folder)} is half trained, and a cluster trains whole runs only: "
            "finish it on local workers, or move it away"
        )
    return run.steps >= now.steps


def train_trial(trial: Trial, trackers: Trackers, out: Path) -> None:
    """Start or continue a run. A tracker that is a context manager lasts as long as the run."""
    with about_arm(trial.arm), ExitStack() as stack:
        made = {}
        for name, make in trackers.items():
            made[name] = make(trial)
            if isinstance(made[name], AbstractContextManager):
                made[name] = stack.enter_context(made[name])
        if made.get("logger") is not None:
            stack.callback(made["logger"].close)
        begun = (out / CONFIG_FILE).exists()
        train(config=trial.config, out=out, resume=begun, progress=False, **made)
