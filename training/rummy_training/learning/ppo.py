"""The learner: a policy with its optimizer, and one PPO update from a rollout."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rummy_agents.networks import checkpoint, trained
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.own import module as modules
from rummy_agents.networks.own.probe import probe
from rummy_agents.networks.scoring import ScoringAgent
from rummy_env.kernels.jit import Array
from rummy_training.contests.exploitability import is_solvable
from rummy_training.learning import losses
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.controls import Coefficients
from rummy_training.learning.minibatch import Minibatch
from rummy_training.learning.networks import arrays
from rummy_training.learning.numpy_steps import NumpySteps
from rummy_training.learning.peers import Peers
from rummy_training.learning.policy import Policy
from rummy_training.learning.samples import Samples


class Learner:
    def __init__(self, config: TrainConfig, policy: Policy, peers: Peers) -> None:
        self.config, self.policy, self._peers = config, policy, peers
        self.steps = 0
        """Those that it has learned from."""
        self._has_discounted = config.gamma < 1
        self._loss = config.loss.code() if config.loss else None
        if not any(weights.requires_grad for weights in policy.network.parameters()):
            raise ValueError(f"{policy.name} has no parameters to train")

    @property
    def optimizer(self) -> torch.optim.Optimizer:
        return self.policy.optimizer

    def update(self, minibatches: Sequence[Samples], using: Coefficients) -> dict[str, float]:
        """Learn from one rollout, and return its metrics. Each epoch has another order."""
        config, rng = self.config, np.random.default_rng([self.config.seed, self.steps])
        advantages, values = (self._column(minibatches, name) for name in ("advantage", "value"))
        advantage_std = max(float(advantages.std()), 1e-3)
        return_variance = max(float((values + advantages).var()), 1e-6)
        value_weight = using.vf_coef / max(return_variance, 1e-2)
        smoothing = config.imitation_smoothing if self.steps < config.imitation_steps else None
        goal = losses.Goal(using, advantage_std, value_weight, config.batch_size, smoothing)
        self.policy.set_learning_rate(using.learning_rate)
        self.policy.eval()  # A callback may have switched dropout on.
        self._has_discounted |= using.gamma < 1

        is_plain = all(self._peers.gather(not self._loss and self.policy.can_learn_in_numpy()))
        quick = NumpySteps(self.policy, self._peers, goal) if is_plain else None
        sums: dict[str, float] = defaultdict(float)
        for _ in range(using.n_epochs):
            for number in rng.permutation(len(minibatches)):
                samples = minibatches[number]
                figures = quick.take(samples) if quick else self._take_step(samples, goal)
                for name, figure in figures.items():
                    sums[name] += len(samples.columns["chosen"]) * figure
        if quick:
            quick.finish()

        self.steps += config.rollout
        metrics: dict[str, float] = defaultdict(float)
        for theirs in self._peers.gather(sums):
            for name, total in theirs.items():
                metrics[name] += total / (using.n_epochs * len(advantages))
        metrics["explained_variance"] = 1 - float(advantages.var()) / return_variance
        return {**metrics, "learning_rate": using.learning_rate}

    def _column(self, minibatches: Sequence[Samples], name: str) -> Array:
        return self._peers.concatenate([samples.columns[name] for samples in minibatches])

    def _take_step(self, samples: Samples, goal: losses.Goal) -> dict[str, float]:
        """Learn from one minibatch, and return its figures for the metrics."""
        figures: losses.Terms = {}
        self.optimizer.zero_grad()
        if size := len(samples.columns["chosen"]):
            remaining = self.config.remaining(self.steps)
            batch = Minibatch(self.policy, samples, goal.advantage_std, remaining)
            loss, figures = self._loss_of(batch, goal)
            (loss * (size / goal.batch_size)).backward()
        self._step(goal.using.max_grad_norm)
        return {name: figure.item() for name, figure in figures.items()}

    def _loss_of(self, batch: Minibatch, goal: losses.Goal) -> tuple[Tensor, losses.Terms]:
        if goal.imitation_smoothing is not None:
            terms, figures = losses.imitation(batch, goal.imitation_smoothing)
        else:
            terms, figures = losses.ppo(batch, goal.using)
        terms["value"], figures["value_loss"] = losses.value(batch, goal.value_weight)
        if self._loss is not None:
            batch.terms = dict(terms)
            for name, term in losses.own(self._loss, batch).items():
                terms[name] = figures[f"loss_{name}"] = term
        return torch.stack(list(terms.values())).sum(), figures

    def _step(self, max_norm: float) -> None:
        """Add up the gradients of all processes, clip them, and let Adam move the weights."""
        trained = [weights for weights in self.policy.trained if weights.requires_grad]
        gradients = self._peers.add([_gradient(weights) for weights in trained])
        for weights, gradient in zip(trained, gradients, strict=True):
            weights.grad = gradient
        norm = nn.utils.get_total_norm(gradients, foreach=True)
        if not norm.isfinite():
            raise ValueError(f"the gradient of {self._broken_part()} is NaN or infinite")
        nn.utils.clip_grads_with_norm_(trained, max_norm, norm, foreach=True)
        self.optimizer.step()

    def _broken_part(self) -> str:
        for part, weights in self.policy.network.named_parameters():
            if weights.grad is not None and not weights.grad.isfinite().all():
                return f"{self.policy.name}.{part}"
        return self.policy.name

    def state(self) -> Tensors:
        """A copy of the policy and of Adam's moments, which have keys such as `adam.3.exp_avg`."""
        states = enumerate(self.policy.moments.get(x, {}) for x in self.policy.trained)
        moments = {f"adam.{n}.{name}": x for n, state in states for name, x in state.items()}
        return arrays(self.policy.state_dict() | moments)

    def load(self, state: Tensors, steps: int) -> None:
        """Go back to what `state` gave."""
        policy, weights = self.policy, dict(state)
        policy.moments.clear()
        for key in [key for key in state if key.startswith("adam.")]:
            _, number, name = key.split(".")
            owner, moment = policy.trained[int(number)], torch.tensor(weights.pop(key))
            if name == "step":  # Only the fused step counts on the device.
                moment = moment.to(owner.device if policy.is_fused else "cpu", torch.float32)
            else:
                moment = moment.to(owner)
            policy.moments[owner][name] = moment
        modules.load_weights(policy, weights)
        self.steps = steps

    def share(self) -> None:
        """Make every process's learner that of the first."""
        if self._peers.size > 1:
            groups = [group | {"params": None} for group in self.optimizer.param_groups]
            trains = [weights.requires_grad for weights in self.policy.trained]
            state, groups, trains = self._peers.from_first((self.state(), groups, trains))
            self.load(state, self.steps)
            for own, group in zip(self.optimizer.param_groups, groups, strict=True):
                own |= group | {"params": own["params"]}
            for weights, is_trained in zip(self.policy.trained, trains, strict=True):
                weights.requires_grad_(is_trained)

    def agent(self, **details: Any) -> ScoringAgent:
        """The policy as its checkpoint would play now. Further training does not change it."""
        config, weights = self.config, arrays(self.policy.stored.state_dict())
        details |= self._about()
        return trained.agent_of(config.variant, weights, details, network=config.own_network)

    def _about(self) -> dict[str, Any]:
        config = self.config
        about = trained.about(config.network_name, config.options_of_network())
        # Where exploitability is the measure, the policy must mix its moves as it was trained to.
        return about | {"temperature": 1} if is_solvable(config.variant, **config.rules) else about

    def identity(self) -> dict[str, Any]:
        """What a checkpoint says of the network. A module that its user built also gets a probe."""
        if self.config.module is None or self.config.own_network is None:
            return self._about()
        return self._about() | {"probe": probe(self.agent())}

    def check_probe(self, details: dict[str, Any]) -> None:
        """After loading a file's weights, refuse a class that plays another policy with them."""
        if "probe" in details:
            self.agent(probe=details["probe"])

    def write(self, path: Path, **details: Any) -> None:
        """Write the policy as a checkpoint."""
        config, weights = self.config, arrays(self.policy.stored.state_dict())
        details |= {"steps": self.steps, "seed": config.seed, "rules": config.rules}
        rewards = {setup.rules["reward"] for setup in config.setups()}
        is_shaped = config.win_weight or config.shaping or config.reward_function
        if is_shaped or self._has_discounted or rewards != {config.rules["reward"]}:
            details["value_reward"] = "shaped"  # A search must not take its values for rewards.
        checkpoint.write(path, config.variant, weights, details | self.identity())


def _gradient(weights: Tensor) -> Tensor:
    if weights.grad is None:
        return torch.zeros_like(weights)
    return weights.grad.to_dense().contiguous()
