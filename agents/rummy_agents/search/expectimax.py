"""Choosing a discard by expectimax over the next draw, with a network's value at the leaves."""

from collections.abc import Callable

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.networks.ties import likeliest, ranked
from rummy_env import BatchEnv
from rummy_env.game.from_observation import by_options
from rummy_env.kernels.jit import Array

_MOST_CANDIDATES, _ROWS_AT_ONCE = 4, 24
_EQUAL_WORTH = 1e-5  # Rounding must not decide between two suits.


def looking_ahead(
    network: Agent,
    observations: Array,
    policy: Array,
    least_chance: float,
    bonus: Callable[[Array, Array, Array], Array],
) -> Array:
    """The policy's likeliest moves, but in place of each discard the best of the likely ones.

    `bonus` maps observations, discards and their probabilities to what is added to their value.
    """
    is_discard = np.array([action.kind == "discard" for action in network.spec.actions])
    actions, seen, policy = (
        likeliest(policy),
        network.spec.view(observations),
        policy * is_discard,
    )
    can_draw = (seen["stock_size"] > 0) & (seen["rounds_left"] > 1) & (seen["hand_sizes"][:, 0] > 1)
    has_rival = np.count_nonzero(policy >= least_chance, axis=1) > 1
    waiting = np.flatnonzero(is_discard[actions] & can_draw & has_rival)
    for group in by_options(network.spec, observations[waiting]) if len(waiting) else ():
        for start in range(0, len(group), _ROWS_AT_ONCE):
            part = waiting[group[start : start + _ROWS_AT_ONCE]]
            moves = ranked(policy[part])[:, :_MOST_CANDIDATES]
            chances, worth = (
                np.take_along_axis(policy[part], moves, 1),
                np.full(moves.shape, -np.inf),
            )
            rows, _ = tried = np.nonzero(chances >= least_chance)
            worth[tried] = after_drawing(network, observations[part], rows, moves[tried])
            worth[tried] += bonus(observations[part[rows]], moves[tried], chances[tried])
            is_best = worth > worth.max(axis=1, keepdims=True) - _EQUAL_WORTH
            actions[part] = moves[np.arange(len(part)), is_best.argmax(axis=1)]
    return np.asarray(actions)


def after_drawing(agent: Agent, observations: Array, rows: Array, discards: Array) -> Array:
    """The mean value if an observer made a discard, and then drew again before anybody else moved.

    `rows` gives the observation for each of `discards`. Every unseen card counts as equally likely,
    so no chance is involved. The observations have the same options, and a stock to draw from.
    """
    seen = agent.spec.view(observations)[rows]
    batch = BatchEnv.from_observations(agent.variant, observations, seed=0).copies(rows)
    games = batch.kernel_states()
    stock = agent.spec._rules.deck.counts(int(games["jokers"][0]))
    stock = stock - seen["hand"] - seen["table"] - seen["discards"]
    batch.step(discards)
    games["player"] = seen["seat"]
    if "known" in games.dtype.names:
        stock -= seen["known"][:, 1:].sum(axis=1)
        games["was_opened"] = seen["opened"][:, 0]
    is_refilled = seen["recycled"].any(axis=1, keepdims=True)
    stock = np.where(is_refilled, np.minimum(stock, seen["recycled"]), stock)
    batch.current()

    moves, cards = np.nonzero(stock)
    batch = batch.copies(moves)
    games = batch.kernel_states()
    games["stock"][np.arange(len(moves)), games["stock_size"] - 1] = cards
    step = batch.step(np.full(len(moves), agent.spec.action_index("draw")))
    values = agent.estimate_value(step.observation, step.action_mask)
    return np.asarray(np.bincount(moves, values * stock[moves, cards]) / stock.sum(axis=1))
