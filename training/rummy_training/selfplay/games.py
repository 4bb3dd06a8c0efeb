"""Games under several rule sets, stepped as if they were one batch."""

from collections.abc import Iterator, Sequence

import numpy as np

from rummy_env import BatchEnv, Context
from rummy_env.kernels.jit import Array
from rummy_training.selfplay.settings import Setup

_TOLERANCE = 0.1  # By how much rounding to whole games may change a share.


class MixedGames:
    """Each setup gets its share of the moves. A finished game restarts by itself."""

    observation: Array
    action_mask: Array
    player: Array

    def __init__(self, variant: str, setups: Sequence[Setup], games: int, history: int) -> None:
        sizes, self._rates = _sizes(np.array([setup.share for setup in setups]), games)
        self._batches = [
            BatchEnv(variant, size, history=history, **setup.rules)
            for size, setup in zip(sizes.tolist(), setups, strict=True)
            if size
        ]
        self._rates, self._cuts = self._rates[sizes > 0], np.cumsum([0, *sizes[sizes > 0]])
        self._ticks = 0
        self.setup = np.repeat(np.arange(len(setups)), sizes)
        """The number of each game's setup."""
        self.players = np.array([setup.rules["players"] for setup in setups])[self.setup]

    def deal(self, rng: np.random.Generator) -> None:
        steps = [batch.reset(rng.integers(2**63, size=batch.num_envs)) for batch in self._batches]
        columns = list(zip(*steps, strict=True))[:3]
        self.observation, self.action_mask, self.player = map(np.concatenate, columns)

    def keep_history(self, length: int) -> None:
        for batch in self._batches:
            batch.keep_history(length)

    def moving(self) -> Array:
        """Which games take part in the next step."""
        return np.repeat(self._due(), np.diff(self._cuts))

    def _due(self) -> Array:
        due: Array = np.floor((self._ticks + 1) * self._rates) > np.floor(self._ticks * self._rates)
        return due

    def step(self, actions: Array) -> tuple[Array, Array]:
        """Move those games. Returns the ones that ended, and their rewards for every seat."""
        over = np.zeros(len(actions), bool)
        rewards = np.zeros((len(actions), self.players.max()), np.float32)
        for number in np.flatnonzero(self._due()):
            batch, part = self._batches[number], slice(*self._cuts[number : number + 2])
            out = batch.step(actions[part])
            if len(self._batches) == 1:
                self.observation, self.action_mask, self.player = out[:3]
            else:
                self.observation[part], self.action_mask[part], self.player[part] = out[:3]
            over[part], rewards[part, : batch.players] = out.terminated | out.truncated, out.rewards
        self._ticks += 1
        return np.flatnonzero(over), rewards[over]

    def context(self, games: Array, length: int) -> Context:
        parts = [batch.context(envs=slots, length=length) for batch, slots in self._split(games)]
        return Context(*map(np.concatenate, zip(*((p.history, p.key) for p in parts), strict=True)))

    def state(self, games: Array) -> Array:
        return np.concatenate([batch.state(envs=slots) for batch, slots in self._split(games)])

    def _split(self, games: Array) -> Iterator[tuple[BatchEnv, Array]]:
        for batch, start, stop in zip(self._batches, self._cuts, self._cuts[1:], strict=False):
            yield batch, games[(start <= games) & (games < stop)] - start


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
