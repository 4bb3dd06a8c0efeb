"""What the trainer needs of a learner. It is a MaskablePPO, so SB3's callbacks work with it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import FloatSchedule

from rummy_agents.networks import checkpoint, own_network, trained
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.scoring import ScoringAgent
from rummy_env import Context
from rummy_env.history import COLUMNS, fresh_keys
from rummy_env.kernels.jit import Array
from rummy_training.learning import league
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.peers import Peers
from rummy_training.vec_env import SeatVecEnv

Schedules = Mapping[str, Callable[[float], float]]
"""By setting, its value for the share of the run that remains."""


class Learner(MaskablePPO):
    policy: Any
    recoverable = False
    """Whether an error in `updates` leaves the weights of the last whole update."""

    def __init__(
        self, config: TrainConfig, schedules: Schedules | None = None, peers: Peers | None = None
    ) -> None:
        self.config, self.schedules, self.peers = config, schedules or {}, peers or Peers()
        self.about: dict[str, Any] = {}
        """What a checkpoint says of the network."""
        self._predictor: tuple[Tensors, ScoringAgent] | None = None
        super().__init__(
            "MlpPolicy",
            SeatVecEnv(config.variant, config.num_envs, "random", config.seed, **config.rules),
            learning_rate=self.schedules.get("learning_rate", lambda r: config.learning_rate * r),
            n_steps=config.n_steps,
            batch_size=config.batch_size,
            n_epochs=config.n_epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=self.schedules.get("clip_range", config.clip_range),
            ent_coef=config.ent_coef,
            device=self.peers.device(config.device),
        )
        self.set_logger(Logger(None, []))
        self._last_obs = np.empty(0)  # Or SB3 would deal anew.

    def updates(self, callback: BaseCallback) -> Iterator[dict[str, float]]:
        """Play a rollout, learn from it and yield its metrics, until the callback stops it."""
        raise NotImplementedError

    def start_stage(self, stage: league.Stage, snapshots: list[Path]) -> None:
        """Seat the stage's opponents."""
        raise NotImplementedError

    def try_out(self, observations: Array, masks: Array) -> Iterable[Array]:
        """Run the network on some decisions, and return what a rollout would keep of them."""
        raise NotImplementedError

    def close(self) -> None:
        """Stop any threads."""

    @contextmanager
    def learning(self, total: int, callback: MaybeCallback) -> Iterator[Iterator[dict[str, float]]]:
        """`updates`, between the callback's start and end of training."""
        total_timesteps, callback = self._setup_learn(total - self.num_timesteps, callback, False)
        callback.on_training_start({**locals(), "total_timesteps": total_timesteps}, globals())
        yield self.updates(callback)
        callback.on_training_end()

    def _setup_schedules(self) -> None:
        self._setup_lr_schedule()
        self.clip_range = FloatSchedule(self.clip_range)

    def _note_progress(self) -> None:
        self._update_current_progress_remaining(self.num_timesteps, self.config.steps)

    def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
        """Schedules run over the whole run, also after a resume, from the start of each rollout."""
        done = num_timesteps - self.config.rollout
        super()._update_current_progress_remaining(done, self.config.steps)

    def agent(self) -> ScoringAgent:
        """The policy as it is now. Further training does not change it."""
        weights, config = self.policy.weights(), self.config
        return trained.agent_of(config.variant, weights, self.about, network=config.own_network)

    def identity(self) -> dict[str, Any]:
        """`about`, and for a module that its user has built, the outputs that identify it."""
        if self.config.module is None or not self.config.has_own_network:
            return self.about
        return self.about | {"probe": own_network.probe(self.agent())}

    def write(self, path: Path, **details: Any) -> None:
        details |= {"steps": self.num_timesteps, "seed": self.config.seed, **self.identity()}
        checkpoint.write(path, self.config.variant, self.policy.weights(), details)

    def save(self, path: Any, exclude: Any = None, include: Any = None) -> None:
        """Write the policy as a checkpoint, which `rummy_agents.make` opens, in place of a zip."""
        self.write(
            Path(str(path).removesuffix(".zip").removesuffix(".safetensors") + ".safetensors")
        )

    def predict(  # type: ignore[override]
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
        history, events = np.zeros((*rows, 0, len(COLUMNS))), getattr(self.policy, "history", 0)
        if isinstance(observation, Mapping):
            observation, history = observation["observation"], observation["history"]
        if history.shape[-2] < events:
            raise ValueError(f"this network reads the history: make the env with history={events}")
        keys = fresh_keys(*rows)
        if state is not None:
            keys = np.where(False if episode_start is None else episode_start, keys, state)
        given = observation, action_masks, Context(np.asarray(history, np.int8), keys.reshape(rows))
        state = keys if getattr(self.policy, "memory_size", 0) else None
        if deterministic:
            return agent.act(*given), state
        chances = torch.from_numpy(agent.probabilities(*given))
        return torch.multinomial(chances, 1)[..., 0].numpy(), state

    def _current_agent(self) -> ScoringAgent:
        """The same agent for as long as the weights are the same, since it holds the memories."""
        weights, kept = self.policy.weights(), self._predictor
        if kept is None or not all(np.array_equal(x, kept[0][key]) for key, x in weights.items()):
            kept = self._predictor = weights, self.agent()
        return kept[1]


def summary(episodes: Array) -> dict[str, float]:
    """Means over the games that ended in a rollout, as in `Steps.episodes`."""
    names = {"win_rate": "win", "reward": "reward", "game_steps": "length"} if len(episodes) else {}
    means = {name: float(episodes[field].mean(dtype=float)) for name, field in names.items()}
    return {"games": len(episodes), **means}


def arrays(state: Mapping[str, torch.Tensor]) -> Tensors:
    return {key: value.cpu().numpy().copy() for key, value in state.items()}


def moments(adam: torch.optim.Optimizer) -> Tensors:
    """A copy of the optimizer's state, with keys such as `adam.3.exp_avg`."""
    states = adam.state_dict()["state"].items()
    return arrays({f"adam.{n}.{name}": x for n, state in states for name, x in state.items()})


def load_moments(adam: torch.optim.Optimizer, state: Tensors) -> Tensors:
    """Load what `moments` gave, and return the rest of `state`."""
    rest, stored = dict(state), adam.state_dict()
    for key in [key for key in rest if key.startswith("adam.")]:
        _, index, name = key.split(".")
        stored["state"].setdefault(int(index), {})[name] = torch.tensor(rest.pop(key))
    adam.load_state_dict(stored)
    return rest
