"""Playing a batch of games on: to their ends, or for some turns and then to an agent's value."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rummy_agents.asking import answer
from rummy_agents.registry import compiled_rollout
from rummy_env._util.checks import whole_number
from rummy_env.batch import BatchEnv, BatchStep
from rummy_env.context import ask
from rummy_env.kernels.jit import Array
from rummy_env.kernels.slices import slices

__all__ = ["rollout"]

NEVER = 2**31


def rollout(
    batch: BatchEnv,
    agent: Any,
    *,
    turns: int | None = None,
    seats: ArrayLike | None = None,
    opponents: Any = None,
) -> Array:
    """Let `agent` play every slot on, and return the rewards, of shape (games, players).

    No game restarts, whatever `auto_reset` says. One that is already over gives its rewards.

    Args:
        batch: The games, which are changed.
        agent: Plays every seat, unless there are `opponents`.
        turns: A depth limit. After so many more turns, each seat's result is the agent's value at
            that seat's next decision. With 0, this is a value for every seat, on turn or not.
        seats: One seat for all games, or one a game. The result then has one number a game.
        opponents: The agent that plays the other seats than `seats`.
    """
    for player in (agent, opponents or agent):
        if not callable(getattr(player, "act", None)) or isinstance(player, type):
            raise ValueError("rollout needs an agent, such as make('greedy', batch.variant)")
    if opponents is not None and seats is None:
        raise ValueError("with opponents, seats must say where the agent sits")
    games, slots = batch.kernel_states(), np.arange(batch.num_envs)
    own = np.ones((len(slots), batch.players), bool)
    if seats is not None:
        own = batch._seats(seats, slots)[:, None] == np.arange(batch.players)
    depth = NEVER if turns is None else whole_number("turns", turns, 0, NEVER)
    results = play_on(batch, agent, opponents or agent, own, games["turn"] + np.int64(depth))
    return results if seats is None else results[own]


def play_on(
    batch: BatchEnv, agent: Any, opponents: Any, own: Array, stops: Array, step_by: Any = None
) -> Array:
    """The results of the seats that `own` marks. A value counts from the turn in `stops` on."""
    games, step_by = batch.kernel_states(), step_by or batch.step
    plain = agent is opponents and not batch.history and (stops >= NEVER).all()
    if plain and (finish := compiled_rollout(batch.variant, agent)):
        for part in slices(len(games), 1):
            finish(agent, games[part])
    restarts, batch.auto_reset = batch.auto_reset, False
    try:
        step, slots, waiting = batch.current(), np.arange(batch.num_envs), own.copy()
        results = step.rewards.copy()
        while True:
            over = step.terminated | step.truncated
            ended = slots[over]
            results[ended] = np.where(waiting[ended], step.rewards[over], results[ended])
            due = ~over & waiting[slots, step.player] & (games["turn"][slots] >= stops[slots])
            if due.any():
                valued = slots[due], step.player[due]
                results[valued], waiting[valued] = _values(agent, batch, step, slots, due), False
            live = ~over & waiting[slots].any(axis=1)
            if not live.any():
                return results
            actions = np.zeros(len(slots), np.int64)
            mine = own[slots, step.player] | (agent is opponents)
            for player, rows in ((agent, live & mine), (opponents, live & ~mine)):
                if rows.any():
                    actions[rows] = _actions(player, *_seen(batch, step, slots, rows))
            slots = slots[live]
            step = step_by(actions[live], envs=slots)
    finally:
        batch.auto_reset = restarts


def _seen(batch: BatchEnv, step: BatchStep, slots: Array, rows: Array) -> tuple[Array, Array, Any]:
    return step.observation[rows], step.action_mask[rows], partial(batch.context, envs=slots[rows])


def _actions(agent: Any, observations: Array, masks: Array, context: Any) -> Array:
    actions = np.asarray(ask(agent, observations, masks, context))
    if actions.shape != (len(masks),) or actions.dtype.kind not in "iu":
        raise ValueError(f"an agent must return {len(masks)} integers, one a row")
    return actions


def _values(agent: Any, batch: BatchEnv, step: BatchStep, slots: Array, rows: Array) -> Any:
    values = answer(agent, "estimate_value", *_seen(batch, step, slots, rows))
    if values is None:
        raise ValueError("a depth limit needs an agent with a value, such as selfplay")
    return values
