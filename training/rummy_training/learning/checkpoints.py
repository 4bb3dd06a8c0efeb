"""The weights in a run folder: the resume state, the snapshots and the best of them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rummy_agents.networks import checkpoint
from rummy_env._util.files import printable, write_atomic
from rummy_env.kernels.jit import Array
from rummy_training.learning.folder import Run, metrics_path, resume_path, snapshot_path
from rummy_training.learning.metrics import NASH_CONV, Row
from rummy_training.learning.ppo import Learner
from rummy_training.migrations.runs import upgrade_state
from rummy_training.statistics.selection import best_snapshot

_RESUME, _RESULTS = "rummy-resume", "evaluation."
_MOST_CANDIDATES = 100
_EVALUATION = "eval_win_rate", "eval_score", NASH_CONV


class Checkpoints:
    def __init__(self, run: Run, learner: Learner) -> None:
        self._run, self._learner, self._config = run, learner, learner.config
        self._resume = resume_path(run)
        if 4 * sum(x.nbytes for x in learner.policy.state_dict().values()) > checkpoint.MAX_BYTES:
            raise ValueError(f"a network may take at most {checkpoint.MAX_BYTES // 4:,} bytes")
        self._results: dict[int, Array] = {}
        """By a snapshot's steps, its evaluation's mean reward on each deal."""

    @property
    def snapshot(self) -> Path:
        """Of the weights as they are now."""
        return snapshot_path(self._run, self._learner.steps)

    def snapshots(self) -> list[Path]:
        """Those up to now. A later one is left from work that was lost."""
        return [path for path in self._run.snapshots if path <= self.snapshot]

    def restore(self) -> dict[str, Any]:
        """Load the resume state and return its details; none for a run that saved nothing yet."""
        run, learner, name = self._run, self._learner, printable(self._resume)
        if not self._resume.exists():
            if run.snapshots or run.best.exists() or metrics_path(run).exists():
                raise ValueError(
                    f"cannot resume: {name} is missing. Start a new run with a snapshot as init"
                )
            return {}
        state, details = checkpoint.read(self._resume, self._config.variant, _RESUME)
        steps = details["steps"]
        if checkpoint.DETAILS_CHECKSUM not in details and not snapshot_path(run, steps).exists():
            updates = steps / self._config.rollout
            if state["adam.0.step"] != updates * self._config.n_epochs * self._config.minibatches:
                raise ValueError(f"{name} is damaged: its optimizer is not at {steps:,} steps")
        for key in [key for key in state if key.startswith(_RESULTS)]:
            self._results[int(key.removeprefix(_RESULTS))] = state.pop(key)
        try:
            learner.load(upgrade_state(state, learner.state()), steps)
            learner.check_probe(details)
        except (RuntimeError, ValueError) as error:
            raise ValueError(f"{name} does not fit the network of config.toml: {error}") from None
        if len(run.snapshots) > len(self.snapshots()) + 1:
            raise ValueError(
                f"{name} is at {steps:,} steps, and resuming would replace the later snapshots: "
                "move them away, or start a new run with the last one as init"
            )
        return details

    def add_results(self, by_deal: Array) -> None:
        """Those of the weights as they are now. Of very many snapshots, the worst drop out."""
        if len(self._results) >= _MOST_CANDIDATES:
            del self._results[min(self._results, key=lambda steps: self._results[steps].mean())]
        self._results[self._learner.steps] = by_deal.astype(np.float32)

    def write_resume(self, details: Mapping[str, Any]) -> None:
        learner = self._learner
        results = {f"{_RESULTS}{steps}": by_deal for steps, by_deal in self._results.items()}
        details = {**details, "steps": learner.steps, **learner.identity()}
        checkpoint.write(
            self._resume, self._config.variant, learner.state() | results, details, _RESUME
        )

    def write_policy(self, rows: Sequence[Row]) -> None:
        """Write the best checkpoint and then the snapshot, which marks these steps as done."""
        run, learner = self._run, self._learner
        evaluation = {name: rows[-1][name] for name in _EVALUATION if name in rows[-1]}
        best = snapshot_path(run, self._best_steps(rows))
        if best != self.snapshot and best.exists():
            write_atomic(run.best, best.read_bytes())
        elif best == self.snapshot or not run.best.exists():
            learner.write(run.best, **evaluation)
        learner.write(self.snapshot, **evaluation)

    def _best_steps(self, rows: Sequence[Row]) -> int:
        """Those of the latest snapshot, unless an earlier one is clearly better."""
        if exact := [row for row in rows if NASH_CONV in row]:
            return int(min(reversed(exact), key=lambda row: row[NASH_CONV])["steps"])
        if candidates := sorted(self._results):
            best = candidates[best_snapshot([self._results[steps] for steps in candidates])]
            if best != candidates[-1]:
                return best
        return self._learner.steps
