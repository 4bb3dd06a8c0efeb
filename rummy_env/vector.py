"""The Gymnasium vector environment, which runs on a `BatchEnv`."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from rummy_env._util.checks import resolve_seed, whole_number
from rummy_env.aec import RENDER_MODES
from rummy_env.batch import BatchEnv
from rummy_env.context import Context
from rummy_env.gym.opponents import (
    Opponent,
    Seated,
    ask_one,
    in_turn_order,
    is_built,
    make_opponent,
)
from rummy_env.gym.seats import SeatBatch, put_rows
from rummy_env.kernels.jit import Array
from rummy_env.registry import registry_id
from rummy_env.seeds import slot_seeds

__all__ = ["SeatVectorEnv"]


class SeatVectorEnv(SeatBatch, VectorEnv[Any, Array, Array]):
    """`num_envs` games of `SeatEnv`, with batched opponents. `gymnasium.make_vec` creates it.

    It takes the arguments of `SeatEnv`. A seed gives the same deals and seats as in Gymnasium's own
    vector envs. The step after an episode ends ignores its action and starts the next episode. With
    `skip_forced=True`, the env acts for the learner whenever only one action is legal. `threads`
    is as in `BatchEnv`.
    """

    metadata = {  # noqa: RUF012
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        variant: str,
        num_envs: int = 1,
        *,
        opponents: Opponent | Sequence[Opponent] = "heuristic",
        seat: int | None = None,
        render_mode: str | None = None,
        on_illegal: str = "raise",
        observation_dtype: Any = "int8",
        skip_forced: bool = False,
        threads: int = 1,
        history: int = 0,
        **options: Any,
    ) -> None:
        batch = BatchEnv(
            variant,
            num_envs,
            threads=threads,
            auto_reset=False,
            history=history,
            **options,
        )
        super().__init__(
            batch,
            skip_forced=skip_forced,
            observation_dtype=observation_dtype,
            render_mode=render_mode,
            on_illegal=on_illegal,
        )
        self.num_envs, players = batch.num_envs, batch.players
        self.single_observation_space, self.single_action_space = self._slot_spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, players - 1)

        entries = in_turn_order(opponents, players)
        make = functools.partial(make_opponent, variant=batch.variant, options=batch.options)
        identities = [id(entry) for entry in entries]
        self._order = np.array([-1, *map(identities.index, identities)])
        for ticket in np.unique(self._order[1:]).tolist():
            self._roster[ticket] = Seated(entries[ticket], make, self.np_random)
        self._keep_history_for_opponents()
        self._named = sum(not is_built(entry) for entry in entries)
        self._seat_rngs: dict[int, np.random.Generator] = {}
        self._dealing_rng: np.random.Generator | None = None
        self._ended = np.zeros(self.num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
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
        if seed is None and self.np_random is self._dealing_rng:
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
        self._dealing_rng = self.np_random
        for opponent in self._roster.values():
            opponent.restart(self.np_random)
        for slot, own in zip(slots.tolist(), seeds.tolist(), strict=True):
            if np.ndim(seed) == 0 or seed[slot] is not None or slot not in self._seat_rngs:
                self._seat_rngs[slot] = np.random.default_rng(own)
                # A SeatEnv draws its opponents' seeds before its seats.
                self._seat_rngs[slot].integers(2**31, size=self._named)
        return seeds

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        """Take one action in each slot, and then play the opponents' moves."""
        if not self._started:
            raise gymnasium.error.ResetNeeded("no episodes are running: call reset()")
        out, waiting = self._move(actions, ~self._ended), self._all[self._ended]
        if waiting.size:
            put_rows(out, waiting, self._deal(waiting))
            self._take_seats(waiting)
        observations, masks, endings = self._play_on(out, self._all, restart=False)

        rewards, scores = np.zeros((2, self.num_envs))
        ended, truncated, won = np.zeros((3, self.num_envs), bool)
        reasons: dict[int, str] = {}
        for end in endings:
            rewards[end.slots], scores[end.slots] = end.rewards, end.scores
            ended[end.slots], truncated[end.slots] = True, end.truncated
            won[end.slots] = end.shares > 0
            pairs = zip(end.slots.tolist(), end.illegal, strict=True)
            reasons |= {slot: reason for slot, reason in pairs if reason}
        self._ended = ended
        observations, infos = self._look(observations, masks)
        if endings:
            infos |= {"score": scores, "_score": ended.copy(), "won": won, "_won": ended.copy()}
        for slot, reason in reasons.items():
            self._add_info(infos, {"illegal": reason}, slot)
        return observations, rewards, ended & ~truncated, truncated, infos

    def render(self) -> tuple[Any, ...]:
        """Render each game from its learner's seat."""
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each slot's `action_masks`, `render`, `seat` or `game`, as from `SyncVectorEnv`."""
        found = [self._of_slot(name, slot) for slot in range(self.num_envs)]
        return tuple(value(*args, **kwargs) if callable(value) else value for value in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def _look(self, observations: Array, masks: Array) -> tuple[Any, dict[str, Any]]:
        self._observations, self._masks = observations, masks
        if self.render_mode == "human":
            self.render()
        everywhere = np.ones(self.num_envs, bool)
        return self._observed(observations.copy(), self._all), {
            "action_mask": masks.astype(np.int8),
            "_action_mask": everywhere,
        }

    def _take_seats(self, slots: Array) -> None:
        players = self.batch.players
        if self._fixed_seat is None:
            self.seats[slots] = [self._seat_rngs[slot].integers(players) for slot in slots.tolist()]
        else:
            self.seats[slots] = self._fixed_seat
        self._tickets[slots] = self._order[(np.arange(players) - self.seats[slots, None]) % players]

    def _take_seats_again(self, slots: Array) -> None:
        """After a game that was no episode, everybody stays seated."""

    def _ask(self, agent: Any, observations: Array, masks: Array, slots: Array) -> Any:
        if hasattr(agent, "choose_actions"):  # an Agent; other objects may know only single rows
            return super()._ask(agent, observations, masks, slots)
        contexts = (functools.partial(self._context_of, slot) for slot in slots)
        moves = [ask_one(agent, *row) for row in zip(observations, masks, contexts, strict=True)]
        return [self._spec.action_index(x) if isinstance(x, str) else x for x in moves]

    def _context_of(self, slot: int, length: int) -> Context:
        return self.batch.context(envs=[slot], length=length)[0]


def make_vector_env(variant: str, num_envs: int = 1, **arguments: Any) -> VectorEnv[Any, Any, Any]:
    """The entry point of `make_vec`. The arguments of `make` itself need separate envs."""
    if arguments.keys() & {"max_episode_steps", "disable_env_checker"}:
        return gymnasium.make_vec(registry_id(variant), num_envs, "sync", **arguments)
    return SeatVectorEnv(variant, num_envs, **arguments)
