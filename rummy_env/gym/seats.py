"""Many games with one learning seat in each: the core of the vector envs of Gymnasium and SB3."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from rummy_env._util.checks import integers
from rummy_env._util.dtypes import checked_dtype
from rummy_env.aec import (
    FORFEIT_REWARD,
    checked_render_mode,
    forfeits,
    history_space,
    show,
    starting_game,
)
from rummy_env.batch import BatchEnv, BatchStep
from rummy_env.game import IllegalAction
from rummy_env.gym.opponents import Opponents
from rummy_env.kernels.jit import Array
from rummy_env.spaces import spec


class Endings(NamedTuple):
    """Episodes that ended together, one row each, as their learners saw them."""

    slots: Array
    seats: Array
    sitters: Array
    lengths: Array
    observations: Array
    histories: Array | None
    masks: Array
    rewards: Array
    scores: Array
    shares: Array
    """Of the win."""
    terminated: Array
    """The game is over, even if only by `max_rounds`, so no later reward can follow."""
    truncated: Array
    illegal: list[str | None]
    """The reason of a forfeit."""

    def observation(self, row: int) -> Any:
        """An episode's last observation, in the form of the observation space."""
        if self.histories is None:
            return self.observations[row]
        return {"observation": self.observations[row], "history": self.histories[row]}


class SeatBatch:
    """Moves the opponents, in batches, until every learner has to decide.

    A subclass sets the opponents, writes `_learner_seats`, and speaks its library's protocol with
    `_deal`, `_move` and `_play_on`. A game that ends before the learner's first decision is an
    episode of one step, which ignores the action and pays the reward.
    """

    def __init__(
        self,
        batch: BatchEnv,
        *,
        mixed_tables: bool,
        skip_forced: bool,
        observation_dtype: Any,
        render_mode: str | None,
        on_illegal: str,
        max_steps: int | None = None,
    ) -> None:
        if not isinstance(skip_forced, bool):
            raise ValueError(f"skip_forced must be True or False, not {skip_forced!r}")
        self.batch, self._spec = batch, spec(batch.variant)
        self.render_mode = checked_render_mode(render_mode)
        self.seats = np.zeros(batch.num_envs, np.int64)
        self._dtype, self._forfeits = checked_dtype(observation_dtype), forfeits(on_illegal)
        self._skip_forced, self._history = skip_forced, batch.history
        self._all = np.arange(batch.num_envs)
        self._lengths = np.zeros(batch.num_envs, np.int64)
        self._masks = np.zeros((batch.num_envs, self._spec.num_actions), bool)
        self._illegal: dict[int, str] = {}
        self._started = False
        self._max_steps = max_steps
        self._unpaid = np.zeros(batch.num_envs, bool)  # Over, with no step yet to pay the reward.
        self._opponents = Opponents(batch.variant, batch.num_envs, batch.options, mixed_tables)
        self._rng = np.random.default_rng()  # Draws the opponents. A seeded reset replaces it.

    def action_masks(self) -> Array:
        """The learner's legal actions as booleans, one row a slot."""
        return self._masks

    def _slot_spaces(self) -> tuple["spaces.Space[Any]", "spaces.Discrete[Any]"]:
        seen: spaces.Space[Any] = spaces.Box(0, self._spec.observation_high, dtype=self._dtype)
        if self._history:
            events = history_space(self._spec, self._history, self._dtype)
            seen = spaces.Dict({"observation": seen, "history": events})
        return seen, spaces.Discrete(self._spec.num_actions)

    def _observed(self, observations: Array) -> Any:
        """The learners' observations, in a dict with their histories if those were asked for."""
        if not self._history:
            return observations
        return {"observation": observations, "history": self._histories(self._all)}

    def _histories(self, slots: Array) -> Array:
        events = self.batch.public_history(self.seats[slots], envs=slots, length=self._history)
        return events.astype(self._dtype, copy=False)

    def _learner_seats(self, slots: Array) -> Any:
        """The learners' seats in the new games of these slots."""
        raise NotImplementedError

    def _reseed_opponents(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._opponents.lineup.restart(rng)

    def _check_positions(self, positions: Mapping[int, Any]) -> None:
        """Refuse a bad one before anything changes."""
        for position in {id(position): position for position in positions.values()}.values():
            starting_game(self.batch.variant, self.batch.options, 0, position)

    def _deal(
        self, slots: Array, seed: ArrayLike | None = None, positions: Mapping[int, Any] = {}
    ) -> BatchStep:
        """New games, or the positions that some slots are given. Nobody has moved yet."""
        batch = self.batch
        out = batch.reset(seed, envs=slots)
        if positions:
            seeds = batch.seeds
            for row in np.flatnonzero(np.isin(slots, list(positions))):
                slot = int(slots[row])
                game = starting_game(batch.variant, batch.options, seeds[slot], positions[slot])
                put_rows(out, [row], batch._place(slot, game))
        self._lengths[slots], self._unpaid[slots] = 0, False
        self.seats[slots] = self._learner_seats(slots)
        self._opponents.sit_down(slots, self.seats[slots], self._rng)
        return out

    def _reset(
        self, slots: Array, seed: ArrayLike | None, positions: Mapping[int, Any]
    ) -> tuple[Array, Array]:
        """Deal, and give the observations and masks of the learners' first decisions."""
        return self._play_on(self._deal(slots, seed, positions), slots, restart=False)[:2]

    def _move(self, actions: ArrayLike, idle: Array | None = None) -> BatchStep:
        """Play the learners' actions, except in the `idle` slots. Each slot gets a row."""
        chosen, size = integers("actions", actions, len(self._all)), len(self._all)
        unpaid = self._all[self._unpaid]
        slots = self._all[~self._unpaid if idle is None else ~(self._unpaid | idle)]
        offenders = slots[:0]
        if self._forfeits:
            known = chosen[slots] % self._spec.num_actions
            legal = (known == chosen[slots]) & self._masks[slots, known]
            slots, offenders = slots[legal], slots[~legal]
        try:
            out = self.batch._step(slots, chosen[slots])
        except IllegalAction as refusal:
            raise unmasked(refusal) from None
        self._lengths += 1
        if len(slots) == size:
            return out
        whole = BatchStep(*(np.zeros((size, *part.shape[1:]), part.dtype) for part in out))
        put_rows(whole, slots, out)
        if unpaid.size:
            put_rows(whole, unpaid, self.batch.current(envs=unpaid))
            self._unpaid[unpaid] = False
        for slot in offenders.tolist():
            self._illegal[slot] = self.batch.game(slot)._why_illegal(int(chosen[slot]))
            whole.terminated[slot], whole.rewards[slot] = True, FORFEIT_REWARD
        return whole

    def _play_on(
        self, out: BatchStep, slots: Array, *, restart: bool
    ) -> tuple[Array, Array, list[Endings]]:
        """The learners' next observations and masks, in new arrays, and the episodes that ended.

        With `restart`, the next game follows an episode at once. Without, its last observation
        stays.
        """
        self._started = False  # An opponent that raises leaves the slots between two steps.
        observations, masks, endings = out.observation, out.action_mask, []
        rows = np.arange(len(slots))
        while True:
            has_choice, ready = self._turns(out, slots)
            done = over = out.terminated | out.truncated
            if self._max_steps:
                done = over | (ready & (self._lengths[slots] >= self._max_steps))
            if np.count_nonzero(done):
                ended = np.flatnonzero(done & (self._lengths[slots] > 0))
                if ended.size:
                    endings.append(self._endings(out, slots, ended))
                if ended.size and restart:
                    put_rows(out, ended, self._deal(slots[ended]))
                    over[ended] = False
                    has_choice, ready = self._turns(out, slots)
                self._wait(out, slots, np.flatnonzero(over))
                ready |= over
            here, waiting = ready.nonzero()[0], (~ready).nonzero()[0]
            if here.size and out.observation is not observations:
                observations[rows[here]] = out.observation[here]
                masks[rows[here]] = out.action_mask[here]
            if not waiting.size:
                break
            seen = out.player, out.observation, out.action_mask, self.batch.context
            actions = self._opponents.lineup.choose(slots, *seen, has_choice & ~ready)
            slots, rows = slots[waiting], rows[waiting]
            out = self.batch._step(slots, actions[waiting])
        self._started = True
        return observations.astype(self._dtype, copy=False), masks.view(bool), endings

    def _turns(self, out: BatchStep, slots: Array) -> tuple[Array, Array]:
        """In which rows the seat to move has a choice, and in which the learner has to decide."""
        has_choice = out.action_mask.sum(axis=1, dtype=np.int16) > 1
        learners = out.player == self.seats[slots]
        return has_choice, (learners & has_choice) if self._skip_forced else learners

    def _wait(self, out: BatchStep, slots: Array, rows: Array) -> None:
        """Show the learners of these rows their games as they ended."""
        if rows.size:
            over = slots[rows]
            out.observation[rows] = self.batch.observe(self.seats[over], envs=over)
            out.action_mask[rows] = idle_mask(self._spec.num_actions)
            self._unpaid[over] = self._lengths[over] == 0

    def _endings(self, out: BatchStep, slots: Array, rows: Array) -> Endings:
        slots = slots[rows]
        seats, outcomes = self.seats[slots], self.batch.outcomes(envs=slots)
        own, lengths = (np.arange(len(slots)), seats), self._lengths[slots]
        over = out.terminated[rows] | out.truncated[rows]
        out_of_time = lengths >= (self._max_steps or np.inf)
        return Endings(
            slots=slots,
            seats=seats,
            sitters=self._opponents.lineup.sitters[slots],
            lengths=lengths,
            observations=self.batch.observe(seats, envs=slots).astype(self._dtype, copy=False),
            histories=self._histories(slots) if self._history else None,
            masks=np.where(over[:, None], idle_mask(self._spec.num_actions), out.action_mask[rows]),
            rewards=out.rewards[rows, seats],
            scores=outcomes.scores[own],
            shares=outcomes.winners[own] / np.maximum(outcomes.winners.sum(axis=1), 1),
            terminated=over,
            truncated=out.truncated[rows] | out_of_time,
            illegal=[self._illegal.pop(slot, None) for slot in slots.tolist()],
        )

    def _show(self, slot: int) -> Any:
        return show(self.batch.game(slot), self.render_mode, int(self.seats[slot]))

    def _of_slot(self, name: str, slot: int) -> Any:
        """What a `SeatEnv` in this slot would have under that name."""
        if name in ("seat", "seats"):
            return int(self.seats[slot])
        if name == "game":
            return self.batch.game(slot)
        if name == "opponents":
            sitters = self._opponents.lineup.sitters[slot]
            return self._opponents.named(sitters, int(self.seats[slot]))
        if name == "render":
            return functools.partial(self._show, slot)
        if name == "action_masks":
            return lambda: self._masks[slot]
        if name in ("observation_space", "action_space"):
            return getattr(self, f"single_{name}", None) or getattr(self, name)
        return getattr(self, name)


def put_rows(out: BatchStep, rows: ArrayLike, part: BatchStep) -> None:
    for column, values in zip(out, part, strict=True):
        column[np.asarray(rows)] = values


def idle_mask(actions: int) -> Array:
    """The mask of a game that is over, for which an env still wants an action, and ignores it.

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
