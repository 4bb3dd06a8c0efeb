"""The Gymnasium environment: one seat of the AEC env, with agents in the others."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from rummy_env._util.checks import whole_number
from rummy_env._util.dtypes import warn_if_cut
from rummy_env.aec import RENDER_MODES, RummyEnv, checked_render_mode, forfeits, show
from rummy_env.game import Game, IllegalAction
from rummy_env.gym.opponents import Opponent, Seated, ask_one, in_turn_order, make_opponent
from rummy_env.variant import resolve_variant

__all__ = ["SeatEnv"]

MAX_DEALS = 1000


class SeatEnv(gymnasium.Env[Any, Any]):
    """A Gymnasium environment for one seat. The opponents move between its steps.

    Args:
        variant: The name of the game, such as "american".
        opponents: One for all other seats, or a list in turn order after the learner. Each is
            anything that `rummy_agents.make` takes. An object is asked about a single observation.
        seat: The learner's seat. By default it is drawn for each game.
        render_mode: As for the AEC env, but showing only what the learner may see.
        on_illegal: "raise", or "forfeit" to end the episode with a reward of -1.
        observation_dtype: "int8", or "float32" for wrappers that scale observations.
        history: The number of public events to observe. The observation then becomes a dict.
        options: Rule options.

    A game that ends before the learner's first decision is skipped.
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
        observation_dtype: Any = "int8",
        history: int = 0,
        **options: Any,
    ) -> None:
        self._table = RummyEnv(
            variant, observation_dtype=observation_dtype, history=history, **options
        )
        self._forfeits = forfeits(on_illegal)
        players = self._table.max_num_agents
        if seat is not None:
            seat = whole_number("seat", seat, 0, players - 1)
        entries = in_turn_order(opponents, players)
        self.render_mode = checked_render_mode(render_mode)
        shown = _shown(self._table.observation_space("player_0").spaces)
        self.observation_space = gymnasium.spaces.Dict(shown) if history else shown
        self.action_space = self._table.action_space("player_0")
        self.seat = seat or 0
        self._fixed_seat = seat
        make = functools.partial(make_opponent, variant=resolve_variant(variant), options=options)
        self._opponents = [Seated(entry, make, self.np_random) for entry in entries]
        self._dealing_rng: np.random.Generator | None = None
        self._running = False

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
        warn_if_cut()
        if seed is None and self.np_random is not self._dealing_rng:
            self._table.reset(int(self.np_random.integers(2**63)), options)
        else:
            self._table.reset(seed, options)
        if seed is not None:
            super().reset(seed=int(seed))
        if self.np_random is not self._dealing_rng:
            self._dealing_rng = self.np_random
            for opponent in self._opponents:
                opponent.restart(self.np_random)
        drawn = int(self.np_random.integers(self._table.max_num_agents))
        self.seat = drawn if self._fixed_seat is None else self._fixed_seat
        for _ in range(MAX_DEALS):
            self._move_opponents()
            if self._running:
                return self._look()
            self._table.reset(None, options)
        raise RuntimeError(f"{MAX_DEALS} games in a row ended before seat {self.seat} could move")

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take an action, by index or name, and then play the opponents' moves."""
        if not self._running:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset()")
        table, agent = self._table, self._agent
        try:
            table.step(action)
        except IllegalAction as refusal:
            if not self._forfeits:
                raise unmasked(refusal) from None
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
                table.step(
                    ask_one(opponent.agent, game.observation(), game.action_mask(), game.context)
                )
            except IllegalAction as refusal:  # a faulty opponent is no win for the learner
                raise IllegalAction(f"the opponent in seat {seat}: {refusal}") from refusal

    def _look(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        seen = self._seen()
        info = {"action_mask": seen["action_mask"], **self._table.infos[self._agent]}
        return _shown(seen), info

    def _seen(self) -> dict[str, NDArray[Any]]:
        seen = self._table.observe(self._agent)
        if not self._running:
            seen["action_mask"] = idle_mask(len(seen["action_mask"]))
        return seen


def _shown(seen: dict[str, Any]) -> Any:
    """The part of the AEC env's observation, or of its space, that this env has."""
    if "history" in seen:
        return {"observation": seen["observation"], "history": seen["history"]}
    return seen["observation"]


def idle_mask(actions: int) -> NDArray[np.int8]:
    """The mask after an episode, for which a vector env still wants an action, and ignores it.

    It allows action 0 alone, so that sampling works and a policy learns nothing from the step.
    """
    return np.eye(1, actions, dtype=np.int8)[0]


def unmasked(refusal: IllegalAction) -> IllegalAction:
    """The refusal of a learner's action, with its likely cause."""
    return IllegalAction(
        f"{refusal}. Actions must be masked: choose among those that action_masks() allows. In "
        "Stable-Baselines3, use sb3_contrib's MaskablePPO in place of PPO, its evaluate_policy and "
        "MaskableEvalCallback, and predict(observation, action_masks=...)"
    )
