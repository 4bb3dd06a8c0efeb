"""A Stable-Baselines3 `VecEnv` that runs on a `BatchEnv`, with one learning seat in each game."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rummy_env import BatchEnv
from rummy_env.extras import extra
from rummy_env.gym.seats import Endings, SeatBatch
from rummy_env.seeds import slot_seeds

with extra("train"):
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

__all__ = ["SeatVecEnv"]


class SeatVecEnv(SeatBatch, VecEnv):
    """Many games, each seen from one seat. The other seats move in batches between steps.

    Args:
        variant: The name of the game, such as "american".
        num_envs: The number of games, or slots. A slot is one seat's own trajectory.
        opponents: The pool, as for `set_opponents`.
        seed, threads: As in `BatchEnv`.
        skip_forced: Play the learner's move automatically whenever only one is legal.
        mixed_tables, observation_dtype, render_mode, on_illegal, history: As for `SeatEnv`.
        options: Rule options.

    The learner moves up one seat with each game. Every game is an episode, as in `SeatEnv`. One
    that `max_rounds` stops pays 0, so it is not reported as a time limit for SB3 to bootstrap.
    """

    def __init__(
        self,
        variant: str,
        num_envs: int,
        opponents: Any = "heuristic",
        seed: ArrayLike | None = None,
        *,
        mixed_tables: bool = True,
        skip_forced: bool = False,
        threads: int = 1,
        observation_dtype: Any = "float32",
        render_mode: str | None = None,
        on_illegal: str = "raise",
        history: int = 0,
        **options: Any,
    ) -> None:
        SeatBatch.__init__(
            self,
            BatchEnv(
                variant, num_envs, threads=threads, auto_reset=False, history=history, **options
            ),
            mixed_tables=mixed_tables,
            skip_forced=skip_forced,
            observation_dtype=observation_dtype,
            render_mode=render_mode,
            on_illegal=on_illegal,
        )
        VecEnv.__init__(self, num_envs, *self._slot_spaces())
        self._actions = np.zeros(num_envs, np.int64)
        self.set_opponents(opponents)
        self.seed(seed)

    def set_opponents(self, opponents: Any) -> None:
        """Set the pool from which the opponents of each new game are sampled.

        Give one opponent, a list of equally likely ones, or a mapping from opponents to shares. An
        opponent is anything that `rummy_agents.make` accepts. A checkpoint is read now, and again
        only if you name it after it has changed. Games in progress keep their opponents.
        """
        self._opponents.set_pool(opponents, self._rng)
        self.batch.keep_history(self._opponents.lineup.history_length)

    def seed(self, seed: ArrayLike | None = None) -> Sequence[int | None]:
        """Set the seed of the next `reset`. Returns the seed of each slot's game."""
        self._seeds = slot_seeds(seed, self._all).tolist()
        return list(self._seeds)

    def reset(self) -> Any:
        """Deal, or use the `position` of `set_options`, and play up to the learner's turn."""
        options, seeds = self._options, None
        if len(options) != self.num_envs:
            raise ValueError(f"set_options takes one dict or {self.num_envs}, not {len(options)}")
        given = {slot: (own or {}).get("position") for slot, own in enumerate(options)}
        positions = {slot: position for slot, position in given.items() if position is not None}
        self._reset_options()
        self._check_positions(positions)
        if self._seeds[0] is not None:
            seeds, self.seats = np.array(self._seeds), self._all - 1
            self._reseed_opponents(np.random.default_rng(self._seeds[0]))
        observations, self._masks = self._reset(self._all, seeds, positions)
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
        return self._observed(observations)

    def _final_info(self, end: Endings, row: int) -> dict[str, Any]:
        seat = int(end.seats[row])
        return {
            "terminal_observation": end.observation(row),
            "TimeLimit.truncated": False,
            "truncated": bool(end.truncated[row]),
            "episode": {"r": float(end.rewards[row]), "l": int(end.lengths[row])},
            "is_success": float(end.shares[row]),
            "won": bool(end.shares[row]),
            "score": float(end.scores[row]),
            "seat": seat,
            "opponents": self._opponents.named(end.sitters[row], seat),
            **({"illegal": end.illegal[row]} if end.illegal[row] else {}),
        }

    def _learner_seats(self, slots: NDArray[Any]) -> Any:
        return (self.seats[slots] + 1) % self.batch.players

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

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "reset_infos":
            return [self.reset_infos[slot] for slot in self._slots(indices)]
        return [self._of_slot(attr_name, slot) for slot in self._slots(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: the slots are not separate environments")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            return list(self._masks[self._slots(indices)])
        if method_name == "render":
            return [self._show(slot) for slot in self._slots(indices)]
        raise AttributeError(f"the slots offer 'action_masks' and 'render', not {method_name!r}")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """The slots count as monitored, so SB3 reads `episode` and not the wrappers' rewards."""
        return [wrapper_class is Monitor for _ in self._slots(indices)]

    def _slots(self, indices: VecEnvIndices) -> list[int]:
        return list(self._all[list(self._get_indices(indices))].tolist())
