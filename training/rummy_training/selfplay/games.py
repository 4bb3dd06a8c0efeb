"""Games under several rule sets, stepped as if they were one batch."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rummy_env import BatchEnv, BatchStep, Context
from rummy_env.kernels.jit import Array, entry
from rummy_training.selfplay.settings import Plan

_TOLERANCE = 0.1  # By how much rounding to whole games may change a share.


class Ended(NamedTuple):
    """Games that have just ended. `rewards` and `wins` have a column for every seat."""

    slots: Array
    rewards: Array
    wins: Array
    """Each seat's share of the win."""


class MixedGames:
    """Each setup gets its share of the moves. A finished game restarts by itself."""

    def __init__(self, plan: Plan, games: int, rng: np.random.Generator) -> None:
        sizes, rates = _sizes(np.array([setup.share for setup in plan.setups]), games)
        # An automatic reset would lose the winners.
        settings: dict[str, Any] = {"history": plan.history, "auto_reset": False}
        self._batches = [
            BatchEnv(plan.variant, size, rng.integers(2**63, size=size), **settings, **setup.rules)
            for size, setup in zip(sizes.tolist(), plan.setups, strict=True)
            if size
        ]
        self._rates, self._cuts = rates[sizes > 0], np.cumsum([0, *sizes[sizes > 0]])
        self._ticks = 0
        self.setup = np.repeat(np.arange(len(sizes)), sizes)
        """The number of each game's setup."""
        self.players = np.array([setup.rules["players"] for setup in plan.setups])[self.setup]

    def deal(self) -> None:
        firsts = [batch.reset() for batch in self._batches]
        self.observation = np.concatenate([first.observation for first in firsts])
        self.action_mask = np.concatenate([first.action_mask for first in firsts])
        self.player = np.concatenate([first.player for first in firsts])
        # Each batch writes its steps straight into its part of these three.
        shared = self.observation, self.action_mask, self.player
        self._outs = [
            BatchStep._make([*(array[start:stop] for array in shared), *first[3:]])
            for first, start, stop in zip(firsts, self._cuts, self._cuts[1:], strict=False)
        ]

    def keep_history(self, length: int) -> None:
        for batch in self._batches:
            batch.keep_history(length)

    def have_a_choice(self) -> Array:
        """Which games take part in the next step, and have more than one legal action."""
        asked = np.repeat(self._due(), self._cuts[1:] - self._cuts[:-1])
        _leave_out_forced(self.action_mask, asked)
        return asked

    def _due(self) -> Array:
        due: Array = np.floor((self._ticks + 1) * self._rates) > np.floor(self._ticks * self._rates)
        return due

    def step(self, actions: Array) -> Ended | None:
        """Move the games whose turn it is."""
        ended = []
        for number in np.flatnonzero(self._due()).tolist():
            start, stop = self._cuts[number : number + 2]
            out = self._batches[number].step(actions[start:stop], out=self._outs[number])
            if (over := np.flatnonzero(out.terminated | out.truncated)).size:
                ended.append(self._restart(number, over))
        self._ticks += 1
        return Ended(*map(np.concatenate, zip(*ended, strict=True))) if ended else None

    def _restart(self, number: int, over: Array) -> Ended:
        batch, out = self._batches[number], self._outs[number]
        rewards, wins = np.zeros((2, len(over), self.players.max()))
        winners = batch.outcomes(envs=over).winners
        rewards[:, : batch.players] = out.rewards[over]
        wins[:, : batch.players] = winners / np.maximum(winners.sum(axis=1, keepdims=True), 1)
        out.observation[over], out.action_mask[over], out.player[over] = batch.reset(envs=over)[:3]
        return Ended(self._cuts[number] + over, rewards, wins)

    def context(self, envs: Array, length: int) -> Context:
        parts = [batch.context(envs=slots, length=length) for batch, slots in self._split(envs)]
        return Context(*map(np.concatenate, zip(*((p.history, p.key) for p in parts), strict=True)))

    def state(self, games: Array) -> Array:
        return np.concatenate([batch.state(envs=slots) for batch, slots in self._split(games)])

    def _split(self, games: Array) -> Iterator[tuple[BatchEnv, Array]]:
        for batch, start, stop in zip(self._batches, self._cuts, self._cuts[1:], strict=False):
            yield batch, games[(start <= games) & (games < stop)] - start


@entry
def _leave_out_forced(masks: Array, asked: Array) -> None:
    for game in range(len(masks)):
        mask, legal = masks[game], 0
        for action in range(len(mask)):
            legal += mask[action]
        asked[game] &= legal > 1


def _sizes(shares: Array, games: int) -> tuple[Array, Array]:
    """How many games each setup gets, and in what fraction of the steps they move.

    If whole games cannot meet the shares, each setup gets more games and sits out some steps.
    """
    ideal = shares / shares.sum() * games
    rounded = np.diff(np.round(np.cumsum([0, *shares]) / shares.sum() * games)).astype(int)
    if (abs(rounded - ideal) <= _TOLERANCE * ideal).all():
        return rounded, np.ones(len(shares))
    sizes = np.ceil(ideal).astype(int)
    rates = ideal / np.maximum(sizes, 1)
    return sizes, rates / rates.max()
