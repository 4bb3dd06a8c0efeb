"""An agent's leads over a reference that played the same deals, in each row of a gauntlet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rummy_training.statistics.means import Mean
from rummy_training.statistics.measures import Array
from rummy_training.statistics.sample import Sample


@dataclass(frozen=True)
class RowLeads:
    """One measure. `own` and `reference` have a row for each deal, and a column for each row."""

    own: Array
    reference: Array
    games: Array  # of each row
    swings: Array  # of each row: what one game changes by if it goes the other way

    @classmethod
    def of(cls, key: str, own: Sequence[Sample], reference: Sequence[Sample]) -> Self:
        """From a sample for each row, in which player 0 sits alone."""
        return cls(
            np.column_stack([sample.by_deal(key, 0) for sample in own]),
            np.column_stack([sample.by_deal(key, 0) for sample in reference]),
            np.array([sample.games[0] for sample in own]),
            np.array([sample.swings[key][0] for sample in reference]),
        )

    def rows(self) -> Mean:
        return Mean.over_deals(self.own - self.reference, self.swings / self.games)

    def mean(self) -> Mean:
        """Over the rows, with equal weights."""
        return self._pooled(self.own - self.reference)

    def lead_over(self, other: "RowLeads") -> Mean:
        """The mean's lead over another agent's, on the deals that both played."""
        deals = min(len(self.own), len(other.own))
        return self._pooled(self.own[:deals] - other.own[:deals])

    def _pooled(self, gaps: Array) -> Mean:
        games = self.games.sum() * len(gaps) / len(self.own)
        return Mean.over_deals(gaps.mean(axis=1), self.swings.mean() / games)
