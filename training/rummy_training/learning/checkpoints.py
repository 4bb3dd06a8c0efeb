"""The weights in a run folder: the resume state, the snapshots and the best of them."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rummy_agents.networks import checkpoint, trained
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.trained import FEATURES, settings_of
from rummy_agents.reference import with_network
from rummy_env._util.files import printable, write_atomic
from rummy_training.learning.folder import Run, metrics_path, snapshot_path
from rummy_training.learning.learner import Learner
from rummy_training.learning.metrics import NASH_CONV

_RESUME = "rummy-resume"


class Checkpoints:
    def __init__(self, run: Run, model: Learner) -> None:
        self._run, self._model, self._config = run, model, model.config
        self._resume = run.folder / "resume.safetensors"
        if 4 * sum(x.nbytes for x in model.policy.weights().values()) > checkpoint.MAX_BYTES:
            raise ValueError(f"a network may take at most {checkpoint.MAX_BYTES // 4:,} bytes")
        by_score = self._config.network != FEATURES and self._config.rules["reward"] == "score"
        self._measure = "eval_score" if by_score else "eval_win_rate"

    @property
    def can_resume(self) -> bool:
        return self._resume.exists()

    @property
    def _snapshot(self) -> Path:
        return snapshot_path(self._run, self._model.num_timesteps)

    @property
    def has_snapshot(self) -> bool:
        """Of the weights as they are now."""
        return self._snapshot.exists()

    def snapshots(self) -> list[Path]:
        """Those up to now. A later one is left from work that was lost."""
        return [path for path in self._run.snapshots if path <= self._snapshot]

    def start_from(self, source: str) -> None:
        config = self._config
        weights, details = trained.read(with_network(source)[0], config.variant)
        needed = settings_of(weights, details)
        if not config.has_own_network:
            own = {"network": config.network, **config.options_of_network()}
            for key in ("network", "width"):
                if needed[key] != own[key]:
                    raise ValueError(f"{printable(source)} needs {key} = {printable(needed[key])}")
        try:
            self._load(weights, details, self._model.policy.load_weights)
        except ValueError as error:
            options = printable(needed.get("network_options") or "")
            saved = f", which was saved with network_options = {options}" if options else ""
            raise ValueError(f"cannot start from {printable(source)}{saved}: {error}") from None

    def _load(self, tensors: Tensors, details: dict[str, Any], load: Any) -> None:
        load(tensors)
        if "probe" in details:  # Making the agent checks that this class is the one that was saved.
            known = self._model.about | {"probe": details["probe"]}
            weights, config = self._model.policy.weights(), self._config
            trained.agent_of(config.variant, weights, known, network=config.own_network)

    def restore(self, mend: bool) -> dict[str, Any]:
        """Load the resume state and return its details; none for a run that saved nothing yet."""
        run, name = self._run, printable(self._resume)
        if not self.can_resume:
            if run.snapshots or run.best.exists() or metrics_path(run).exists():
                raise ValueError(
                    f"cannot resume: {name} is missing. Start a new run with a snapshot as init"
                )
            return {}
        state, details = checkpoint.read(self._resume, self._config.variant, _RESUME)
        try:
            self._load(state, details, self._model.policy.load_training_state)
        except (RuntimeError, ValueError) as error:
            raise ValueError(f"{name} does not fit the network of config.toml: {error}") from None
        self._model.num_timesteps = details["steps"]
        self._check_steps(state, details)
        if mend:
            self._restore_best()
        return details

    def _check_steps(self, state: Tensors, details: dict[str, Any]) -> None:
        config, steps, name = self._config, details["steps"], printable(self._resume)
        if checkpoint.DETAILS_CHECKSUM not in details and not self.has_snapshot:
            minibatches = config.n_epochs * math.ceil(config.rollout / config.batch_size)
            if state["adam.0.step"] * config.rollout != steps * minibatches:
                raise ValueError(f"{name} is damaged: its optimizer is not at {steps:,} steps")
        if len(self._run.snapshots) > len(self.snapshots()) + 1:
            raise ValueError(
                f"{name} is at {steps:,} steps, and resuming would replace the later snapshots: "
                "move them away, or start a new run with the last one as init"
            )

    def _restore_best(self) -> None:
        """If the best checkpoint is gone, choose it again among the snapshots."""
        best = self._run.best
        if best.exists():
            try:
                self._merit_of(best)
            except ValueError as error:
                raise ValueError(f"{error}. Move it away, and a snapshot takes its place") from None
        elif records := [(self._merit_of(path), path) for path in self.snapshots()]:
            write_atomic(best, max(records)[1].read_bytes())

    def _merit(self, evaluation: Mapping[str, Any]) -> float:
        if NASH_CONV in evaluation:
            return -float(evaluation[NASH_CONV])
        return float(evaluation.get(self._measure, -math.inf))

    def _merit_of(self, path: Path) -> float:
        return self._merit(checkpoint.read(path, self._config.variant)[1])

    def write_resume(self, position: Mapping[str, Any]) -> None:
        state, details = self._model.policy.training_state(), {**position, **self._model.identity()}
        checkpoint.write(self._resume, self._config.variant, state, details, _RESUME)

    def write_snapshot(self, evaluation: Mapping[str, float]) -> None:
        self._write(self._snapshot, evaluation)

    def write_if_best(self, evaluation: Mapping[str, float]) -> None:
        best = self._run.best
        if not best.exists() or self._merit(evaluation) >= self._merit_of(best):
            self._write(best, evaluation)

    def _write(self, path: Path, evaluation: Mapping[str, float]) -> None:
        kept = {
            key: evaluation[key]
            for key in ("eval_win_rate", self._measure, NASH_CONV)
            if key in evaluation
        }
        self._model.write(path, rules=self._config.rules, **kept)
