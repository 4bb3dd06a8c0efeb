"""`demo`: train a fresh agent for each game, and enter it in a tournament."""

from pathlib import Path
from typing import Any

import rummy_training
from rummy_env._files import StrPath
from rummy_training.learning.config import resolve_config
from rummy_training.learning.folder import check_empty, unused_folder
from rummy_training.learning.run import train

TITLES = {"american": "Double Rummy", "robbers": "Robbers' Rummy"}
RIVALS = ("heuristic", "greedy", "random")

_FULL = {"steps": 500_000, "checkpoint_every": 130_000, "eval_games": 400}
_QUICK = {"steps": 16_384, "num_envs": 128, "batch_size": 256, "eval_games": 40}


def demo(
    *, out: StrPath | None = None, seed: int = 0, quick: bool = False, progress: bool = True
) -> dict[str, Any]:
    """Train for both games and return each one's tournament, in which the new agent is "fresh".

    Args:
        out: A new or empty folder for the two runs. By default an unused one under `runs/`.
        seed: Seeds the training and the tournaments.
        quick: Train and play for a few seconds only, to check an installation.
        progress: Show progress bars, and print each table when it is ready.
    """
    recipe, games = (_QUICK, 96) if quick else (_FULL, 2000)
    configs = [resolve_config(recipe, variant=variant, seed=seed) for variant in TITLES]
    folder = unused_folder("demo") if out is None else Path(out)
    check_empty(folder)
    say = print if progress else lambda *_, **__: None
    say("The first run compiles the engine, which takes about a minute.", flush=True)
    tables = {}
    for config in configs:
        variant = config.variant
        say(f"\n{TITLES[variant]}: training a PPO agent in {folder / variant}", flush=True)
        run = train(config=config, out=folder / variant, progress=progress)
        entrants = {"fresh": run.best, **{name: name for name in RIVALS}}
        tables[variant] = rummy_training.tournament(
            entrants, variant, games=games, seed=seed, workers=1, progress=progress
        )
        duel = rummy_training.evaluate(run.best, variant, "random", games=games // 4, seed=seed)
        low, high = duel.win_interval
        say(tables[variant])
        say(
            f"Against three random players, fresh wins {duel.win_rate:.1%} "
            f"({low:.1%} to {high:.1%}; par {duel.par:.0%}).",
            flush=True,
        )
    return tables
