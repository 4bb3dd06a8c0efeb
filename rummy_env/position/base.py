"""The read-only part of `Game`: its position, observations and history."""

import copy
from typing import Any, Self

import numpy as np

from rummy_env._util.checks import whole_number
from rummy_env.cards import ALL_CARDS, Card, cards_in
from rummy_env.context import DEFAULT_LENGTH, Context
from rummy_env.history import MAX_LENGTH, action_events, fresh_keys, turned
from rummy_env.kernels.dispatch import DEAL, REFRESH
from rummy_env.kernels.interpreted import Fields
from rummy_env.kernels.jit import Array, Struct
from rummy_env.kernels.piles import TRUNCATED
from rummy_env.melds import Meld
from rummy_env.position.written import set_position
from rummy_env.spaces import Spec, blank_games
from rummy_env.variant import Table

_ONLY = np.zeros(1, np.int64)


class Position:
    """The cards, observations and history of one game. `Game` is the class to create."""

    current_player: int
    """The seat to move."""
    is_over: bool
    start: dict[str, Any] | None
    """The seed and position from which `history` replays, or None if they are unknown."""
    _whole = True
    """Whether `_steps` goes back to the game's beginning."""
    _trail: tuple[bytes, bytes] | None = None
    """The events of the first steps and the record after them; None stands for `start`."""

    def _prepare(self, spaces: Spec, options: dict[str, Any], seed: int) -> None:
        self._spec, self._options = spaces, options
        self._games = blank_games(spaces, options, 1)
        self._games["seed"] = seed
        self._steps: list[tuple[int, int]] = []
        self._keys = [0] * options["players"]  # A seat gets its key when that is first asked for.
        self._parents = [(0, 0)] * options["players"]  # Each is a key and a time.
        self.start = {"seed": seed, "position": None}
        self._shown: Table = [], []
        self._observation = np.empty(spaces.observation_size, np.int8)
        self._mask = np.empty(spaces.num_actions, np.int8)

    def _begin(self, given: dict[str, Any] | None) -> None:
        """Deal, or set up the position that is given."""
        if given is not None:
            position, melds = set_position(self._spec, self._options, self._games, given)
            self.start, self._shown = {"seed": self.seed, "position": position}, (melds, [])
        self._advance(DEAL if given is None else REFRESH)

    def _advance(self, action: int) -> None:
        self.current_player, self.is_over = self._spec._advance_one(
            self._games, action, self._spec._thread.work, self._observation, self._mask
        )

    def _rewound(self, steps: int) -> Self | None:
        """The cards as they lay after the first `steps` actions, if the start is known."""
        if self.start is None:
            return None
        game = copy.copy(self)
        game._prepare(self._spec, self._options, self.start["seed"])
        game._trail = None
        game._begin(self.start["position"])
        for _, action in self._steps[:steps]:
            game._advance(action)
        return game

    @property
    def _record(self) -> Struct:
        return Fields(self._games[0])

    def _field(self, name: str) -> Any:
        return self._games[name][0].tolist()

    def _seat(self, player: int | None) -> int:
        if player is None:
            return self.current_player
        return whole_number("player", player, 0, self._options["players"] - 1)

    @property
    def variant(self) -> str:
        return self._spec.variant

    @property
    def options(self) -> dict[str, Any]:
        """Every rule option, defaults included."""
        return dict(self._options)

    @property
    def players(self) -> int:
        return int(self._options["players"])

    @property
    def seed(self) -> int:
        return int(self._field("seed"))

    @property
    def turn(self) -> int:
        """The number of turns completed."""
        return int(self._field("turn"))

    @property
    def opened(self) -> tuple[bool, ...]:
        """Whether each seat has made its opening."""
        return tuple(map(bool, self._field("opened")[: self.players]))

    def hand(self, player: int | None = None) -> list[Card]:
        """A seat's cards, sorted by suit and rank. The default is the seat to move."""
        cards = cards_in(*self._field("hands")[self._seat(player)])
        if self._seat(player) == self.current_player:
            for card in self._spec._rules.in_transit(self._record):
                cards.remove(card)
        return cards

    @property
    def stock(self) -> list[Card]:
        """The stock, top first. It is hidden from every seat."""
        return self._pile("stock")

    @property
    def discards(self) -> list[Card]:
        """The discard pile, top first."""
        return self._pile("discards")

    def _pile(self, name: str) -> list[Card]:
        return [ALL_CARDS[card] for card in self._field(name)[: self._field(f"{name}_size")]][::-1]

    @property
    def table(self) -> list[Meld]:
        """The melds on the table.

        In Robbers' Rummy this is one valid arrangement, which stays close to the previous one.
        """
        return list(self._arranged()[0])

    @property
    def loose(self) -> list[Card]:
        """The cards that were played but are not in a meld yet."""
        return list(self._arranged()[1])

    def _arranged(self) -> Table:
        self._shown = self._spec._rules.table(self._record, self._shown)
        return self._shown

    @property
    def truncated(self) -> bool:
        """Whether the game was stopped by `max_rounds`."""
        return bool(self._field("status") == TRUNCATED)

    @property
    def rummy(self) -> bool:
        """Whether a game of Double Rummy was won in one turn, which doubles the scores."""
        return bool(self._spec._rules.rummies(self._games)[0])

    @property
    def scores(self) -> Array:
        """Each seat's score. It is zero until the game ends."""
        return self._results()[0]

    @property
    def rewards(self) -> Array:
        """Each seat's reward. It is zero until the game ends."""
        return self._results()[1]

    @property
    def winners(self) -> tuple[int, ...]:
        """The seats that won. It is empty until the game ends."""
        return tuple(np.flatnonzero(self._results()[2]).tolist())

    def _results(self) -> tuple[Array, Array, Array]:
        scores, rewards = np.zeros((2, 1, self.players))
        winners = np.zeros((1, self.players), bool)
        self._spec._entries.score_games(self._games, _ONLY, scores, rewards, winners)
        return scores[0], rewards[0], winners[0]

    def observation(self, player: int | None = None) -> Array:
        """A seat's observation. The default is the seat to move."""
        if player is None or self._seat(player) == self.current_player:
            return self._observation.copy()
        rows = np.zeros((1, self._spec.observation_size), np.int8)
        self._spec._entries.observe_seats(self._games, _ONLY, np.array([player], np.int64), rows)
        return rows.reshape(-1)

    def action_mask(self, player: int | None = None) -> Array:
        """A seat's mask, with 1 for each legal action. It is all zeros out of turn."""
        if player is None or self._seat(player) == self.current_player:
            return self._mask.copy()
        return np.zeros_like(self._mask)

    def state(self) -> Array:
        """The full state, including the hidden cards. `Spec.view_state` gives its fields."""
        rows = np.zeros((1, self._spec.state_size), np.int8)
        self._spec._entries.reveal_games(self._games, _ONLY, self._spec.observation_size, rows)
        return rows.reshape(-1)

    @property
    def history(self) -> list[tuple[int, int]]:
        """The seat and action of every step."""
        if not self._whole:
            raise ValueError(
                "this game's earlier steps are unknown: it was copied from a batch that did not "
                "keep them all, so give BatchEnv a history= as long as its games"
            )
        return self._steps

    def public_history(self, player: int | None = None, *, length: int | None = None) -> Array:
        """One int8 row per action, oldest first, with seats relative to `player`.

        With `length`, it returns that many of the latest rows, zero-padded in front.
        """
        seat, events = self._seat(player), self._events()
        size = len(events) if length is None else whole_number("length", length, 0, MAX_LENGTH)
        return turned(events, seat, self.players, size)

    def context(self, player: int | None = None, *, length: int = DEFAULT_LENGTH) -> Context:
        """The `Context` that an agent with memory gets with `observation(player)`."""
        seat = self._seat(player)
        parent, parent_time = self._parents[seat]
        numbers = np.array([self._key(seat), parent, len(self._steps), parent_time], np.int64)
        return Context(self.public_history(seat, length=length), *numbers)

    def _key(self, seat: int) -> int:
        if not self._keys[seat]:
            self._keys[seat] = int(fresh_keys(1)[0])
        return int(self._keys[seat])

    def _lineage(self) -> list[tuple[int, int]]:
        """The parents of a copy: for each seat, the latest key that an agent may have seen."""
        seats = zip(self._keys, self._parents, strict=True)
        return [(key, len(self._steps)) if key else parent for key, parent in seats]

    def _events(self) -> Array:
        """Events are found when asked for, by playing the steps since the last time once more."""
        steps, entries = self.history, self._spec._entries
        if self._trail is None:
            first = self._rewound(0)
            assert first is not None, "a game without a start is given its trail"
            self._trail = b"", first._games.tobytes()
        known, state = self._trail
        if new := steps[len(known) // 8 :]:
            games = np.frombuffer(bytearray(state), self._spec._rules.record)
            ring, count = np.zeros((1, len(new)), np.int64), np.zeros(1, np.int64)
            room = self._spec._thread.work, self.observation(), self.action_mask()
            for left, (_, action) in enumerate(new, 1 - len(new)):
                templates = action_events(self._spec)
                entries.log_events(games, _ONLY, np.array([action]), templates, ring, count)
                if left:
                    entries.advance_one(games, action, *room)
            known += ring.tobytes()
            self._trail = known, self._games.tobytes()
        return np.frombuffer(bytearray(known), np.int64)

    def _cut_loose(self, events: Array | None) -> None:
        """The cards no longer follow from `start`. These events, if any are known, led here."""
        self.start, self._whole = None, events is not None
        self._trail = None if events is None else (events.tobytes(), self._games.tobytes())

    def _begin_history_if_unknown(self) -> None:
        if not self._whole:
            self._steps = []
            self._cut_loose(np.zeros(0, np.int64))

    def legal_actions(self) -> list[int]:
        """The indices of the legal actions of the seat to move."""
        return list(self._mask.nonzero()[0].tolist())

    def action_name(self, action: int) -> str:
        return self._spec.action_names[whole_number("action", action, 0, len(self._mask) - 1)]

    def __getstate__(self) -> dict[str, Any]:
        """A copy has keys of its own, so playing it changes no agent's memory of this game."""
        keys = {"_keys": [0] * len(self._keys), "_parents": self._lineage()}
        return {**self.__dict__, "_games": self._games.tobytes(), **keys}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._games = np.frombuffer(bytearray(state["_games"]), self._spec._rules.record)
        self._observation, self._mask = self._observation.copy(), self._mask.copy()
        self._steps = list(self._steps)
