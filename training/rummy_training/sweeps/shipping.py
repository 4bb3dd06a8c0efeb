"""Training on a machine that shares no files with the caller, and bringing the run back.

The way there needs nothing: the pickle of a config holds the files that its references name.
"""

import io
import tempfile
import zipfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run, write_config
from rummy_training.sweeps.trials import Trackers, Trial, train_trial


def modules_of(trials: Iterable[Trial], trackers: Trackers) -> set[str]:
    """The user's modules that the runs need."""
    references = {reference for trial in trials for reference in trial.config.references()}
    functions = (x.func if isinstance(x, partial) else x for x in trackers.values())
    return {function.__module__ for function in functions}.union(*(x.modules for x in references))


def train_far_away(trial: Trial, trackers: Trackers) -> bytes:
    """Returns the run folder, zipped."""
    import ray  # Only a Ray task gets here.

    # A task sees only the GPU that it has reserved. Without one, Ray would not hide the others'.
    device = trial.config.device.partition(":")[0] if ray.get_gpu_ids() else "cpu"
    with tempfile.TemporaryDirectory(prefix="rummy-") as scratch:
        out = Path(scratch, "run")
        train_trial(Trial(trial.arm, trial.config.replace(device=device)), trackers, out)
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
        write_config(draft, config)  # with the device that was asked for
        draft.folder.replace(run.folder)
