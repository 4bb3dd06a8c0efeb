"""MaskablePPO over the features of legal moves. The clipped update is sb3-contrib's own."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.callbacks import BaseCallback

from rummy_agents.agent import Agent
from rummy_agents.networks.features import Features, encode, sizes
from rummy_agents.networks.features.agent import FeaturesAgent
from rummy_agents.networks.scoring import best_moves
from rummy_env import spec
from rummy_training.learning import league
from rummy_training.learning.features.buffer import FeatureArrays, FeatureBuffer
from rummy_training.learning.features.network import FeaturesPolicy
from rummy_training.learning.learner import Learner, summary
from rummy_training.selfplay.steps import EPISODE
from rummy_training.vec_env import SeatVecEnv

_UPDATE_METRICS = ("value_loss", "approx_kl", "clip_fraction", "explained_variance")


class _FieldVecEnv(SeatVecEnv):
    """Seats one opponent in all the other places of a game."""

    def _take_seats(self, slots: NDArray[np.intp]) -> None:
        super()._take_seats(slots)
        tickets, seats = self._tickets, self.seats[slots]
        tickets[slots] = tickets[slots, seats - 1, None]
        tickets[slots, seats] = -1


class FeaturesPPO(Learner):
    """Trains the `features` network, from one seat of each game."""

    policy: FeaturesPolicy
    rollout_buffer: FeatureBuffer  # type: ignore[assignment]

    def _setup_model(self) -> None:
        config = self.config
        self._setup_schedules()
        self.metrics: dict[str, float] = {}
        context, move = sizes(config.variant)
        seats = config.rules["players"] if config.oracle_critic else 1
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            self.policy = FeaturesPolicy(context, move, context * seats, config.width).to(
                self.device
            )
        self._copy: FeaturesAgent | None = None
        self._teacher: Agent | None = None
        self.rollout_buffer = FeatureBuffer(
            self.n_steps,
            self.observation_space,
            self.action_space,
            self.device,
            gamma=self.gamma,
            gae_lambda=self.gae_lambda,
            n_envs=self.n_envs,
        )

    def start_stage(self, stage: league.Stage, snapshots: list[Path]) -> None:
        """A stage deals new games, and is seeded by the run's seed and its own first step.

        So the weights and the optimizer are the whole state, and a resumed run repeats exactly.
        """
        config, learner = self.config, FeaturesAgent(self.config.variant, self.policy.weights())
        rng = np.random.default_rng([config.seed, self.num_timesteps])
        teacher = league.make_agent(config, config.teacher, rng) if stage.imitating else None
        self.begin(league.draw_opponents(config, stage, learner, snapshots, rng), rng)
        self._copy, self._teacher = learner, teacher

    def begin(self, opponents: dict[Any, float], rng: np.random.Generator) -> None:
        """Deal new games against `opponents`. All randomness from here on comes from `rng`."""
        config, seed = self.config, int(rng.integers(2**62))
        kind = SeatVecEnv if config.mixed_tables else _FieldVecEnv
        self.env = self._games = kind(
            config.variant, config.num_envs, opponents, seed, skip_forced=True, **config.rules
        )
        self._rng = self.rollout_buffer.rng = rng
        self._observation: Any = self._games.reset()
        self._starts = np.ones(self.n_envs, bool)

    def try_out(self, observations: NDArray[Any], masks: NDArray[Any]) -> FeatureArrays:
        features = encode(self.config.variant, observations, masks)
        seats = self.config.rules["players"] if self.config.oracle_critic else 1
        critic, counts = np.tile(features.context, seats), np.diff(features.offsets)
        inputs = FeatureArrays(features.context, critic, features.moves, counts)
        self.policy.evaluate_actions(
            inputs.to(self.device), torch.arange(len(masks), device=self.device)
        )
        return inputs

    def updates(self, callback: BaseCallback) -> Iterator[dict[str, float]]:
        while self.collect_rollouts(self.env, callback, self.rollout_buffer, self.n_steps, True):
            self._note_progress()
            self.train()
            yield self.metrics

    def train(self) -> None:
        """Learn from the rollout, by PPO or by copying the teacher."""
        if self._teacher is None:
            super().train()
            logged = self.logger.name_to_value
            self.metrics |= {name: float(logged[f"train/{name}"]) for name in _UPDATE_METRICS}
            self.metrics["entropy"] = -float(logged["train/entropy_loss"])
        else:
            self.metrics |= self._imitate()
        if not all(weights.isfinite().all() for weights in self.policy.parameters()):
            raise ValueError("training diverged: start again with a lower learning_rate")
        if self._copy is not None:
            self._copy.weights = self.policy.weights()

    @torch.no_grad()
    def collect_rollouts(  # type: ignore[override]
        self, env: Any, callback: BaseCallback, buffer: FeatureBuffer, n_steps: int, masking: bool
    ) -> bool:
        callback.on_rollout_start()
        teacher, weight, endings = self._teacher, self.config.win_weight, []
        buffer.reset()
        for _ in range(n_steps):
            features, inputs = self._encode()
            batch = inputs.to(self.device)
            log_probs = self.policy.actor(batch).cpu()
            chosen = self._choose(features, log_probs.numpy(), teacher)
            before = self._potential()
            self._observation, rewards, dones, infos = self._games.step(features.actions[chosen])
            self.num_timesteps += self.n_envs
            callback.update_locals(locals())
            if not callback.on_step():
                return False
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
        episodes = [(x["episode"]["r"], x["episode"]["l"], x["is_success"]) for x in endings]
        self.metrics = summary(np.array(episodes, EPISODE))
        self._update_info_buffer(endings[-self._stats_window_size :])
        callback.on_rollout_end()
        return True

    def _encode(self) -> tuple[Features, FeatureArrays]:
        games, variant = self._games, self.config.variant
        masks = games.action_masks()
        features = encode(variant, self._observation, masks)
        critic = features.context
        if self.config.oracle_critic:
            players, no_moves = games.batch.players, np.zeros_like(masks)
            views = [games.batch.observe((games.seats + k) % players) for k in range(1, players)]
            critic = np.hstack([critic, *(encode(variant, v, no_moves).context for v in views)])
        return features, FeatureArrays(
            features.context, critic, features.moves, np.diff(features.offsets)
        )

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
