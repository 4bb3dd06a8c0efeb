"""Who sits where in a batch of games, and asking them for their moves."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rummy_agents.agent import Agent
from rummy_agents.checks import AnswerError
from rummy_agents.reference import Mixture, Reference
from rummy_env.context import Context
from rummy_env.kernels.jit import Array

__all__ = ["Lineup", "choose", "contexts"]

Rules = Mapping[str, Any]
SELF = "self"
_FEW = 8  # Trying each of so many agents is quicker than finding out which have rows.


def choose(
    agents: Sequence[Agent],
    movers: Array,
    observations: Array,
    masks: Array,
    context: Callable[..., Context],
) -> Array:
    """An action for each row, from one call to each agent that has rows.

    Args:
        agents: As `make` returns them.
        movers: For each row an index into `agents`. A negative one gets the first legal action.
        observations: One row for each decision.
        masks: The same for the action masks.
        context: Is called as `context(rows, length=...)`, for agents that want one.
    """
    actions: Array = masks.view(bool).argmax(axis=1)
    numbers = range(len(agents)) if len(agents) <= _FEW else np.unique(movers[movers >= 0]).tolist()
    for number in numbers:
        (rows,) = (movers == number).nonzero()
        if not len(rows):
            continue
        seen = observations.take(rows, axis=0), masks.take(rows, axis=0), partial(context, rows)
        try:
            actions[rows] = agents[number].act(*seen)
        except AnswerError as error:
            error.row = int(rows[error.row])
            raise
    return actions


def contexts(context: Callable[..., Context], games: Array) -> Callable[..., Context]:
    """What `choose` needs, from a batch's `context` method and the game of each row."""
    return lambda rows, length: context(envs=games[rows], length=length)


class Lineup:
    """The opponents in each seat of many games, drawn from pools that may change meanwhile.

    An agent is built once and kept while it is in a pool or in a game, so it keeps what it knows.
    With `has_self`, "self" in a pool stands for the caller, whose seats are not asked.
    """

    OWN = -1

    def __init__(self, variant: str, num_games: int, seats: int, has_self: bool = False) -> None:
        self.variant, self._has_self = variant, has_self
        self.sitters = np.full((num_games, seats), self.OWN)
        """For each game and seat an index into `agents`, or `OWN`. New pools renumber them."""
        self.agents: list[Agent] = []
        self.references: list[Reference] = []
        self._made: list[tuple[Hashable, Rules]] = []  # What each agent was built from.
        self._pools: list[tuple[Mixture, Array]] = []  # With each member's index into `agents`.
        self._pool_of = np.zeros(num_games, np.int64)

    @property
    def history_length(self) -> int:
        """The number of events that the games must keep for these agents."""
        return max((agent.history_length for agent in self.agents), default=0)

    def set_pool(self, opponents: Any, rng: np.random.Generator, rules: Rules) -> None:
        """Set what `draw` draws from: anything that `Mixture.parse` takes. Files are read now."""
        self.set_pools([(opponents, rules)], 0, rng)

    def set_pools(
        self, pools: Sequence[tuple[Any, Rules]], pool_of: ArrayLike, rng: np.random.Generator
    ) -> None:
        """Set several pools, each with its rule options, and the index of each game's pool."""
        mixtures = [(Mixture.parse(opponents), rules) for opponents, rules in pools]
        self._pools = [
            (mixture, np.array([self._number(member, rules, rng) for member in mixture]))
            for mixture, rules in mixtures
        ]
        self._pool_of[:] = pool_of
        self._drop_unused()

    def draw(
        self, games: Array, rng: np.random.Generator, own: ArrayLike, mixed_tables: bool = True
    ) -> None:
        """Seat opponents in these games, one drawn for each seat or else one for each game.

        `own` is the caller's seat in each game.
        """
        for place, (mixture, numbers) in enumerate(self._pools):
            rows = games[self._pool_of[games] == place]
            drawn = mixture.draw(rng, len(rows), self.sitters.shape[1], mixed_tables)
            self.sitters[rows] = numbers[drawn]
        self.sitters[games, np.asarray(own)] = self.OWN

    def add(self, opponents: Sequence[Any], rng: np.random.Generator, rules: Rules) -> Array:
        """Build agents that no pool has, and return the indices to write into `sitters`."""
        return np.array([self._number(Reference.parse(x), rules, rng) for x in opponents])

    def restart(self, rng: np.random.Generator) -> None:
        """Build every agent again, with seeds from `rng`. A user's object stays as it is."""
        # The pools' members come first, so that their seeds do not depend on earlier pools.
        pooled = [number for _, numbers in self._pools for number in numbers.tolist()]
        seeds = np.random.default_rng(rng.integers(2**63))
        for number in dict.fromkeys([*pooled, *range(len(self.agents))]):
            if number != self.OWN:
                rules = self._made[number][1]
                self.agents[number] = self._build(self.references[number], rules, seeds)

    def choose(
        self,
        games: Array,
        players: Array,
        observations: Array,
        masks: Array,
        context: Callable[..., Context],
        asked: Array | None = None,
    ) -> Array:
        """The moves of `players` in `games`. `context` is called with `envs=` and `length=`.

        The caller's own rows, and those that `asked` leaves out, get their first legal action.
        """
        movers = self.sitters[games, players]
        if asked is not None:
            movers = np.where(asked, movers, self.OWN)
        return choose(self.agents, movers, observations, masks, contexts(context, games))

    def _number(self, reference: Reference, rules: Rules, rng: np.random.Generator) -> int:
        if self._has_self and reference.text == SELF:
            return self.OWN
        source = reference.source
        own_rules = tuple(sorted(rules.items())) if source.uses_rules else ()
        stamp: Hashable = reference, source.stamp(self.variant), own_rules
        for number, (known, _) in enumerate(self._made):
            if known == stamp:
                return number
        self.agents.append(self._build(reference, rules, rng))
        self.references.append(reference)
        self._made.append((stamp, rules))
        return len(self.agents) - 1

    def _build(self, reference: Reference, rules: Rules, rng: np.random.Generator) -> Agent:
        return reference.build(self.variant, int(rng.integers(2**31)), **rules)

    def _drop_unused(self) -> None:
        used = np.unique(np.concatenate([self.sitters.ravel(), *(n for _, n in self._pools)]))
        kept = used[used != self.OWN]
        renumbered = np.full(len(self.agents) + 1, self.OWN)  # The last entry is that of `OWN`.
        renumbered[kept] = np.arange(len(kept))
        self.sitters[:] = renumbered[self.sitters]
        self._pools = [(mixture, renumbered[numbers]) for mixture, numbers in self._pools]
        self.agents = [self.agents[number] for number in kept]
        self.references = [self.references[number] for number in kept]
        self._made = [self._made[number] for number in kept]
