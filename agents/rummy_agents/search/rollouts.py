"""Playing a batch of games on: to their ends, or for some turns and then to an agent's value."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rummy_agents.agent import Agent
from rummy_agents.lineup import choose, contexts
from rummy_agents.reference import make
from rummy_agents.registry import compiled_rollout
from rummy_env._util.checks import whole_number
from rummy_env.batch import BatchEnv
from rummy_env.kernels.jit import Array
from rummy_env.kernels.slices import slices

__all__ = ["rollout"]

NEVER = 2**31
_MAIN = 0
"""In a table of who sits where, the agent whose results count."""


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
        agent: Any agent. It plays every seat, unless there are `opponents`.
        turns: A depth limit. After so many more turns, each seat's result is the agent's value at
            that seat's next decision. With 0, this is a value for every seat, on turn or not.
        seats: One seat for all games, or one a game. The result then has one number a game.
        opponents: The agent for the other seats than `seats`, or a list of one for each, in
            order of play.
    """
    if opponents is not None and seats is None:
        raise ValueError("with opponents, seats must say where the agent sits")
    players = enumerate([agent, *listed(opponents)])
    main, *others = (make(x, batch.variant, seed, **batch.options) for seed, x in players)
    if turns is not None and not predicts(main, batch):
        raise ValueError(
            f"a depth limit needs a value of the game's reward, {batch.options['reward']!r}, "
            f"but {main} predicts {main.value_reward!r}"
        )
    depth = NEVER if turns is None else whole_number("turns", turns, 0, NEVER)
    stops = batch.kernel_states()["turn"] + np.int64(depth)
    batch.keep_history(max(x.history_length for x in (main, *others)))
    if seats is None:
        everybody = np.ones((batch.num_envs, batch.players), bool)
        return play_on(batch, [main], np.full(everybody.shape, _MAIN), everybody, stops)
    own = batch._seats(seats, np.arange(batch.num_envs))
    return play_for(batch, own, main, others, stops)


def listed(opponents: Any) -> list[Any]:
    if opponents is None:
        return []
    return list(opponents) if isinstance(opponents, list | tuple) else [opponents]


def predicts(agent: Agent, batch: BatchEnv) -> bool:
    """Whether an agent's values, if it has any, are in the unit of the games' rewards."""
    return agent.value_reward in (None, batch.options["reward"])


def play_for(
    batch: BatchEnv,
    seats: Array,
    agent: Agent,
    opponents: Sequence[Agent],
    stops: Array,
    step_by: Any = None,
) -> Array:
    """The result of one seat in each game. `opponents` has no agent, one, or one for each other."""
    players = batch.players
    if len(opponents) not in (0, 1, players - 1):
        raise ValueError(
            f"{players} players need one opponent or a list of {players - 1}, "
            f"not of {len(opponents)}"
        )
    table = [agent, *(opponents or [agent])]
    table += table[-1:] * (players - len(table))
    agents = list({id(x): x for x in table}.values())
    by_place = np.array([list(map(id, agents)).index(id(x)) for x in table])
    places = (np.arange(players) - seats[:, None]) % players
    return play_on(batch, agents, by_place[places], places == 0, stops, step_by)[places == 0]


def play_on(
    batch: BatchEnv,
    agents: Sequence[Agent],
    sitters: Array,
    wanted: Array,
    stops: Array,
    step_by: Any = None,
) -> Array:
    """The results of the seats that `wanted` marks. A value counts from the turn in `stops` on."""
    games, step_by = batch.kernel_states(), step_by or batch.step
    plain = len(agents) == 1 and not batch.history and (stops >= NEVER).all()
    if plain and (finish := compiled_rollout(batch.variant, agents[_MAIN])):
        for part in slices(len(games), 1):
            finish(agents[_MAIN], games[part])
    restarts, batch.auto_reset = batch.auto_reset, False
    try:
        step, slots, waiting = batch.current(), np.arange(batch.num_envs), wanted.copy()
        results = step.rewards.copy()
        while True:
            over = step.terminated | step.truncated
            ended = slots[over]
            results[ended] = np.where(waiting[ended], step.rewards[over], results[ended])
            due = ~over & waiting[slots, step.player] & (games["turn"][slots] >= stops[slots])
            if due.any():
                seen = step.observation[due], step.action_mask[due]
                valued = slots[due], step.player[due]
                results[valued] = _values(agents[_MAIN], batch, slots[due], *seen)
                waiting[valued] = False
            live = ~over & waiting[slots].any(axis=1)
            if not live.any():
                return results
            movers = np.where(live, sitters[slots, step.player], -1)
            context = contexts(batch.context, slots)
            actions = choose(agents, movers, step.observation, step.action_mask, context)
            slots = slots[live]
            step = step_by(actions[live], envs=slots)
    finally:
        batch.auto_reset = restarts


def _values(agent: Agent, batch: BatchEnv, slots: Array, observations: Array, masks: Array) -> Any:
    values = agent.estimate_value(observations, masks, partial(batch.context, envs=slots))
    if values is None:
        raise ValueError("a depth limit needs an agent with a value, such as selfplay")
    return np.clip(values, -1, 1) if batch.options["reward"] == "win" else values
