"""The training loop: stages of rollouts, each closed by an evaluation and a checkpoint.

A stage deals new games and takes all its chance from the run's seed and its first step. So the
weights and the optimizer are the whole state, and a resumed run repeats an unbroken one exactly.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn

from rummy_agents import checkpoint, ppo
from rummy_env.files import printable
from rummy_training.arena.tournament import evaluate
from rummy_training.learning import league
from rummy_training.learning.algorithm import CardPPO
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.folder import Run, snapshot_path
from rummy_training.learning.metrics import Metrics

# The deals that choose best.safetensors, the same in every run. Report results on other seeds.
SELECTION_SEED = 7_777_777
_RESUME = "rummy-resume"
_SECONDS_BETWEEN_PICTURES = 120


class Trainer:
    """One run, from its start or from its last checkpoint. Making one writes nothing."""

    def __init__(self, run: Run, config: TrainConfig) -> None:
        league.check_agents(config)
        _check_device(config.device)
        self.run, self.config = run, config
        self.model = CardPPO(config)
        self._resume_path = run.folder / "resume.safetensors"
        self._started, self._cpu_started = time.time(), time.process_time()
        if config.init and not self._resume_path.exists():
            weights = ppo.load(config.init, config.variant).weights
            if (width := len(weights["hidden.bias"])) != config.width:
                raise ValueError(f"{printable(config.init)} needs width = {width}")
            self.model.policy.load_weights(weights)

    def restore(self) -> None:
        """Load the last checkpoint, if there is one."""
        config, policy = self.config, self.model.policy
        if self._resume_path.exists():
            state, details = checkpoint.read(self._resume_path, config.variant, _RESUME)
            try:
                policy.load_training_state(state)
            except RuntimeError:
                raise ValueError(
                    f"{printable(self._resume_path)} does not fit the network of config.toml"
                ) from None
            self.model.num_timesteps = details["steps"]
            self._started -= details["seconds"]
            self._cpu_started -= details["cpu_seconds"]
        elif len(self.run.snapshots) > 1:
            raise ValueError(f"cannot resume: {printable(self._resume_path)} is missing")

    def train(self, show_progress: bool) -> None:
        config, model = self.config, self.model
        metrics, drawn = Metrics(self.run, model.num_timesteps), time.monotonic()
        stages = league.plan(config, model.num_timesteps)
        total = stages[-1].end if stages else model.num_timesteps
        with _one_thread(), _progress_bar(show_progress) as bar:
            task = bar.add_task(config.variant, total=total, completed=model.num_timesteps)
            for stage in stages:
                for row in self._updates(stage):
                    metrics.add(row)
                    bar.update(task, completed=row["steps"])
                row |= self._evaluate()  # the stage's last row
                metrics.save(self._started)
                self._save(row)
                if show_progress:
                    bar.console.print(self._describe(row), markup=False, soft_wrap=True)
                if time.monotonic() - drawn > _SECONDS_BETWEEN_PICTURES:
                    metrics.draw(config)
                    drawn = time.monotonic()
        metrics.draw(config)

    def _updates(self, stage: league.Stage) -> Iterator[dict[str, float]]:
        config, model = self.config, self.model
        rng = np.random.default_rng([config.seed, model.num_timesteps])
        learner = self._agent()
        newest = snapshot_path(self.run, model.num_timesteps)
        past = [path for path in self.run.snapshots if path <= newest]
        teacher = league.make_agent(config, config.teacher, rng) if stage.imitating else None
        model.begin(league.draw_opponents(config, stage, learner, past, rng), rng)
        while model.num_timesteps < stage.end:
            before = time.perf_counter()
            row = model.improve(teacher)
            learner.weights = model.policy.weights()
            speed = config.rollout / (time.perf_counter() - before)
            yield row | {"steps_per_second": speed} | self._position()

    def _position(self) -> dict[str, float]:
        return {
            "steps": self.model.num_timesteps,
            "seconds": time.time() - self._started,
            "cpu_seconds": time.process_time() - self._cpu_started,
        }

    def _agent(self) -> ppo.PPOAgent:
        return ppo.PPOAgent(self.config.variant, self.model.policy.weights())

    def _evaluate(self) -> dict[str, float]:
        config = self.config
        result = evaluate(
            self._agent(),
            config.variant,
            opponents=config.eval_opponent,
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
        }
        checkpoint.write(snapshot_path(run, steps), variant, policy.weights(), details)
        record = -math.inf
        if run.best.exists():
            record = checkpoint.read(run.best, variant)[1].get("eval_win_rate", record)
        if row["eval_win_rate"] >= record:
            checkpoint.write(run.best, variant, policy.weights(), details)
        state = policy.training_state()
        checkpoint.write(self._resume_path, variant, state, self._position(), _RESUME)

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
    """These small networks gain nothing from threads, and crawl when threads share busy cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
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
