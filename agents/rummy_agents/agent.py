"""What every agent is: a function of a batch of observations and their masks."""

from typing import Any

import numpy as np

from rummy_env import spec
from rummy_env._util.checks import resolve_seed
from rummy_env._util.dtypes import as_mask, as_observation
from rummy_env.kernels.jit import Array

__all__ = ["Agent"]


class Agent:
    """The base class of agents. Its methods take batches, so it can play many games at once.

    A subclass implements `choose_actions`, and also `action_probabilities` if it is stochastic. An
    agent with memory overrides `act` instead, and adds a third parameter named `context`.
    """

    def __init__(self, variant: str, seed: int | None = 0) -> None:
        self.spec = spec(variant)
        self.variant = self.spec.variant
        self.rng = np.random.default_rng(resolve_seed(seed))

    def act(self, observation: Array, action_mask: Array) -> Any:
        """Return a legal action for each row, or an int for a single observation and mask."""
        actions = self._choose(*self._rows(observation, action_mask))
        return actions if np.ndim(observation) == 2 else int(actions[0])

    def probabilities(self, observation: Array, action_mask: Array) -> Array:
        """The probability of each action, in the shape of the mask."""
        chances = self._probabilities(*self._rows(observation, action_mask))
        return chances if np.ndim(observation) == 2 else chances[0]

    def estimate_value(self, observation: Array, action_mask: Array) -> Array | None:
        """The expected reward in each row of a batch, or None if the agent has no estimate."""
        return None

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        """Return a legal action for each row. The arguments are validated int8 arrays."""
        raise NotImplementedError

    def action_probabilities(self, observation: Array, action_mask: Array) -> Array:
        """The probability of each action in each row. By default the chosen action gets 1."""
        chances = np.zeros(action_mask.shape)
        chances[np.arange(len(chances)), self._choose(observation, action_mask)] = 1
        return chances

    # Subclasses may override these older names instead.
    def _choose(self, observation: Array, action_mask: Array) -> Array:
        return self.choose_actions(observation, action_mask)

    def _probabilities(self, observation: Array, action_mask: Array) -> Array:
        return self.action_probabilities(observation, action_mask)

    def _rows(self, observation: Array, action_mask: Array) -> tuple[Array, Array]:
        observations, masks = checked_rows(self.variant, observation, action_mask)
        if not masks.any(axis=1).all():
            raise ValueError(
                "a mask has no legal action: the game is over or it is another seat's turn"
            )
        return observations, masks

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {self.variant}>"


def checked_rows(variant: str, observation: Array, action_mask: Array) -> tuple[Array, Array]:
    """Observations and masks as contiguous int8 rows that are safe to hand to a kernel."""
    spaces = spec(variant)
    observations = np.atleast_2d(np.require(as_observation(observation), np.int8, ["C", "W", "E"]))
    masks = np.atleast_2d(np.require(as_mask(action_mask), np.int8, ["C", "W", "E"]))
    expected = (len(masks), spaces.observation_size), (len(masks), spaces.num_actions)
    if (observations.shape, masks.shape) != expected:
        raise ValueError(
            f"{spaces.env_id} has observations of {spaces.observation_size} values and masks of "
            f"{spaces.num_actions}, one row per game; got the shapes {np.shape(observation)} and "
            f"{np.shape(action_mask)}"
        )
    if (observations.view(np.uint8) > spaces.observation_high.view(np.uint8)).any():
        raise ValueError(f"an observation lies outside the observation space of {spaces.env_id}")
    return observations, masks
