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
from rummy_env.game.base import BaseGame
from rummy_env.game.from_observation import (
    FAIR_DEALS,
    checked_observations,
    note_known,
    sample_games,
)
from rummy_env.game.from_position import as_list
from rummy_env.history import steps_of
from rummy_env.kernels.dispatch import REFRESH
from rummy_env.kernels.jit import Array, thread_scratch
from rummy_env.kernels.piles import LIVE
from rummy_env.kernels.resample import DEALING
from rummy_env.melds import Meld
from rummy_env.spaces import Spec, spec
from rummy_env.variant import resolve_options

__all__ = ["Game", "IllegalAction"]

_UNTAKEN = 2  # Stands in the mask for an action until the kernel has written the next mask.


class IllegalAction(ValueError):
    """The rules do not allow this action now. The game is unchanged."""


class Game(BaseGame):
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

        `seed` deals the hidden cards uniformly, which in Double Rummy overrates the observer by
        about 70 points; `rummy_agents.belief` deals realistic hands.
        An observation that no game gives is a ValueError.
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

    def clone(self) -> Game:
        """An independent copy, which will draw the same cards as the original."""
        return copy.copy(self)

    def resample_hidden(self, player: int, seed: int | None = None) -> Game:
        """A copy in which the cards that `player` cannot see are dealt again.

        That seat's observation and mask stay the same. If another seat is in the middle of laying
        cards or opening, it gets a hand with which it can finish. The deal is uniform, which in
        Double Rummy overrates `player` by about 70 points; see `rummy_agents.belief`.
        """
        seat, rng = self._seat(player), np.random.default_rng(resolve_seed(seed))
        mover, dealing = self.current_player, thread_scratch(DEALING)
        known, rules = dealing["known"][0], self._spec._rules
        note_known(rules, self._record, known)

        attempt, events = 0, self._events() if self._whole else None
        while True:
            game = self.clone()
            self._spec._entries.redeal_game(game._games, seat, int(rng.integers(2**63)), dealing)
            rules.forget_hands(game._record)
            game._advance(REFRESH)
            if game.is_over or game._mask.any():
                game._cut_loose(events)
                return game
            attempt += 1
            if attempt >= FAIR_DEALS and attempt % 50 == 0:
                # Few hands can finish what the mover began: keep one more of the true cards.
                card = rng.choice(self.hand(mover))
                known[mover, card] = self._spec.view(self._observation)["hand"][card]

    def __str__(self) -> str:
        from rummy_env.render.text import to_text  # Pictures are made of games.

        return to_text(self)

    def _repr_svg_(self) -> str:
        from rummy_env.render.svg import to_svg

        return to_svg(self)

    def __repr__(self) -> str:
        stage = "over" if self.is_over else f"seat {self.current_player} to move"
        return f"<Game {self.variant}, {self.players} players, turn {self.turn + 1}, {stage}>"
