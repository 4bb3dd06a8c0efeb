"""The `expert` of Double Rummy: `selfplay`, with a look at every card that it could draw next."""

from typing import Any

import numpy as np

from rummy_agents import make
from rummy_agents.base import Agent
from rummy_env import BatchEnv
from rummy_env.american.actions import DISCARD, DRAW, FIRST_ACTION, GROUP_OF
from rummy_env.american.moves import SCALE
from rummy_env.game.from_observation import by_options
from rummy_env.kernels.bitboards import JOKER, NATURALS, completers, high_value, partners
from rummy_env.kernels.jit import Array

_MOST_CANDIDATES, _LEAST_CHANCE, _ROWS_AT_ONCE = 4, 0.015, 16
_PENALTIES = np.array([*(high_value(1 << card) for card in range(NATURALS)), 0])

# In points, fitted to playouts against `heuristic`. The last two stand for the round of the others'
# turns, which the look ahead skips.
_TRUST, _TRUST_LATER = 0.1, 0.7  # A unit of the policy's log-probability, first and in round five.
_SHED = 0.5  # A point of penalty that leaves the hand, in round five.
_GIFT = 4.0  # A discard that pairs with a known card of the next player; one that melds, twice.


class ExpertAgent(Agent):
    """Values each likely discard by the network's mean value after every possible next draw.

    That mean is exact, so the agent uses no chance. All other moves are those of `selfplay`.
    """

    def __init__(self, variant: str, seed: int | None = 0) -> None:
        super().__init__(variant, seed)
        self._network = make("selfplay", variant)

    def estimate_value(self, observation: Array, action_mask: Array) -> Array | None:
        return self._network.estimate_value(observation, action_mask)

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        policy = self._network.probabilities(observation, action_mask)
        moves = np.argsort(-policy * (GROUP_OF == DISCARD), kind="stable")[:, :_MOST_CANDIDATES]
        chances = np.take_along_axis(policy, moves, axis=1) * (GROUP_OF[moves] == DISCARD)
        actions, seen = policy.argmax(axis=1), self.spec.view(observation)
        is_open = (actions == moves[:, 0]) & (chances[:, 1] >= _LEAST_CHANCE)
        can_draw = (seen["stock_size"] > 0) & (seen["rounds_left"] > 1)
        is_open &= can_draw & (seen["hand_sizes"][:, 0] > 1)
        for group in by_options(self.spec, observation):
            waiting = group[is_open[group]]
            for start in range(0, len(waiting), _ROWS_AT_ONCE):
                rows = waiting[start : start + _ROWS_AT_ONCE]
                worth = self._worth(observation[rows], moves[rows], chances[rows])
                actions[rows] = moves[rows, worth.argmax(axis=1)]
        return np.asarray(actions)

    def _worth(self, observations: Array, moves: Array, chances: Array) -> Array:
        rows, ranks = np.nonzero(chances >= _LEAST_CHANCE)
        seen, cards = self.spec.view(observations)[rows], moves[rows, ranks] - FIRST_ACTION[DISCARD]
        lateness = np.minimum(seen["discards"].sum(axis=1) / seen["players"] / 4, 1.5)
        trust = _TRUST + (_TRUST_LATER - _TRUST) * lateness
        known: Any = (seen["known"][:, 1, :JOKER] > 0) @ (1 << np.arange(NATURALS))
        gifts = (partners(known) >> cards & 1) + (completers(known) >> cards & 1)
        worth = np.full(moves.shape, -np.inf)
        worth[rows, ranks] = (
            SCALE * self._after_drawing(observations[rows], moves[rows, ranks])
            + trust * np.log(chances[rows, ranks])
            + _SHED * lateness * _PENALTIES[cards]
            - _GIFT * gifts
        )
        return worth

    def _after_drawing(self, observations: Array, discards: Array) -> Array:
        """The mean value if each observer made its discard and then drew again at once."""
        seen = self.spec.view(observations)
        stock = 2 - seen["hand"] - seen["table"] - seen["discards"] - seen["known"][:, 1:].sum(1)
        is_refilled = seen["recycled"].any(axis=1, keepdims=True)
        stock = np.where(is_refilled, np.minimum(stock, seen["recycled"]), stock)
        rows, cards = np.nonzero(stock)

        batch = BatchEnv.from_observations(self.variant, observations)
        batch.step(discards)
        games = batch.kernel_states()
        games["player"], games["was_opened"] = seen["seat"], seen["opened"][:, 0]
        batch.current()
        batch = batch.copies(rows)
        games = batch.kernel_states()
        games["stock"][np.arange(len(rows)), games["stock_size"] - 1] = cards
        step = batch.step(np.full(len(rows), DRAW))
        values = self._network.estimate_value(step.observation, step.action_mask)
        return np.asarray(np.bincount(rows, values * stock[rows, cards]) / stock.sum(axis=1))
