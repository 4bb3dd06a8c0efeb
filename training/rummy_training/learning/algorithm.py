"""MaskablePPO over the features of legal moves. The clipped update is sb3-contrib's own."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule

from rummy_agents.base import Agent
from rummy_agents.features import Features, encode, sizes
from rummy_agents.policy import best_moves
from rummy_env import spec
from rummy_training.learning.buffer import FeatureBuffer, Inputs
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.network import CardPolicy
from rummy_training.vec_env import SeatVecEnv

_UPDATE_METRICS = ("value_loss", "approx_kl", "clip_fraction", "explained_variance")


class _FieldVecEnv(SeatVecEnv):
    """Seats one opponent in all the other places of a game."""

    def _take_seats(self, slots: NDArray[np.intp]) -> None:
        super()._take_seats(slots)
        tickets, seats = self._tickets, self.seats[slots]
        tickets[slots] = tickets[slots, seats - 1, None]
        tickets[slots, seats] = -1


class CardPPO(MaskablePPO):
    """Learns one rollout at a time, from the games given to `begin`."""

    policy: CardPolicy  # type: ignore[assignment]
    rollout_buffer: FeatureBuffer  # type: ignore[assignment]

    def __init__(self, config: TrainConfig) -> None:
        self.config = config
        super().__init__(
            "MlpPolicy",
            SeatVecEnv(config.variant, config.num_envs, "random", 0, **config.rules),
            learning_rate=lambda remaining: config.learning_rate * remaining,
            n_steps=config.n_steps,
            batch_size=config.batch_size,
            n_epochs=config.n_epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            ent_coef=config.ent_coef,
            device=config.device,
        )
        self.set_logger(Logger(None, []))

    def _setup_model(self) -> None:
        config = self.config
        self._setup_lr_schedule()
        self.clip_range = FloatSchedule(self.clip_range)
        context, move = sizes(config.variant)
        seats = config.rules["players"] if config.oracle_critic else 1
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            self.policy = CardPolicy(context, move, context * seats, config.width).to(self.device)
        self.rollout_buffer = FeatureBuffer(
            self.n_steps,
            self.observation_space,
            self.action_space,
            self.device,
            gamma=self.gamma,
            gae_lambda=self.gae_lambda,
            n_envs=self.n_envs,
        )

    def begin(self, opponents: dict[Agent, float], rng: np.random.Generator) -> None:
        """Deal new games against `opponents`. All chance from here on comes from `rng`."""
        config, seed = self.config, int(rng.integers(2**62))
        kind = SeatVecEnv if config.mixed_tables else _FieldVecEnv
        self.env = self._games = kind(
            config.variant, config.num_envs, opponents, seed, skip_forced=True, **config.rules
        )
        self._rng = self.rollout_buffer.rng = rng
        self._observation: Any = self._games.reset()
        self._starts = np.ones(self.n_envs, bool)

    def improve(self, teacher: Agent | None = None) -> dict[str, float]:
        """Play one rollout and learn from it, by PPO or by copying `teacher`. Returns metrics."""
        self._update_current_progress_remaining(self.num_timesteps, self.config.steps)
        metrics = self._play(teacher)
        self.num_timesteps += self.config.rollout
        if teacher is None:
            self.train()
            logged = self.logger.name_to_value
            metrics |= {name: float(logged[f"train/{name}"]) for name in _UPDATE_METRICS}
            metrics["entropy"] = -float(logged["train/entropy_loss"])
        else:
            metrics |= self._imitate()
        if not all(weights.isfinite().all() for weights in self.policy.parameters()):
            raise ValueError("training diverged: start again with a lower learning_rate")
        return metrics | {"learning_rate": self.lr_schedule(self._current_progress_remaining)}

    @torch.no_grad()
    def _play(self, teacher: Agent | None) -> dict[str, float]:
        buffer, weight, endings = self.rollout_buffer, self.config.win_weight, []
        buffer.reset()
        for _ in range(self.n_steps):
            features, inputs = self._encode()
            batch = inputs.to(self.device)
            log_probs = self.policy.actor(batch).cpu()
            chosen = self._choose(features, log_probs.numpy(), teacher)
            before = self._potential()
            self._observation, rewards, dones, infos = self._games.step(features.actions[chosen])
            for slot in np.flatnonzero(dones):
                endings.append(infos[slot])
                rewards[slot] += weight * (infos[slot]["is_success"] - rewards[slot])
            # A truncated game scores 0 by the rules, so every ending is final: no bootstrap.
            rewards = rewards + self.gamma * self._potential() * ~dones - before
            places, values = chosen - features.offsets[:-1], self.policy.critic(batch.critic)
            buffer.record(inputs, places, rewards, self._starts, values, log_probs[chosen])
            self._starts = dones
        values = self.policy.critic(self._encode()[1].to(self.device).critic)
        buffer.compute_returns_and_advantage(values, self._starts)
        return _summary(endings)

    def _encode(self) -> tuple[Features, Inputs]:
        games, variant = self._games, self.config.variant
        masks = games.action_masks()
        features = encode(variant, self._observation, masks)
        critic = features.context
        if self.config.oracle_critic:
            players, no_moves = games.batch.players, np.zeros_like(masks)
            views = [games.batch.observe((games.seats + k) % players) for k in range(1, players)]
            critic = np.hstack([critic, *(encode(variant, v, no_moves).context for v in views)])
        return features, Inputs(features.context, critic, features.moves, np.diff(features.offsets))

    def _choose(
        self, features: Features, log_probs: NDArray[np.float32], teacher: Agent | None
    ) -> NDArray[np.int64]:
        """The row of each game's move: the teacher's, or a sample by the Gumbel-max trick."""
        if teacher is None:
            return best_moves(log_probs + self._rng.gumbel(size=len(log_probs)), features.offsets)
        actions = teacher.act(self._observation, self._games.action_masks())
        return np.flatnonzero(features.actions == np.repeat(actions, np.diff(features.offsets)))

    def _potential(self) -> NDArray[np.float32] | float:
        if not self.config.shaping:
            return 0.0
        hands = spec(self.config.variant).view(self._observation)["hand"]
        cards: NDArray[np.float32] = hands.reshape(self.n_envs, -1).sum(axis=1, dtype=np.float32)
        return -self.config.shaping * cards

    def _imitate(self) -> dict[str, float]:
        """Fit the actor to the teacher's moves, and the critic to their returns."""
        policy, smoothing, records = self.policy, self.config.imitation_smoothing, []
        self._update_learning_rate(policy.optimizer)
        for _ in range(self.n_epochs):
            for sample in self.rollout_buffer.get(self.batch_size):
                batch: Any = sample.observations
                log_probs = policy.actor(batch)
                # A perfect copy would never try another move, and PPO could not improve on it.
                targets = smoothing / torch.bincount(batch.owner)[batch.owner]
                targets[sample.actions] += 1 - smoothing
                copying = -(targets * log_probs).sum() / len(sample.actions)
                valuing = (policy.critic(batch.critic) - sample.returns).square().mean()
                policy.optimizer.zero_grad()
                (copying + self.vf_coef * valuing).backward()
                torch.nn.utils.clip_grad_norm_(policy.parameters(), self.max_grad_norm)
                policy.optimizer.step()
                records.append((copying.item(), valuing.item()))
        names = ("imitation_loss", "value_loss")
        return dict(zip(names, np.mean(records, axis=0).tolist(), strict=True))


def _summary(endings: list[dict[str, Any]]) -> dict[str, float]:
    """Means over the games that ended in a rollout."""
    if not endings:
        return {"games": 0}
    rows = [(e["is_success"], e["episode"]["r"], e["episode"]["l"]) for e in endings]
    means = zip(("win_rate", "reward", "game_steps"), np.mean(rows, axis=0).tolist(), strict=True)
    return {"games": len(endings), **dict(means)}
