"""What the trainer needs of a MaskablePPO, whichever network it trains."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from rummy_agents import checkpoint, trained
from rummy_agents.base import Agent
from rummy_agents.checkpoint import Tensors
from rummy_env.kernels.jit import Array
from rummy_training.learning import league
from rummy_training.learning.config import TrainConfig
from rummy_training.vec_env import SeatVecEnv

Schedules = Mapping[str, Callable[[float], float]]
"""By setting, its value for the share of the run that remains."""


class Learner(MaskablePPO):
    """`learn` plays the games that `start_stage` has set up, and keeps `metrics` of each update."""

    policy: Any

    def __init__(self, config: TrainConfig, schedules: Schedules | None = None) -> None:
        self.config, self.schedules, self.metrics = config, schedules or {}, dict[str, float]()
        self.about: dict[str, Any] = {}
        """What a checkpoint says of the network."""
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
            device=config.device,
        )
        self.set_logger(Logger(None, []))
        self._last_obs = np.empty(0)  # Or `learn` would deal anew.

    def start_stage(self, stage: league.Stage, snapshots: list[Path]) -> None:
        """Seat the stage's opponents."""
        raise NotImplementedError

    def try_out(self, observations: Array, masks: Array) -> Iterable[Array]:
        """Run the network on some decisions, and return what a rollout would keep of them."""
        raise NotImplementedError

    def close(self) -> None:
        """Stop any threads."""

    def agent(self) -> Agent:
        """The policy as it is now. Further training does not change it."""
        weights, config = self.policy.weights(), self.config
        return trained.agent_of(config.variant, weights, self.about, network=config.network)

    def predict(  # type: ignore[override]
        self,
        observation: Array,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Array | None = None,
    ) -> tuple[Any, None]:
        if action_masks is None:
            raise ValueError("predict needs action_masks: use sb3-contrib's MaskableEvalCallback")
        if deterministic:
            return self.agent().act(observation, action_masks), None
        chances = torch.from_numpy(self.agent().probabilities(observation, action_masks))
        return torch.multinomial(chances, 1)[..., 0].numpy(), None

    def save(self, path: Any, exclude: Any = None, include: Any = None) -> None:
        """Write the policy as a checkpoint, which `rummy_agents.make` opens, in place of a zip."""
        path = Path(str(path).removesuffix(".zip").removesuffix(".safetensors") + ".safetensors")
        details = {"steps": self.num_timesteps, "seed": self.config.seed, **self.about}
        checkpoint.write(path, self.config.variant, self.policy.weights(), details)

    def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
        """Schedules run over the whole run, also after a resume, from the start of each rollout."""
        done = num_timesteps - self.config.rollout
        super()._update_current_progress_remaining(done, self.config.steps)


def summary(endings: list[dict[str, Any]]) -> dict[str, float]:
    """Means over the games that ended in a rollout."""
    if not endings:
        return {"games": 0}
    rows = [(e["is_success"], e["episode"]["r"], e["episode"]["l"]) for e in endings]
    means = zip(("win_rate", "reward", "game_steps"), np.mean(rows, axis=0).tolist(), strict=True)
    return {"games": len(endings), **dict(means)}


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
