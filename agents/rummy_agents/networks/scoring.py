"""What all trained agents share: a logit for each legal action, and the highest is played."""

from numbers import Real
from typing import Any, Self

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.checks import checked_rows
from rummy_agents.networks.inputs import legal_moves
from rummy_agents.networks.ties import leveled
from rummy_env._util.files import printable
from rummy_env.context import Context
from rummy_env.kernels.jit import Array

_ROWS_AT_ONCE = 16_384  # Ctrl-C waits for a layer. Fixed, since the cuts may affect rounding.


class ScoringAgent(Agent):
    """Plays its policy's most probable move; `probabilities` gives the whole policy."""

    history_length = 0
    """How many events the network reads. With any, it needs a `context` to play."""
    plays_likeliest = True
    temperature = 0.0
    """Above 0, the agent divides its logits by this and samples its moves."""
    weights: dict[str, Array]

    def logits(self, observation: Array, action_mask: Array, context: Context | None) -> Array:
        """One for each legal action, in the order of `np.nonzero(action_mask)`."""
        raise NotImplementedError

    def logits_to_play(
        self, observation: Array, action_mask: Array, context: Context | None
    ) -> Array:
        """The same for a move that is really made, which a network with memory remembers."""
        return self.logits(observation, action_mask, context)

    def values(
        self, observation: Array, action_mask: Array, context: Context | None
    ) -> Array | None:
        """One for each row, if the checkpoint holds a critic."""
        return None

    def at_temperature(self, temperature: Any) -> Self:
        number = isinstance(temperature, Real) and not isinstance(temperature, bool)
        if not (number and 0 <= temperature <= 1e6):
            shown = printable(repr(temperature), 40)
            raise ValueError(f"temperature must be a number from 0 to 1,000,000, not {shown}")
        self.temperature, self.plays_likeliest = float(temperature), not temperature
        return self

    def act(self, observation: Array, action_mask: Array, context: Any = None) -> Array:
        actions, offsets = legal_moves(action_mask)
        if len(actions) == len(action_mask):  # Nothing to choose from, or no rows at all.
            return actions
        logits = self._in_parts(self.logits_to_play, observation, action_mask, context)
        logits = leveled(logits, offsets)
        if not self.temperature:
            return np.asarray(actions[best_moves(logits, offsets)])
        sums = self._policy(logits, action_mask).cumsum(axis=1)
        return np.asarray((sums > self.rng.random((len(sums), 1)) * sums[:, -1:]).argmax(axis=1))

    def probabilities(self, observation: Array, action_mask: Array, context: Any = None) -> Array:
        if not len(action_mask):
            return np.zeros(action_mask.shape)
        logits = self._in_parts(self.logits, observation, action_mask, context)
        return self._policy(leveled(logits, legal_moves(action_mask)[1]), action_mask)

    def estimate_value(
        self, observation: Array, action_mask: Array, context: Any = None
    ) -> Array | None:
        checked_rows(self.spec, observation, action_mask, on_turn=True)
        self._check_context(context)
        return self.values(observation, action_mask, context)

    def _in_parts(
        self, logits: Any, observation: Array, action_mask: Array, context: Context | None
    ) -> Array:
        self._check_context(context)
        starts = range(0, len(observation), _ROWS_AT_ONCE)
        parts = (slice(start, start + _ROWS_AT_ONCE) for start in starts)
        return np.concatenate(
            [logits(observation[at], action_mask[at], context and context[at]) for at in parts]
        )

    def _check_context(self, context: Context | None) -> None:
        if context is None and self.history_length:
            raise ValueError("this agent's network reads the past, so it needs a context")

    def _policy(self, legal_logits: Array, action_mask: Array) -> Array:
        logits = np.full(action_mask.shape, -np.inf)
        logits[np.nonzero(action_mask)] = legal_logits
        odds = np.exp((logits - logits.max(axis=1, keepdims=True)) / (self.temperature or 1))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def best_moves(scores: Array, offsets: Array) -> Array:
    """The row of each decision's highest score; the first of equals."""
    starts = offsets[:-1]
    highest = np.repeat(np.maximum.reduceat(scores, starts), np.diff(offsets))
    rows = np.flatnonzero(scores == highest)
    return rows[np.searchsorted(rows, starts)]
