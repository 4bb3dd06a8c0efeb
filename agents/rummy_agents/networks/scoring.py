"""What all trained agents share: a logit for each legal action, and the highest is played."""

from numbers import Real
from typing import Any, Self

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.networks.inputs import NO_HISTORY, legal_moves
from rummy_env._util.files import printable
from rummy_env.context import Context
from rummy_env.kernels.jit import Array

_ROWS_AT_ONCE = 16_384  # Ctrl-C waits for a layer. Fixed, since the cuts may affect rounding.


class ScoringAgent(Agent):
    """Plays its policy's most probable move; `probabilities` gives the whole policy."""

    history_length = 0
    """How many events the network reads. With any, it needs a `context` to play."""
    temperature = 0.0
    """Above 0, the agent divides its logits by this and samples its moves."""
    weights: dict[str, Array]

    def logits(self, observation: Array, action_mask: Array, history: Array) -> Array:
        """One for each legal action, in the order of `np.nonzero(action_mask)`."""
        raise NotImplementedError

    def values(self, observation: Array, action_mask: Array, history: Array) -> Array | None:
        """One for each row, if the checkpoint holds a critic."""
        return None

    def at_temperature(self, temperature: Any) -> Self:
        number = isinstance(temperature, Real) and not isinstance(temperature, bool)
        if not (number and 0 <= temperature <= 1e6):
            shown = printable(repr(temperature), 40)
            raise ValueError(f"temperature must be a number from 0 to 1,000,000, not {shown}")
        self.temperature = float(temperature)
        return self

    def _all_logits(self, *rows: Array) -> Array:
        starts = range(0, len(rows[0]), _ROWS_AT_ONCE)
        parts = ([array[start : start + _ROWS_AT_ONCE] for array in rows] for start in starts)
        return np.concatenate([self.logits(*part) for part in parts])

    def act(self, observation: Array, action_mask: Array, context: Context | None = None) -> Any:
        if not self.history_length and not self.temperature:
            return super().act(observation, action_mask)
        chances = self.probabilities(observation, action_mask, context)
        if self.temperature:
            sums = chances.cumsum(axis=-1)
            chances = sums > self.rng.random((*sums.shape[:-1], 1)) * sums[..., -1:]
        actions = chances.argmax(axis=-1)
        return actions if np.ndim(observation) == 2 else int(actions)

    def probabilities(
        self, observation: Array, action_mask: Array, context: Context | None = None
    ) -> Array:
        if not self.history_length:
            return super().probabilities(observation, action_mask)
        chances = self.action_probabilities(*self._inputs(observation, action_mask, context))
        return chances if np.ndim(observation) == 2 else chances[0]

    def estimate_value(
        self, observation: Array, action_mask: Array, context: Context | None = None
    ) -> Array | None:
        return self.values(*self._inputs(observation, action_mask, context))

    def _inputs(
        self, observation: Array, action_mask: Array, context: Context | None
    ) -> tuple[Array, ...]:
        """The arguments of `logits` and `values`."""
        rows = self._rows(observation, action_mask)
        if not self.history_length:
            return *rows, NO_HISTORY
        if context is None:
            raise ValueError("this agent's network reads the history, so it needs a context")
        history = context.history.reshape(len(rows[0]), *context.history.shape[-2:])
        lacking = max(self.history_length - history.shape[1], 0)
        return *rows, np.pad(history[:, -self.history_length :], ((0, 0), (lacking, 0), (0, 0)))

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        actions, offsets = legal_moves(action_mask)
        if len(actions) == len(action_mask):  # Nothing to choose from, or no rows at all.
            return actions
        chosen = best_moves(self._all_logits(observation, action_mask, NO_HISTORY), offsets)
        return np.asarray(actions[chosen])

    def action_probabilities(
        self, observation: Array, action_mask: Array, history: Array = NO_HISTORY, *more: Array
    ) -> Array:
        logits = np.full(action_mask.shape, -np.inf)
        if len(logits):
            logits[np.nonzero(action_mask)] = self._all_logits(
                observation, action_mask, history, *more
            )
        odds = np.exp((logits - logits.max(axis=1, keepdims=True)) / (self.temperature or 1))
        shares: Array = odds / odds.sum(axis=1, keepdims=True)
        return shares


def best_moves(scores: Array, offsets: Array) -> Array:
    """The row of each decision's highest score; the first of equals."""
    starts = offsets[:-1]
    highest = np.repeat(np.maximum.reduceat(scores, starts), np.diff(offsets))
    rows = np.flatnonzero(scores == highest)
    return rows[np.searchsorted(rows, starts)]
