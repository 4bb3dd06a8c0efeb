"""Gradient steps for `cards` and `planes` on a CPU, where torch spends most of its time on calls.

This is `losses` and torch's Adam once more, with the derivatives written out. Runs with a hook, a
critic, a user's module or a GPU take their steps in torch, and a test holds both to one result.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from rummy_env.kernels.jit import Array, entry
from rummy_training.learning.losses import Goal
from rummy_training.learning.peers import Peers
from rummy_training.learning.policy import ADAM, Policy
from rummy_training.learning.samples import Samples

_MOMENTS = "exp_avg", "exp_avg_sq"


class NumpySteps:
    """The steps of one update, on a flat copy of the weights. `finish` writes the result back."""

    def __init__(self, policy: Policy, peers: Peers, goal: Goal) -> None:
        self._policy, self._peers, self._goal = policy, peers, goal
        self._parameters = dict(policy.network.named_parameters())
        self._weights = _flat(self._parameters.values())
        self._named = dict(zip(self._parameters, self._parts(self._weights), strict=True))
        states = [policy.moments.get(weights, {}) for weights in self._parameters.values()]
        self._count = int(states[0].get("step", 0))
        self._moments = np.zeros((2, len(self._weights)), np.float32)
        if self._count:
            self._moments[:] = [_flat(state[name] for state in states) for name in _MOMENTS]

    def _parts(self, flat: Array) -> list[Array]:
        """Views in the shapes of the parameters."""
        tensors = self._parameters.values()
        parts = np.split(flat, np.cumsum([tensor.numel() for tensor in tensors])[:-1])
        return [part.reshape(tensor.shape) for part, tensor in zip(parts, tensors, strict=True)]

    def take(self, samples: Samples) -> dict[str, float]:
        """Learn from one minibatch, and return its figures for the metrics."""
        network, using = self._policy.in_numpy.build(self._named), self._goal.using
        done = network.forward(samples.inputs, samples.moves)
        of_logits, of_values, figures = _loss_gradient(
            done.logits, done.values, samples, self._goal
        )
        found = network.backward(samples.inputs, samples.moves, done, of_logits, of_values)
        own = np.concatenate([found[name].ravel() for name in self._named])
        self._gradient = gradient = self._peers.add([torch.from_numpy(own)])[0].numpy()

        norm = float(np.linalg.norm(gradient))
        if not np.isfinite(norm):
            raise ValueError(f"the gradient of {self._policy.name} is NaN or infinite")
        gradient *= min(using.max_grad_norm / (norm + 1e-6), 1)
        self._count += 1
        first, second = ADAM["betas"]
        rate = using.learning_rate / (1 - first**self._count)
        numbers = first, 1 - first, second, 1 - second, rate, 1 - second**self._count, ADAM["eps"]
        means, squares = self._moments
        _adam(self._weights, gradient, means, squares, np.array(numbers, np.float32))
        return figures

    def finish(self) -> None:
        columns = map(self._parts, (self._weights, self._gradient, *self._moments))
        for parameter, *arrays in zip(self._parameters.values(), *columns, strict=True):
            weights, parameter.grad, *moments = map(torch.from_numpy, arrays)
            parameter.detach().copy_(weights)
            state = dict(zip(_MOMENTS, moments, strict=True))
            self._policy.moments[parameter] = state | {"step": torch.tensor(float(self._count))}


def _flat(tensors: Iterable[Tensor]) -> Array:
    return np.concatenate([tensor.detach().numpy().ravel() for tensor in tensors])


def _loss_gradient(
    logits: Array, values: Array, samples: Samples, goal: Goal
) -> tuple[Array, Array, dict[str, float]]:
    """The gradient of the loss for the logits and for the values, and the figures."""
    columns, moves, using = samples.columns, samples.moves, goal.using
    starts, owners, size = moves.offsets[:-1], moves.owners, len(values)
    logits = logits - np.maximum.reduceat(logits, starts)[owners]
    log_probs = logits - np.log(np.add.reduceat(np.exp(logits), starts))[owners]
    probs = np.exp(log_probs)
    errors = values - (columns["value"] + columns["advantage"])
    figures = {"entropy": -(probs @ log_probs) / size}

    if goal.imitation_smoothing is not None:
        smoothing, uniform = goal.imitation_smoothing, 1 / np.diff(moves.offsets)[owners]
        of_log_probs = -((1 - smoothing) * columns["teacher"] + smoothing * uniform)
        figures["imitation_loss"] = of_log_probs @ log_probs / size
    else:
        advantage = columns["advantage"] / goal.advantage_std
        log_ratio = log_probs[columns["chosen"]] - columns["log_prob"]
        ratio = np.exp(log_ratio)
        clipped = ratio.clip(1 - using.clip_range, 1 + using.clip_range)
        counts = ratio * advantage <= clipped * advantage
        # This leaves out a part that is proportional to `probs`, which the softmax would cancel.
        penalties = using.kl_coef * (log_probs - moves.prior) + using.ent_coef * log_probs
        of_log_probs = probs * penalties
        of_log_probs[columns["chosen"]] -= ratio * advantage * counts
        figures["approx_kl"] = (ratio - 1 - log_ratio).mean()
        figures["clip_fraction"] = (ratio != clipped).mean()

    figures["value_loss"] = errors @ errors / size
    of_logits = of_log_probs - probs * np.add.reduceat(of_log_probs, starts)[owners]
    of_outputs = of_logits, 2 * goal.value_weight * errors
    of_logits, of_values = ((x / goal.batch_size).astype(np.float32) for x in of_outputs)
    return of_logits, of_values, {name: float(figure) for name, figure in figures.items()}


@entry
def _adam(weights: Array, gradient: Array, means: Array, squares: Array, numbers: Array) -> None:
    keep_mean, new_mean, keep_square, new_square, rate, correction, epsilon = numbers
    for index in range(len(weights)):
        slope = gradient[index]
        means[index] = mean = keep_mean * means[index] + new_mean * slope
        squares[index] = square = keep_square * squares[index] + new_square * slope * slope
        weights[index] -= rate * mean / (np.sqrt(square / correction) + epsilon)
