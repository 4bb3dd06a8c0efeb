"""What each game's observations and actions are."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rummy_env._core.boards import CARDS, NATURALS
from rummy_env._core.jit import Array
from rummy_env._core.layout import Field, Group, Section, record_type, sections
from rummy_env.american import actions as american_actions
from rummy_env.american import observation as american_observation
from rummy_env.american import state as american_state
from rummy_env.robbers import actions as robbers_actions
from rummy_env.robbers import observation as robbers_observation
from rummy_env.robbers import state as robbers_state
from rummy_env.robbers import work as robbers_work
from rummy_env.rules import resolve_variant

__all__ = ["Section", "Spec", "spec"]


class Spec:
    """The spaces of one game, which are the same for all its options. Get one from `spec`."""

    version = 0

    def __init__(
        self,
        variant: str,
        fields: Sequence[Field],
        groups: Sequence[Group],
        game_type: np.dtype[Any],
        work_type: np.dtype[Any],
    ) -> None:
        self.variant = variant
        self.env_id = f"{variant}_v{self.version}"
        self.fields = sections((field.name, field.shape, field.doc) for field in fields)
        self.action_groups = sections((g.name, (len(g.actions),), g.doc) for g in groups)
        self.action_names = tuple(name for group in groups for name in group.actions)
        self.num_actions = len(self.action_names)

        highs = [np.broadcast_to(field.high, field.shape).ravel() for field in fields]
        self.observation_high = np.concatenate(highs).astype(np.int8)
        self.observation_size = len(self.observation_high)
        hands = np.tile(self.observation_high[:CARDS], game_type["hands"].shape)
        stock = np.full(game_type["stock"].shape, NATURALS + 1)
        self.state_high = np.concatenate([self.observation_high, hands, stock]).astype(np.int8)
        self.state_size = len(self.state_high)
        self.observation_high.flags.writeable = self.state_high.flags.writeable = False

        self._observation_type = record_type(fields)
        self._game_type = game_type
        self._work_type = work_type

    def view(self, observation: Array) -> Array:
        """One observation or many by field name: `spec.view(observation)["hand"]`."""
        rows = np.ascontiguousarray(observation, np.int8)
        if rows.shape[-1] != self.observation_size:
            raise ValueError(
                f"an observation of {self.env_id} has {self.observation_size} values, "
                f"not {rows.shape[-1]}"
            )
        return rows.view(self._observation_type)[..., 0]

    def __reduce__(self) -> tuple[Any, ...]:
        return spec, (self.env_id,)

    def __repr__(self) -> str:
        return f"<Spec {self.env_id}: {self.observation_size} inputs, {self.num_actions} actions>"


_PARTS = {
    "american": (american_observation, american_actions, american_state, american_state.WORK),
    "robbers": (robbers_observation, robbers_actions, robbers_state, robbers_work.WORK),
}


def spec(variant: str) -> Spec:
    """The spaces of `"american"` or `"robbers"`."""
    return _spec(resolve_variant(variant))


@functools.cache
def _spec(variant: str) -> Spec:
    observation, actions, state, work = _PARTS[variant]
    return Spec(variant, observation.FIELDS, actions.GROUPS, state.GAME, work)


def blank_games(spaces: Spec, options: Mapping[str, Any], count: int) -> Array:
    """States that hold the options and are yet to be dealt."""
    games = np.zeros(count, spaces._game_type)
    settings = {"jokers": american_state.JOKERS, "reward_is_score": options["reward"] == "score"}
    for name, value in {**settings, **options}.items():
        if name in (games.dtype.names or ()):
            games[name] = value
    return games
