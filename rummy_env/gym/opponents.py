"""Who sits beside the learner in each game of an env."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rummy_env._util.plugins import plugin
from rummy_env.kernels.jit import Array


class Opponents:
    """A pool to draw from, or an order of seats. `lineup` builds the agents and asks them."""

    def __init__(self, variant: str, games: int, rules: dict[str, Any], mixed_tables: bool) -> None:
        if not isinstance(mixed_tables, bool | np.bool_):
            raise ValueError(f"mixed_tables must be True or False, not {mixed_tables!r}")
        self.lineup = plugin("lineup")(variant, games, rules["players"])
        self._rules, self._players, self._mixed_tables = rules, rules["players"], mixed_tables
        self._order: Array | None = None  # By the number of seats after the learner.
        self._names: list[Any] = []

    def set_pool(self, pool: Any, rng: np.random.Generator) -> None:
        """Take one agent, a list of equally likely ones, or a mapping from agents to shares."""
        self.lineup.set_pool(pool, rng, self._rules)
        self._order = None
        references = self.lineup.references
        self._names = [each.stored() if each.can_be_stored else each.code() for each in references]

    def set_pool_or_order(self, opponents: Any, rng: np.random.Generator) -> None:
        """As `set_pool`, but a list without shares names each seat after the learner's."""
        if not isinstance(opponents, list | tuple) or any(map(_has_share, opponents)):
            self.set_pool(opponents, rng)
            return
        if len(opponents) != self._players - 1:
            raise ValueError(
                f"{self._players} players need one opponent, a list of {self._players - 1} in turn "
                f"order, or a mapping from opponents to shares; this list has {len(opponents)}"
            )
        if not self._mixed_tables:
            raise ValueError("mixed_tables=False is for shares, but a list names every seat")
        self.set_pool(opponents, rng)
        self._order = np.array([self.lineup.OWN, *self.lineup.add(opponents, rng, self._rules)])

    def sit_down(self, games: Array, learners: Array, rng: np.random.Generator) -> None:
        """Fill the other seats of these new games."""
        if self._order is None:
            self.lineup.draw(games, rng, learners, self._mixed_tables)
        else:
            after = (np.arange(self._players) - learners[:, None]) % self._players
            self.lineup.sitters[games] = self._order[after]

    def named(self, sitters: Array, learner: int) -> list[Any]:
        """One game's opponents in turn order after the learner, as text if they were named so."""
        numbers = sitters.tolist()
        return [self._names[number] for number in numbers[learner + 1 :] + numbers[:learner]]


def _has_share(entry: object) -> bool:
    return isinstance(entry, Mapping) and "share" in entry
