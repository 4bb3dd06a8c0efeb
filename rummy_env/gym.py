"""The Gymnasium environment: one seat of the AEC env, with agents in the others."""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any, Protocol, runtime_checkable

import gymnasium
import numpy as np
from numpy.typing import NDArray

from rummy_env.aec import RENDER_MODES, RummyEnv, checked_render_mode, forfeits, show
from rummy_env.checks import whole_number
from rummy_env.game import Game, IllegalAction
from rummy_env.variant import resolve_variant

__all__ = ["SeatEnv"]

_MAX_DEALS = 1000


@runtime_checkable
class Actor(Protocol):
    """Anything that picks an action from one observation and its mask."""

    def act(self, observation: Any, action_mask: Any, /) -> Any: ...


Opponent = str | os.PathLike[str] | Callable[..., Actor] | Actor


class SeatEnv(gymnasium.Env[NDArray[np.int8], Any]):
    """One seat of a game. The opponents move between its steps.

    Args:
        variant: "american" or "robbers".
        opponents: One for all other seats, or a list in turn order after the learner. Each is
            anything that `rummy_agents.make` takes. An object is asked about a single observation.
        seat: The learner's seat. By default it is drawn for each game.
        render_mode: As for the AEC env, but showing only what the learner may see.
        on_illegal: "raise", or "forfeit" to end the episode with a reward of -1.
        options: Rule options.

    A game that ends before the learner's first decision is no episode, and the next one is dealt.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        variant: str,
        *,
        opponents: Opponent | Sequence[Opponent] = "heuristic",
        seat: int | None = None,
        render_mode: str | None = None,
        on_illegal: str = "raise",
        **options: Any,
    ) -> None:
        self._table = RummyEnv(variant, **options)
        self._forfeits = forfeits(on_illegal)
        players = self._table.max_num_agents
        if seat is not None:
            seat = whole_number("seat", seat, 0, players - 1)
        if isinstance(opponents, str) or not isinstance(opponents, Sequence):
            opponents = [opponents] * (players - 1)
        if len(opponents) != players - 1:
            raise ValueError(
                f"{players} players need one opponent or a list of {players - 1}, "
                f"not of {len(opponents)}"
            )
        self.render_mode = checked_render_mode(render_mode)
        self.observation_space = self._table.observation_space("player_0")["observation"]
        self.action_space = self._table.action_space("player_0")
        self.seat = seat or 0
        self._fixed_seat = seat
        self._variant = resolve_variant(variant)
        self._options, self._entries = options, list(opponents)
        self._opponents = [self._make(entry) for entry in self._entries]
        self._running = False

    @property
    def game(self) -> Game:
        """The game being played. Read it or clone it, but move only through `step`."""
        return self._table.game

    def action_masks(self) -> NDArray[np.bool_]:
        """The learner's legal actions, under the name that MaskablePPO looks for."""
        return self._table.observe(self._agent)["action_mask"].astype(bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.int8], dict[str, Any]]:
        """Deal as the AEC env does. A seed also restarts the opponents that were given by name."""
        self._table.reset(seed, options)
        if seed is not None:
            super().reset(seed=int(seed))
            self._opponents = [self._make(entry) for entry in self._entries]
        drawn = int(self.np_random.integers(self._table.max_num_agents))
        self.seat = drawn if self._fixed_seat is None else self._fixed_seat
        for _ in range(_MAX_DEALS):
            self._move_opponents()
            if self._running:
                return self._look()
            self._table.reset(None, options)
        raise RuntimeError(f"{_MAX_DEALS} games in a row ended before seat {self.seat} could move")

    def step(self, action: Any) -> tuple[NDArray[np.int8], float, bool, bool, dict[str, Any]]:
        """Play an action, by index or name, and let the opponents answer."""
        if not self._running:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset()")
        table, agent = self._table, self._agent
        try:
            table.step(action)
        except IllegalAction as refusal:
            if not self._forfeits:
                raise
            table._forfeit(str(refusal))
        self._move_opponents()
        observation, info = self._look()
        ends = table.terminations[agent], table.truncations[agent]
        return observation, table.rewards[agent], *ends, info

    def render(self) -> Any:
        """Show the game from the learner's seat."""
        return show(self.game, self.render_mode, self.seat)

    @property
    def _agent(self) -> str:
        return self._table.possible_agents[self.seat]

    def _move_opponents(self) -> None:
        self._running = False  # an opponent that raises ends the episode
        table, game = self._table, self.game
        while not (table.terminations[self._agent] or table.truncations[self._agent]):
            if game.current_player == self.seat:
                self._running = True
                return
            seat = game.current_player
            opponent = self._opponents[(seat - self.seat) % game.players - 1]
            try:
                table.step(_ask(opponent, game))
            except IllegalAction as refusal:  # a faulty opponent is no win for the learner
                raise IllegalAction(f"the opponent in seat {seat}: {refusal}") from refusal

    def _look(self) -> tuple[NDArray[np.int8], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        seen = self._table.observe(self._agent)
        info = {"action_mask": seen["action_mask"], **self._table.infos[self._agent]}
        return seen["observation"], info

    def _make(self, entry: Opponent) -> Actor:
        if isinstance(entry, type) or not isinstance(entry, Actor):
            seed = int(self.np_random.integers(2**31))
            entry = _agent_factory()(entry, self._variant, seed=seed, **self._options)
        variant = getattr(entry, "variant", self._variant)
        if variant != self._variant:
            raise ValueError(f"an opponent made for {variant!r} cannot play {self._variant!r}")
        return entry


def _ask(opponent: Actor, game: Game) -> Any:
    try:
        return opponent.act(game.observation(), game.action_mask())
    except (IndexError, ValueError):  # numpy's and torch's complaints about a missing batch axis
        with contextlib.suppress(Exception):
            return opponent.act(game.observation()[None], game.action_mask()[None])[0]
        raise


@functools.cache
def _agent_factory() -> Any:
    """The agents depend on the games, never the reverse, so they plug in by an entry point."""
    for point in metadata.entry_points(group="rummy_env", name="make_agent"):
        return point.load()
    raise ImportError("opponents by name need the package installed: run pip install . in a clone")
