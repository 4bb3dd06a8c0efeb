"""`sweep`: one training recipe with several seeds, and how much the seed matters."""

import io
import os
import statistics
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from rummy_agents.references import Named, code_of
from rummy_agents.trained import FEATURES
from rummy_env._util.files import StrPath, is_litter, printable, user_path, write_atomic
from rummy_env._util.shell import command_line
from rummy_env.extras import require
from rummy_training.arena.entrants import is_built_in, resolve
from rummy_training.arena.matches import progress_bar
from rummy_training.arena.results import Results
from rummy_training.arena.schedule import MAX_GAMES, MAX_SEED, count, derive_seed
from rummy_training.arena.store import check_unchanged, locked
from rummy_training.arena.tournament import tournament
from rummy_training.arena.workers import Workers
from rummy_training.learning import Run, TrainConfig, folder, train
from rummy_training.learning.config import ConfigSource, resolve_config
from rummy_training.learning.run import fixed_settings

MAX_SEEDS = 100
DEALS = derive_seed(0, "sweep")  # not the deals on which a run chose its best checkpoint
AGENT_SETTINGS = ("init", "teacher", "eval_opponent")
LEAGUE_WORDS = ("", "self", "past")


@dataclass(frozen=True, repr=False)
class Sweep:
    """The run of each seed, and the tournament of their best checkpoints against a field."""

    runs: dict[int, Run]
    results: Results

    def __repr__(self) -> str:
        rates = [self.results.evaluation(_name(seed)).win_rate for seed in self.runs]
        if len(rates) == 1:
            return str(self.results)
        return (
            f"{self.results}\n\nOver {len(rates)} seeds the win rate is "
            f"{statistics.mean(rates):.1%} on average, from {min(rates):.1%} to {max(rates):.1%}, "
            f"with a standard deviation of {100 * statistics.stdev(rates):.1f} points."
        )


def sweep(
    variant: str | None = None,
    *,
    seeds: Iterable[int] = (0, 1, 2),
    config: ConfigSource = None,
    out: StrPath | None = None,
    resume: bool = False,
    games: int = 1000,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Sweep:
    """Train once for each seed, into `out`/seed-N, and play each best checkpoint on fresh deals.

    `config` and `settings` are those of `train`. Each best checkpoint plays `games` games against
    the config's `eval_opponent`. `workers` and `ray_address` are those of `tournament`.
    With `resume`, finished seeds are kept and the others are trained.
    """
    if "seed" in settings:
        raise ValueError("a sweep takes seeds, not seed")
    recipe = resolve_config(config, variant=variant, **settings)
    if recipe.network != FEATURES:  # The seeds share the cores, and must not depend on them.
        recipe = replace(recipe, threads=recipe.threads or 1)
    gpus = {"cpu": 0, "auto": None}.get(recipe.device, 1) if ray_address is not None else 0
    crew = Workers(workers, ray_address, gpus)
    configs = {seed: replace(recipe, seed=seed) for seed in _check_seeds(seeds)}
    agents = [*(getattr(recipe, name) for name in AGENT_SETTINGS), *recipe.opponents]
    named = [name for name in agents if name.lower() not in LEAGUE_WORDS]
    modules = {
        e.module
        for e in resolve([*map(recipe.entry, named)], recipe.variant, recipe.rules)
        if e.module
    }
    if recipe.has_own_network:
        modules.add(code_of(recipe.network).__module__)
    count("games", games, 2 * recipe.rules["players"], MAX_GAMES // (len(configs) + 1))
    if resume and (out is None or not user_path(out).is_dir()):
        raise ValueError("to resume, give the sweep's folder as out")
    root = folder.unused_folder(f"{recipe.variant}-sweep") if out is None else user_path(out)
    runs = {seed: Run(root / _name(seed)) for seed in configs}
    _check_new(root, resume)  # before the lock, which would leave a file in a stranger's folder
    with locked(root):
        _check_new(root, resume)
        left = [seed for seed in runs if not _is_finished(runs[seed], configs[seed], ray_address)]
        job: Callable[[int], bytes | None] = partial(_train_in_place, configs, root.resolve())
        if ray_address is not None:
            files = {
                n: Path(n).read_bytes() for n in named if not is_built_in(n) and os.path.isfile(n)
            }
            job = partial(_train_far_away, {s: _with_code(c) for s, c in configs.items()}, files)
        finished = crew.run(job, left, modules)
        try:
            with closing(finished), progress_bar("seeds", len(runs), progress) as advance:
                advance(len(runs) - len(left))
                for seed, archive in finished:
                    if archive is not None:
                        _unpack(archive, runs[seed], configs[seed])
                    advance(1)
            results = tournament(
                {_name(seed): recipe.entry(run.best) for seed, run in runs.items()},
                recipe.variant,
                opponents=recipe.entry(recipe.eval_opponent),
                games=games,
                seed=DEALS,
                workers=workers,
                ray_address=ray_address,
                progress=progress,
                **recipe.rules,
            )
        except (KeyboardInterrupt, Exception) as error:
            if any(run.folder.exists() for run in runs.values()):
                # In place of a single run's advice, which would continue one seed only.
                flags = command_line("--out", root, "--resume")
                error.__notes__ = [f"To continue, repeat this with {flags}"]
            raise
        for write, name in ((results.to_json, "summary.json"), (results.to_html, "report.html")):
            try:
                write(root / name)
            except OSError as error:  # A report that is open elsewhere must not cost the results.
                warnings.warn(f"{name} was not written; resume to write it: {error}", stacklevel=2)
    return Sweep(runs, results)


def _check_new(root: Path, resume: bool) -> None:
    if not resume and root.exists() and not all(map(is_litter, root.iterdir())):
        raise ValueError(f"{printable(root)} is not empty: resume it, or choose another folder")


def _name(seed: int) -> str:
    return f"seed-{seed}"


def _check_seeds(seeds: Any) -> list[int]:
    if not isinstance(seeds, Iterable):
        raise ValueError(f"seeds must be a list, such as [0, 1, 2], not {printable(repr(seeds))}")
    chosen = [count("a seed", seed, 0, MAX_SEED) for seed in islice(seeds, MAX_SEEDS + 1)]
    if not 1 <= len(chosen) <= MAX_SEEDS or len(set(chosen)) < len(chosen):
        raise ValueError(f"a sweep takes 1 to {MAX_SEEDS} seeds, all different")
    return chosen


def _is_finished(run: Run, config: TrainConfig, ray_address: str | None) -> bool:
    if not folder.config_path(run).exists():
        folder.check_empty(run.folder)
        return False
    check_unchanged(run.folder, fixed_settings(run.config), fixed_settings(config))
    if run.steps < config.steps and ray_address is not None:
        raise ValueError(
            f"{printable(run.folder)} is half trained, and a cluster trains whole runs only: "
            "finish it on local workers, or move it away"
        )
    return run.steps >= config.steps


def _train_in_place(configs: dict[int, TrainConfig], root: Path, seed: int) -> None:
    run = Run(root / _name(seed))
    started = folder.config_path(run).exists()
    train(config=configs[seed], out=run.folder, resume=started, progress=False)


def _with_code(config: TrainConfig) -> TrainConfig:
    """The same config, holding the classes that it names: a cluster cannot import them."""
    return _replace_agents(config, lambda x: x if (c := code_of(x)) is None else Named(x, c))


def _replace_agents(config: TrainConfig, change: Callable[[str], str]) -> TrainConfig:
    changed: dict[str, Any] = {
        key: change(getattr(config, key)) for key in (*AGENT_SETTINGS, "network")
    }
    opponents = {change(name): share for name, share in config.opponents.items()}
    return replace(config, opponents=opponents, **changed)


def _train_far_away(configs: dict[int, TrainConfig], files: dict[str, bytes], seed: int) -> bytes:
    """Train on a machine that shares no files with the caller. Returns the run folder, zipped."""
    with tempfile.TemporaryDirectory(prefix="rummy-") as scratch:
        here = {
            name: str(write_atomic(Path(scratch, str(number), Path(name).name), data))
            for number, (name, data) in enumerate(files.items())
        }
        settings = _replace_agents(configs[seed], lambda name: here.get(name, name)).to_dict()
        if not require("ray", "ray").get_gpu_ids():  # Ray would not hide other tasks' GPUs
            settings["device"] = "cpu"
        elif settings["device"] != "auto":
            settings["device"] = "cuda"  # the task sees only the GPU that it has reserved
        run = train(config=settings, out=Path(scratch, "run"), progress=False)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in run.folder.rglob("*"):
                archive.write(file, file.relative_to(run.folder))
        return packed.getvalue()


def _unpack(packed: bytes, run: Run, config: TrainConfig) -> None:
    """Make the run folder appear whole or not at all."""
    with tempfile.TemporaryDirectory(dir=run.folder.parent, prefix=".arriving-") as scratch:
        draft = Run(Path(scratch, "run"))
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            archive.extractall(draft.folder)
        # The worker's config names its own copies of any checkpoints.
        folder.write_config(draft, config)
        draft.folder.replace(run.folder)
