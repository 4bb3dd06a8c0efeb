"""Running a learner through its stages, each closed by a checkpoint and an evaluation."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn
from stable_baselines3.common.type_aliases import MaybeCallback
from threadpoolctl import threadpool_limits

from rummy_agents.networks.trained import FEATURES
from rummy_env._util.files import printable
from rummy_training.arena.exploitability import exploitability, is_solvable
from rummy_training.arena.tournament import evaluate
from rummy_training.learning import league
from rummy_training.learning.checkpoints import Checkpoints
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.features.learner import FeaturesPPO
from rummy_training.learning.folder import Run
from rummy_training.learning.learner import Learner, Schedules
from rummy_training.learning.memory import check_memory
from rummy_training.learning.metrics import NASH_CONV, Metrics, Row, logger_key
from rummy_training.learning.networks import seeded
from rummy_training.learning.peers import Peers
from rummy_training.learning.ppo import SelfPlayPPO
from rummy_training.learning.trial import try_network

# The deals that choose best.safetensors, the same in every run. Report results on other seeds.
SELECTION_SEED = 7_777_777
_SECONDS_BETWEEN_PICTURES = 120


class Trainer:
    """One run, from its start or from its last checkpoint. Making one writes nothing.

    Of several processes, all learn, and the first also evaluates, logs and writes.
    """

    def __init__(
        self,
        run: Run,
        config: TrainConfig,
        schedules: Schedules | None = None,
        peers: Peers | None = None,
    ) -> None:
        league.check_agents(config)
        _check_device(config.device)
        self.run, self.config, self._peers = run, config, peers or Peers()
        self._leads = self._peers.rank == 0
        self._started, self._cpu_started = time.time(), time.process_time()
        self._unpublished: list[Row] = []
        with _one_thread():
            kind = FeaturesPPO if config.network == FEATURES else SelfPlayPPO
            self.model: Learner = kind(config, schedules, self._peers)
            self._files = Checkpoints(run, self.model)
            if config.init and not self._files.can_resume:
                self._files.start_from(config.init)
            if isinstance(self.model, SelfPlayPPO):
                try_network(self.model, resuming=self._files.can_resume)
            check_memory(self.model)

    def restore(self) -> None:
        """Load the last checkpoint, if there is one."""
        if details := self._files.restore(mend=self._leads):
            self._started -= details["seconds"]
            self._cpu_started -= details["cpu_seconds"]
            self._unpublished = details.get("rows", [])

    def train(self, show_progress: bool, callback: MaybeCallback = None) -> None:
        config, model = self.config, self.model
        self._metrics, self._drawn = Metrics(self.run, model.num_timesteps), time.monotonic()
        stages = league.plan(config, model.num_timesteps)
        total = stages[-1].end if stages else model.num_timesteps
        seed = np.random.SeedSequence([config.seed, model.num_timesteps, self._peers.rank])
        shown = show_progress and self._leads
        with (
            _one_thread(),
            seeded(int(seed.generate_state(1)[0])),
            _progress_bar(shown) as self._bar,
            closing(model),
        ):
            self._task = self._bar.add_task(
                config.variant, total=total, completed=model.num_timesteps
            )
            self._publish_what_was_cut_short()
            with model.learning(total, callback if self._leads else None) as updates:
                for stage in stages:
                    self._peers.gather(None)  # Wait for the first process to write its snapshot.
                    model.start_stage(stage, self._files.snapshots())
                    if not self._run_stage(stage, updates):
                        break
        if self._leads:
            self._metrics.draw(config)

    def _run_stage(self, stage: league.Stage, updates: Iterator[Row]) -> bool:
        """Update until the stage ends, and save. Returns False if a callback has ended the run."""
        model, first = self.model, self.model.num_timesteps
        while model.num_timesteps < stage.end:
            before, began = model.num_timesteps, time.perf_counter()
            try:
                row = next(updates, None)
            except Exception:
                model.num_timesteps = before
                if model.recoverable and before > first and self._leads:
                    with suppress(OSError):
                        self._save_without_evaluation()
                raise
            if row is None:
                model.num_timesteps = before
                if before > first:
                    self._log(self._close_stage())
                return False
            row |= {"steps_per_second": self.config.rollout / (time.perf_counter() - began)}
            row |= {
                "learning_rate": model.policy.optimizer.param_groups[0]["lr"],
                **self._position(),
            }
            self._metrics.add(row)
            self._bar.update(self._task, completed=model.num_timesteps)
            self._log(row | (self._close_stage() if model.num_timesteps >= stage.end else {}))
        return True

    def _log(self, row: Row) -> None:
        for name, figure in row.items():
            self.model.logger.record(logger_key(name), figure)
        self.model.dump_logs(self.model.num_timesteps // self.config.rollout)

    def _position(self) -> Row:
        return {
            "steps": self.model.num_timesteps,
            "seconds": time.time() - self._started,
            "cpu_seconds": time.process_time() - self._cpu_started,
        }

    def _close_stage(self) -> Row:
        """Save, evaluate and publish. Returns the evaluation."""
        if not self._leads:
            self._metrics.unsaved.clear()
            return {}
        self._save(self._metrics.unsaved[-1])
        return self._publish()

    def _save(self, row: Row) -> None:
        """The resume state comes first, and all that `_publish` writes can be made from it."""
        self._files.write_resume(
            {**self._position(), "steps": row["steps"], "rows": self._metrics.unsaved}
        )

    def _save_without_evaluation(self) -> None:
        self._save(self._metrics.unsaved[-1])
        self._metrics.save(self._started)
        self._files.write_snapshot({})

    def _publish(self) -> Row:
        """The snapshot comes last, since it is what makes the stage count as done."""
        evaluation: Row = {}
        try:
            self._metrics.unsaved[-1] |= (evaluation := self._evaluate())
            self._files.write_if_best(evaluation)
            self._metrics.save(self._started)
        except Exception:
            with suppress(OSError):
                self._files.write_snapshot(evaluation)
            raise
        self._files.write_snapshot(evaluation)
        self._bar.console.print(self._describe(evaluation), markup=False, soft_wrap=True)
        if time.monotonic() - self._drawn > _SECONDS_BETWEEN_PICTURES:
            self._metrics.draw(self.config)
            self._drawn = time.monotonic()
        return evaluation

    def _publish_what_was_cut_short(self) -> None:
        done = self._files.has_snapshot and self._metrics.steps == self.model.num_timesteps
        if self._leads and self._unpublished and not done:
            self._metrics.go_back_to(self._unpublished)
            self._publish()

    def _evaluate(self) -> Row:
        config, agent = self.config, self.model.agent()
        result = evaluate(
            agent,
            config.variant,
            opponents=config.entry(config.eval_opponent),
            games=config.eval_games,
            seed=SELECTION_SEED,
            workers=1,
            **config.rules,
        )
        low, high = result.win_interval
        figures = {"win_rate": result.win_rate, "win_low": low, "win_high": high}
        row = {f"eval_{k}": v for k, v in (figures | {"score": result.mean_score}).items()}
        if is_solvable(config.variant, **config.rules):
            row[NASH_CONV] = exploitability(agent, config.variant, **config.rules).nash_conv
        return row

    def _describe(self, row: Row) -> str:
        wins = "wins {eval_win_rate:.1%} ({eval_win_low:.1%} to {eval_win_high:.1%})".format(**row)
        figures = [f"score {row['eval_score']:+z.1f}", wins]
        first, second = figures if self.config.rules["reward"] == "score" else reversed(figures)
        return (
            f"{self.model.num_timesteps:>12,} steps: "
            + (f"NashConv {row[NASH_CONV]:.4f}, " if NASH_CONV in row else "")
            + f"{first} against {printable(self.config.eval_opponent)}, {second}"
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
