"""The PettingZoo AEC environment: a thin adapter over `Game`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pettingzoo
from gymnasium import logger, spaces
from numpy.typing import NDArray

from rummy_env._util.checks import next_seed, resolve_seed
from rummy_env._util.dtypes import checked_dtype
from rummy_env.game import Game, IllegalAction
from rummy_env.history import checked_length, history_high
from rummy_env.render import to_rgb, to_text
from rummy_env.spaces import Spec, spec
from rummy_env.variant import Past, resolve_options

__all__ = ["RummyEnv", "env"]

Observation = dict[str, NDArray[Any]]

RENDER_MODES = ("ansi", "human", "rgb_array")
FORFEIT_REWARD = -1.0
_POSITION_KEYS = ("hands", "table", "stock", "discards", "opened", *Past._fields)


class RummyEnv(pettingzoo.AECEnv):
    """A PettingZoo AEC environment with an agent in every seat. Create it with `env`.

    It checks the order of calls and the legality of actions itself, so it needs none of
    PettingZoo's wrappers.
    """

    def __init__(
        self,
        variant: str,
        *,
        render_mode: str | None = None,
        on_illegal: str = "raise",
        observation_dtype: Any = "int8",
        history: int = 0,
        **options: Any,
    ) -> None:
        layout = spec(variant)
        self.render_mode = checked_render_mode(render_mode)
        self.metadata = {
            "name": layout.env_id,
            "render_modes": list(RENDER_MODES),
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self._variant = layout.variant
        self._options = resolve_options(layout.variant, options)
        self._forfeits = forfeits(on_illegal)
        self._dtype = checked_dtype(observation_dtype)
        self._history = checked_length(history)
        self.possible_agents = [f"player_{seat}" for seat in range(self._options["players"])]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces = {agent: spaces.Discrete(layout.num_actions) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, layout.observation_high, dtype=self._dtype),
                action_mask=spaces.Box(0, 1, (layout.num_actions,), np.int8),
            )
            for agent in self._seats
        }
        for space in self.observation_spaces.values() if self._history else ():
            space["history"] = history_space(layout, self._history, self._dtype)
        self.state_space = spaces.Box(0, layout.state_high, dtype=self._dtype)
        self.agents: list[str] = []
        self._game: Game | None = None
        self._next_seed: int | None = None
        self._live = False

    @property
    def game(self) -> Game:
        """The current `Game`. You can read or clone it, but take actions only through `step`."""
        if self._game is None:
            raise RuntimeError("there is no game yet, or Ctrl-C ended it: call reset() first")
        return self._game

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deal the game of `seed`. Without a seed, the previous game's seed determines the deal.

        `options={"position": ...}` starts from a position instead. Give a dict of the card
        arguments of `Game.from_position`, or a `Game` to copy. Other keys are ignored, as
        PettingZoo requires.
        """
        seed = self._next_seed if seed is None else seed
        position = (options or {}).get("position")
        game = starting_game(self._variant, self._options, seed, position)
        self._game, self._live = None, False  # If Ctrl-C comes now, the env asks for a reset.
        self._next_seed = next_seed(game.seed if seed is None else seed)
        self._skip_agent_selection = None
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[game.current_player]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._game, self._live = game, True
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """Yield the agent to move until all agents are done, at most `max_iter` times."""
        self.game  # noqa: B018 (raises before the first reset)
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def observe(self, agent: str) -> Observation:
        """The agent's observation and mask. The mask is all zeros unless the agent is to move."""
        game = self._game or self.game
        if self._live and agent == self.possible_agents[game.current_player]:
            seen, mask, seat = game._observation.copy(), game._mask.copy(), None
        elif (seat := self._seats.get(agent)) is None:
            raise ValueError(f"unknown agent {agent!r}; there are {', '.join(self._seats)}")
        else:  # After a forfeit the game itself would go on.
            seen, mask = game.observation(seat), np.zeros(len(game._mask), np.int8)
        if seen.dtype is not self._dtype:
            seen = seen.astype(self._dtype)
        if not self._history:
            return {"observation": seen, "action_mask": mask}
        events = game.public_history(seat, length=self._history).astype(self._dtype, copy=False)
        return {"observation": seen, "action_mask": mask, "history": events}

    def last(
        self, observe: bool = True
    ) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        """Observation, reward, terminated, truncated and info of the agent to move."""
        if not self._live:
            self.game  # noqa: B018 (raises before the first reset)
            self._check_agents_remain()
        agent = self.agent_selection  # As the base class does it, less a call and a check.
        seen, reward = self.observe(agent) if observe else None, self._cumulative_rewards[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]

    def step(self, action: Any) -> None:
        """Play an action, by index or name. Once the game is over each agent steps `None`."""
        game = self._game or self.game  # The property, which raises, costs a call.
        try:
            if not self._live:
                self._check_agents_remain()
                self._was_dead_step(action)
                return
            try:
                game.step(action)
            except IllegalAction as refusal:
                if not self._forfeits:
                    refusal.add_note('Actions must be masked: choose where "action_mask" is 1.')
                    raise
                self._forfeit(str(refusal))
                return
            if game.is_over:
                self._end(game)
            else:
                self.agent_selection = self.possible_agents[game.current_player]
        except KeyboardInterrupt:
            if self._live and not game.is_over:
                self.agent_selection = self.possible_agents[game.current_player]
            else:  # The end is half told.
                self._game, self._live = None, False
            raise
        if self.render_mode == "human":
            self.render()

    def _end(self, game: Game) -> None:
        scores, rewards, won = (result.tolist() for result in game._results())
        self._finish(rewards, game.truncated)
        for seat, agent in enumerate(self.agents):
            self.infos[agent] = {"score": scores[seat], "won": won[seat]}

    def _forfeit(self, reason: str) -> None:
        share = -FORFEIT_REWARD / (len(self.agents) - 1)
        rewards = [FORFEIT_REWARD if a == self.agent_selection else share for a in self.agents]
        self._finish(rewards, truncated=False)
        self.infos = {a: {"score": 0.0, "won": a != self.agent_selection} for a in self.agents}
        self.infos[self.agent_selection]["illegal"] = reason

    def _finish(self, rewards: list[float], truncated: bool) -> None:
        self._live = False
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._cumulative_rewards = dict(self.rewards)
        self.terminations = dict.fromkeys(self.agents, not truncated)
        self.truncations = dict.fromkeys(self.agents, truncated)

    def _check_agents_remain(self) -> None:
        if not self.agents:
            raise RuntimeError("the game is over and every agent has left: call reset()")

    def state(self) -> NDArray[Any]:
        """The full state, including the hidden cards, for a centralised critic."""
        return self.game.state().astype(self._dtype, copy=False)

    def render(self) -> str | NDArray[np.uint8] | None:
        """Show the game with every hand face up."""
        return show(self.game, self.render_mode)

    def close(self) -> None:
        """Do nothing, since the env holds no resources."""


def env(
    variant: str,
    *,
    render_mode: str | None = None,
    on_illegal: str = "raise",
    observation_dtype: Any = "int8",
    history: int = 0,
    **options: Any,
) -> RummyEnv:
    """A PettingZoo AEC environment whose agents are `player_0`, `player_1`, ...

    Args:
        variant: The name of the game, such as "american".
        render_mode: "ansi" returns text, "human" prints it after each move, and "rgb_array"
            returns a picture.
        on_illegal: "raise" refuses an illegal action with `IllegalAction` and changes nothing.
            "forfeit" ends the game: the offender gets -1 and the others share +1.
        observation_dtype: "int8", or "float32" for wrappers that scale observations.
        history: The number of public events to add to each observation, as "history".
        options: Rule options.
    """
    return RummyEnv(
        variant,
        render_mode=render_mode,
        on_illegal=on_illegal,
        observation_dtype=observation_dtype,
        history=history,
        **options,
    )


def starting_game(
    variant: str,
    options: dict[str, Any],
    seed: int | None,
    position: Game | Mapping[str, Any] | None,
) -> Game:
    """The deal of `seed`, or the position that a `reset` was given. The options are resolved."""
    if position is None:
        return Game._dealt(spec(variant), options, resolve_seed(seed))
    if isinstance(position, Game):
        if (position.variant, dict(position.options)) != (variant, options):
            raise ValueError(
                f"the position is a game of {position.variant} with {dict(position.options)}, "
                f"but this env plays {variant} with {options}"
            )
        if position.is_over:
            raise ValueError("cannot start from a game that is over")
        game = position.clone()
        game._begin_history_if_unknown()
        return game
    keys = set(position) if isinstance(position, Mapping) else set()
    if "hands" not in keys or not keys.issubset(_POSITION_KEYS):
        raise ValueError(
            "a position is a Game, or a mapping with 'hands' and no keys other than "
            + ", ".join(_POSITION_KEYS)
        )
    return Game.from_position(variant, **position, seed=seed, **options)


def history_space(layout: Spec, length: int, dtype: Any) -> spaces.Box:
    return spaces.Box(0, history_high(layout, length), dtype=dtype)


def forfeits(on_illegal: str) -> bool:
    if on_illegal not in ("raise", "forfeit"):
        raise ValueError(f"on_illegal must be 'raise' or 'forfeit', not {on_illegal!r}")
    return on_illegal == "forfeit"


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise ValueError(f"render_mode must be None or one of {RENDER_MODES}, not {mode!r}")
    return mode


def show(game: Game, mode: str | None, seat: int | None = None) -> str | NDArray[np.uint8] | None:
    """The result of `render` in the given mode, from one seat's view or with all hands shown."""
    if mode == "rgb_array":
        return to_rgb(game, seat)
    if mode == "ansi":
        return to_text(game, seat)
    if mode == "human":
        print(to_text(game, seat))
    else:
        logger.warn("render() shows nothing, since the env was made without a render_mode")
    return None
