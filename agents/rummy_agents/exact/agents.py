"""Agents that look their probabilities up by information state."""

import functools

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.exact.strategies import cfr_plus
from rummy_agents.exact.tree import Tree, tree_of
from rummy_env.game.from_observation import observed_options
from rummy_env.kernels.jit import Array
from rummy_env.variant import find_variant
from rummy_env.variant.restoring import fields_of

_FEW_STATES = 100_000


class TabularAgent(Agent):
    """Samples from a strategy, which has a probability for each sequence of a game's tree."""

    def lookup(self, observation: Array) -> tuple[Tree, Array]:
        """The tree and the strategy for the game in which a seat has this observation."""
        raise NotImplementedError

    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        bounds = self.action_probabilities(observation, action_mask).cumsum(axis=1)
        draws = self.rng.random((len(bounds), 1)) * bounds[:, -1:]
        return np.asarray((bounds > draws).argmax(axis=1))

    def action_probabilities(self, observation: Array, action_mask: Array) -> Array:
        chances, left = np.zeros(action_mask.shape), np.arange(len(action_mask))
        while len(left):  # The rows may come from games with different options.
            tree, strategy = self.lookup(observation[left[0]])
            states = tree.find(observation[left])
            if states[0] < 0:
                rules = ", ".join(f"{name}={value!r}" for name, value in tree.options.items())
                raise ValueError(f"no decision of {self.variant} with {rules} has this observation")
            rows, states, left = left[states >= 0], states[states >= 0], left[states < 0]
            legal = tree.masks[states]
            if not np.array_equal(legal != 0, action_mask[rows] != 0):
                raise ValueError("a mask is not the one that belongs to its observation")
            chances[rows] = legal * strategy[tree.starts[states, None] + legal.cumsum(axis=1) - 1]
        return chances


class StrategyAgent(TabularAgent):
    """Plays one given strategy, under the options for which that was made."""

    def __init__(self, tree: Tree, strategy: Array, seed: int | None = 0) -> None:
        super().__init__(tree.spec.variant, seed)
        self.options, self.strategy = tree.options, strategy  # The tree is too large to copy.

    def lookup(self, observation: Array) -> tuple[Tree, Array]:
        return tree_of(self.variant, **self.options), self.strategy


class EquilibriumAgent(TabularAgent):
    """Plays a Nash equilibrium, which CFR+ finds on first use, once in each process."""

    def lookup(self, observation: Array) -> tuple[Tree, Array]:
        seen = fields_of(self.spec.view(observation))
        tree = tree_of(self.variant, **observed_options(find_variant(self.variant), seen))
        return tree, _equilibrium(tree)


@functools.cache
def _equilibrium(tree: Tree) -> Array:
    """An iteration costs so little in a small tree that it can be solved more closely."""
    return cfr_plus(tree, nash_conv=1e-6 if len(tree.seats) < _FEW_STATES else 5e-4)
