"""Linear layers in numpy, and their gradients. Ours are too small for torch to be quick."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rummy_env.kernels.jit import Array


class Layers:
    """The layer `name` is the weights `name.weight` and `name.bias`, after any `prefix`."""

    def __init__(self, weights: Mapping[str, Array], prefix: str = "") -> None:
        self._weights, self.prefix = weights, prefix

    def weight(self, name: str) -> Array:
        return self._weights[f"{self.prefix}{name}.weight"]

    def bias(self, name: str) -> Array:
        return self._weights[f"{self.prefix}{name}.bias"]

    def __call__(self, name: str, inputs: Array) -> Array:
        outputs: Array = inputs @ self.weight(name).T
        outputs += self.bias(name)
        return outputs


class Gradients(dict[str, Array]):
    """The gradient for each weight, by its name."""

    def __init__(self, layers: Layers) -> None:
        self._layers = layers

    def note(self, name: str, inputs: Array, of_outputs: Array) -> None:
        """Find those of a layer from its inputs, and from the gradient for its outputs."""
        key = self._layers.prefix + name
        self[f"{key}.weight"] = of_outputs.T @ inputs
        self[f"{key}.bias"] = np.ones(len(inputs), np.float32) @ of_outputs  # Quicker than a sum.

    def through(self, name: str, inputs: Array, of_outputs: Array) -> Array:
        """`note`, which also returns the gradient for the inputs."""
        self.note(name, inputs, of_outputs)
        of_inputs: Array = np.dot(of_outputs, self._layers.weight(name))
        return of_inputs


def relu(values: Array) -> Any:
    """In place."""
    return np.maximum(values, 0, out=values)
