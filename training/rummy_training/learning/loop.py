"""The training loop: rollouts and updates, in stages that each end with a checkpoint."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.reference import Mixture
from rummy_env._util.files import printable
from rummy_training.learning import curves, evaluation, folder, networks
from rummy_training.learning.actor import Order, Played, Seating
from rummy_training.learning.announcements import Announcer
from rummy_training.learning.checkpoints import Checkpoints
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.controls import Controls, Schedule
from rummy_training.learning.folder import Run
from rummy_training.learning.metrics import Metrics, Row, results_of, write_unless_open
from rummy_training.learning.peers import Peers
from rummy_training.learning.preflight import checked_learner
from rummy_training.learning.stages import plan
from rummy_training.selfplay.actors import Actors

_SECONDS_BETWEEN_PICTURES = 120


class Trainer:
    """One run, from its start or from its last checkpoint. Making one writes nothing.

    Of several processes, all learn. The first also calls back, evaluates and writes.
    """

    def __init__(
        self, run: Run, config: TrainConfig, schedules: Mapping[str, Schedule], peers: Peers | None
    ) -> None:
        self.run, self.config, self._peers = run, config, peers or Peers()
        self._leads = self._peers.rank == 0
        self._started, self._cpu_started = time.time(), time.process_time()
        self._controls = Controls(config, schedules)
        self.learner = checked_learner(config, self._peers, folder.resume_path(run).exists())
        self._files = Checkpoints(run, self.learner)
        self._callbacks: Any = None
        self._seating: Seating | None = None
        self._whole: tuple[Tensors, int] | None = None
        """The learner's state and steps after its last update, unless those are saved."""

    def watch(self, callback: Any, logger: Any) -> None:
        self._has_callback = callback is not None
        if self._leads and (callback is not None or logger is not None):
            from rummy_training.learning.callbacks import Callbacks  # Slow to import.

            self._callbacks = Callbacks(callback, logger, self.learner, self._controls)

    def open(self) -> None:
        """Load the last checkpoint, if there is one. If it is sound, write the run's config."""
        details = self._files.restore()
        self._controls.by_callback.update(details.get("by_callback", ()))
        if self._leads and self._controls.by_callback and not self._has_callback:
            changed = ", ".join(sorted(self._controls.by_callback))
            raise ValueError(f"a callback has set this run's {changed}: pass it to train again")
        self._started -= details.get("seconds", 0)
        self._cpu_started -= details.get("cpu_seconds", 0)
        self._recent: list[Row] = details.get("rows", [])
        self._metrics = Metrics(self.run, self.learner.steps)
        if self._leads:
            folder.write_config(self.run, self.config)
            folder.write_versions(self.run, self.config)
        self._peers.gather(None)
        if not folder.config_path(self.run).exists():
            raise ValueError(f"every node must see {printable(self.run.folder)}: use a shared disk")

    def train(self, actors: Actors, announcer: Announcer) -> None:
        config, learner = self.config, self.learner
        self._actors, self._announcer = actors, announcer
        self._stages, self._past = plan(config, learner.steps), self._files.snapshots()
        self._end = self._stages[-1].end if self._stages else learner.steps
        self._drawn = time.monotonic()
        seed = np.random.SeedSequence([config.seed, learner.steps, self._peers.rank])
        with (
            networks.seeded(int(seed.generate_state(1)[0])),
            announcer.running(learner.steps, self._end, actors.processes),
            self._saving_on_error(),
        ):
            self._finish_last_checkpoint()
            if self._callbacks:
                self._callbacks.start(self._end)
            while learner.steps < self._end and self._update():
                pass
            actors.close()
            self._checkpoint()  # If a callback has ended the run in the middle of a stage.
            if self._callbacks:
                self._callbacks.end()
        self._draw()
        self._peers.gather(None)  # The first process has now written everything.

    def _update(self) -> bool:
        """Play one rollout and learn from it. Returns False if a callback ends the run."""
        config, learner, callbacks = self.config, self.learner, self._callbacks
        began = time.perf_counter()
        if callbacks:
            callbacks.before_rollout()
        parts = self._play()
        everybody = self._peers.gather([part._replace(minibatches=[]) for part in parts])
        results = [part for theirs in everybody for part in theirs]
        episodes = np.concatenate([part.episodes for part in results])
        going_on = callbacks.after_rollout(episodes) if callbacks else True
        if not self._peers.from_first(going_on):
            return False

        if self._peers.from_first(callbacks is not None):
            learner.share()
        using = self._peers.from_first(self._controls.at(learner.steps))
        row = learner.update([samples for part in parts for samples in part.minibatches], using)
        row |= results_of(results) | self._clocks()
        row["steps_per_second"] = config.rollout / (time.perf_counter() - began)
        self._metrics.rows.append(row)
        self._whole = learner.state(), learner.steps

        self._announcer.advance(learner.steps)
        if any(stage.end == learner.steps for stage in self._stages):
            self._checkpoint()
        if callbacks:
            callbacks.after_update(row)
        return True

    def _play(self) -> list[Played]:
        """The next rollout. Actor processes go on with the one after it while the learner works."""
        rollout, actors = self.config.rollout, self._actors
        ahead = rollout if actors.processes else 0
        last = min(self.learner.steps + ahead, self._end - rollout)
        while (start := self.learner.steps + actors.waiting * rollout) <= last:
            actors.send("play", self._order(start))
        return actors.receive()

    def _order(self, start: int) -> Order:
        stage = next(stage for stage in self._stages if stage.end > start)
        using = self._controls.at(start)
        opponents = self._controls.opponents or stage.lesson or self.config.opponents
        seating = Seating(Mixture.parse(opponents), self._past)
        changed, self._seating = seating if seating != self._seating else None, seating
        order = Order({}, changed, stage.imitating, using.gamma, using.gae_lambda)
        shared: Order = self._peers.from_first(order)
        return shared._replace(weights=networks.arrays(self.learner.policy.state_dict()))

    def _clocks(self) -> Row:
        return {
            "steps": self.learner.steps,
            "seconds": time.time() - self._started,
            "cpu_seconds": time.process_time() - self._cpu_started + self._actors.cpu_seconds,
        }

    def _checkpoint(self) -> None:
        """Evaluate and save the last update, unless that is done."""
        if self._leads and self._whole is not None:
            self._evaluate()
            self._save()
            if time.monotonic() - self._drawn > _SECONDS_BETWEEN_PICTURES:
                self._draw()

    def _evaluate(self) -> None:
        row = self._metrics.rows[-1]
        if "eval_win_rate" not in row:
            figures, by_deal = evaluation.measure(self.learner)
            self._files.add_results(by_deal)
            row |= figures
            self._announcer.evaluated(row)

    def _save(self) -> None:
        """The resume state comes first, since all the rest can be made from it."""
        metrics = self._metrics
        rows, changed = metrics.unsaved or metrics.rows[-1:], sorted(self._controls.by_callback)
        self._files.write_resume({**self._clocks(), "rows": rows, "by_callback": changed})
        metrics.save(self._started)
        self._files.write_policy(metrics.rows)
        self._past, self._whole = self._files.snapshots(), None

    def _finish_last_checkpoint(self) -> None:
        """Make up for what a kill, a full disk or Ctrl-C left undone."""
        rows, steps = self._metrics.rows, self.learner.steps
        is_logged = bool(rows) and rows[-1]["steps"] == steps and "eval_win_rate" in rows[-1]
        if (
            self._leads
            and steps
            and not (is_logged and self._files.snapshot.exists() and self.run.best.exists())
        ):
            recent = self._recent or [row for row in rows[-1:] if row["steps"] == steps]
            self._metrics.replace_end(recent or [self._clocks()])
            self._whole = self.learner.state(), steps
            self._checkpoint()

    @contextmanager
    def _saving_on_error(self) -> Iterator[None]:
        """After an error or Ctrl-C, save the last whole update at once, without an evaluation."""
        try:
            yield
        except BaseException:
            self._actors.close()
            if self._leads and self._whole is not None:
                self.learner.load(*self._whole)
                while self._metrics.rows[-1]["steps"] > self.learner.steps:
                    self._metrics.rows.pop()
                with suppress(OSError):
                    self._save()
            raise

    def _draw(self) -> None:
        if self._leads and self._metrics.rows:
            picture = curves.draw(self._metrics.table(), self.config)
            write_unless_open(self.run.folder / "curves.png", picture)
        self._drawn = time.monotonic()


@contextmanager
def one_thread() -> Iterator[None]:
    """The libraries' own threads gain nothing on small networks, and crawl on busy cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
