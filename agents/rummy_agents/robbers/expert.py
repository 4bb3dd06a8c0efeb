"""The `expert` of Robbers' Rummy: two networks, each where it is best, and one rule."""

from typing import Any

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.networks.ties import likeliest
from rummy_agents.reference import make
from rummy_agents.search.expectimax import looking_ahead
from rummy_env.kernels.jit import Array
from rummy_env.robbers.actions import GROUP_OF, PLAY

_DUMPED = 8
"""A seat with so many cards fewer than a hoarder has laid all that it could."""
_SECOND_OPINION, _TINY = 0.5, 1e-30
_LEAST_CHANCE, _TRUST = 1e-4, 0.001  # Of a discard; and the reward for a unit of its logarithm.


class ExpertPolicy(Agent):
    """Reads the field from the hand sizes, and never lets seats that have not laid block the game.

    Among hoarders, the endgame is a race in which all lay as little as they can. There `ppo` and
    `selfplay` decide together, and `selfplay` plays the rest.
    """

    plays_likeliest, value_reward = True, "win"

    def __init__(self, variant: str, seed: int | None = 0) -> None:
        super().__init__(variant, seed)
        self._general, self._racer = make("selfplay", variant), make("ppo", variant)

    def estimate_value(self, observation: Array, action_mask: Array, context: Any = None) -> Any:
        return self._general.estimate_value(observation, action_mask)

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        return likeliest(self.action_probabilities(observation, action_mask))

    def action_probabilities(self, observation: Array, action_mask: Array) -> Array:
        seen, logits = self.spec.view(observation), np.zeros(action_mask.shape)
        sizes, players, has_pile = seen["hand_sizes"], seen["players"], seen["discard_pile"] != 0
        behind = sizes[:, 0] - np.where(sizes > 0, sizes, 127)[:, 1:].min(axis=1)
        is_late = (seen["stock_size"] == 0) & ~has_pile
        is_race = is_late & (players > 2) & (behind < _DUMPED) & (seen["opening_points"] == 0)
        is_first, has_drawn = ~seen["opened"][:, 1:].any(axis=1), seen["has_drawn"] != 0
        is_race &= ~(is_first & has_drawn)  # Nobody has yet had the chance to dump.
        has_choice = np.count_nonzero(action_mask, axis=1) > 1
        for agent, weights in (
            (self._general, np.where(is_race, _SECOND_OPINION, 1)),
            (self._racer, is_race),
        ):
            if (rows := has_choice & (weights > 0)).any():
                chances = agent.probabilities(observation[rows], action_mask[rows])
                logits[rows] += weights[rows, None] * np.log(chances + _TINY)

        # If nobody else has ever laid, all may pass, so this turn must take the lead. Of two who
        # tie, the first waits all the same: against any other opponent that is much better.
        may_wait = (players == 2) & (behind == 0) & (seen["passes"] == 0) & (seen["has_laid"] == 0)
        is_alone = is_first & ~has_drawn
        plays = (action_mask != 0) & (GROUP_OF == PLAY)
        must_lay = is_late & is_alone & (behind >= 0) & ~may_wait & plays.any(axis=1)
        allowed = np.where(must_lay[:, None], plays, action_mask)
        policy = np.where(allowed, np.exp(logits), 0)
        return np.asarray(policy / policy.sum(axis=1, keepdims=True))


class ExpertAgent(Agent):
    """Plays `ExpertPolicy`, but looks one draw ahead to discard."""

    value_reward = "win"

    def __init__(self, variant: str, seed: int | None = 0) -> None:
        super().__init__(variant, seed)
        self._policy = ExpertPolicy(variant)

    def estimate_value(self, observation: Array, action_mask: Array, context: Any = None) -> Any:
        return self._policy.estimate_value(observation, action_mask)

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        policy = self._policy.action_probabilities(observation, action_mask)
        return looking_ahead(self._policy, observation, policy, _LEAST_CHANCE, _bonus)


def _bonus(observations: Array, discards: Array, chances: Array) -> Array:
    return np.asarray(_TRUST * np.log(chances))
