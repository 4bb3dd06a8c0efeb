"""The Gymnasium vector environment, which runs on a `BatchEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from rummy_env._util.checks import resolve_seed, whole_number
from rummy_env._util.files import printable
from rummy_env.aec import RENDER_MODES
from rummy_env.batch import BatchEnv
from rummy_env.gym.seats import Endings, SeatBatch, put_rows
from rummy_env.kernels.jit import Array
from rummy_env.seeds import slot_seeds

__all__ = ["SeatVectorEnv"]

Infos = dict[str, Any]


class SeatVectorEnv(SeatBatch, VectorEnv[Any, Array, Array]):
    """`num_envs` games of `SeatEnv`, with batched opponents. `gymnasium.make_vec` creates it.

    Args:
        autoreset_mode: With "NextStep", the step after an episode ignores its action and starts the
            next episode. With "SameStep", the last step returns the next episode's first
            observation, and the infos hold `final_obs` and `final_info`. With "Disabled", you
            call `reset`.
        skip_forced: Act for the learner whenever only one action is legal.
        threads: As in `BatchEnv`.
        max_episode_steps: Truncate an episode after so many steps, as `gymnasium.make` does.

    The other arguments are those of `SeatEnv`. A list of seeds gives the same deals and seats as
    in Gymnasium's own vector envs.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        variant: str,
        num_envs: int = 1,
        *,
        opponents: Any = "heuristic",
        mixed_tables: bool = True,
        seat: int | None = None,
        autoreset_mode: AutoresetMode | str = "NextStep",
        render_mode: str | None = None,
        on_illegal: str = "raise",
        observation_dtype: Any = "float32",
        skip_forced: bool = False,
        threads: int = 1,
        history: int = 0,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        options.pop("disable_env_checker", None)  # Of `gymnasium.make`. This env has no checker.
        if max_episode_steps is not None:
            max_episode_steps = whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        batch = BatchEnv(
            variant, num_envs, threads=threads, auto_reset=False, history=history, **options
        )
        super().__init__(
            batch,
            mixed_tables=mixed_tables,
            skip_forced=skip_forced,
            observation_dtype=observation_dtype,
            render_mode=render_mode,
            on_illegal=on_illegal,
            max_steps=max_episode_steps,
        )
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.num_envs, players = batch.num_envs, batch.players
        self.single_observation_space, self.single_action_space = self._slot_spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, players - 1)
        self._ended = np.zeros(self.num_envs, bool)
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Any) -> None:
        """Set the opponents of the games to come. Games in progress keep theirs."""
        self._opponents.set_pool_or_order(opponents, self._rng)
        self.batch.keep_history(self._opponents.lineup.history_length)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Infos]:
        """Deal from one seed, or one per slot. The options are `position` and `reset_mask`."""
        options = options or {}
        chosen = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans")
        if not (self._started or chosen.all()):
            raise gymnasium.error.ResetNeeded("reset all slots before some of them")
        slots, position = self._all[chosen], options.get("position")
        positions = {} if position is None else dict.fromkeys(slots.tolist(), position)
        self._check_positions(positions)
        observations, masks = self._reset(slots, self._reseed(seed, slots), positions)
        if not chosen.all():
            new = observations, masks
            observations, masks = self._observations.copy(), self._masks.copy()
            observations[slots], masks[slots] = new
        self._ended = self._ended & ~chosen
        return self._look(observations, masks)

    def _reseed(self, seed: Any, slots: Array) -> Array | None:
        """The seeds of the slots' next games, if not all follow their chains."""
        if seed is None and self.np_random is self._rng:
            return None
        if seed is None:
            seeds = self.np_random.integers(2**63, size=len(slots))
        elif np.ndim(seed) == 0:
            VectorEnv.reset(self, seed=resolve_seed(seed))
            seeds = slot_seeds(seed, slots)
        elif len(seed) == self.num_envs:
            given = {i: resolve_seed(seed[i]) for i in slots.tolist() if seed[i] is not None}
            seeds = self.batch._next_seeds(slots)
            seeds[np.isin(slots, list(given))] = list(given.values())
            if given:
                VectorEnv.reset(self, seed=next(iter(given.values())))
        else:
            raise ValueError(f"give one seed or {self.num_envs}, not {len(seed)}")
        self._reseed_opponents(self.np_random)
        return seeds

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, Infos]:
        """Take one action in each slot, and then play the opponents' moves."""
        if not self._started:
            raise gymnasium.error.ResetNeeded("no episodes are running: call reset()")
        waiting, same_step = self._all[self._ended], self.autoreset_mode is AutoresetMode.SAME_STEP
        if waiting.size and self.autoreset_mode is AutoresetMode.DISABLED:
            raise gymnasium.error.ResetNeeded(
                f"the episode of slot {waiting[0]} is over: call reset with options['reset_mask']"
            )
        out = self._move(actions, self._ended)
        if waiting.size:
            put_rows(out, waiting, self._deal(waiting))
        observations, masks, endings = self._play_on(out, self._all, restart=same_step)

        rewards = np.zeros(self.num_envs)
        terminated, truncated = np.zeros((2, self.num_envs), bool)
        for end in endings:
            rewards[end.slots] = end.rewards
            terminated[end.slots], truncated[end.slots] = end.terminated, end.truncated
        ended = terminated | truncated
        if not same_step:
            self._ended = ended
        observations, infos = self._look(observations, masks)
        if endings:
            results = self._results(endings, terminated) if terminated.any() else {}
            infos |= self._finals(endings, ended, results) if same_step else results
        return observations, rewards, terminated, truncated, infos

    def _results(self, endings: list[Endings], over: Array) -> Infos:
        """What the infos hold besides the mask, for the games that are over."""
        scores, won = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        infos: Infos = {"score": scores, "_score": over.copy(), "won": won, "_won": over.copy()}
        for end in endings:
            scores[end.slots], won[end.slots] = end.scores, end.shares > 0
            for slot, reason in zip(end.slots.tolist(), end.illegal, strict=True):
                if reason:
                    self._add_info(infos, {"illegal": reason}, slot)
        return infos

    def _finals(self, endings: list[Endings], ended: Array, results: Infos) -> Infos:
        """The episodes' last observations and infos, where same-step autoreset puts them."""
        observations = np.full(self.num_envs, None, object)
        masks = np.zeros(self._masks.shape, np.int8)
        for end in endings:
            masks[end.slots] = end.masks
            for row, slot in enumerate(end.slots.tolist()):
                observations[slot] = end.observation(row)
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": {"action_mask": masks, "_action_mask": ended.copy(), **results},
            "_final_info": ended.copy(),
        }

    def render(self) -> tuple[Any, ...]:
        """Render each game from its learner's seat."""
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each slot's `action_masks`, `render`, `seat`, `opponents` or `game`."""
        found = [self._of_slot(name, slot) for slot in range(self.num_envs)]
        return tuple(value(*args, **kwargs) if callable(value) else value for value in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def _look(self, observations: Array, masks: Array) -> tuple[Any, Infos]:
        self._observations, self._masks = observations, masks
        if self.render_mode == "human":
            self.render()
        everywhere = np.ones(self.num_envs, bool)
        return self._observed(observations.copy()), {
            "action_mask": masks.astype(np.int8),
            "_action_mask": everywhere,
        }

    def _learner_seats(self, slots: Array) -> Any:
        """The seed of the following game decides, so that every env draws the same seats."""
        if self._fixed_seat is not None:
            return self._fixed_seat
        return self.batch._next_seeds(slots) % self.batch.players


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        known = ", ".join(repr(each.value) for each in AutoresetMode)
        raise ValueError(
            f"autoreset_mode must be one of {known}, not {printable(repr(mode), 40)}"
        ) from None
