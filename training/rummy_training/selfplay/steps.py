"""What a policy is asked, and what the collector returns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from rummy_agents.networks.inputs import Inputs
from rummy_env.kernels.jit import Array

NO_NEXT = -1
EPISODE = np.dtype([("reward", "f4"), ("length", "i8"), ("win", "f8")])
# A selection of rows has none of these.
_OF_THE_WHOLE = "next", "pending", "episodes", "against", "played_values"


@dataclass(frozen=True, eq=False, repr=False)
class Turn:
    """A batch of decisions for the policy, one row each. It holds no hidden card."""

    observation: Array
    """int8, of shape (n, observation_size)."""
    action_mask: Array
    """bool, of shape (n, num_actions). Every row has at least two legal actions."""
    history: Array
    """The seat's latest public events: int8, of shape (n, history, 8)."""
    key: Array
    """A random int64 that stays the same for one seat of one game."""
    memory: Array
    """The "memory" extra of the seat's previous decision in this game, or zeros at its first."""

    def __len__(self) -> int:
        return len(self.key)


@dataclass(frozen=True, eq=False, repr=False)
class Steps(Turn):
    """Decisions with their results, each seat's in order. `steps[rows]` selects a minibatch."""

    action: Array
    reward: Array
    """What the seat received between this decision and its next one, or the end of the game."""
    done: Array
    """Whether this was the seat's last decision of the game."""
    seat: Array
    game: Array
    """The game's number among all that have been dealt."""
    state: Any
    """With `state=True`, each game's `state()`, which shows the hidden cards. Otherwise None."""
    extras: dict[str, Any]
    """The arrays that the policy returned beside its actions."""
    returns: Any = None
    """With `whole_games=True`, the seat's undiscounted rewards from here on. Otherwise None."""
    next: Any = None
    """The row of the seat's next decision, or -1. Rows from `len(steps)` on are in `pending`."""
    pending: Any = None
    """The decisions that stay in the collector for a later call, as `Steps`."""
    episodes: Any = None
    """The "reward", "length" and "win" share of each of the policy's seats in finished games."""
    against: Any = None
    """By an opponent's label, the `episodes` of the games in which it had a seat."""
    played_values: Any = None
    """A copy of the extra "value", by which `gae` tells whether those of `pending` still fit."""

    @property
    def next_observation(self) -> Array:
        """The seat's observation at its next decision; zeros where `done`."""
        return self._of_next("observation")

    @property
    def next_action_mask(self) -> Array:
        """The seat's mask at its next decision; all False where `done`."""
        return self._of_next("action_mask")

    @property
    def next_state(self) -> Array:
        """The state at the seat's next decision; zeros where `done`."""
        if self.state is None:
            raise ValueError("these steps have no state: make the collector with state=True")
        return self._of_next("state")

    def links(self) -> Array:
        """`next`, or a ValueError for a selection of rows, which has none."""
        if self.next is None:
            raise ValueError("steps[rows] has no links to next decisions: use the whole steps")
        return np.asarray(self.next)

    def _of_next(self, name: str) -> Array:
        links, own = self.links(), getattr(self, name)
        found: Array = own.take(links, axis=0, mode="clip")
        if (later := links >= len(own)).any():
            found[later] = getattr(self.pending, name)[links[later] - len(own)]
        found[links == NO_NEXT] = 0
        return found

    def __getitem__(self, rows: Any) -> "Steps":
        picked: dict[str, Any] = {"extras": {k: x[rows] for k, x in self.extras.items()}}
        for field in fields(self):
            if field.name not in ("extras", *_OF_THE_WHOLE):
                column = getattr(self, field.name)
                picked[field.name] = None if column is None else column[rows]
        return Steps(**picked)

    def __repr__(self) -> str:
        return f"<{self.action.size:,} steps from {len(np.unique(self.game)):,} games>"


def joined(parts: Sequence[Steps]) -> Steps:
    """The steps of several collectors as one batch."""
    if len(parts) == 1:
        return parts[0]
    pendings = [part.pending for part in parts]
    starts = np.cumsum([0, *map(len, [*parts, *pendings])])
    links, pending_links = [], []
    for number, part in enumerate(parts):
        own = starts[number] + np.arange(len(part))
        later = starts[len(parts) + number] + np.arange(len(part.pending))
        places = np.concatenate([own, later, [NO_NEXT]])  # The last entry maps NO_NEXT to itself.
        links.append(places[part.next])
        pending_links.append(places[part.pending.next])
    labels = dict.fromkeys(label for part in parts for label in part.against)
    return replace(
        _rows_of(parts),
        next=np.concatenate(links),
        pending=replace(_rows_of(pendings), next=np.concatenate(pending_links)),
        episodes=np.concatenate([part.episodes for part in parts]),
        against={
            label: np.concatenate([part.against[label] for part in parts if label in part.against])
            for label in labels
        },
    )


def _rows_of(parts: Sequence[Steps]) -> Steps:
    names = [field.name for field in fields(Steps) if field.name not in ("extras", *_OF_THE_WHOLE)]
    columns = {name: _chained([getattr(part, name) for part in parts]) for name in names}
    extras = {name: _chained([part.extras[name] for part in parts]) for name in parts[0].extras}
    return Steps(**columns, extras=extras)


def _chained(columns: Sequence[Any]) -> Any:
    if isinstance(columns[0], Inputs):
        return Inputs(*map(np.concatenate, zip(*columns, strict=True)))
    return None if columns[0] is None else np.concatenate(columns)
