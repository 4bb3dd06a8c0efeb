"""The `expert` of Double Rummy: `selfplay`, with a look at every card that it could draw next."""

from typing import Any

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.reference import make
from rummy_agents.search.expectimax import looking_ahead
from rummy_env.american.actions import DISCARD, FIRST_ACTION
from rummy_env.american.moves import SCALE
from rummy_env.kernels.bitboards import JOKER, NATURALS, completers, high_value, partners
from rummy_env.kernels.jit import Array

_LEAST_CHANCE = 0.02
_PENALTIES = np.array([*(high_value(1 << card) for card in range(NATURALS)), 0])

# In points, fitted to playouts against `heuristic`. The last two stand for the round of the others'
# turns, which the look ahead skips.
_TRUST = 0.2  # A unit of the policy's log-probability.
_SHED = 0.5  # A point of penalty that leaves the hand, in round five.
_GIFT = 3.0  # A discard that pairs with a known card of the next player; one that melds, twice.


class ExpertAgent(Agent):
    """Values each likely discard by the network's mean value after every possible next draw.

    That mean is exact, so the agent uses no chance. All other moves are those of `selfplay`.
    """

    value_reward = "score"

    def __init__(self, variant: str, seed: int | None = 0) -> None:
        super().__init__(variant, seed)
        self._network = make("selfplay", variant)

    def estimate_value(self, observation: Array, action_mask: Array, context: Any = None) -> Any:
        return self._network.estimate_value(observation, action_mask)

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        policy = self._network.probabilities(observation, action_mask)
        return looking_ahead(self._network, observation, policy, _LEAST_CHANCE, self._bonus)

    def _bonus(self, observations: Array, discards: Array, chances: Array) -> Array:
        seen, cards = self.spec.view(observations), discards - FIRST_ACTION[DISCARD]
        lateness = np.minimum(seen["discards"].sum(axis=1) / seen["players"] / 4, 1.5)
        known: Any = (seen["known"][:, 1, :JOKER] > 0) @ (1 << np.arange(NATURALS))
        gifts = (partners(known) >> cards & 1) + (completers(known) >> cards & 1)
        points = _TRUST * np.log(chances) + _SHED * lateness * _PENALTIES[cards] - _GIFT * gifts
        return np.asarray(points / SCALE)
