"""One game, for people, tests and search."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from rummy_env._core import drive
from rummy_env._core.boards import JOKER
from rummy_env._core.hidden import DEALING
from rummy_env._core.jit import Array
from rummy_env._core.scratch import scratch
from rummy_env._core.table import TRUNCATED, WENT_OUT
from rummy_env._files import printable
from rummy_env.american.actions import ADD, FIRST_ACTION, GROUP_OF
from rummy_env.cards import ALL_CARDS, Card, Cards, cards_in
from rummy_env.melds import Meld
from rummy_env.notation import action_index
from rummy_env.position import as_list, set_position, unpack
from rummy_env.refusals import why_illegal
from rummy_env.robbers.arrange import rearrange
from rummy_env.rules import resolve_options, resolve_seed, whole_number
from rummy_env.spaces import Spec, blank_games, spec

__all__ = ["Game", "IllegalAction"]

_ONLY = np.zeros(1, np.int64)
_FAIR_REDEALS = 2000


class IllegalAction(ValueError):
    """The rules do not allow this action now. The game is unchanged."""


class Game:
    """A game of `"american"` or `"robbers"`, dealt from `seed`, with the rule options given."""

    current_player: int
    """The seat to move."""
    is_over: bool
    history: list[tuple[int, int]]
    """The seat and action of every step."""
    start: dict[str, Any] | None
    """The seed and position from which `history` replays; None if that is unknown."""

    def __init__(self, variant: str, seed: int | None = None, **options: Any) -> None:
        self._prepare(spec(variant), resolve_options(variant, options), resolve_seed(seed))
        self._advance(drive.DEAL)

    @classmethod
    def from_position(
        cls,
        variant: str,
        hands: Sequence[Cards],
        *,
        table: str | Sequence[Cards | Meld] = (),
        stock: Cards = "",
        discards: Cards = "",
        opened: Sequence[bool] | None = None,
        seed: int | None = 0,
        **options: Any,
    ) -> Game:
        """A game in which seat 0 is about to begin a turn.

        Piles are listed top first. Cards not named are shuffled under the stock, and one of them
        starts the discard pile if none is given. By default all have opened if there is a table.
        """
        hands = as_list("hands", hands, '["9C 2D", "KS KH 4D"]')
        resolved = resolve_options(variant, {"players": len(hands), **options})
        if resolved["players"] != len(hands):
            raise ValueError(f"players is {resolved['players']}, but there are {len(hands)} hands")
        game = cls.__new__(cls)
        game._prepare(spec(variant), resolved, resolve_seed(seed))
        given = hands, table, stock, discards, opened
        position, melds = set_position(game._games, game.variant, *given)
        game.start = {"seed": game.seed, "position": position}
        game._shown = melds, []
        game._advance(drive.REFRESH)
        return game

    @classmethod
    def _of_state(cls, spaces: Spec, options: dict[str, Any], games: Array) -> Game:
        game = cls.__new__(cls)
        game._prepare(spaces, options, 0)
        game._games[:] = games
        game.start = None
        game._advance(drive.REFRESH)
        return game

    def _prepare(self, spaces: Spec, options: dict[str, Any], seed: int) -> None:
        self._spec, self._options = spaces, options
        self._games = blank_games(spaces, options, 1)
        self._games["seed"] = seed
        self.history = []
        self.start = {"seed": seed, "position": None}
        self._shown: tuple[list[Meld], list[Card]] = [], []
        self._observation = np.empty(spaces.observation_size, np.int8)
        self._mask = np.empty(spaces.num_actions, np.int8)

    def _advance(self, action: int) -> None:
        work = scratch(self._spec._work_type)
        self.current_player, self.is_over = drive.advance_one[self._spec.variant](
            self._games, action, work, self._observation, self._mask
        )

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
        return tuple(map(bool, self._field("opened")[: self.players]))

    def hand(self, player: int | None = None) -> list[Card]:
        """A seat's cards, by suit and rank; by default those of the seat to move."""
        cards = cards_in(*self._field("hands")[self._seat(player)])
        if self._seat(player) == self.current_player and self.variant == "american":
            for card in self.loose:
                cards.remove(card)
        return cards

    @property
    def stock(self) -> list[Card]:
        """The stock, top first. No seat may see it."""
        return self._pile("stock")

    @property
    def discards(self) -> list[Card]:
        """The discard pile, top first."""
        return self._pile("discards")

    def _pile(self, name: str) -> list[Card]:
        return [ALL_CARDS[card] for card in self._field(name)[: self._field(f"{name}_size")]][::-1]

    @property
    def table(self) -> list[Meld]:
        """The melds. In Robbers' this is one valid arrangement, kept close to the last."""
        if self.variant == "american":
            return [unpack(*meld) for meld in self._field("melds")[: self._field("meld_count")]]
        return list(self._arranged()[0])

    @property
    def loose(self) -> list[Card]:
        """Cards that have been played and lie in no meld yet."""
        if self.variant == "robbers":
            return list(self._arranged()[1])
        pending = self._field("pending")
        group = GROUP_OF[pending]
        card = pending - FIRST_ACTION[group] if group <= ADD else JOKER
        return [ALL_CARDS[card]] if pending else []

    def _arranged(self) -> tuple[list[Meld], list[Card]]:
        """Catch up card by card, so that the result does not depend on when it is asked for."""
        melds, loose = self._shown
        shown, size = sum(map(len, melds)) + len(loose), len(cards_in(*self._field("table")))
        for card in self._field("table_order")[shown:size]:
            loose = [*loose, ALL_CARDS[card]]
            if (arranged := rearrange(melds, loose)) is not None:
                melds, loose = arranged, []
        self._shown = melds, loose
        return self._shown

    @property
    def truncated(self) -> bool:
        """Whether the game was stopped by `max_rounds`."""
        return bool(self._field("status") == TRUNCATED)

    @property
    def rummy(self) -> bool:
        """Whether a game of Double Rummy was won in one turn, which doubles the scores."""
        went_out = self.variant == "american" and self._field("status") == WENT_OUT
        return went_out and not self._field("was_opened")

    @property
    def scores(self) -> Array:
        """Each seat's score; zeros until the end."""
        return self._results()[0]

    @property
    def rewards(self) -> Array:
        """Each seat's reward; zeros until the end."""
        return self._results()[1]

    @property
    def winners(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self._results()[2]).tolist())

    def _results(self) -> tuple[Array, Array, Array]:
        scores, rewards = np.zeros((2, 1, self.players))
        winners = np.zeros((1, self.players), bool)
        drive.score_games[self._spec.variant](self._games, _ONLY, scores, rewards, winners)
        return scores[0], rewards[0], winners[0]

    def observation(self, player: int | None = None) -> Array:
        """What a seat sees; by default the seat to move."""
        if player is None or self._seat(player) == self.current_player:
            return self._observation.copy()
        rows = np.zeros((1, self._spec.observation_size), np.int8)
        drive.observe_seats[self._spec.variant](
            self._games, _ONLY, np.array([player], np.int64), rows
        )
        return rows.reshape(-1)

    def action_mask(self, player: int | None = None) -> Array:
        """1 for each legal action. A seat that is not on turn gets all zeros."""
        if player is None or self._seat(player) == self.current_player:
            return self._mask.copy()
        return np.zeros_like(self._mask)

    def state(self) -> Array:
        """The mover's observation, then every hand from the mover's on, then the stock."""
        rows = np.zeros((1, self._spec.state_size), np.int8)
        drive.reveal_games[self._spec.variant](
            self._games, _ONLY, self._spec.observation_size, rows
        )
        return rows.reshape(-1)

    def legal_actions(self) -> list[int]:
        return list(self._mask.nonzero()[0].tolist())

    def action_name(self, action: int) -> str:
        return self._spec.action_names[whole_number("action", action, 0, len(self._mask) - 1)]

    def action_index(self, name: str) -> int:
        return action_index(self._spec, name)

    def step(self, action: int | np.integer[Any] | str) -> None:
        """Take an action, given by index or by name, or raise IllegalAction with the reason."""
        if type(action) is not int:
            action = self._as_index(action)
        if not (0 <= action < len(self._mask) and self._mask[action]):
            raise IllegalAction(why_illegal(self, action))
        self.history.append((self.current_player, action))
        self._advance(action)

    def _as_index(self, action: Any) -> int:
        if isinstance(action, np.integer):
            return int(action)
        if isinstance(action, str):
            return self.action_index(action)
        if isinstance(action, np.ndarray) and action.size == 1 and action.dtype.kind in "iu":
            return int(action.item())
        raise ValueError(f"an action is an index or a name, not {printable(repr(action), 40)}")

    def clone(self) -> Game:
        """An independent copy, which will draw the same cards."""
        return copy.copy(self)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_games": self._games.tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._games = np.frombuffer(bytearray(state["_games"]), self._spec._game_type)
        self._observation, self._mask = self._observation.copy(), self._mask.copy()
        self.history = list(self.history)

    def resample_hidden(self, player: int, seed: int | None = None) -> Game:
        """A copy in which the cards that `player` cannot see have been dealt anew.

        The seat's observation and mask stay the same. If another seat is in the middle of a laying
        or an opening, it gets a hand that can finish it.
        """
        seat, rng = self._seat(player), np.random.default_rng(resolve_seed(seed))
        mover, dealing = self.current_player, scratch(DEALING)
        known = dealing["known"][0]
        known[:] = 0
        if self.variant == "american":
            for other, bag in enumerate(self._field("known")):
                np.add.at(known[other], cards_in(*bag), 1)
            for card in self.loose:
                known[mover, card] = max(known[mover, card], 1)

        attempt = 0
        while True:
            game = self.clone()
            game.start = None
            drive.redeal_game[self._spec.variant](
                game._games, seat, int(rng.integers(2**63)), dealing
            )
            if self.variant == "robbers":
                game._games["unplayable"], game._games["last_table_size"] = 0, -1
            game._advance(drive.REFRESH)
            if game.is_over or game._mask.any():
                return game
            attempt += 1
            if attempt >= _FAIR_REDEALS and attempt % 50 == 0:
                # Few hands can finish what the mover began: keep one more of the true cards.
                card = rng.choice(self.hand(mover))
                known[mover, card] = self._spec.view(self._observation)["hand"][card]

    def __str__(self) -> str:
        from rummy_env.render import to_text

        return to_text(self)

    def _repr_svg_(self) -> str:
        from rummy_env.render import to_svg

        return to_svg(self)

    def __repr__(self) -> str:
        stage = "over" if self.is_over else f"seat {self.current_player} to move"
        return f"<Game {self.variant}, {self.players} players, turn {self.turn + 1}, {stage}>"
