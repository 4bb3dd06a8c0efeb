"""The whole tree of a small two-player game in sequence form, found by playing every move.

A *sequence* is one legal action in one information state. With perfect recall it stands for all
the choices that led the seat there, so a strategy is one probability for each sequence.
"""

import functools
import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rummy_env.cards import bag_of
from rummy_env.context import Context
from rummy_env.game import Game
from rummy_env.history import action_events, as_rows
from rummy_env.kernels.dispatch import REFRESH
from rummy_env.kernels.interpreted import Fields
from rummy_env.kernels.jit import Array
from rummy_env.kernels.piles import LIVE
from rummy_env.spaces import Spec, blank_games, spec
from rummy_env.variant import find_variant, resolve_options
from rummy_env.variant.restoring import listed

MOST_CARDS, MOST_ACTIONS, MOST_STATES = 9, 8, 4_000_000
"""Of a game that is enumerated: in its deck, from its deal to its end, and in its tree."""

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, repr=False, eq=False)
class Tree:
    """Information states are numbered so that each comes after the seat's earlier ones."""

    spec: Spec
    options: dict[str, Any]
    numbers: dict[bytes, int]
    """The number of the information state of each observation, in their order."""
    masks: Array
    seats: Array
    events: Array
    """The public history of each information state, padded in front."""
    starts: Array
    """State `i` has the sequences from `starts[i]` up to `starts[i + 1]`. Sequence 0 is empty."""
    parents: Array
    """The seat's last sequence before each state."""
    leaves: Array
    """The two seats' last sequences, for each end of the game at which the payoff is not 0."""
    payoffs: Array
    """Seat 0's payoff at each leaf, times the probability of the cards that lead there."""

    @functools.cached_property
    def _keys(self) -> list[bytes]:
        return list(self.numbers)

    def observations(self, states: Array) -> Array:
        data = bytearray().join(map(self._keys.__getitem__, states.tolist()))
        return np.frombuffer(data, np.int8).reshape(-1, self.spec.observation_size)

    def context(self, states: Array, keys: Array, length: int) -> Context:
        """What an agent with memory gets in these states."""
        latest = self.events[states, -length:]
        rows = as_rows(np.pad(latest, ((0, 0), (length - latest.shape[1], 0))))
        rows[..., 0] ^= self.seats[states, None] * rows.any(axis=2)  # Seats count from the mover.
        return Context(rows, keys)

    def previous(self, states: Array) -> Array:
        """The state of the same seat's decision before each; -1 before its first."""
        return np.searchsorted(self.starts, self.parents[states], "right") - 1

    def find(self, observations: Array) -> Array:
        """The state of each int8 row; -1 if no decision of this game has that observation."""
        return np.array([self.numbers.get(key, -1) for key in _keys(observations)], np.int64)


def is_solvable(variant: str, **options: Any) -> bool:
    """Whether the game is small enough for exact exploitability. This does not build its tree.

    The game must have two players, an observation with perfect recall, at most nine cards, and at
    most eight actions from the deal to the end.
    """
    rules, resolved = find_variant(variant), resolve_options(variant, options)
    cards = rules.deck.size + resolved.get("jokers", rules.jokers)
    is_small = cards <= MOST_CARDS and 0 < (rules.most_actions or 0) <= MOST_ACTIONS
    return is_small and rules.perfect_recall and resolved["players"] == 2


def tree_of(variant: str, **options: Any) -> Tree:
    """The tree of a game that `is_solvable`. It is built once in each process."""
    if not is_solvable(variant, **options):
        raise ValueError(f"{spec(variant).variant} is too large to enumerate")
    return _built(spec(variant), *resolve_options(variant, options).items())


@functools.cache
def _built(spaces: Spec, *options: tuple[str, Any]) -> Tree:
    return _Builder(spaces, dict(options)).build()


def _keys(observations: Array) -> list[bytes]:
    rows = np.ascontiguousarray(observations)
    return list(rows.view(f"V{rows.shape[1]}")[:, 0].tolist())


class _Nodes(NamedTuple):
    """Some positions, and the way to each."""

    records: Array  # as rows of bytes, which numpy copies faster
    chances: Array
    sequences: Array  # each seat's last, as `1 + state * actions + action` until the tree is whole
    events: Array

    def take(self, rows: Array) -> "_Nodes":
        return _Nodes(*(part.take(rows, axis=0) for part in self))


class _Builder:
    """Walks the tree depth first, many positions at a time. Deals and draws are chance nodes."""

    def __init__(self, spaces: Spec, options: dict[str, Any]) -> None:
        self.spec, self.rules, self.options = spaces, spaces._rules, options
        self.is_draw = np.array([action.kind == "draw" for action in spaces.actions])
        self.scale = self.rules.kernels.score_scale if options["reward"] == "score" else 1.0
        self.numbers: dict[bytes, int] = {}
        self.states: list[tuple[Array, ...]] = []
        self.ends: list[tuple[Array, Array]] = []

    def build(self) -> Tree:
        records = self._deals()
        size = len(records)
        sequences, events = np.zeros((size, 2), np.int32), np.zeros((size, 0), np.int64)
        self._step(_Nodes(records, np.full(size, 1 / size), sequences, events), [REFRESH] * size)

        masks, seats, parents, events = map(np.concatenate, zip(*self.states, strict=True))
        compact = np.append(np.int32(0), np.cumsum(masks, dtype=np.int32))
        leaves = np.concatenate([compact[sequences] for sequences, _ in self.ends])
        payoffs = np.concatenate([payoffs for _, payoffs in self.ends])
        starts = 1 + compact[:: self.spec.num_actions]
        states = masks, seats, events, starts, compact[parents]
        return Tree(self.spec, self.options, self.numbers, *states, leaves, payoffs)

    def _games(self, records: Array) -> Array:
        return records.view(self.rules.record)[:, 0]

    def _deals(self) -> Array:
        """All equally likely deals. The order of the stock is left open."""
        sample = Game(self.spec.variant, 0, **self.options)
        cards = listed(self.rules.deck.counts(sample._field("jokers")))
        deals: list[tuple[list[list[int]], list[int]]] = [([], cards)]
        for size in (len(sample.hand(0)), len(sample.hand(1)), len(sample.discards)):
            deals = [
                ([*parts, [rest[n] for n in at]], [c for n, c in enumerate(rest) if n not in at])
                for parts, rest in deals
                for at in itertools.combinations(range(len(rest)), size)
            ]
        games = blank_games(self.spec, self.options, len(deals))
        for game, ((*hands, discards), stock) in zip(games, deals, strict=True):
            game["hands"][:2] = [bag_of(hand) for hand in hands]
            for name, pile in (("stock", stock), ("discards", discards)):
                game[name][: len(pile)], game[f"{name}_size"] = pile, len(pile)
            self.rules.set_position(Fields(game), [])
        return games.view(np.uint8).reshape(len(games), -1)

    def _step(self, nodes: _Nodes, actions: Any) -> None:
        """Take an action in each position, and go on from those in which the game does."""
        size, spaces = len(actions), self.spec
        observations = np.empty((size, spaces.observation_size), np.int8)
        masks = np.empty((size, spaces.num_actions), np.int8)
        seats, status = np.empty(size, np.int64), np.empty(size, np.int8)
        rewards = np.empty((size, 2), np.float32)
        rows = np.arange(size), np.asarray(actions), observations, masks, seats, rewards, status
        games, work = self._games(nodes.records), spaces._thread.work
        spaces._entries.advance(games, 0, size, False, work, rows)

        self._expect(np.abs(rewards[:, 0] + rewards[:, 1]).max() < 1e-6, "it is not zero-sum")
        paid = np.flatnonzero(rewards[:, 0])
        payoffs = nodes.chances[paid] * rewards[paid, 0] * self.scale
        self.ends.append((nodes.sequences[paid], payoffs))
        live = np.flatnonzero(status == LIVE)
        for start in range(0, len(live), _ROWS_AT_ONCE):
            part = live[start : start + _ROWS_AT_ONCE]
            self._branch(nodes.take(part), observations[part], masks[part], seats[part])

    def _branch(self, nodes: _Nodes, observations: Array, masks: Array, seats: Array) -> None:
        """Try every legal action, and for a draw every card of the stock."""
        states = self._number(nodes, observations, masks, seats)
        rows, actions = np.nonzero(masks)
        stock_sizes = self._games(nodes.records)["stock_size"][rows].astype(np.int64)
        outcomes = np.where(self.is_draw[actions], stock_sizes, 1)
        self._expect(outcomes.all(), "it refills its stock")
        depths = np.arange(outcomes.sum()) - np.repeat(np.cumsum(outcomes) - outcomes, outcomes)
        rows, actions, outcomes = (np.repeat(x, outcomes) for x in (rows, actions, outcomes))

        records, chances, sequences, events = nodes.take(rows)
        games, every = self._games(records), np.arange(len(rows))
        moved = np.flatnonzero(depths)
        stock, top = games["stock"], (moved, outcomes[moved] - 1)
        below = moved, top[1] - depths[moved]
        stock[top], stock[below] = stock[below], stock[top]
        sequences[every, seats[rows]] = 1 + states[rows] * self.spec.num_actions + actions
        latest, counts = np.zeros((len(rows), 1), np.int64), np.zeros(len(rows), np.int64)
        templates = action_events(self.spec)
        self.spec._entries.log_events(games, every, actions, templates, latest, counts)
        events = np.hstack([events, latest])
        self._step(_Nodes(records, chances / outcomes, sequences, events), actions)

    def _number(self, nodes: _Nodes, observations: Array, masks: Array, seats: Array) -> Array:
        """The information state of each position. New ones are noted."""
        numbers, known, made = self.numbers, len(self.numbers), nodes.events.shape[1]
        states = np.array([numbers.setdefault(key, len(numbers)) for key in _keys(observations)])
        self._expect(len(numbers) <= MOST_STATES, f"it has over {MOST_STATES:,} information states")
        self._expect(made < MOST_ACTIONS, f"a game can take over {MOST_ACTIONS} actions")
        found, first = np.unique(states, return_index=True)
        new = first[found >= known]
        events = np.pad(nodes.events[new], ((0, 0), (MOST_ACTIONS - made, 0)))
        parents = nodes.sequences[new, seats[new]]
        self.states.append((masks[new], seats[new].astype(np.int8), parents, events))
        return states

    def _expect(self, holds: Any, cause: str) -> None:
        if not holds:
            raise ValueError(f"{self.spec.variant} cannot be enumerated: {cause}")
