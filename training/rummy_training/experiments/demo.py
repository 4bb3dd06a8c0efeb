"""`demo`: a short run of each game's default training, and then a tournament."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from rummy_env._util.files import StrPath, user_path
from rummy_training import folders
from rummy_training.contests.tournament import evaluate, tournament
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import CONFIG_FILE
from rummy_training.learning.run import train

if TYPE_CHECKING:
    from rummy_training.reports.results import Results

RIVALS = ("heuristic", "greedy", "random")

_STEPS = {"american": 393_216, "robbers": 786_432}
_CHECKPOINTS = 6
_QUICK = {"steps": 4096, "num_envs": 64, "batch_size": 128, "eval_games": 16}


def demo(
    *, out: StrPath | None = None, seed: int = 0, quick: bool = False, progress: bool = True
) -> dict[str, "Results"]:
    """Train for both games and return each one's tournament, in which the new agent is "fresh".

    Args:
        out: A new or empty folder for the two runs. By default an unused one under `runs/`.
        seed: Seeds the training and the tournaments.
        quick: Train and play for a few seconds only, to check an installation.
        progress: Show progress bars, and print each table when it is ready.
    """
    configs = [_shortened(variant, seed, quick) for variant in _STEPS]
    games = 48 if quick else 2000
    with folders.new_folder("demo") if out is None else nullcontext(user_path(out)) as folder:
        folders.is_begun(folder, CONFIG_FILE, resume=False)
        if progress:
            print("The first run compiles the games and agents, which takes a minute or two.")
        with _compiling(configs[-1].variant):
            return {c.variant: _show(c, folder / c.variant, games, progress) for c in configs}


def _shortened(variant: str, seed: int, quick: bool) -> TrainConfig:
    """The game's defaults, but for the length of the run and for its evaluations."""
    steps = _STEPS[variant]
    short = {"steps": steps, "checkpoint_every": steps // _CHECKPOINTS, "eval_games": 400}
    return TrainConfig(variant=variant, seed=seed, **_QUICK if quick else short)


def _show(config: TrainConfig, out: Path, games: int, progress: bool) -> "Results":
    variant, seed = config.variant, config.seed
    if progress:
        print(flush=True)
    run = train(config=config, out=out, progress=progress)
    entrants = {"fresh": run.best, **{name: name for name in RIVALS}}
    results = tournament(entrants, variant, games=games, seed=seed, workers=1, progress=progress)
    if progress:
        duel = evaluate(run.best, variant, "greedy", games=games // 4, seed=seed)
        print(f"{results}\nfresh against three greedy players: {duel}.", flush=True)
    return results


@contextmanager
def _compiling(variant: str) -> Iterator[None]:
    """Meanwhile compile a game into the cache, on another core. A failure costs only time."""
    command = [sys.executable, "-m", "rummy_training", "evaluate", variant, "selfplay"]
    command += ["--games", "8", "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()
