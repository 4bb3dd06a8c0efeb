"""The training loop: stages of rollouts, each closed by an evaluation and a checkpoint."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import torch
from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn
from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from threadpoolctl import threadpool_limits

from rummy_agents import checkpoint, trained
from rummy_agents.trained import CARDS, FEATURES, settings_of
from rummy_env._util.files import printable, write_atomic
from rummy_training.arena.tournament import evaluate
from rummy_training.learning import league
from rummy_training.learning.algorithm import CardPPO
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run, snapshot_path
from rummy_training.learning.learner import Learner, Schedules
from rummy_training.learning.memory import check_memory
from rummy_training.learning.metrics import Metrics
from rummy_training.learning.selfplay import SelfPlayPPO

# The deals that choose best.safetensors, the same in every run. Report results on other seeds.
SELECTION_SEED = 7_777_777
_RESUME = "rummy-resume"
_SECONDS_BETWEEN_PICTURES = 120


class Trainer(BaseCallback):
    """One run, from its start or from its last checkpoint. Making one writes nothing.

    It is a callback of its own model, and does its work between the rollouts.
    """

    model: Learner

    def __init__(self, run: Run, config: TrainConfig, schedules: Schedules | None = None) -> None:
        super().__init__()
        league.check_agents(config)
        _check_device(config.device)
        self.run, self.config = run, config
        self.model = (CardPPO if config.network == FEATURES else SelfPlayPPO)(config, schedules)
        self._resume_path = run.folder / "resume.safetensors"
        self._started, self._cpu_started = time.time(), time.process_time()
        if 4 * sum(x.nbytes for x in self.model.policy.weights().values()) > checkpoint.MAX_BYTES:
            raise ValueError(f"a network may take at most {checkpoint.MAX_BYTES // 4:,} bytes")
        if config.init and not self._resume_path.exists():
            self._start_from(config.init)
        with _one_thread():
            check_memory(self.model)

    def _start_from(self, source: str) -> None:
        config = self.config
        weights, details = checkpoint.read(trained.path_of(source, config.variant), config.variant)
        needed = settings_of(weights, details)
        if needed["network"] in (FEATURES, CARDS):
            own = {"network": config.network, "width": config.width, **config.options_of_network()}
            for key in ("network", "width"):
                if needed[key] != own[key]:
                    raise ValueError(f"{printable(source)} needs {key} = {needed[key]}")
        try:
            self.model.policy.load_weights(weights)
        except ValueError as error:
            raise ValueError(f"cannot start from {printable(source)}: {error}") from None

    def restore(self) -> None:
        """Load the last checkpoint, if there is one."""
        config, policy = self.config, self.model.policy
        if self._resume_path.exists():
            state, details = checkpoint.read(self._resume_path, config.variant, _RESUME)
            try:
                policy.load_training_state(state)
            except (RuntimeError, ValueError):
                raise ValueError(
                    f"{printable(self._resume_path)} does not fit the network of config.toml"
                ) from None
            self.model.num_timesteps = details["steps"]
            self._started -= details["seconds"]
            self._cpu_started -= details["cpu_seconds"]
            self._restore_best()
        elif len(self.run.snapshots) > 1:
            raise ValueError(f"cannot resume: {printable(self._resume_path)} is missing")

    def _restore_best(self) -> None:
        """If the best checkpoint is gone, crown it again among the snapshots."""
        run, variant = self.run, self.config.variant
        if run.best.exists():
            try:
                checkpoint.read(run.best, variant)
            except ValueError as error:
                raise ValueError(f"{error}. Move it away, and a snapshot takes its place") from None
            return
        newest = snapshot_path(run, self.model.num_timesteps)
        records = [
            (checkpoint.read(path, variant)[1].get(self._measure, -math.inf), path)
            for path in run.snapshots
            if path <= newest
        ]
        if records:
            write_atomic(run.best, max(records)[1].read_bytes())

    @property
    def _measure(self) -> str:
        """The figure by which the best checkpoint is chosen."""
        by_score = self.config.network != FEATURES and self.config.rules["reward"] == "score"
        return "eval_score" if by_score else "eval_win_rate"

    def train(self, show_progress: bool, callback: MaybeCallback = None) -> None:
        config, model = self.config, self.model
        self._metrics, self._drawn = Metrics(self.run, model.num_timesteps), time.monotonic()
        self._stages = league.plan(config, model.num_timesteps)
        self._row: dict[str, float] = {}  # Of the last update, until a checkpoint holds it.
        self._updated_at, self._rollout_began = model.num_timesteps, 0.0
        self._new_stage, self._rollout_over = True, False
        total = self._stages[-1].end if self._stages else model.num_timesteps
        if callback is not None and not isinstance(callback, list | BaseCallback):
            callback = ConvertCallback(callback)
        theirs = callback if isinstance(callback, list) else [callback] if callback else []
        with _one_thread(), _progress_bar(show_progress) as self._bar, closing(model):
            self._task = self._bar.add_task(config.variant, total=total, completed=self._updated_at)
            model.learn(total - model.num_timesteps, [self, *theirs], reset_num_timesteps=False)
        self._metrics.draw(config)

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._note_update()
        if self._new_stage:
            newest = snapshot_path(self.run, self.model.num_timesteps)
            past = [path for path in self.run.snapshots if path <= newest]
            self.model.start_stage(self._stages[0], past)
        self._new_stage, self._rollout_began = False, time.perf_counter()

    def _on_rollout_end(self) -> None:
        self._updated_at, self._rollout_over = self.model.num_timesteps, True

    def _on_training_end(self) -> None:
        """If a callback has stopped a rollout, keep the updates before it."""
        self.model.num_timesteps = self._updated_at
        self._note_update()
        if self._row:
            self._close_stage()
        self.logger.dump(self._updated_at)

    def _note_update(self) -> None:
        """Log the update that has followed a whole rollout, and close the stage if that ends it."""
        if not self._rollout_over:
            return
        speed = self.config.rollout / (time.perf_counter() - self._rollout_began)
        self._row = self.model.metrics | {"steps_per_second": speed} | self._position()
        self._rollout_over = False
        self._metrics.add(self._row)
        self._bar.update(self._task, completed=self._updated_at)
        if self._updated_at >= self._stages[0].end:
            self._close_stage()
            self._stages, self._new_stage = self._stages[1:], True

    def _close_stage(self) -> None:
        row, self._row = self._row, {}
        for name, figure in self._evaluate().items():
            row[name] = figure
            self.logger.record(name.replace("_", "/", 1), figure)
        self._metrics.save(self._started)
        self._save(row)
        self._bar.console.print(self._describe(row), markup=False, soft_wrap=True)
        if time.monotonic() - self._drawn > _SECONDS_BETWEEN_PICTURES:
            self._metrics.draw(self.config)
            self._drawn = time.monotonic()

    def _position(self) -> dict[str, float]:
        return {
            "steps": self.model.num_timesteps,
            "seconds": time.time() - self._started,
            "cpu_seconds": time.process_time() - self._cpu_started,
        }

    def _evaluate(self) -> dict[str, float]:
        config = self.config
        result = evaluate(
            self.model.agent(),
            config.variant,
            opponents=config.entry(config.eval_opponent),
            games=config.eval_games,
            seed=SELECTION_SEED,
            workers=1,
            **config.rules,
        )
        low, high = result.win_interval
        figures = {"win_rate": result.win_rate, "win_low": low, "win_high": high}
        return {f"eval_{k}": v for k, v in (figures | {"score": result.mean_score}).items()}

    def _save(self, row: dict[str, float]) -> None:
        """Write the resume state last: until it is whole, the stage counts as not done."""
        config, run, policy = self.config, self.run, self.model.policy
        variant, steps = config.variant, self.model.num_timesteps
        details = {
            "steps": steps,
            "seed": config.seed,
            "rules": config.rules,
            "eval_win_rate": row["eval_win_rate"],
            **self.model.about,
        }
        measure = self._measure
        details[measure] = row[measure]
        checkpoint.write(snapshot_path(run, steps), variant, policy.weights(), details)
        record = -math.inf
        if run.best.exists():
            record = checkpoint.read(run.best, variant)[1].get(measure, record)
        if row[measure] >= record:
            checkpoint.write(run.best, variant, policy.weights(), details)
        position = self._position() | self.model.about
        checkpoint.write(self._resume_path, variant, policy.training_state(), position, _RESUME)

    def _describe(self, row: dict[str, float]) -> str:
        return (
            f"{row['steps']:>12,} steps: wins {row['eval_win_rate']:.1%} "
            f"({row['eval_win_low']:.1%} to {row['eval_win_high']:.1%}) "
            f"against {printable(self.config.eval_opponent)}, score {row['eval_score']:+z.1f}"
        )


def _check_device(name: str) -> None:
    if name.startswith("cuda") and int(name[5:] or 0) >= (found := torch.cuda.device_count()):
        raise ValueError(f"device is {name}, but torch finds {found} GPUs: use cpu or auto")


@contextmanager
def _one_thread() -> Iterator[None]:
    """The libraries' own threads gain nothing on small networks, and crawl on busy cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)


def _progress_bar(shown: bool) -> Progress:
    return Progress(
        *Progress.get_default_columns(),
        TimeElapsedColumn(),
        TextColumn("{task.completed:,.0f} steps"),
        console=Console(stderr=True, highlight=False, quiet=not shown),
        refresh_per_second=2,
        disable=not shown,
    )
