"""A run as the callbacks and loggers of Stable-Baselines3 see it.

Whatever a callback can set here takes effect, and anything else raises an AttributeError.
"""

import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import Logger

from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.scoring import ScoringAgent
from rummy_env import Context
from rummy_env._util.files import StrPath, user_path
from rummy_env.history import COLUMNS, fresh_keys
from rummy_env.kernels.jit import Array
from rummy_training.learning.controls import Coefficients, Controls
from rummy_training.learning.metrics import CLOCKS, GAMES, NASH_CONV, Row
from rummy_training.learning.networks import arrays
from rummy_training.learning.ppo import Learner

_RECENT_GAMES = 100


class Callbacks:
    """Tells a user's callbacks and logger what the run does."""

    def __init__(self, callback: Any, logger: Any, learner: Learner, controls: Controls) -> None:
        if not isinstance(logger, Logger | None):
            raise ValueError(f"logger takes a Stable-Baselines3 Logger, not {logger!r}")
        self._learner, self._controls, self._logger = learner, controls, logger or Logger(None, [])
        given = callback if isinstance(callback, list | tuple) else [callback]
        self._callback = CallbackList([_as_callback(x) for x in given if x is not None])
        self._rate = learner.optimizer.param_groups[0]["lr"]

    def start(self, total_steps: int) -> None:
        self._model = SelfPlayPPO(self._learner, self._controls, self._logger)
        self._callback.init_callback(self._model)  # type: ignore[arg-type]
        self._callback.on_training_start({"self": self._model, "total_timesteps": total_steps}, {})

    def before_rollout(self) -> None:
        self._callback.on_rollout_start()

    def after_rollout(self, episodes: Array) -> bool:
        """Report a rollout in `n_steps` parts. Returns whether to go on."""
        model, config = self._model, self._learner.config
        infos = [
            {"episode": {"r": x["reward"].item(), "l": x["length"].item()}, "is_success": x["win"]}
            for x in episodes
        ]
        model.ep_info_buffer.extend(info["episode"] for info in infos)
        model.ep_success_buffer.extend(info["is_success"] for info in infos)
        for step in range(config.n_steps):
            vars(model)["num_timesteps"] += config.num_envs
            part = slice(step, None, config.n_steps)
            rewards = episodes["reward"][part]
            dones = np.ones(len(rewards), bool)
            self._callback.update_locals({"infos": infos[part], "rewards": rewards, "dones": dones})
            if not self._callback.on_step():
                vars(model)["num_timesteps"] = self._learner.steps
                return False
        self._callback.on_rollout_end()
        rate, *others = {group["lr"] for group in self._learner.optimizer.param_groups}
        if others:
            raise ValueError("all parameter groups share one learning rate: freeze weights instead")
        if rate != self._rate:
            self._controls.set("learning_rate", rate)  # A callback wrote it into the optimizer.
        return True

    def after_update(self, row: Row) -> None:
        self._rate = row["learning_rate"]
        for name, figure in row.items():
            self._model.logger.record(_logger_key(name), figure)
        self._model.dump_logs()

    def end(self) -> None:
        self._callback.on_training_end()


def _as_callback(callback: Any) -> BaseCallback:
    if isinstance(callback, BaseCallback):
        return callback
    if isinstance(callback, type) or not callable(callback):
        raise ValueError(f"callback takes Stable-Baselines3 callbacks, not {callback!r}")
    return ConvertCallback(callback)


def _logger_key(name: str) -> str:
    """A metric's name in a logger, which sorts them into sections."""
    if name.startswith("eval_") or name == NASH_CONV:
        return f"eval/{name.removeprefix('eval_')}"
    if name.partition("_vs_")[0] in GAMES:
        return f"rollout/{name}"
    return f"time/{name}" if name in CLOCKS else f"train/{name}"


class TrainingGames:
    """A callback's `training_env`. The games themselves are with the actors."""

    __slots__ = "_config", "_controls"

    def __init__(self, learner: Learner, controls: Controls) -> None:
        self._config, self._controls = learner.config, controls

    @property
    def num_envs(self) -> int:
        return self._config.num_envs

    def set_opponents(self, opponents: Any) -> None:
        """Seat these, in place of the run's `opponents`, in all games dealt from now on."""
        changed = self._config.replace(opponents=opponents)
        if changed.tables and all("opponents" in table for table in changed.tables):
            raise ValueError("set_opponents would have no effect: each table has its own opponents")
        changed.check_agents()
        self._controls.opponents = changed.opponents
        self._controls.by_callback.add("opponents")

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"training_env has only num_envs and set_opponents, and no {name}")


class SelfPlayPPO:
    """A callback's `model`."""

    config: Any
    policy: Any
    logger: Logger
    num_timesteps: int
    ep_info_buffer: deque[Any]
    ep_success_buffer: deque[Any]
    _learner: Learner
    _controls: Controls
    _games: TrainingGames
    _began: tuple[float, int]
    _predictor: tuple[Tensors, ScoringAgent] | None

    def __init__(self, learner: Learner, controls: Controls, logger: Logger) -> None:
        config = learner.config
        vars(self).update(  # Trackers record what they find here.
            config=config,
            policy=learner.policy,
            device=learner.policy.device,
            logger=logger,
            num_timesteps=learner.steps,
            n_envs=config.num_envs,
            n_steps=config.n_steps,
            batch_size=config.batch_size,
            seed=config.seed,
            ep_info_buffer=deque(maxlen=_RECENT_GAMES),
            ep_success_buffer=deque(maxlen=_RECENT_GAMES),
            _learner=learner,
            _controls=controls,
            _games=TrainingGames(learner, controls),
            _began=(time.monotonic(), learner.steps),
            _predictor=None,
        )

    def __getattr__(self, name: str) -> Any:
        if name not in Coefficients._fields:
            raise AttributeError(f"the model of a run has no {name}: see docs/training.md")
        return getattr(self._controls.at(self._learner.steps), name)

    def __setattr__(self, name: str, value: Any) -> None:
        name = "learning_rate" if name == "lr_schedule" else name
        if name not in Coefficients._fields:
            settable = ", ".join(Coefficients._fields)
            raise AttributeError(f"a callback cannot set the model's {name}, only {settable}")
        self._controls.set(name, value)

    @property
    def env(self) -> TrainingGames:
        return self._games

    def get_env(self) -> TrainingGames:
        return self._games

    def get_vec_normalize_env(self) -> None:
        return None

    def dump_logs(self) -> None:
        """Write what has been recorded, with Stable-Baselines3's usual figures."""
        logger, (began, first) = self.logger, self._began
        if recent := self.ep_info_buffer:
            logger.record("rollout/ep_rew_mean", np.mean([game["r"] for game in recent]))
            logger.record("rollout/ep_len_mean", np.mean([game["l"] for game in recent]))
            logger.record("rollout/success_rate", np.mean(self.ep_success_buffer))
        seconds = max(time.monotonic() - began, 1e-9)
        logger.record("time/fps", int((self.num_timesteps - first) / seconds))
        logger.record("time/total_timesteps", self.num_timesteps, exclude="tensorboard")
        logger.dump(self.num_timesteps)

    def save(self, path: StrPath) -> None:
        """Write the policy as a checkpoint. Only a name without a suffix gets ".safetensors"."""
        file = user_path(path)
        self._learner.write(file if file.suffix else Path(f"{file}.safetensors"))

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Array | None = None,
    ) -> tuple[Any, Any]:
        """As in sb3-contrib. Pass the returned `state` back, so that a memory carries on."""
        if action_masks is None:
            raise ValueError("predict needs action_masks: use sb3-contrib's MaskableEvalCallback")
        agent, rows = self._current_agent(), np.shape(action_masks)[:-1]
        history, events = np.zeros((*rows, 0, len(COLUMNS))), self.policy.history
        if isinstance(observation, Mapping):
            observation, history = observation["observation"], observation["history"]
        if history.shape[-2] < events:
            raise ValueError(f"this network reads the history: make the env with history={events}")
        keys = fresh_keys(*rows)
        if state is not None:
            keys = np.where(False if episode_start is None else episode_start, keys, state)
        context = Context(np.asarray(history, np.int8), keys.reshape(rows))
        agent.at_temperature(0 if deterministic else 1)
        actions = agent.act(observation, action_masks, context)
        return actions, keys if self.policy.memory_size else None

    def _current_agent(self) -> ScoringAgent:
        """The same agent for as long as the weights are the same, since it holds the memories."""
        weights, kept = arrays(self.policy.state_dict()), self._predictor
        if kept is None or not all(np.array_equal(x, kept[0][key]) for key, x in weights.items()):
            kept = vars(self)["_predictor"] = weights, self._learner.agent()
        return kept[1]
