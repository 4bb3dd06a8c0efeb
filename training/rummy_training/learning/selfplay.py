"""MaskablePPO for any network, in which every seat that the network plays is learned from.

Each thread has games of its own. It plays them with the shared weights, and later works out the
gradient of its own decisions. The gradients are added in a fixed order, so a run repeats.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import FloatSchedule, explained_variance

from rummy_agents import own_network, trained
from rummy_agents.inputs import NO_HISTORY, Inputs
from rummy_agents.scoring import best_moves
from rummy_env import BatchEnv
from rummy_env.context import history_length
from rummy_env.history import COLUMNS
from rummy_env.kernels.jit import Array
from rummy_training.learning import league
from rummy_training.learning.experience import Samples
from rummy_training.learning.learner import Learner, summary
from rummy_training.learning.networks import log_softmax, make_network
from rummy_training.learning.policy import Policy
from rummy_training.learning.tables import Tables

_METRICS = "entropy", "value_loss", "approx_kl", "clip_fraction"


class SelfPlayPPO(Learner):
    policy: Policy

    def _setup_model(self) -> None:
        config = self.config
        self._setup_lr_schedule()
        self.clip_range = FloatSchedule(self.clip_range)
        self.about = trained.about(config.network, config.options_of_network())
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            network = make_network(config.variant, config.network, config.options_of_network())
        self.policy = Policy(network.to(self.device))
        self.rollout_buffer: Any = None  # The samples are with the tables.
        self._threads = config.thread_count()
        self._pool = ThreadPoolExecutor(max(self._threads - 1, 1), "rummy-train")
        self._tables: list[Tables] = []
        self._try_network()

    @torch.no_grad()
    def _try_network(self) -> None:
        """Find a wrong shape or a NaN now, before the run has a folder."""
        config, length = self.config, self.policy.eval().network.history
        batch = BatchEnv(config.variant, 3, config.seed, history=length, **config.rules)
        out = batch.reset()
        history = batch.public_history() if length else NO_HISTORY
        self._decide(out.observation, out.action_mask, history, np.random.default_rng(0))

    def start_stage(self, stage: league.Stage, snapshots: list[Path]) -> None:
        config = self.config
        if not self._tables:
            rngs = np.random.default_rng([config.seed, self.num_timesteps]).spawn(self._threads)
            sizes = _shares(config.num_envs, self._threads)
            history = max(self.policy.network.history, history_length(*league.check_agents(config)))
            self._tables = [
                Tables(config, n, rng, history) for n, rng in zip(sizes, rngs, strict=True)
            ]
        for tables in self._tables:
            drawn: dict[str, Any] = {}
            draw = partial(league.draw_opponents, config, stage, None, snapshots, tables.rng, drawn)
            tables.set_opponents([draw(kind) for kind in config.table_kinds()])

    def try_out(self, observations: Array, masks: Array) -> Inputs:
        network = self.policy.network
        history = np.zeros((len(masks), network.history, len(COLUMNS)), np.int8)
        inputs = network.encode(observations, masks, history)
        network.evaluate(inputs, self.device)
        return inputs

    def close(self) -> None:
        self._pool.shutdown()

    def _on_each_thread(self, job: Callable[..., Any], *arguments: Any) -> list[Any]:
        first, *others = zip(*arguments, strict=True)
        futures = [self._pool.submit(job, *own) for own in others]
        return [job(*first), *(future.result() for future in futures)]

    def collect_rollouts(  # type: ignore[override]
        self, env: Any, callback: BaseCallback, rollout_buffer: Any, n_steps: int, masking: bool
    ) -> bool:
        """The threads play the whole rollout; then the callback hears of it in `n_steps` parts."""
        callback.on_rollout_start()
        self.policy.eval()
        counts = _shares(self.config.rollout, self._threads)
        self._samples: list[Samples] = self._on_each_thread(self._play, self._tables, counts)
        endings = [ending for tables in self._tables for ending in tables.endings]
        self.metrics = summary(endings)
        self._update_info_buffer(endings[-self._stats_window_size :])
        for step in range(n_steps):
            self.num_timesteps += self.n_envs
            infos = endings[step::n_steps]
            rewards = np.array([info["episode"]["r"] for info in infos])
            callback.update_locals(
                dict(infos=infos, rewards=rewards, dones=np.ones(len(infos), bool))
            )
            if not callback.on_step():
                return False
        callback.on_rollout_end()
        return True

    @torch.no_grad()
    def _play(self, tables: Tables, count: int) -> Samples:
        tables.endings.clear()
        while tables.experience.settled < count:
            tables.step(self._decide, self.policy.network.history)
        return tables.experience.take(count, self.gamma, self.gae_lambda)

    def _decide(
        self, observations: Array, masks: Array, history: Array, rng: np.random.Generator
    ) -> tuple[Inputs, Array, dict[str, Array]]:
        """Sample each game's move by the Gumbel-max trick."""
        network = self.policy.network
        inputs = network.encode(observations, masks, history)
        moves, *outputs = network.evaluate(inputs, self.device)
        found = (
            *outputs,
            log_softmax(outputs[0], moves.owners, len(masks)),
            moves.actions,
            moves.offsets,
        )
        logits, values, log_probs, actions, offsets = (x.cpu().numpy() for x in found)
        own_network.check_finite(network.own, logits=logits, value=values)
        chosen = best_moves(log_probs + rng.gumbel(size=len(log_probs)), offsets)
        columns = {"place": chosen - offsets[:-1], "log_prob": log_probs[chosen], "value": values}
        return inputs, actions[chosen], columns

    def train(self) -> None:
        config, remaining, samples = self.config, self._current_progress_remaining, self._samples
        self.policy.train()
        self._update_learning_rate(self.policy.optimizer)
        values = np.concatenate([part.values for part in samples])
        advantages = np.concatenate([part.advantages for part in samples])
        returns = values + advantages
        self._scales = max(float(advantages.std()), 1e-3), max(float(returns.var()), 1e-2)
        falling = config.kl_coef * config.kl_final ** (1 - remaining)
        self._kl_coef = self.schedules.get("kl_coef", lambda _: falling)(remaining)
        self._clip = self.clip_range(remaining)  # type: ignore[operator]

        batches, sums = -(-config.rollout // config.batch_size), np.zeros(len(_METRICS))
        for _ in range(self.n_epochs):
            orders = [
                np.array_split(tables.rng.permutation(len(part.rows)), batches)
                for tables, part in zip(self._tables, samples, strict=True)
            ]
            for picks in zip(*orders, strict=True):
                found = self._on_each_thread(self._gradient, samples, picks)
                self.policy.step([gradient for gradient, _ in found], self.max_grad_norm)
                sums += np.sum([part for _, part in found], axis=0)
        self._samples = []
        self._n_updates += self.n_epochs
        means = sums / (self.n_epochs * config.rollout)
        figures = dict(zip(_METRICS, means.tolist(), strict=True))
        figures["explained_variance"] = float(explained_variance(values, returns))
        for name, figure in figures.items():
            self.logger.record(f"train/{name}", figure)
        self.metrics |= figures | {"learning_rate": self.lr_schedule(remaining)}

    def _gradient(self, samples: Samples, picks: Array) -> tuple[Any, list[float]]:
        """The gradient of some decisions' part of a minibatch's loss, and sums for `_METRICS`."""
        inputs = samples.inputs.take(samples.rows[picks])
        places, old_log_probs, old_values, advantages = (
            torch.from_numpy(column[picks]).to(self.device) for column in samples[2:]
        )
        moves, logits, values = self.policy.network.evaluate(inputs, self.device)
        log_probs = log_softmax(logits, moves.owners, len(picks))
        log_ratios = log_probs.index_select(0, moves.offsets[:-1] + places) - old_log_probs
        ratios, chances = log_ratios.exp(), log_probs.exp()
        clipped = ratios.clamp(1 - self._clip, 1 + self._clip)
        gain = torch.minimum(ratios * advantages, clipped * advantages).sum() / self._scales[0]
        errors = (values - old_values - advantages).square().sum()

        # An entropy bonus favours the kinds of move that have many actions; the prior does not.
        entropy = -chances @ log_probs
        divergence = -entropy - chances @ moves.prior
        loss = self._kl_coef * divergence - self.ent_coef * entropy - gain
        loss = (loss + self.config.vf_coef * errors / self._scales[1]) / self.batch_size
        gradient = torch.autograd.grad(loss, self.policy.trained, materialize_grads=True)
        figures = entropy, errors, (ratios - 1 - log_ratios).sum(), (ratios != clipped).sum()
        return gradient, [figure.item() for figure in figures]


def _shares(total: int, parts: int) -> list[int]:
    return [(total + part) // parts for part in range(parts)]
