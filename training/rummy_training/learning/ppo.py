"""Self-play PPO for any network, learning from every seat that the network plays.

`updates` is the whole algorithm. The games are split into shards, one for each thread that plays.
Gradients are computed shard by shard and added in a fixed order, so a run repeats exactly.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from rummy_agents.networks import trained
from rummy_agents.reference import code_of
from rummy_env import spec
from rummy_env.kernels.jit import Array
from rummy_training.learning import hooks, league, networks
from rummy_training.learning.learner import Learner, summary
from rummy_training.learning.legal_moves import log_softmax
from rummy_training.learning.minibatch import Minibatch, Picks, shuffled, shuffled_sequences
from rummy_training.learning.policy import Policy
from rummy_training.learning.shards import Shards
from rummy_training.selfplay import SelfPlay, Steps, gae


class SelfPlayPPO(Learner):
    policy: Policy
    recoverable = True

    def updates(self, callback: BaseCallback) -> Iterator[dict[str, float]]:
        config, policy, shards = self.config, self.policy, self._shards
        actor = self.new_policy() if config.pipeline else policy
        rollouts: list[Steps] = []
        while True:
            # Play: every shard collects its part of the rollout.
            callback.on_rollout_start()
            rollouts = rollouts or shards.play(partial(self.play, policy.eval()))
            episodes = self.peers.concatenate([steps.episodes for steps in rollouts])
            if not self._report(callback, episodes):
                return

            # With `pipeline`, a copy plays the next rollout meanwhile, one version behind.
            if ahead := config.pipeline and self.num_timesteps < config.steps:
                actor.load_state_dict(policy.state_dict())
                shards.play_meanwhile(partial(self.play, actor.eval()))

            # Estimate the advantages by GAE, along each seat's own decisions.
            shards.learn(partial(self.estimate, policy.eval()), rollouts)
            values = self.peers.concatenate([steps.extras["value"] for steps in rollouts])
            advantages = self.peers.concatenate([steps.extras["advantage"] for steps in rollouts])
            returns = values + advantages
            self.prepare_update(advantages, returns)

            # Learn: several epochs of minibatches, each with a part from every shard.
            sums: dict[str, float] = {}
            with self._undone_on_error():
                for _ in range(self.n_epochs):
                    for picks in zip(*map(self.minibatches, rollouts, shards.rngs), strict=True):
                        parts = shards.learn(
                            partial(self.gradient, policy.train()), rollouts, picks
                        )
                        gradients = [
                            sum(x[1:], x[0]) for x in zip(*(g for g, _ in parts), strict=True)
                        ]
                        policy.step(self.peers.add(gradients), self.max_grad_norm)
                        sums = _total([sums, *(figures for _, figures in parts)])
                rollouts = shards.played() if ahead else []

            self._n_updates += self.n_epochs
            sums, count = _total(self.peers.gather(sums)), self.n_epochs * config.rollout
            yield {
                **summary(episodes),
                **{name: total / count for name, total in sums.items()},
                "explained_variance": float(explained_variance(values, returns)),
            }

    def play(self, policy: Policy, games: SelfPlay, rng: np.random.Generator, count: int) -> Steps:
        """One shard's steps, with the extras "value" and "log_prob"."""
        return games.collect(partial(policy.sample, rng=rng), count)

    def estimate(self, policy: Policy, steps: Steps) -> None:
        """Add the extra "advantage". With `pipeline`, the steps are from older weights."""
        for part in (steps, steps.pending):
            if self.config.pipeline:
                part.extras["value"], part.extras["lag"] = policy.reassess(part)
            if policy.has_critic:
                seen = part.observation, part.state, part.extras["value"]
                part.extras["value"] = policy.critic_values(*seen)
        steps.extras["advantage"] = gae(steps, steps.extras["value"], self.gamma, self.gae_lambda)

    def prepare_update(self, advantages: Array, returns: Array) -> None:
        """Set the coefficients that hold for one whole update."""
        config, remaining = self.config, self._current_progress_remaining
        self._update_learning_rate(self.policy.optimizer)
        self._advantage_std = max(float(advantages.std()), 1e-3)
        self._return_variance = max(float(returns.var()), 1e-2)
        falling = config.kl_coef * config.kl_final ** (1 - remaining)
        self._kl_coef = self.schedules.get("kl_coef", lambda _: falling)(remaining)
        self._clip = self.clip_range(remaining)  # type: ignore[operator]

    def minibatches(self, steps: Steps, rng: np.random.Generator, parts: int = 0) -> list[Picks]:
        parts = parts or -(-self.config.rollout // self.config.batch_size)
        if self.policy.memory_size:
            return shuffled_sequences(steps, parts, rng, self.config.sequence_length)
        return shuffled(steps, parts, rng)

    def gradient(
        self, policy: Policy, steps: Steps, picks: Picks
    ) -> tuple[Sequence[Tensor], dict[str, float]]:
        """The gradient of these steps' part of a minibatch's loss, and sums for the metrics."""
        batch = Minibatch(policy.spec, steps, picks, self.device)
        if not len(batch):
            return [torch.zeros_like(weights) for weights in policy.trained], {}
        moves, logits, values, _, outputs = policy.score(steps, steps.extras.get("inputs"), picks)
        advantages, places = batch._raw_advantage, batch._column(steps.extras["place"])

        # The clipped surrogate objective. With `pipeline` it is decoupled: the clipping is centred
        # on the policy at the start of this update, and not on the older one that played.
        log_probs = log_softmax(logits, moves.owners, len(batch))
        log_prob = log_probs.index_select(0, moves.offsets[:-1] + places)
        log_ratios = log_prob - batch.old_log_prob
        ratios, probs = log_ratios.exp(), log_probs.exp()
        centre: Any = batch._column(steps.extras["lag"]) if self.config.pipeline else 1
        clipped = ratios.clamp(centre * (1 - self._clip), centre * (1 + self._clip))
        objective = torch.minimum(ratios * advantages, clipped * advantages).sum()

        # The value loss. Beside a critic, the network's own value still learns, for use in play.
        errors = all_errors = (values - batch.old_value - advantages).square().sum()
        if policy.has_critic:
            values = policy.critic(batch.observation, batch.state, values)
            errors = (values - batch.returns).square().sum()
            all_errors = all_errors + errors

        # An entropy bonus favours the kinds of move that have many actions; the prior does not.
        entropy = -probs @ log_probs
        terms = {
            "policy": -objective / self._advantage_std,
            "value": self.config.vf_coef * all_errors / self._return_variance,
            "kl": self._kl_coef * (-entropy - probs @ moves.prior),
            "entropy": -self.ent_coef * entropy,
        }
        figures = {
            "entropy": entropy,
            "value_loss": errors,
            "approx_kl": (ratios - 1 - log_ratios).sum(),
            "clip_fraction": (ratios != clipped).sum(),
        }
        if self._loss is not None:
            batch.network, batch.value, batch.log_prob = policy.network, values, log_prob
            batch.outputs, batch.remaining = outputs, self._current_progress_remaining
            batch.terms = {name: term / len(batch) for name, term in terms.items()}
            batch._legal = moves.owners, moves.actions, log_probs
            batch._advantage_scale = self._advantage_std
            own = {name: len(batch) * x for name, x in hooks.loss_terms(self._loss, batch).items()}
            terms |= own
            figures |= {f"loss_{name}": term for name, term in own.items()}

        loss = torch.stack(list(terms.values())).sum() / self.config.batch_size
        found = torch.autograd.grad(loss, policy.trained, materialize_grads=True)
        return [x.to_dense() for x in found], {name: x.item() for name, x in figures.items()}

    def _setup_model(self) -> None:
        config = self.config
        self._setup_schedules()
        self._loss = code_of(config.loss) if config.loss else None
        self._reward = hooks.reward_function(config)
        self.policy = self.new_policy()
        self.about = trained.about(config.network, config.options_of_network())
        self.rollout_buffer: Any = None  # The steps are with the collectors.
        self.use_threads(config.thread_count(self.peers.local))

    def use_threads(self, threads: int) -> None:
        self._shards = Shards(self.config, self.peers, threads)

    def new_policy(self, seed: int | None = None) -> Policy:
        config = self.config
        with networks.seeded(config.seed if seed is None else seed):
            network = networks.make_network(config)
            return Policy(spec(config.variant), network, config.oracle_critic, self.device)

    def new_games(self, num_envs: int, rng: np.random.Generator, **settings: Any) -> SelfPlay:
        config, policy = self.config, self.policy
        names = "tables", "win_weight", "late_share", "late_stock", "mixed_tables"
        settings = {name: getattr(config, name) for name in names} | {**config.rules, **settings}
        if self._reward is not None:  # `reward` then names the function, and not the rule option.
            rule = {"reward": config.rules["reward"]}
            settings["tables"] = [rule | table for table in settings["tables"] or [{}]]
            settings["reward"] = self._reward
        return SelfPlay(
            config.variant,
            num_envs,
            rng,
            state=policy.has_critic or bool(config.loss or config.reward_function),
            history=policy.history,
            memory_size=policy.memory_size,
            network=config.own_network,
            **settings,
        )

    def start_stage(self, stage: league.Stage, snapshots: list[Path]) -> None:
        self._shards.seat(self.new_games, stage.opponents, snapshots, self.num_timesteps)

    def try_out(self, observations: Array, masks: Array) -> list[Array]:
        policy = self.policy
        turn = networks.turn_of(observations, masks, policy.history, policy.memory_size)
        inputs = policy.sample(turn, np.random.default_rng(0))[1].get("inputs")
        policy.score(turn, inputs)
        return [*vars(turn).values(), *(inputs or ())]

    def close(self) -> None:
        self._shards.close()

    @contextmanager
    def _undone_on_error(self) -> Iterator[None]:
        """An error leaves the weights of the last whole update, which the trainer then saves."""
        before = self.policy.training_state()
        try:
            yield
        except Exception:
            self.policy.load_training_state(before)
            raise

    def _report(self, callback: BaseCallback, episodes: Array) -> bool:
        """Tell the callback of a whole rollout, in `n_steps` parts. Returns whether to go on."""
        endings = [
            {"episode": {"r": reward, "l": length}, "is_success": win}
            for reward, length, win in episodes.tolist()
        ]
        self._update_info_buffer(endings[-self._stats_window_size :])
        going_on = True
        for step in range(self.n_steps):
            self.num_timesteps += self.n_envs
            infos, rewards = endings[step :: self.n_steps], episodes["reward"][step :: self.n_steps]
            callback.update_locals(
                {"infos": infos, "rewards": rewards, "dones": np.ones(len(infos), bool)}
            )
            if not (going_on := callback.on_step()):
                break
        if not all(self.peers.gather(going_on)):
            return False
        callback.on_rollout_end()
        self._note_progress()
        return True


def _total(parts: Sequence[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: sum(part.get(name, 0.0) for part in parts) for name in names}
