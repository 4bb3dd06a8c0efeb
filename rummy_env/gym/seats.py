"""Many games with one learning seat in each: the core of the vector envs of Gymnasium and SB3."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from rummy_env._util.checks import integers
from rummy_env._util.dtypes import checked_dtype, warn_if_cut
from rummy_env.aec import (
    FORFEIT_REWARD,
    checked_render_mode,
    forfeits,
    history_space,
    show,
    starting_game,
)
from rummy_env.batch import BatchEnv, BatchStep
from rummy_env.context import ask, history_length
from rummy_env.game import IllegalAction
from rummy_env.gym import MAX_DEALS, idle_mask, unmasked
from rummy_env.gym.opponents import Seated
from rummy_env.kernels.jit import Array
from rummy_env.spaces import spec


class Endings(NamedTuple):
    """Episodes that ended together, one row each, as their learners saw them."""

    slots: Array
    seats: Array
    tickets: Array
    lengths: Array
    observations: Array
    observed: Any
    """The same as `_observed` gives them."""
    rewards: Array
    scores: Array
    shares: Array
    """Of the win."""
    truncated: Array
    illegal: list[str | None]
    """The reason of a forfeit."""


class SeatBatch:
    """Moves the opponents, in batches, until every learner has to decide.

    A subclass fills `_roster`, writes `_take_seats`, and speaks its library's protocol with
    `_deal`, `_move` and `_play_on`. A game that ends before the learner's first decision is no
    episode, and the next one is dealt.
    """

    def __init__(
        self,
        batch: BatchEnv,
        *,
        skip_forced: bool,
        observation_dtype: Any,
        render_mode: str | None,
        on_illegal: str,
    ) -> None:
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
        # Seats refer to opponents by ticket, so that one can leave the pool in mid-game.
        self._tickets = np.full((batch.num_envs, batch.players), -1)
        self._roster: dict[int, Seated] = {}

    def action_masks(self) -> Array:
        """The learner's legal actions as booleans, one row a slot."""
        return self._masks

    def _slot_spaces(self) -> tuple["spaces.Space[Any]", "spaces.Discrete[Any]"]:
        seen: spaces.Space[Any] = spaces.Box(0, self._spec.observation_high, dtype=self._dtype)
        if self._history:
            events = history_space(self._spec, self._history, self._dtype)
            seen = spaces.Dict({"observation": seen, "history": events})
        return seen, spaces.Discrete(self._spec.num_actions)

    def _observed(self, observations: Array, slots: Array) -> Any:
        """The learners' observations, in a dict with their histories if those were asked for."""
        if not self._history:
            return observations
        events = self.batch.public_history(self.seats[slots], envs=slots, length=self._history)
        return {"observation": observations, "history": events.astype(self._dtype, copy=False)}

    def _keep_history_for_opponents(self) -> None:
        self.batch.keep_history(history_length(*(seated.agent for seated in self._roster.values())))

    def _take_seats(self, slots: Array) -> None:
        """Write `seats` and `_tickets` for the new games of these slots."""
        raise NotImplementedError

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
        self._lengths[slots] = 0
        return out

    def _reset(
        self, slots: Array, seed: ArrayLike | None, positions: Mapping[int, Any]
    ) -> tuple[Array, Array]:
        """Deal, and give the observations and masks of the learners' first decisions."""
        warn_if_cut()
        out = self._deal(slots, seed, positions)
        self._take_seats(slots)
        return self._play_on(out, slots, restart=True, positions=positions)[:2]

    def _move(self, actions: ArrayLike, moving: Array | None = None) -> BatchStep:
        """Play the learners' actions: all, or those where `moving`. Each slot gets a row."""
        chosen, size = integers("actions", actions, len(self._all)), len(self._all)
        slots = self._all if moving is None else self._all[moving]
        offenders = slots[:0]
        if self._forfeits:
            known = chosen[slots] % self._spec.num_actions
            legal = (known == chosen[slots]) & self._masks[slots, known]
            slots, offenders = slots[legal], slots[~legal]
        try:
            out = self.batch.step(chosen[slots], envs=slots)
        except IllegalAction as refusal:
            raise unmasked(refusal) from None
        self._lengths[slots] += 1
        if len(slots) == size:
            return out
        whole = BatchStep(*(np.zeros((size, *part.shape[1:]), part.dtype) for part in out))
        put_rows(whole, slots, out)
        for slot in offenders.tolist():
            self._illegal[slot] = self.batch.game(slot)._why_illegal(int(chosen[slot]))
            self._lengths[slot] += 1
            whole.terminated[slot], whole.rewards[slot] = True, FORFEIT_REWARD
        return whole

    def _play_on(
        self, out: BatchStep, slots: Array, *, restart: bool, positions: Mapping[int, Any] = {}
    ) -> tuple[Array, Array, list[Endings]]:
        """The learners' next observations and masks, in new arrays, and the episodes that ended.

        With `restart`, the next game follows an episode at once. Without, its last observation
        stays.
        """
        self._started = False  # an opponent that raises leaves the slots between two steps
        observations, masks, endings = out.observation, out.action_mask, []
        rows, deals = np.arange(len(slots)), np.zeros(len(slots), np.int64)
        while True:
            over = np.flatnonzero(out.terminated | out.truncated)
            ended = over[self._lengths[slots[over]] > 0]
            if ended.size:
                endings.append(self._endings(slots[ended], out.rewards[ended]))
            if ended.size and not restart:
                out.observation[ended] = endings[-1].observations
                out.action_mask[ended] = idle_mask(self._spec.num_actions)
                over = over[self._lengths[slots[over]] == 0]
            if over.size:
                deals[rows[over]] += 1
                if deals.max() >= MAX_DEALS:
                    raise RuntimeError(f"{MAX_DEALS} games in a row ended before a learner's move")
                put_rows(out, over, self._deal(slots[over], None, positions))
                self._take_seats_again(slots[over])
            choice = out.action_mask.sum(axis=1, dtype=np.int16) > 1
            ready = out.player == self.seats[slots]
            if self._skip_forced:
                ready &= choice
            if not restart:
                ready[ended] = True
            if out.observation is not observations:
                observations[rows[ready]] = out.observation[ready]
                masks[rows[ready]] = out.action_mask[ready]
            if ready.all():
                break
            actions = self._choose(out, slots, choice & ~ready)[~ready]
            slots, rows = slots[~ready], rows[~ready]
            try:
                out = self.batch.step(actions, envs=slots)
            except IllegalAction as refusal:
                raise IllegalAction(f"an opponent in {refusal}") from refusal
        self._started = True
        return observations.astype(self._dtype, copy=False), masks.view(bool), endings

    def _take_seats_again(self, slots: Array) -> None:
        """As `_take_seats`, for games that are dealt between two steps."""
        self._take_seats(slots)

    def _choose(self, out: BatchStep, slots: Array, asked: Array) -> Array:
        """One call to each opponent for its `asked` rows; elsewhere the first legal action."""
        actions: Array = out.action_mask.view(bool).argmax(axis=1)
        tickets = self._tickets[slots, out.player]
        for ticket in np.unique(tickets[asked]).tolist():
            rows = np.flatnonzero(asked & (tickets == ticket))
            agent = self._roster[ticket].agent
            actions[rows] = self._ask(
                agent, out.observation[rows], out.action_mask[rows], slots[rows]
            )
        return actions

    def _ask(self, agent: Any, observations: Array, masks: Array, slots: Array) -> Any:
        return ask(agent, observations, masks, functools.partial(self.batch.context, envs=slots))

    def _endings(self, slots: Array, rewards: Array) -> Endings:
        seats, outcomes = self.seats[slots], self.batch.outcomes(envs=slots)
        own = np.arange(len(slots)), seats
        observations = self.batch.observe(seats, envs=slots).astype(self._dtype, copy=False)
        return Endings(
            slots=slots,
            seats=seats,
            tickets=self._tickets[slots],
            lengths=self._lengths[slots],
            observations=observations,
            observed=self._observed(observations, slots),
            rewards=rewards[own],
            scores=outcomes.scores[own],
            shares=outcomes.winners[own] / np.maximum(outcomes.winners.sum(axis=1), 1),
            truncated=outcomes.truncated,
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
