"""Who sits where in which game, and on which deal. All of it follows from the seed."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rummy_env._util.checks import whole_number

MAX_ENTRANTS = 256
MAX_LABEL = 200
MAX_ROUND_ROBIN = 32
MAX_GAMES = 5_000_000
MAX_BLOCK = 4096
MAX_SEED = 2**63 - 1
DEFAULT_BLOCK = 256


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A seed of its own for each purpose, the same on every machine and library version."""
    text = " ".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) & MAX_SEED


def seat_names(labels: Iterable[str]) -> list[str]:
    """Labels as a record names its players. A mark or a number can take one past its limit."""
    return [label[:MAX_LABEL] for label in labels]


def count(name: str, value: object, low: int, high: int) -> int:
    """A checked whole number, which may be written as a float, such as 1e4."""
    if isinstance(value, float | np.floating) and abs(float(value)) < 2**53 and value % 1 == 0:
        value = int(value)
    return whole_number(name, value, low, high)


@dataclass(frozen=True)
class Schedule:
    """A whole tournament's schedule.

    A *table* is one line-up on one deal. It plays one game for each rotation of the seats, so
    game `g` belongs to table `g // players`. A *block* is a stretch of tables that are played in
    one batch. Results depend on the blocks, and not on who plays them or when.
    """

    variant: str
    options: dict[str, Any]
    labels: tuple[str, ...]
    field: int  # this many labels, at the end, are the field; with none the tables are mixed
    deals: int
    seed: int
    block: int  # games a block, before rounding to whole tables
    round_robin: bool = False  # each entrant plays alone against a field of each other one

    def __post_init__(self) -> None:
        whole_number("the number of entrants", len(self.labels), 2, MAX_ENTRANTS)
        whole_number("the size of the field", self.field, 0, len(self.labels) - 1)
        whole_number("seed", self.seed, 0, MAX_SEED)
        whole_number("block", self.block, 1, MAX_BLOCK)
        whole_number("deals", self.deals, 1, MAX_GAMES)
        if not isinstance(self.round_robin, bool):
            raise ValueError("round_robin must be true or false")
        if self.round_robin and (self.field or len(self.labels) > MAX_ROUND_ROBIN):
            raise ValueError(f"a round robin takes up to {MAX_ROUND_ROBIN} entrants, no opponents")
        if self.games > MAX_GAMES:
            raise ValueError(f"that makes {self.games:,} games, and the limit is {MAX_GAMES:,}")
        fewest = 2 if self.round_robin else max(2, self.field or len(self.labels))
        if self.deals < fewest:
            raise ValueError(
                f"games must be at least {fewest * self.players}, "
                "for everybody to play in every seat on more than one deal"
            )

    @property
    def players(self) -> int:
        return int(self.options["players"])

    @property
    def challengers(self) -> int:
        """The number of entrants outside the field."""
        return len(self.labels) - self.field

    @property
    def kind(self) -> str:
        return "round robin" if self.round_robin else "field" if self.field else "mixed"

    @property
    def tables_a_deal(self) -> int:
        if self.round_robin:
            return len(self.labels) * (len(self.labels) - 1)
        return self.challengers if self.field else 1

    @property
    def games(self) -> int:
        return self.deals * self.players * self.tables_a_deal

    @property
    def blocks(self) -> int:
        return -(-self.games // self.block_games)

    @property
    def block_games(self) -> int:
        """`block`, rounded up to whole tables."""
        return -(-self.block // self.players) * self.players

    def games_of(self, block: int) -> range:
        return range(block * self.block_games, min((block + 1) * self.block_games, self.games))

    def deal_of(self, games: Any) -> Any:
        return self._place(games // self.players)[1]

    def counted(self, finished: NDArray[np.int64]) -> int:
        """How many games, from the first on, are a fair sample, given the finished ones in order.

        Short games end first in a block, and blocks of short games come back first. So only
        whole blocks before the first gap count, and in a round robin only whole deals.
        """
        unbroken = int((finished == np.arange(len(finished))).sum())
        if unbroken < self.games:
            unbroken -= unbroken % self.block_games
        return unbroken - unbroken % (self.players * self.tables_a_deal if self.round_robin else 1)

    def seating(self, block: int) -> tuple[NDArray[np.int64], NDArray[np.int16]]:
        """For each game of a block, its seed and the entrant in each seat."""
        seeds, seats = [], []
        for first_game in self.games_of(block)[:: self.players]:
            table, deal = self._place(first_game // self.players)
            line_up = self._line_up(table, deal)
            seeds += [derive_seed(self.seed, "deal", deal)] * self.players
            seats += [line_up[-shift:] + line_up[:-shift] for shift in range(self.players)]
        return np.array(seeds, np.int64), np.array(seats, np.int16)

    def _place(self, table: Any) -> tuple[Any, Any]:
        """Which of its deal's tables a table is, and that deal."""
        if self.round_robin:  # deal by deal, so that an unfinished one has every pairing
            return table % self.tables_a_deal, table // self.tables_a_deal
        return table // self.deals, table % self.deals

    def _line_up(self, table: int, deal: int) -> list[int]:
        if self.round_robin:
            alone, other = divmod(table, len(self.labels) - 1)
            return [alone] + [other + (other >= alone)] * (self.players - 1)
        if not self.field:
            return self._draw(range(len(self.labels)), self.players, deal)
        field = range(self.challengers, len(self.labels))
        return [table, *self._draw(field, self.players - 1, deal)]

    def _draw(self, pool: range, seats: int, deal: int) -> list[int]:
        """Fill seats from a pool, so that over `len(pool)` deals all get the same number."""
        cycle, start = divmod(deal, len(pool))
        ring = self._shuffled(list(pool), "ring", cycle)
        chosen = [ring[(start + seat) % len(ring)] for seat in range(seats)]
        # Whom you follow matters in rummy, and rotation alone never changes it.
        return self._shuffled(chosen, "order", deal)

    def _shuffled(self, items: list[int], *purpose: str | int) -> list[int]:
        order = sorted(range(len(items)), key=lambda i: derive_seed(self.seed, *purpose, i))
        return [items[i] for i in order]
