"""The observation and action spaces of each game."""

import functools
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rummy_env._util.dtypes import as_observation
from rummy_env._util.files import printable
from rummy_env.cards import cards_in, foreign_letter, words
from rummy_env.kernels.bitboards import CARDS, NATURALS, RANKS, SUITS
from rummy_env.kernels.deck import TWO_DECKS
from rummy_env.kernels.dispatch import bind
from rummy_env.kernels.interpreted import interpreted
from rummy_env.kernels.jit import Array, for_types_of, thread_scratch
from rummy_env.kernels.layout import Section, record_type, sections
from rummy_env.kernels.slices import QUICK, slices
from rummy_env.variant import MAX_ROUNDS, Action, Variant, find_variant

__all__ = ["Section", "Spec", "spec"]


class _ThisThread(threading.local):
    """A `thread_scratch` that takes no call to reach."""

    def __init__(self, scratch: np.dtype[Any]) -> None:
        self.work = thread_scratch(scratch)


class Spec:
    """The observation and action spaces of one game, which do not depend on its options.

    Get one from `spec`.
    """

    def __init__(self, rules: Variant) -> None:
        fields, groups, game_type = rules.fields, rules.groups, rules.record
        self.variant, self.version, self.env_id = rules.key, rules.version, rules.env_id
        self.fields = sections((field.name, field.shape, field.doc) for field in fields)
        self.action_groups = sections((g.name, (len(g.actions),), g.doc) for g in groups)
        self.actions: tuple[Action, ...] = tuple(a for group in groups for a in group.actions)
        if not all(isinstance(action, Action) for action in self.actions):
            raise ValueError(f"each action of {rules.key} must be an Action, as Action.of gives")
        self.action_names = tuple(action.name for action in self.actions)
        self.num_actions = len(self.actions)
        self.kind_names = tuple(sorted({action.kind for action in self.actions}))
        self.action_kinds = np.array([self.kind_names.index(a.kind) for a in self.actions])
        self.action_kinds.flags.writeable = False

        highs = [np.broadcast_to(field.high, field.shape).ravel() for field in fields]
        self.observation_high = np.concatenate(highs).astype(np.int8)
        self.observation_size = len(self.observation_high)
        hands = np.tile(self.observation_high[:CARDS], game_type["hands"].shape)
        stock = np.full(game_type["stock"].shape, NATURALS + 1)
        self.state_high = np.concatenate([self.observation_high, hands, stock]).astype(np.int8)
        self.state_size = len(self.state_high)
        self.observation_high.flags.writeable = self.state_high.flags.writeable = False

        self._observation_type = record_type(fields)
        self._state_type = np.dtype(
            [
                *self._observation_type.descr,
                ("hands", "i1", hands.reshape(-1, CARDS).shape),
                ("stock", "i1", stock.shape),
            ]
        )
        self._rules, self._entries = rules, bind(rules.env_id, rules.kernels, groups)
        self._thread = _ThisThread(rules.scratch)
        self.plane_names = tuple(rules.planes(np.zeros(1, self._observation_type)))
        if rules.deck != TWO_DECKS:
            _check_deal(self)

    def view(self, observation: Array) -> Array:
        """Access one or many observations by field name: `spec.view(observation)["hand"]`."""
        rows = np.ascontiguousarray(as_observation(observation))
        if rows.shape[-1] != self.observation_size:
            raise ValueError(
                f"an observation of {self.env_id} has {self.observation_size} values, "
                f"not {rows.shape[-1]}"
            )
        return rows.view(self._observation_type)[..., 0]

    def planes(self, observation: Array, names: Sequence[str] | None = None) -> Array:
        """Card counts by suit and rank, of shape (..., channels, 4, 13).

        The channels are `plane_names`, or those of them that `names` lists.
        """
        by_name = self._rules.planes(self.view(observation))
        planes = np.stack([by_name[name] for name in names or by_name], axis=-2)
        return planes.reshape(*planes.shape[:-1], SUITS, RANKS)

    def view_state(self, state: Array) -> Array:
        """Access one or many results of `state()` by field name.

        The fields are those of the observation of the seat to move, plus "hands" and "stock".
        "hands" has 53 card counts per seat, starting with the seat to move. "stock" lists each
        card's index plus one, top first, padded with zeros.
        """
        rows = np.ascontiguousarray(state, np.int8)
        if rows.shape[-1] != self.state_size:
            raise ValueError(
                f"a state of {self.env_id} has {self.state_size} values, not {rows.shape[-1]}"
            )
        return rows.view(self._state_type)[..., 0]

    @functools.cached_property
    def _advance_one(self) -> Any:
        """Looking at the arguments' types would take longer than most steps."""
        games, row = np.zeros(1, self._rules.record), np.zeros(1, np.int8)
        return for_types_of(self._entries.advance_one, games, 0, self._thread.work, row, row)

    @functools.cached_property
    def _indices(self) -> dict[str, int]:
        return {" ".join(words(name)): index for index, name in enumerate(self.action_names)}

    def action_index(self, name: str) -> int:
        """The index of the action with that name. An unknown name raises ValueError."""
        verb, *rest = words(name) or [""]
        indices, rules = self._indices, self._rules
        index = indices.get(" ".join([verb, *rest]))
        if index is None:
            index = indices.get(" ".join([verb, *rules.wording.spelled(verb, rest)]))
        if index is None:
            raise ValueError(
                f"'{printable(name, 60)}' is not an action of {self.variant}"
                f"{foreign_letter(name)}: write, for example, {rules.wording.examples}"
            )
        return index

    def __reduce__(self) -> tuple[Any, ...]:
        return spec, (self.env_id,)

    def __repr__(self) -> str:
        return f"<Spec {self.env_id}: {self.observation_size} inputs, {self.num_actions} actions>"


def spec(variant: str) -> Spec:
    """The spaces of a game, given by name or versioned id."""
    return _spec(find_variant(variant))


_spec = functools.cache(Spec)


def _check_deal(spaces: Spec) -> None:
    """Kernels check no bounds, so deal once in plain Python, and count the cards."""
    rules = spaces._rules
    game = blank_games(spaces, {k: x.default for k, x in rules.options.items()}, 1)[0]
    try:
        interpreted(rules.kernels.start)(game)
    except IndexError:
        raise ValueError(f"{rules.key} deals more cards than its record has room for") from None
    cards = [card for hand in game["hands"].tolist() for card in cards_in(*hand)]
    for pile in ("stock", "discards"):
        cards += game[pile][: game[f"{pile}_size"]].tolist()
    if (np.bincount(cards, minlength=CARDS) > rules.deck.counts(game["jokers"])).any():
        raise ValueError(f"{rules.key} deals cards that its deck lacks: use piles.deal_from")


def blank_games(spaces: Spec, options: Mapping[str, Any], count: int) -> Array:
    """States that hold the options and are yet to be dealt."""
    blank = _blank_game(spaces, *options.items())
    rows = np.empty((count, len(blank)), np.uint8)  # As records, numpy would copy field by field.
    for part in slices(count, QUICK):
        rows[part] = blank
    return np.ndarray(count, spaces._rules.record, rows)


@functools.lru_cache(64)
def _blank_game(spaces: Spec, *options: tuple[str, Any]) -> Array:
    game, settings = np.zeros(1, spaces._rules.record), {"jokers": spaces._rules.jokers}
    settings["max_rounds"] = MAX_ROUNDS.allowed[-1]  # For a game that has no such option.
    settings |= dict(options, reward_is_score=("reward", "score") in options)
    for name in settings.keys() & (game.dtype.names or ()):
        game[name] = settings[name]
    return game.view(np.uint8)
