"""What every agent is: a function of a batch of observations and their masks."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rummy_agents.checks import AnswerError as AnswerError
from rummy_agents.checks import checked_actions, checked_probabilities, checked_rows, checked_values
from rummy_env import spec
from rummy_env._util.checks import resolve_seed
from rummy_env.context import DEFAULT_LENGTH, Context, history_length
from rummy_env.history import fresh_keys
from rummy_env.kernels.jit import Array

__all__ = ["Agent", "AnswerError"]

AnyContext = Context | Callable[..., Context] | None
"""A function, such as `batch.context`, is called with `length=`, and only if it is needed."""


_CHECKS: dict[str, Callable[..., Any]] = {
    "act": checked_actions,
    "probabilities": checked_probabilities,
    "estimate_value": checked_values,
}


def _context_parameter(method: Any) -> inspect.Parameter | None:
    function = getattr(method, "__func__", method)
    return _cached_parameter(function) if inspect.isfunction(function) else _parameter(method)


def _parameter(method: Any) -> inspect.Parameter | None:
    try:
        return inspect.signature(method).parameters.get("context")
    except (TypeError, ValueError):  # A compiled function may have no signature.
        return None


_cached_parameter = functools.lru_cache(maxsize=1024)(_parameter)


def _guarded(method: Any, name: str = "") -> Any:
    """Give a method that was written for valid batches the interface that all agents share."""
    name = name or method.__name__
    check = _CHECKS[name]

    @functools.wraps(method)
    def guarded(
        self: "Agent", observation: Array, action_mask: Array, context: Any = None, **more: Any
    ) -> Any:
        on_turn = name != "estimate_value"
        rows, masks, context = self.as_batch(observation, action_mask, context, on_turn=on_turn)
        try:
            given = _context_for(self, method, context)
            answer = check(self, method(self, rows, masks.copy(), **given, **more), masks)
        except SystemExit as error:
            raise ValueError(f"{self} raised SystemExit: {error}") from error
        if np.ndim(observation) == 2 or name == "estimate_value":
            return answer
        return int(answer[0]) if name == "act" else answer[0]

    vars(guarded)["is_guarded"] = True
    return guarded


class Agent:
    """The base class of agents. Its methods take batches, so it can play many games at once.

    A subclass implements `choose_actions`, and also `action_probabilities` if it is stochastic. It
    may override `act`, `probabilities` and `estimate_value` instead. Each of these five gets valid
    int8 batches, and a `Context` if it has a third parameter named `context`.

    Whatever a subclass overrides, callers can pass a batch or a single row, with or without a
    context. A malformed or illegal answer raises `AnswerError`.
    """

    history_length = 0
    """The number of events in its context: 256 if it decides with one. With 0 it gets none."""
    plays_likeliest = False
    """Whether `act` takes the most probable move of `probabilities`, instead of sampling."""
    value_reward: str | None = None
    """What `estimate_value` predicts, "score" or "win", if it ignores the game's `reward`."""

    def __init__(self, variant: str, seed: int | None = 0) -> None:
        self.spec = spec(variant)
        self.variant = self.spec.variant
        self.rng = np.random.default_rng(resolve_seed(seed))

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for name in _CHECKS:
            if not hasattr(method := getattr(cls, name), "is_guarded"):
                setattr(cls, name, _guarded(method, name))
        deciding = [cls.choose_actions] if cls.act is Agent.act else [cls.choose_actions, cls.act]
        is_set = any("history_length" in vars(base) for base in cls.__mro__ if base is not Agent)
        if not is_set and any(map(_context_parameter, deciding)):
            cls.history_length = DEFAULT_LENGTH

    @property
    def has_probabilities(self) -> bool:
        """Whether it states its probabilities. If not, they are 1 for one move of `act`."""
        kind = type(self)
        is_plain = kind.action_probabilities is Agent.action_probabilities
        return kind.probabilities is not Agent.probabilities or not is_plain

    @_guarded
    def act(self, observation: Array, action_mask: Array, context: AnyContext = None) -> Any:
        """A legal action for each row, or an int for a single observation and mask."""
        return self._call(self.choose_actions, observation, action_mask, context)

    @_guarded
    def probabilities(
        self, observation: Array, action_mask: Array, context: AnyContext = None
    ) -> Any:
        """The probability of each action, in the shape of the mask."""
        if type(self).action_probabilities is not Agent.action_probabilities:
            return self._call(self.action_probabilities, observation, action_mask, context)
        return self._imagined(observation, action_mask, context)

    @_guarded
    def estimate_value(
        self, observation: Array, action_mask: Array, context: AnyContext = None
    ) -> Array | None:
        """The expected reward in each row, or None if the agent has no estimate."""
        return None

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        """Return a legal action for each row."""
        raise NotImplementedError(f"{type(self).__name__} has neither choose_actions nor act")

    def action_probabilities(self, observation: Array, action_mask: Array) -> Array:
        """The probability of each action in each row. By default the chosen action gets 1."""
        return _certain(self.act(observation, action_mask), action_mask)

    def forget(self, keys: Array) -> None:
        """Drop what is remembered under these keys. A search calls this after its playouts."""

    def as_batch(
        self, observation: Array, action_mask: Array, context: AnyContext, *, on_turn: bool = True
    ) -> tuple[Array, Array, Context | None]:
        """Valid int8 rows, and a context of exactly `history_length` events or None."""
        rows, masks = checked_rows(self.spec, observation, action_mask, on_turn)
        if context is None or not (length := self.history_length):
            return rows, masks, None
        if callable(context):
            context = context(length=length)
        if context.history.ndim == 2:
            context = context[None]
        if len(context.key) != len(rows):
            raise ValueError(f"the context has {len(context.key)} rows, not {len(rows)}")
        return rows, masks, _latest(context, length)

    def _imagined(self, observation: Array, action_mask: Array, context: Any) -> Array:
        """Probability 1 for the move in a copy of the game, so that no memory changes."""
        if context is None:
            return _certain(self.act(observation, action_mask), action_mask)
        keys = fresh_keys(len(observation))
        aside = replace(context, key=keys, parent=context.key, parent_time=context.time)
        actions = self.act(observation, action_mask, aside)
        self.forget(keys)
        return _certain(actions, action_mask)

    def _call(self, method: Any, observation: Array, action_mask: Array, context: Any) -> Any:
        return method(observation, action_mask, **_context_for(self, method, context))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {self.variant}>"


class Adapter(Agent):
    """The `Agent` for any object with a batched `act`, which is its `player`.

    With `columns`, the player sees only those values of each observation. So it can play a game
    that inherits from its own.
    """

    def __init__(
        self, player: Any, variant: str, seed: int | None = 0, columns: Array | None = None
    ) -> None:
        super().__init__(variant, seed)
        self.player, self._columns = player, columns
        self.history_length = history_length(player)
        self.plays_likeliest = bool(getattr(player, "plays_likeliest", False))
        self.value_reward = getattr(player, "value_reward", None)

    @property
    def has_probabilities(self) -> bool:
        player = self.player
        return bool(getattr(player, "has_probabilities", hasattr(player, "probabilities")))

    def act(self, observation: Array, action_mask: Array, context: Any = None) -> Any:
        return self._call(self.player.act, self._seen(observation), action_mask, context)

    def probabilities(self, observation: Array, action_mask: Array, context: Any = None) -> Any:
        if not self.has_probabilities:
            return self._imagined(observation, action_mask, context)
        return self._call(self.player.probabilities, self._seen(observation), action_mask, context)

    def estimate_value(self, observation: Array, action_mask: Array, context: Any = None) -> Any:
        if not hasattr(self.player, "estimate_value"):
            return None
        return self._call(self.player.estimate_value, self._seen(observation), action_mask, context)

    def forget(self, keys: Array) -> None:
        if hasattr(self.player, "forget"):
            self.player.forget(keys)

    def _seen(self, observation: Array) -> Array:
        if self._columns is None:
            return observation.copy()
        return observation.take(self._columns, axis=1)

    def __repr__(self) -> str:
        return f"<{type(self.player).__name__} for {self.variant}>"


def is_player(value: object) -> bool:
    """Whether it is a built object with an `act`, and not a class of such objects."""
    return hasattr(value, "act") and not isinstance(value, type)


def _latest(context: Context, length: int) -> Context:
    """The same rows with exactly `length` events each, padded in front."""
    lacking = length - context.history.shape[1]
    if lacking == 0:
        return context
    if lacking < 0:
        return replace(context, history=context.history[:, -lacking:].copy())
    return replace(context, history=np.pad(context.history, ((0, 0), (lacking, 0), (0, 0))))


def _certain(actions: Array, masks: Array) -> Array:
    chances = np.zeros(masks.shape)
    chances[np.arange(len(chances)), actions] = 1
    return chances


def _context_for(agent: Agent, method: Any, context: Context | None) -> dict[str, Any]:
    """The keyword that gives a method its context, if it has a parameter for that."""
    parameter = _context_parameter(method)
    if parameter is None:
        return {}
    if context is None and parameter.default is parameter.empty and agent.history_length:
        raise ValueError(f"{agent} needs a context: pass game.context or batch.context as well")
    return {"context": context}
