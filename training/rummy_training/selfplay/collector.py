"""The games of one process: asking whoever moves, and recording the policy's decisions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.checks import AnswerError, checked_actions
from rummy_agents.lineup import Lineup
from rummy_agents.networks.inputs import Inputs
from rummy_agents.reference import Mixture, Reference
from rummy_agents.user_code.errors import hook_name, naming_errors
from rummy_env import spec
from rummy_env.history import COLUMNS, fresh_keys
from rummy_env.kernels.jit import Array
from rummy_training.selfplay.advantages import gae
from rummy_training.selfplay.buffer import Buffer
from rummy_training.selfplay.episodes import Episodes
from rummy_training.selfplay.games import Ended, MixedGames
from rummy_training.selfplay.heartbeat import note_move
from rummy_training.selfplay.late_starts import LateStarts
from rummy_training.selfplay.settings import PAST, SELF, Plan
from rummy_training.selfplay.steps import NO_NEXT, Steps, Turn

# Each distinct opponent splits the batches, so only a few of the snapshots play at a time.
PAST_AT_ONCE = 2

Policy = Callable[[Turn], Any]


class Seating(NamedTuple):
    mixtures: list[Mixture]
    """The opponents of each setup."""
    past: list[Reference]


class Collector:
    """Part number `part` of a `SelfPlay`. Its games begin with the first `set_opponents`."""

    def __init__(self, plan: Plan, num_envs: int, seed: int, part: int, parts: int) -> None:
        self._plan, self._part, self._parts = plan, part, parts
        self.spec, self._rng = spec(plan.variant), np.random.default_rng(seed)
        self._games = games = MixedGames(plan, self._share_of(num_envs), self._rng)
        late_shares = np.array([setup.late_share for setup in plan.setups])[games.setup]
        self._late = LateStarts(self.spec, late_shares, plan.late_stock)
        seats = len(games.setup), games.players.max()
        self._slots = np.arange(seats[0])
        self._lineup = Lineup(plan.variant, *seats, has_self=True)
        self._lengths, self._keys = np.zeros((2, *seats), np.int64)
        self._memory = np.zeros((*seats, plan.memory_size), np.float32)
        self._numbers, self._dealt = np.zeros(seats[0], np.int64), 0
        self._buffer, self._episodes = Buffer(*seats), Episodes()
        self._layout: dict[str, Any] = {}  # Of the extras in the buffer.

    def _share_of(self, total: int) -> int:
        return (total + self._part) // self._parts

    def set_opponents(self, seating: Seating) -> None:
        drawn = self._rng.permutation(len(seating.past))[:PAST_AT_ONCE]
        past = [seating.past[index].with_label(PAST) for index in drawn] or [Reference.parse(SELF)]
        pools = [
            (Mixture(_with_past(mixture, past)), setup.rules)
            for mixture, setup in zip(seating.mixtures, self._plan.setups, strict=True)
        ]
        try:
            self._lineup.set_pools(pools, self._games.setup, self._rng)
        finally:  # Even a refused pool may have added agents.
            self._episodes.name([reference.label for reference in self._lineup.references])
        self._games.keep_history(self._lineup.history_length)
        if not self._dealt:
            self._games.deal()
            self._seat(self._slots)

    def collect(
        self, policy: Policy, total: int, whole_games: bool, seating: Seating | None
    ) -> Steps:
        """This collector's share of `total` steps."""
        if seating is not None:
            self.set_opponents(seating)
        count, buffer = self._share_of(total), self._buffer
        self._may_differ = True
        while (buffer.finished if whole_games else buffer.settled) < count:
            self._step(policy)
            note_move()
        found = buffer.take_games(self._numbers) if whole_games else buffer.take_oldest(count)
        episodes, against = self._episodes.take()
        found = replace(found, episodes=episodes, against=against)
        if self._plan.reward is not None:
            found = _with_rewards(found, self._plan.reward)
        if whole_games:
            found = replace(found, returns=gae(found, np.zeros(len(found)), 1.0, 1.0))
        return found

    def _step(self, policy: Policy) -> None:
        games, lineup = self._games, self._lineup
        seen = games.observation, games.action_mask
        asked = games.have_a_choice()
        early, idle_actions = self._late.skip_ahead(*seen, self._rng)
        asked[early] = False
        actions = lineup.choose(self._slots, games.player, *seen, games.context, asked)
        actions[early] = idle_actions
        is_own = lineup.sitters[self._slots, games.player] == Lineup.OWN
        if (rows := np.flatnonzero(asked & is_own)).size:
            actions[rows] = self._decide(policy, rows)
        if (ended := games.step(actions)) is not None:
            self._finish(ended)

    def _decide(self, policy: Policy, rows: Array) -> Array:
        games, events = self._games, self._plan.history
        movers = rows, games.player[rows]
        history = np.zeros((len(rows), 0, len(COLUMNS)), np.int8)
        if events:
            history = games.context(rows, events).history
        seen = games.observation.take(rows, axis=0), games.action_mask.take(rows, axis=0).view(bool)
        turn = Turn(*seen, history, self._keys[movers], self._memory[movers])
        # The policy may change its arrays in place, and the record must show what it was given.
        answer = policy(Turn(*(array.copy() for array in vars(turn).values())))
        paired = isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], Mapping)
        actions = self._checked_actions(answer[0] if paired else answer, turn)
        extras = self._checked_extras(answer[1] if paired else {}, turn)

        columns = {**vars(turn), "action": actions, "seat": movers[1], "game": self._numbers[rows]}
        if self._plan.state:
            columns["state"] = games.state(rows)
        self._buffer.add(rows, columns, extras)
        if "memory" in extras:
            self._memory[movers] = extras["memory"]
        self._lengths[movers] += 1
        return actions

    def _checked_actions(self, answer: Any, turn: Turn) -> Array:
        try:
            return checked_actions(self, answer, turn.action_mask)
        except AnswerError as error:
            raise AnswerError("the policy", error.what, error.row) from None

    def _checked_extras(self, given: Mapping[str, Any], turn: Turn) -> dict[str, Any]:
        extras = {k: x if isinstance(x, Inputs) else np.asarray(x) for k, x in given.items()}
        arrays = {k: x.counts if isinstance(x, Inputs) else x for k, x in extras.items()}
        for name, array in arrays.items():
            if array.shape[:1] != (len(turn),):
                raise ValueError(
                    f"the extra {name!r} has shape {array.shape}, for {len(turn)} rows"
                )
        shape = arrays["memory"].shape if "memory" in arrays else (len(turn), 0)
        if shape != turn.memory.shape:
            raise ValueError(
                f"with memory_size={turn.memory.shape[1]}, the policy must return an extra "
                f"'memory' of shape {turn.memory.shape}, not {shape}"
            )
        layout = {name: (array.shape[1:], _kind_of(array)) for name, array in arrays.items()}
        if layout != self._layout:
            if not self._may_differ:
                raise ValueError(f"the policy's extras changed from {self._layout} to {layout}")
            self._buffer.forget()  # Another policy's decisions cannot share arrays with these.
        self._layout, self._may_differ = layout, False
        return extras

    def _finish(self, ended: Ended) -> None:
        slots, rewards, wins = ended
        paid = rewards + self._plan.win_weight * (wins - rewards)
        self._buffer.end(slots, self._numbers[slots], paid)
        sitters, players = self._lineup.sitters[slots], self._games.players[slots]
        self._episodes.add(sitters, players, rewards, self._lengths[slots], wins)
        self._seat(slots)

    def _seat(self, slots: Array) -> None:
        """Draw who plays the new games in these slots."""
        rng, size = self._rng, len(slots)
        own = rng.integers(self._games.players[slots])
        self._lineup.draw(slots, rng, own, self._plan.mixed_tables)
        self._late.begin(slots, rng)
        self._lengths[slots] = self._memory[slots] = 0
        self._keys[slots] = fresh_keys(size, self._keys.shape[1])
        self._numbers[slots] = (self._dealt + np.arange(size)) * self._parts + self._part
        self._dealt += size


def _with_past(mixture: Mixture, past: list[Reference]) -> Iterator[tuple[Reference, float]]:
    for member, share in mixture.items():
        if share:
            members = past if member.text == PAST else [member]
            yield from ((each, share / len(members)) for each in members)


def _kind_of(array: Array) -> Any:
    """The dtype, apart from the length of any text."""
    return array.dtype.type if array.dtype.kind in "SU" else array.dtype


def _with_rewards(steps: Steps, shape: Callable[[Steps], Any]) -> Steps:
    """The function sees each step once, so pending steps have no reward to pass back yet."""
    with naming_errors(name := hook_name("reward", shape)):
        rewards = np.asarray(shape(steps), np.float32)
    if rewards.shape != steps.reward.shape:
        raise ValueError(f"{name} returned the shape {rewards.shape}, not {steps.reward.shape}")
    if not np.isfinite(rewards).all():
        raise ValueError(f"{name} returned NaN or infinity")
    size = len(steps.pending)
    pending = replace(steps.pending, next=np.full(size, NO_NEXT), done=np.zeros(size, bool))
    return replace(steps, reward=rewards, pending=pending)
