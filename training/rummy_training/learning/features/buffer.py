"""A rollout buffer that keeps each decision's features, so that they are computed only once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.buffers import RolloutBuffer

from rummy_training.learning.features.network import FeatureTensors


class FeatureArrays(NamedTuple):
    """`FeatureTensors` in numpy, with the number of moves of each decision."""

    context: NDArray[np.float32]
    critic: NDArray[np.float32]
    moves: NDArray[np.float32]
    counts: NDArray[Any]

    def to(self, device: torch.device) -> FeatureTensors:
        owner = np.repeat(np.arange(len(self.counts)), self.counts)
        arrays = (self.context, self.critic, self.moves, owner)
        return FeatureTensors(*(torch.as_tensor(array, device=device) for array in arrays))


class FeatureBuffer(RolloutBuffer):
    """Holds features in place of observations. An action is a place among the legal moves."""

    rng: np.random.Generator

    def reset(self) -> None:
        self.obs_shape = (0,)
        super().reset()
        self._inputs: list[FeatureArrays] = []

    def record(self, inputs: FeatureArrays, *transition: Any) -> None:
        """Add one step of every game; `transition` is what `add` takes after the observation."""
        self._inputs.append(inputs)
        self.add(np.empty((self.n_envs, 0)), *transition)

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Iterator[MaskableRolloutBufferSamples]:
        if len(self._inputs) > 1:
            self._inputs = [FeatureArrays(*map(np.concatenate, zip(*self._inputs, strict=True)))]
        context, critic, moves, all_counts = self._inputs[0]
        all_starts = np.cumsum(all_counts) - all_counts
        order = self.rng.permutation(len(all_counts))
        size = batch_size or len(order)
        for rows in np.split(order, range(size, len(order), size)):
            counts = all_counts[rows]
            starts = np.cumsum(counts) - counts
            taken = np.repeat(all_starts[rows] - starts, counts) + np.arange(counts.sum())
            inputs = FeatureArrays(context[rows], critic[rows], moves.take(taken, axis=0), counts)
            chosen = starts + self.actions.ravel()[rows]
            columns = (self.values, self.log_probs, self.advantages, self.returns)
            fields: list[Any] = [inputs.to(self.device), self.to_torch(chosen)]
            fields += [self.to_torch(column.ravel()[rows]) for column in columns]
            yield MaskableRolloutBufferSamples._make([*fields, None])
