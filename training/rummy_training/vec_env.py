"""A Stable-Baselines3 `VecEnv` that runs on a `BatchEnv`, with one learning seat in each game."""

import functools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

import rummy_agents
from rummy_agents.reference import is_object
from rummy_env import BatchEnv
from rummy_env.extras import require
from rummy_env.gym.opponents import Seated
from rummy_env.gym.seats import Endings, SeatBatch
from rummy_env.seeds import slot_seeds

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices
else:
    VecEnv = require("stable_baselines3.common.vec_env", "train").VecEnv
Monitor = require("stable_baselines3.common.monitor", "train").Monitor

__all__ = ["SeatVecEnv"]

Opponent = Any  # whatever `rummy_agents.make` takes
Pool = Opponent | Iterable[Opponent] | Mapping[Any, float]
Slots = NDArray[np.intp]


class SeatVecEnv(SeatBatch, VecEnv):
    """Many games, each seen from one seat. The other seats move in batches between steps.

    Args:
        variant: The name of the game, such as "american".
        num_envs: The number of games, or slots. A slot is one seat's own trajectory.
        opponents: The pool, as for `set_opponents`.
        seed: As in `BatchEnv`.
        skip_forced: Play the learner's move automatically whenever only one is legal.
        threads: Threads for the engine.
        observation_dtype: "int8", or "float32", which `VecNormalize` needs.
        render_mode, on_illegal, history: As for `SeatEnv`.
        options: Rule options.

    The learner moves up one seat with each game. A game that ends before the learner's first
    decision is skipped.
    """

    def __init__(
        self,
        variant: str,
        num_envs: int,
        opponents: Pool = "heuristic",
        seed: int | None = None,
        *,
        skip_forced: bool = False,
        threads: int = 1,
        observation_dtype: Any = "int8",
        render_mode: str | None = None,
        on_illegal: str = "raise",
        history: int = 0,
        **options: Any,
    ) -> None:
        batch = BatchEnv(
            variant,
            num_envs,
            seed,
            threads=threads,
            auto_reset=False,
            history=history,
            **options,
        )
        SeatBatch.__init__(
            self,
            batch,
            skip_forced=skip_forced,
            observation_dtype=observation_dtype,
            render_mode=render_mode,
            on_illegal=on_illegal,
        )
        VecEnv.__init__(self, num_envs, *self._slot_spaces())
        self._actions = np.zeros(num_envs, np.int64)
        self._rng = np.random.default_rng(seed)
        self.set_opponents(opponents)
        self.seed(seed)

    def set_opponents(self, opponents: Pool) -> None:
        """Set the pool from which the opponents of each new game are sampled.

        Give one opponent, a list of equally likely ones, or a mapping from opponents to weights. An
        opponent is anything that `rummy_agents.make` accepts. A checkpoint is loaded now, even if
        it was in the pool before. Games in progress keep their opponents.
        """
        weights = _weights(opponents, self.batch.variant)
        make = functools.partial(
            rummy_agents.make, variant=self.batch.variant, **self.batch.options
        )
        roster = dict(self._roster)
        known = {seated.entry: ticket for ticket, seated in roster.items()}
        for entry in weights:
            if entry not in known or roster[known[entry]].from_file:
                # Reading a file again leaves the draws of seats and opponents as they were.
                rng = self._rng.spawn(1)[0] if entry in known else self._rng
                known[entry] = max(roster, default=-1) + 1
                roster[known[entry]] = Seated(entry, make, rng)
        self._pool = np.array([known[entry] for entry in weights])
        self._chances = np.array(list(weights.values())) / sum(weights.values())
        self._roster = {ticket: roster[ticket] for ticket in self._in_use()}
        self._keep_history_for_opponents()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the seed of the next `reset`. Returns the seed of each slot's game."""
        first = super().seed(seed)[0]
        return list(slot_seeds(first, self._all).tolist())

    def reset(self) -> Any:
        """Deal, or use the `position` of `set_options`, and play up to the learner's turn."""
        seed, options = self._seeds[0], self._options
        if len(options) != self.num_envs:
            raise ValueError(f"set_options takes one dict or {self.num_envs}, not {len(options)}")
        given = {slot: (own or {}).get("position") for slot, own in enumerate(options)}
        positions = {slot: position for slot, position in given.items() if position is not None}
        self._reset_options()
        self._check_positions(positions)
        if seed is not None:
            self._rng = np.random.default_rng(seed)
            self.seats = self._all - 1
            for ticket in self._pool.tolist():
                self._roster[ticket].restart(self._rng)
        observations, self._masks = self._reset(self._all, seed, positions)
        self._reset_seeds()
        return self._shown(observations)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, NDArray[Any], NDArray[Any], list[dict[str, Any]]]:
        if not self._started:
            raise RuntimeError("call reset() before step()")
        # All are new arrays: SB3 keeps references to the last step's.
        out = self._move(self._actions)
        observations, self._masks, endings = self._play_on(out, self._all, restart=True)
        rewards = np.zeros(self.num_envs, np.float32)
        dones = np.zeros(self.num_envs, bool)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for end in endings:
            rewards[end.slots], dones[end.slots] = end.rewards, True
            for row, slot in enumerate(end.slots.tolist()):
                infos[slot] = self._final_info(end, row)
        return self._shown(observations), rewards, dones, infos

    def _shown(self, observations: NDArray[Any]) -> Any:
        if self.render_mode == "human":
            self.render()
        return self._observed(observations, self._all)

    def _final_info(self, end: Endings, row: int) -> dict[str, Any]:
        seat, tickets = int(end.seats[row]), end.tickets[row].tolist()
        last = end.observations[row]
        if self._history:
            last = {name: rows[row] for name, rows in end.observed.items()}
        return {
            "terminal_observation": last,
            "TimeLimit.truncated": bool(end.truncated[row]),
            "episode": {"r": float(end.rewards[row]), "l": int(end.lengths[row])},
            "is_success": float(end.shares[row]),
            "won": bool(end.shares[row]),
            "score": float(end.scores[row]),
            "seat": seat,
            "opponents": [self._roster[t].entry for t in tickets[seat + 1 :] + tickets[:seat]],
            **({"illegal": end.illegal[row]} if end.illegal[row] else {}),
        }

    def _take_seats(self, slots: Slots) -> None:
        players = self.batch.players
        self.seats[slots] = (self.seats[slots] + 1) % players
        self._tickets[slots] = self._rng.choice(self._pool, (len(slots), players), p=self._chances)
        self._tickets[slots, self.seats[slots]] = -1

    def _in_use(self) -> list[int]:
        return [int(ticket) for ticket in np.union1d(self._pool, self._tickets) if ticket >= 0]

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        if self.render_mode != "rgb_array":
            raise ValueError('pictures need an env that was made with render_mode="rgb_array"')
        return self.env_method("render")

    def render(self, mode: str | None = None) -> Any:
        """Render every game from its learner's seat, as one text or one tiled image."""
        if self.render_mode == "ansi" and mode in (None, "ansi"):
            return "\n\n".join(self.env_method("render"))
        return super().render(mode)

    def close(self) -> None:
        """Do nothing, since the env holds no resources."""

    def get_attr(self, attr_name: str, indices: "VecEnvIndices" = None) -> list[Any]:
        if attr_name == "reset_infos":
            return [self.reset_infos[slot] for slot in self._slots(indices)]
        return [self._of_slot(attr_name, slot) for slot in self._slots(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: "VecEnvIndices" = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: the slots are not separate environments")

    def env_method(
        self, method_name: str, *args: Any, indices: "VecEnvIndices" = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            return list(self._masks[self._slots(indices)])
        if method_name == "render":
            return [self._show(slot) for slot in self._slots(indices)]
        raise AttributeError(f"the slots offer 'action_masks' and 'render', not {method_name!r}")

    def env_is_wrapped(self, wrapper_class: type, indices: "VecEnvIndices" = None) -> list[bool]:
        """The slots count as monitored, so SB3 reads `episode` and not the wrappers' rewards."""
        return [wrapper_class is Monitor for _ in self._slots(indices)]

    def _slots(self, indices: "VecEnvIndices") -> list[int]:
        return list(self._all[list(self._get_indices(indices))].tolist())


def _weights(opponents: Pool, variant: str) -> dict[Opponent, float]:
    """A pool in any of its forms, as a checked mapping from opponent to weight."""
    if isinstance(opponents, str) or is_object(opponents) or not isinstance(opponents, Iterable):
        opponents = [opponents]
    pairs = opponents.items() if isinstance(opponents, Mapping) else ((x, 1) for x in opponents)
    weights: dict[Opponent, float] = {}
    for entry, weight in pairs:
        if not isinstance(entry, Hashable):  # a dataclass, for one
            entry = rummy_agents.make(entry, variant)
        if not isinstance(weight, int | float | np.number) or not 0 <= weight < math.inf:
            raise ValueError(f"the weight of {entry!r} must be a number from 0 up, not {weight!r}")
        weights[entry] = weights.get(entry, 0.0) + float(weight)
    if not any(weights.values()):
        raise ValueError("the pool needs at least one opponent with a weight above 0")
    return weights
