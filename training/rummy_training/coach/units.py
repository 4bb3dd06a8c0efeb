"""The unit in which people are shown a result: points of score, or a chance of winning in %."""

import math
from dataclasses import dataclass

import numpy as np

from rummy_env.kernels.jit import Array
from rummy_env.variant import find_variant
from rummy_training.statistics.estimate import Estimate

SCORE, CHANCE = "score", "win %"
_Z = 1.96


@dataclass(frozen=True)
class Unit:
    """That of the game's default reward, since that is what the shipped critics predict."""

    name: str
    zero: float
    scale: float

    @classmethod
    def of(cls, variant: str, players: int) -> "Unit":
        rules = find_variant(variant)
        if rules.options["reward"].default == "win":
            return cls(CHANCE, 100 / players, 100 - 100 / players)
        return cls(SCORE, 0.0, rules.kernels.score_scale)

    @property
    def reward(self) -> str:
        """The `reward` option that measures it."""
        return "win" if self.name == CHANCE else "score"

    def result(self, reward: float) -> float:
        return float(self.zero + self.scale * reward)

    def exact(self, rewards: Array) -> Array:
        """Final rewards, changed so that `result` gives the share of the win also after a tie."""
        if self.name == SCORE:
            return rewards
        shares = np.where(rewards == 0, self.zero, 100 * np.maximum(rewards, 0))
        return np.asarray((shares - self.zero) / self.scale)

    def difference(self, rewards: Array) -> Estimate:
        return Estimate.of(rewards).times(self.scale)

    def level(self, rewards: Array) -> Estimate:
        """The expected result. A chance gets Wilson's interval, which holds near 0 and 100 too."""
        if self.name == SCORE:
            return self.difference(rewards)
        games, share = len(rewards), min(max(self.result(rewards.mean()) / 100, 0), 1)
        middle = (share * games + _Z**2 / 2) / (games + _Z**2)
        margin = _Z * math.sqrt(games * share * (1 - share) + _Z**2 / 4) / (games + _Z**2)
        low, high = min(middle - margin, share), max(middle + margin, share)
        return self.within_limits(Estimate(share, low, high).times(100))

    def within_limits(self, estimate: Estimate) -> Estimate:
        return Estimate(*(within_limits(value, self.name) for value in estimate))


def within_limits(result: float, unit: str) -> float:
    return min(max(result, 0.0), 100.0) if unit == CHANCE else result


def figure(result: float, unit: str) -> str:
    """A result: `28%`, or `-43`."""
    return f"{result:.0f}%" if unit == CHANCE else signed(result)


def signed(value: float) -> str:
    return f"{round(value):+d}" if abs(value) >= 9.95 else f"{value:+z.1f}"


def with_interval(change: Estimate) -> str:
    return f"{signed(change.value)} [{signed(change.low)}, {signed(change.high)}]"


def measured(unit: str) -> str:
    return "chance of winning" if unit == CHANCE else "score"


def points(unit: str) -> str:
    """What a difference of two results is counted in."""
    return "percentage points" if unit == CHANCE else "points"
