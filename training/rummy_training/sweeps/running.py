"""`sweep`: train what a folder lacks, play the final games, and write the results."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rummy_env._util.files import StrPath, is_litter, printable, user_path, write_atomic
from rummy_env._util.shell import command_line
from rummy_env.extras import require
from rummy_training.arena.entrants import resolve
from rummy_training.arena.matches import progress_bar
from rummy_training.arena.schedule import derive_seed
from rummy_training.arena.store import MANIFEST, locked
from rummy_training.arena.sweep_folder import DEFAULT_ARM, FILE, GAMES, read_file, run_label
from rummy_training.contests.tournament import tournament
from rummy_training.arena.workers import Workers
from rummy_training.learning import Run, folder
from rummy_training.learning.config import ConfigSource
from rummy_training.sweeps import shipping
from rummy_training.sweeps.arms import Settings
from rummy_training.sweeps.plan import PLACES, Plan, about_arm, make_plan, read
from rummy_training.sweeps.results import Sweep
from rummy_training.sweeps.trials import Trackers, Trial, is_finished, train_trial

DEALS = derive_seed(0, "sweep")  # not the deals on which a run chose its best checkpoint


def sweep(
    variant: str | None = None,
    *,
    seeds: Iterable[int] | None = None,
    arms: Mapping[str, Mapping[str, Any]] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    config: ConfigSource = None,
    out: StrPath | None = None,
    resume: bool = False,
    games: int | None = None,
    measure: str | None = None,
    checkpoint: str | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: bool = True,
    callback: Callable[[Trial], Any] | None = None,
    logger: Callable[[Trial], Any] | None = None,
    **settings: Any,
) -> Sweep:
    """Train each arm once for each seed, and compare the arms on fresh deals.

    Args:
        variant: The game. A config may give it instead.
        seeds: The training seeds, by default 0, 1 and 2.
        arms: Each arm's name, and the settings in which it differs. The first is the baseline.
        grid: A list of values for each of some settings. Every combination is an arm.
        config: What `train` takes. A TOML file may also hold the arguments from `seeds` to
            `ray_address`, but for `resume`.
        out: The sweep's folder, new or empty. By default an unused one under `runs/`.
        resume: Train only what `out` lacks. Arms and seeds may be added.
        games: The final games of each run against `eval_opponent`, by default 1000.
        measure: "score" or "win", which the results lead with. By default the reward in force.
        checkpoint: "best", the default, or "last": the one that plays a run's final games.
        workers: Processes to use, by default one a core.
        ray_address: A running Ray cluster to train and play on.
        progress: Show progress bars.
        callback: A function that makes a run's callback, or a context manager that gives it.
            Its argument has the run's `arm`, `seed`, `name` and `config`.
        logger: The same for a run's Stable-Baselines3 logger.
        settings: Settings of `train` and rule options, for all arms. They override `config`.
    """
    if "seed" in settings:
        raise ValueError("a sweep takes seeds, not seed")
    settings |= {"variant": variant, "seeds": seeds, "arms": arms, "grid": grid, "games": games}
    settings |= {"measure": measure, "checkpoint": checkpoint}
    settings |= {"out": out, "workers": workers, "ray_address": ray_address}
    file, call = read(config), {key: x for key, x in settings.items() if x is not None}
    out, workers, ray_address = map((file | call).get, PLACES)
    trackers = _trackers(callback=callback, logger=logger)
    stored = _stored(out, resume)
    plan = make_plan(stored, file, call)
    crew = Workers(workers, ray_address, 0 if ray_address is None else _gpus(plan))
    root = folder.unused_folder(f"{plan.first.variant}-sweep") if out is None else user_path(out)
    _check_new(root, resume)  # before the lock, which would leave a file in a stranger's folder
    trials = _trials(plan, crew)
    with locked(root):
        _check_new(root, resume)
        left = [x for x in trials if not is_finished(x, Run(root / x.name), bool(crew.address))]
        write_atomic(root / FILE, plan.to_toml())
        if (root / GAMES / MANIFEST).exists():
            shutil.rmtree(root / GAMES)
        try:
            _train(left, len(trials), root, trackers, crew, progress)
            _play(plan, trials, root, crew, progress)
        except (KeyboardInterrupt, Exception) as error:
            if any((root / trial.name).exists() for trial in trials):
                # In place of a single run's advice, which would continue that run only.
                flags = command_line("--out", root, "--resume")
                error.__notes__ = [f"To continue, repeat this with {flags}"]
            elif not stored:
                (root / FILE).unlink()
            raise
        result = Sweep.load(root)
        result.save()
    return result


def _trackers(**given: Any) -> Trackers:
    for name, make in given.items():
        if make is not None and not callable(make):
            raise ValueError(f"each run needs its own {name}: give a function that makes one")
    return {name: make for name, make in given.items() if make is not None}


def _stored(out: Any, resume: bool) -> Settings:
    """What a sweep that is resumed has so far. Early releases stored only the runs."""
    if not isinstance(out, str | os.PathLike | None):
        raise ValueError(f"out must be a folder's name, not {printable(repr(out))}")
    if not resume:
        return {}
    if out is None or not (root := user_path(out)).is_dir():
        raise ValueError("to resume, give the sweep's folder as out")
    if (root / FILE).is_file():
        return read_file(root / FILE)
    return {"arms": {DEFAULT_ARM: {}}} if any(root.glob("seed-*")) else {}


def _check_new(root: Path, resume: bool) -> None:
    if not resume and root.exists() and not all(map(is_litter, root.iterdir())):
        raise ValueError(f"{printable(root)} is not empty: resume it, or choose another folder")


def _gpus(plan: Plan) -> int | None:
    """What a Ray task reserves. None is one GPU if the cluster has any."""
    devices = {recipe.device for recipe in plan.recipes.values()} - {"cpu"}
    return None if devices == {"auto"} else int(bool(devices))


def _trials(plan: Plan, crew: Workers) -> list[Trial]:
    """Seed by seed, so that every arm has begun early. A wrong arm is refused before any trains."""
    recipes = {}
    for arm, recipe in plan.recipes.items():
        with about_arm(arm):
            field = recipe.entry(recipe.eval_opponent)
            teacher = recipe.teacher if recipe.imitation_steps else ""
            agents = {recipe.init, teacher, *recipe.all_opponents()} - {"", "self", "past"}
            resolve([field, *map(recipe.entry, agents)], recipe.variant, recipe.rules)
            recipes[arm] = shipping.with_code(recipe)
            if len(plan.arms) > 1 and crew.address is None:
                loop = require("rummy_training.learning.loop", "train")
                loop.Trainer(Run(Path(FILE)), replace(recipe, device="cpu")).model.close()
    return [Trial(arm, replace(x, seed=seed)) for seed in plan.seeds for arm, x in recipes.items()]


def _train(
    trials: list[Trial], total: int, root: Path, trackers: Trackers, crew: Workers, progress: bool
) -> None:
    configs = [trial.config for trial in trials]
    files = None if crew.address is None else shipping.files_of(configs)
    job = partial(_train_one, trials, trackers, root.resolve(), files)
    finished = crew.run(
        job,
        range(len(trials)),
        shipping.modules_of(configs, files or {}, trackers),
        configs[0].variant if configs else None,
    )
    with closing(finished), progress_bar("runs", total, progress) as advance:
        advance(total - len(trials))
        for task, archive in finished:
            if archive is not None:
                shipping.unpack(archive, Run(root / trials[task].name), configs[task])
            advance(1)


def _train_one(
    trials: list[Trial], trackers: Trackers, root: Path, files: shipping.Files | None, task: int
) -> bytes | None:
    if files is not None:
        return shipping.train_far_away(trials[task], trackers, files)
    train_trial(trials[task], trackers, root / trials[task].name)
    return None


def _play(plan: Plan, trials: list[Trial], root: Path, crew: Workers, progress: bool) -> None:
    """Every run plays the same deals against the same field."""
    entrants = {
        run_label(x.arm, x.seed): x.config.entry(getattr(Run(root / x.name), plan.checkpoint))
        for x in trials
    }
    tournament(
        entrants,
        plan.first.variant,
        opponents=plan.first.entry(plan.first.eval_opponent),
        games=plan.games,
        seed=DEALS,
        out=root / GAMES,
        workers=crew.count,
        ray_address=crew.address,
        progress=progress,
        **plan.first.rules,
    )
