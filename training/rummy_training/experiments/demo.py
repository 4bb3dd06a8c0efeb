"""`demo`: train the `cards` network on each game by self-play, then play a tournament."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rummy_env._util.files import StrPath, printable, user_path
from rummy_env.extras import require
from rummy_env.variant import find_variant
from rummy_training.arena.tournament import evaluate, tournament
from rummy_training.learning.config import TrainConfig, resolve_config
from rummy_training.learning.folder import check_empty, unused_folder
from rummy_training.learning.run import train

if TYPE_CHECKING:
    from rummy_training.reports.results import Results

GAMES = ("american", "robbers")
RIVALS = ("heuristic", "greedy", "random")

_RECIPE = {"network": "cards", "eval_opponent": "greedy"}
_FULL = {"steps": 720_896, "checkpoint_every": 65_536, "eval_games": 400}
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
    recipe, games = (_QUICK, 48) if quick else (_FULL, 2000)
    configs = [resolve_config(_RECIPE, recipe, variant=name, seed=seed) for name in GAMES]
    folder = unused_folder("demo") if out is None else user_path(out)
    check_empty(folder)
    require("rummy_training.learning.loop", "train")
    if progress:
        print("The first run compiles the games and agents, which takes a minute or two.")
    with _compiling(configs[-1].variant):
        return {c.variant: _show(c, folder / c.variant, games, progress) for c in configs}


def _show(config: TrainConfig, out: Path, games: int, progress: bool) -> "Results":
    variant, seed = config.variant, config.seed
    if progress:
        title = find_variant(variant).title
        print(f"\n{title}: self-play from random weights, in {printable(out)}", flush=True)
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
