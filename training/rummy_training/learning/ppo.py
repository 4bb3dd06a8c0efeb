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
from rummy_training.learning.peers import Peers
from rummy_training.learning.policy import Policy
from rummy_training.learning.samples import Samples


class Learner:
    def __init__(self, config: TrainConfig, policy: Policy, peers: Peers) -> None:
        self.config, self.policy, self._peers = config, policy, peers
        self.steps = 0
        """Those that it has learned from."""
        self._loss = config.loss.code() if config.loss else None
        policy.add_optimizer(config.learning_rate)
        self.optimizer = policy.optimizer
        self._trained: list[Tensor] = self.optimizer.param_groups[0]["params"]

    def update(self, minibatches: Sequence[Samples], using: Coefficients) -> dict[str, float]:
        """Learn from one rollout, and return its metrics. Each epoch has another order."""
        config, rng = self.config, np.random.default_rng([self.config.seed, self.steps])
        advantages, values = (self._column(minibatches, name) for name in ("advantage", "value"))
        advantage_std = max(float(advantages.std()), 1e-3)
        return_variance = max(float((values + advantages).var()), 1e-6)
        value_weight = using.vf_coef / max(return_variance, 1e-2)
        for group in self.optimizer.param_groups:
            group["lr"] = using.learning_rate

        sums: dict[str, float] = defaultdict(float)
        for _ in range(using.n_epochs):
            for number in rng.permutation(len(minibatches)):
                self.optimizer.zero_grad()
                if size := len((samples := minibatches[number]).columns["chosen"]):
                    remaining = config.remaining(self.steps)
                    batch = Minibatch(self.policy, samples, advantage_std, remaining)
                    loss, figures = self._loss_of(batch, using, value_weight)
                    (loss * (size / config.batch_size)).backward()
                    for name, figure in figures.items():
                        sums[name] += size * figure.item()
                self._step(using.max_grad_norm)

        self.steps += config.rollout
        metrics: dict[str, float] = defaultdict(float)
        for theirs in self._peers.gather(sums):
            for name, total in theirs.items():
                metrics[name] += total / (using.n_epochs * len(advantages))
        metrics["explained_variance"] = 1 - float(advantages.var()) / return_variance
        return {**metrics, "learning_rate": using.learning_rate}

    def _column(self, minibatches: Sequence[Samples], name: str) -> Array:
        return self._peers.concatenate([samples.columns[name] for samples in minibatches])

    def _loss_of(
        self, batch: Minibatch, using: Coefficients, value_weight: float
    ) -> tuple[Tensor, losses.Terms]:
        if self.steps < self.config.imitation_steps:
            terms, figures = losses.imitation(batch, self.config.imitation_smoothing)
        else:
            terms, figures = losses.ppo(batch, using)
        terms["value"], figures["value_loss"] = losses.value(batch, value_weight)
        if self._loss is not None:
            batch.terms = dict(terms)
            for name, term in losses.own(self._loss, batch).items():
                terms[name] = figures[f"loss_{name}"] = term
        return torch.stack(list(terms.values())).sum(), figures

    def _step(self, max_norm: float) -> None:
        """Add up the gradients of all processes, clip them, and let Adam move the weights."""
        trained = [weights for weights in self._trained if weights.requires_grad]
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
        states = self.optimizer.state_dict()["state"].items()
        moments = {f"adam.{n}.{name}": x for n, state in states for name, x in state.items()}
        return arrays(self.policy.state_dict() | moments)

    def load(self, state: Tensors, steps: int) -> None:
        """Go back to what `state` gave."""
        weights, moments = {}, defaultdict[int, dict[str, Tensor]](dict)
        for key, array in state.items():
            if key.startswith("adam."):
                _, number, name = key.split(".")
                moments[int(number)][name] = torch.tensor(array)
            else:
                weights[key] = array
        modules.load_weights(self.policy, weights)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        self.steps = steps

    def share(self) -> None:
        """Make every process's learner that of the first."""
        if self._peers.size > 1:
            groups = self.optimizer.state_dict()["param_groups"]
            trains = [weights.requires_grad for weights in self._trained]
            state, groups, trains = self._peers.from_first((self.state(), groups, trains))
            self.load(state, self.steps)
            self.optimizer.load_state_dict(self.optimizer.state_dict() | {"param_groups": groups})
            for weights, is_trained in zip(self._trained, trains, strict=True):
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
        if is_shaped or config.gamma < 1 or rewards != {config.rules["reward"]}:
            details["value_reward"] = "shaped"  # A search must not take its values for rewards.
        checkpoint.write(path, config.variant, weights, details | self.identity())


def _gradient(weights: Tensor) -> Tensor:
    if weights.grad is None:
        return torch.zeros_like(weights)
    return weights.grad.to_dense().contiguous()
