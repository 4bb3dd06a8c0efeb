"""The Gymnasium environment: one seat of the AEC env, with agents in the others."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from rummy_env._util.checks import whole_number
from rummy_env.aec import RENDER_MODES, RummyEnv, checked_render_mode, forfeits, show
from rummy_env.game import Game, IllegalAction
from rummy_env.gym.opponents import Opponents
from rummy_env.gym.seats import idle_mask, unmasked

_ONLY = np.zeros(1, np.int64)


class SeatEnv(gymnasium.Env[Any, Any]):
    """A Gymnasium environment for one seat. The opponents move between its steps.

    Args:
        variant: The name of the game, such as "american".
        opponents: One agent for all other seats, a list in turn order after the learner, or a
            mapping from agents to shares. An agent is anything that `rummy_agents.make` takes.
        mixed_tables: Draw from the shares for each seat. If false, draw once for the whole table.
        seat: The learner's seat. By default it is drawn for each game.
        render_mode: As for the AEC env, but showing only what the learner may see.
        on_illegal: "raise", or "forfeit" to end the episode with a reward of -1.
        observation_dtype: "float32", or "int8" to save memory.
        history: The number of public events to observe. The observation then becomes a dict.
        options: Rule options.

    Every game is an episode. If it ends before the learner's first decision, its only step ignores
    the action and pays the reward. A game that `max_rounds` stops is both terminated and truncated,
    since it pays 0 and must not be bootstrapped.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        variant: str,
        *,
        opponents: Any = "heuristic",
        mixed_tables: bool = True,
        seat: int | None = None,
        render_mode: str | None = None,
        on_illegal: str = "raise",
        observation_dtype: Any = "float32",
        history: int = 0,
        **options: Any,
    ) -> None:
        self._table = table = RummyEnv(
            variant, observation_dtype=observation_dtype, history=history, **options
        )
        self._forfeits = forfeits(on_illegal)
        if seat is not None:
            seat = whole_number("seat", seat, 0, table.max_num_agents - 1)
        self.render_mode = checked_render_mode(render_mode)
        shown = _shown(table.observation_space("player_0").spaces)
        self.observation_space = gymnasium.spaces.Dict(shown) if history else shown
        self.action_space = table.action_space("player_0")
        self.seat = seat or 0
        self._fixed_seat = seat
        self._opponents = Opponents(table._variant, 1, table._options, mixed_tables)
        self._opponents.set_pool_or_order(opponents, self.np_random)
        self._dealing_rng: np.random.Generator | None = None
        self._running = False

    @property
    def opponents(self) -> list[Any]:
        """The current game's opponents, in turn order after the learner."""
        self.game  # noqa: B018 (raises before the first reset)
        return self._opponents.named(self._opponents.lineup.sitters[0], self.seat)

    @property
    def game(self) -> Game:
        """The current `Game`. You can read or clone it, but take actions only through `step`."""
        return self._table.game

    def action_masks(self) -> NDArray[np.bool_]:
        """The learner's action mask. MaskablePPO calls this method."""
        return self._seen()["action_mask"].astype(bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Deal a new game. A seed also reseeds the opponents that were given by name.

        If you assigned a generator to `np_random`, it provides the seed.
        """
        table = self._table
        if seed is None and self.np_random is not self._dealing_rng:
            table.reset(int(self.np_random.integers(2**63)), options)
        else:
            table.reset(seed, options)
        self._running = False  # An opponent that raises ends the episode.
        if seed is not None:
            super().reset(seed=int(seed))
        if self.np_random is not self._dealing_rng:
            self._dealing_rng = self.np_random
            self._opponents.lineup.restart(self.np_random)
        if self._fixed_seat is None:
            assert table._next_seed is not None
            self.seat = table._next_seed % table.max_num_agents  # As in the vector env.
        self._opponents.sit_down(_ONLY, np.array([self.seat]), self.np_random)
        self._move_opponents()
        self._running = True
        return self._look()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take an action, by index or name, and then play the opponents' moves."""
        if not self._running:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset()")
        table, agent = self._table, self._agent
        if table._live:
            try:
                table.step(action)
            except IllegalAction as refusal:
                if not self._forfeits:
                    raise unmasked(refusal) from None
                table._forfeit(str(refusal))
        self._running = False
        self._move_opponents()
        self._running = table._live
        observation, info = self._look()
        info |= table.infos[agent]
        return observation, table.rewards[agent], not table._live, table.truncations[agent], info

    def render(self) -> Any:
        """Show the game from the learner's seat."""
        return show(self.game, self.render_mode, self.seat)

    @property
    def _agent(self) -> str:
        return self._table.possible_agents[self.seat]

    def _move_opponents(self) -> None:
        table, game, lineup = self._table, self.game, self._opponents.lineup
        while table._live and (seat := game.current_player) != self.seat:
            agent = lineup.agents[lineup.sitters[0, seat]]
            legal = game.legal_actions()
            if len(legal) == 1:  # As in the vector envs, nobody is asked for a forced move.
                table.step(legal[0])
                continue
            try:
                table.step(agent.act(game.observation(), game.action_mask(), game.context))
            except IllegalAction as refusal:  # A faulty opponent is no win for the learner.
                raise IllegalAction(f"the opponent in seat {seat}: {refusal}") from refusal

    def _look(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        seen = self._seen()
        return _shown(seen), {"action_mask": seen["action_mask"]}

    def _seen(self) -> dict[str, NDArray[Any]]:
        seen = self._table.observe(self._agent)
        if not (self._running and self._table._live):
            seen["action_mask"] = idle_mask(len(seen["action_mask"]))
        return seen


def _shown(seen: dict[str, Any]) -> Any:
    """The part of the AEC env's observation, or of its space, that this env has."""
    if "history" in seen:
        return {"observation": seen["observation"], "history": seen["history"]}
    return seen["observation"]
