"""`sweep`: train what a folder lacks, play the final games, and write the results."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import loky

from rummy_agents.networks.cards import agent as cards
from rummy_agents.networks.names import CARDS
from rummy_agents.reference import Mixture, Reference, derive_seed
from rummy_env._util.files import StrPath, printable, user_path
from rummy_env._util.shell import command_line
from rummy_env.extras import extra
from rummy_training import folders, sweep_folder
from rummy_training.arena.workers import Workers
from rummy_training.contests.tournament import tournament
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run
from rummy_training.learning.sources import ConfigSource
from rummy_training.progress import progress_bar
from rummy_training.sweeps import shipping
from rummy_training.sweeps.plan import Plan, about_arm, make_plan
from rummy_training.sweeps.recipes import Earlier
from rummy_training.sweeps.results import Sweep
from rummy_training.sweeps.settings import SweepSettings
from rummy_training.sweeps.sources import earlier_in, read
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
        config: What `train` takes. A TOML file may also hold the fields of `SweepSettings`.
        out: The sweep's folder, new or empty. By default an unused one under `runs/`.
        resume: Train only what `out` lacks. Arms and seeds may be added.
        progress: Show progress bars.
        callback: A function that makes a run's callback, or a context manager that gives it.
            Its argument has the run's `arm`, `seed`, `name` and `config`.
        logger: The same for a run's Stable-Baselines3 logger.
        settings: `games`, `checkpoint`, `measure`, `workers` and `ray_address`, as in
            `SweepSettings`. Settings of `train` and rule options, for all arms.
            They override `config`.
    """
    call = settings | {"variant": variant, "seeds": seeds, "arms": arms, "grid": grid, "out": out}
    file = read(config)
    trackers = _trackers(callback=callback, logger=logger)
    place: dict[str, Any] = {"out": file.get("out") if out is None else out}
    out = SweepSettings(**place).out
    if resume and out is None:
        raise ValueError("to resume, give the sweep's folder as out")
    earlier, marker = (
        earlier_in(user_path(out)) if resume and out else (Earlier(), sweep_folder.FILE)
    )
    plan = make_plan(file, call, earlier)
    if callback is None:  # A callback may treat each arm differently.
        _check_distinct(plan, earlier)
    crew = _crew(plan)
    # Seed by seed, so that every arm has begun early.
    trials = [
        Trial(arm, recipe.replace(seed=seed))
        for seed in plan.settings.seeds
        for arm, recipe in plan.recipes.items()
    ]

    with ExitStack() as stack:
        if out is None:
            root = stack.enter_context(folders.new_folder(f"{plan.first.variant}-sweep"))
        else:
            root = user_path(out)
        folders.is_begun(root, marker, resume)
        left = [x for x in trials if not is_finished(x, Run(root / x.name), bool(crew.address))]
        _check_arms(plan, {trial.arm for trial in left})
        stack.enter_context(folders.claim(root, marker, resume))
        sweep_folder.write_file(root, plan.to_toml())
        with _advice(root, trials, is_new=not earlier.arms):
            _train(left, len(trials), root, trackers, crew, progress)
            _play(plan, trials, root, progress)
        result = Sweep.load(root)
        result.save()
    return result


def _trackers(**given: Any) -> Trackers:
    for name, make in given.items():
        if make is not None and not callable(make):
            raise ValueError(f"each run needs its own {name}: give a function that makes one")
    return {name: make for name, make in given.items() if make is not None}


def _check_distinct(plan: Plan, earlier: Earlier) -> None:
    """Equal arms would train the same runs, and be reported as a finding of no difference."""
    settings = {arm: _effective(recipe) for arm, recipe in plan.recipes.items()}
    for one, other in combinations(settings, 2):
        if settings[one] == settings[other] and not {one, other} <= earlier.arms.keys():
            raise ValueError(
                f"the arms {printable(one)!r} and {printable(other)!r} have the same settings, "
                "once the defaults are filled in: give each the settings in which it differs"
            )


def _effective(recipe: TrainConfig) -> dict[str, Any]:
    """Its settings, in one of the several ways that there are to write some of them."""
    settings = dict(recipe)
    for name, value in recipe:
        if isinstance(value, Mixture):
            settings[name] = dict(zip(value, value.chances.round(12), strict=True))
    defaults = cards.OPTIONS if recipe.network == CARDS else {}
    return settings | {"width": None, "network_options": defaults | recipe.options_of_network()}


def _check_arms(plan: Plan, training: set[str]) -> None:
    """Refuse a wrong arm now, and not after the others have trained."""
    for arm, recipe in plan.recipes.items():
        with about_arm(arm):
            for opponent in recipe.eval_opponent:
                recipe.agent(opponent)
            if isinstance(recipe.network, Reference):
                recipe.network.code()
            if arm in training:
                with extra("train"):
                    from rummy_training.learning.preflight import checked_learner
                checked_learner(recipe.replace(device="cpu"))


def _crew(plan: Plan) -> Workers:
    """Where the runs train. By default their threads together fill the cores, and no more."""
    workers, address = plan.settings.workers, plan.settings.ray_address
    threads = max(recipe.threads for recipe in plan.recipes.values())
    if address is None:
        if workers is None and threads > 1:
            workers = max(loky.cpu_count() // threads, 1)
        return Workers(workers)
    if threads > 1:
        raise ValueError("on Ray each run has one core, so threads must be 1")
    devices = {recipe.device for recipe in plan.recipes.values()} - {"cpu"}
    gpus = None if devices == {"auto"} else int(bool(devices))  # None: if the cluster has any
    return Workers(workers, address, gpus)


@contextmanager
def _advice(root: Path, trials: list[Trial], is_new: bool) -> Iterator[None]:
    """After a failure, say how to go on. A sweep that never began leaves its folder empty."""
    try:
        yield
    except (KeyboardInterrupt, Exception) as error:
        if any((root / trial.name).exists() for trial in trials):
            # In place of a single run's advice, which would continue that run only.
            flags = command_line("--out", root, "--resume")
            error.__notes__ = [f"To continue, repeat this with {flags}"]
        elif is_new:
            (root / sweep_folder.FILE).unlink()
        raise


def _train(
    trials: list[Trial], total: int, root: Path, trackers: Trackers, crew: Workers, progress: bool
) -> None:
    if not trials:
        return
    job = partial(_train_one, trials, trackers, None if crew.address else root.resolve())
    modules = shipping.modules_of(trials, trackers) if crew.address else ()
    finished = crew.run(job, range(len(trials)), modules, trials[0].config.variant)
    with closing(finished), progress_bar("runs", total, progress) as advance:
        advance(total - len(trials))
        for task, archive in finished:
            if archive is not None:
                shipping.unpack(archive, Run(root / trials[task].name), trials[task].config)
            advance(1)


def _train_one(
    trials: list[Trial], trackers: Trackers, root: Path | None, task: int
) -> bytes | None:
    """Without a `root` that it can write to, a worker returns the run."""
    if root is None:
        return shipping.train_far_away(trials[task], trackers)
    train_trial(trials[task], trackers, root / trials[task].name)
    return None


def _play(plan: Plan, trials: list[Trial], root: Path, progress: bool) -> None:
    """Every run plays the same deals against the same field."""
    settings, first = plan.settings, plan.first
    entrants = {}
    for trial in trials:
        checkpoint = Reference.parse(getattr(Run(root / trial.name), settings.checkpoint))
        entrants[sweep_folder.run_label(trial.arm, trial.seed)] = trial.config.playable(checkpoint)
    field = Mixture((first.playable(x), share) for x, share in first.eval_opponent.items())
    with sweep_folder.next_games(root) as out:
        tournament(
            entrants,
            first.variant,
            opponents=field,
            mixed_tables=first.mixed_tables,
            games=settings.games,
            seed=DEALS,
            out=out,
            workers=settings.workers,
            ray_address=settings.ray_address,
            progress=progress,
            **first.rules,
        )
