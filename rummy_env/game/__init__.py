"""One game, for people, tests and search."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rummy_env._util.checks import resolve_seed
from rummy_env._util.files import printable
from rummy_env.cards import Cards
from rummy_env.game.from_observation import Dealer, checked_observations, sample_games
from rummy_env.history import steps_of
from rummy_env.kernels.dispatch import REFRESH
from rummy_env.kernels.jit import Array
from rummy_env.kernels.piles import LIVE
from rummy_env.melds import Meld
from rummy_env.position import Position
from rummy_env.position.written import as_list
from rummy_env.render import to_svg, to_text
from rummy_env.spaces import Spec, spec
from rummy_env.variant import resolve_options

__all__ = ["Game", "IllegalAction"]

_UNTAKEN = 2  # Stands in the mask for an action until the kernel has written the next mask.


class IllegalAction(ValueError):
    """The rules do not allow this action now. The game is unchanged."""


class Game(Position):
    """One game, such as `"american"`, dealt from `seed`, with the rule options given."""

    def __init__(self, variant: str, seed: int | None = None, **options: Any) -> None:
        self._prepare(spec(variant), resolve_options(variant, options), resolve_seed(seed))
        self._begin(None)

    @classmethod
    def from_position(
        cls,
        variant: str,
        hands: Sequence[Cards | int],
        *,
        table: str | Sequence[Cards | Meld] = (),
        stock: Cards = "",
        discards: Cards = "",
        opened: Sequence[bool] | None = None,
        known: Sequence[Cards] | None = None,
        has_drawn: bool = False,
        taken: Cards = "",
        passes: int = 0,
        seed: int | None = 0,
        **options: Any,
    ) -> Game:
        """A game in which seat 0 is about to begin a turn or, with `has_drawn`, has just drawn.

        Piles are listed top first. Cards not named are shuffled under the stock, and one of them
        starts the discard pile if none is given. By default all have opened if there is a table.

        A hand that is unseen is given as its size, and dealt from `seed`. In Double Rummy, the
        sizes then tell who has opened. `known` lists the cards that each seat took in sight of all
        and still holds. `taken` is the card that seat 0 has just taken from the discards instead of
        drawing, and `passes` counts the seats that have just passed on an empty stock.
        """
        hands = as_list("hands", hands, '["9C 2D", "KS KH 4D"]')
        resolved = resolve_options(variant, {"players": len(hands), **options})
        if resolved["players"] != len(hands):
            raise ValueError(f"players is {resolved['players']}, but there are {len(hands)} hands")
        game = cls.__new__(cls)
        game._prepare(spec(variant), resolved, resolve_seed(seed))
        cards = dict(hands=hands, table=table, stock=stock, discards=discards, opened=opened)
        game._begin(cards | dict(known=known, has_drawn=has_drawn, taken=taken, passes=passes))
        return game

    @classmethod
    def from_observation(
        cls, variant: str, observation: ArrayLike, seed: int | None = None
    ) -> Game:
        """A game that the observing seat cannot tell from the real one, its history starting here.

        `seed` deals the hidden cards uniformly. For a search, use `rummy_agents.belief`, which
        deals realistic hands. An observation that no game gives is a ValueError.

        An observation lacks a few details. `max_rounds` is taken to be 100, or the rounds left if
        they are more, of which it shows 127 at most. Robbers' `hand_size` is the largest possible.
        The order of the lower discards is arbitrary, since no move depends on it.
        """
        spaces, seeds = spec(variant), np.array([resolve_seed(seed)])
        options, games = sample_games(spaces, checked_observations(spaces, observation, 1), seeds)
        return cls._of_state(spaces, options, games, np.zeros(0, np.int64))

    @classmethod
    def _dealt(cls, spaces: Spec, options: dict[str, Any], seed: int) -> Game:
        """As the constructor, without its checks."""
        game = cls.__new__(cls)
        game._prepare(spaces, options, seed)
        game._begin(None)
        return game

    @classmethod
    def _of_state(
        cls, spaces: Spec, options: dict[str, Any], games: Array, events: Array | None
    ) -> Game:
        game = cls.__new__(cls)
        game._prepare(spaces, options, 0)
        game._games[:] = games
        game._advance(REFRESH)
        game._cut_loose(events)
        game._steps = [] if events is None else steps_of(spaces, events)
        return game

    def action_index(self, name: str) -> int:
        return self._spec.action_index(name)

    def step(self, action: int | np.integer[Any] | str) -> None:
        """Take an action, given by index or by name, or raise IllegalAction with the reason."""
        if type(action) is not int:
            action = self._as_index(action)
        mask, steps, spaces = self._mask, self._steps, self._spec
        if not (0 <= action < len(mask) and mask[action]):
            raise IllegalAction(self._why_illegal(action))
        step, marked = (self.current_player, action), False
        try:  # As `_advance`, less a call.
            mask[action], marked = _UNTAKEN, True
            self.current_player, self.is_over = spaces._advance_one(
                self._games, action, spaces._thread.work, self._observation, mask
            )
            steps.append(step)
        except BaseException:  # Ctrl-C: the kernel has done all or nothing, so catch up with it.
            if mask[action] == _UNTAKEN:
                mask[action] = 1
            elif marked and not (steps and steps[-1] is step):
                steps.append(step)
                self.current_player = self._field("player")
                self.is_over = self._field("status") != LIVE
            raise

    def _why_illegal(self, action: int) -> str:
        if not 0 <= action < len(self._mask):
            return f"action {action} is out of range: {self.variant} has 0 to {len(self._mask) - 1}"
        (name, kind, *_), rules = self._spec.actions[action], self._spec._rules
        if self.is_over:
            return f"cannot {name}: the game is over"
        reason = rules.wording.why_illegal(self._record, action, self.loose)
        return f"cannot {'go ' * (kind == 'onto')}{name}: {reason}"

    def _as_index(self, action: Any) -> int:
        if isinstance(action, np.integer):
            return int(action)
        if isinstance(action, str):
            return self.action_index(action)
        if isinstance(action, np.ndarray) and action.size == 1 and action.dtype.kind in "iu":
            return int(action.item())
        raise ValueError(f"an action is an index or a name, not {printable(repr(action), 40)}")

    def clone(self, *, same_keys: bool = False) -> Game:
        """An independent copy, which will draw the same cards as the original.

        Its seats get new keys, so playing it changes no agent's memory of this game. Pass
        `same_keys=True` for a copy that takes the place of this game.
        """
        game = copy.copy(self)
        if same_keys:
            game._keys = [self._key(seat) for seat in range(self.players)]
            game._parents = list(self._parents)
        return game

    def resample_hidden(self, player: int, seed: int | None = None) -> Game:
        """A copy in which the cards that `player` cannot see are dealt again, from `seed`.

        That seat's observation and mask stay the same, and nothing hidden from it affects the
        result. If another seat is in the middle of laying cards or opening, it gets a hand with
        which it can finish. The deal is uniform. For a search, use `rummy_agents.belief`, which
        deals realistic hands.
        """
        seat, seed, game = self._seat(player), resolve_seed(seed), self.clone()
        game._games["seed"] = seed
        Dealer(self._spec, game._games, seat).deal(game._games, np.random.default_rng(seed))
        game._advance(REFRESH)
        game._cut_loose(self._events() if self._whole else None)
        for other in set(range(self.players)) - {seat}:
            game._parents[other] = 0, 0  # What that seat remembers includes its true cards.
        return game

    def __str__(self) -> str:
        return to_text(self)

    def _repr_svg_(self) -> str:
        return to_svg(self)

    def __repr__(self) -> str:
        stage = "over" if self.is_over else f"seat {self.current_player} to move"
        return f"<Game {self.variant}, {self.players} players, turn {self.turn + 1}, {stage}>"
