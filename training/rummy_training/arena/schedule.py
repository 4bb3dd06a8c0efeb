"""Who sits where in which game, and on which deal. All of it follows from the seed."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, permutations
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.reference import derive_seed
from rummy_env._util.checks import whole_number
from rummy_training.arena.rows import Array

MAX_ENTRANTS = 256
MAX_ROUND_ROBIN = 32
MAX_GAMES = 5_000_000
MAX_BLOCK = 4096
MAX_SEED = 2**63 - 1
DEFAULT_BLOCK = 256


class Block(NamedTuple):
    """A stretch of one pairing's games, which are played as one batch and stored together."""

    pairing: int
    number: int


@dataclass(frozen=True)
class Schedule:
    """A whole tournament's schedule.

    A *pairing* is a group that plays every deal once for each rotation of the seats: an entrant
    and the field, two entrants of a round robin, or everybody at mixed tables. A member's *role*
    is its position in that group, and a game's *place* is its position among the pairing's games.
    Deals, seating and seeds depend only on places and roles. So a pairing's games stay the same
    when entrants or deals are added, although their numbers change.
    """

    variant: str
    options: dict[str, Any]
    labels: tuple[str, ...]
    field: int
    """This many labels, at the end, are the field and no entrants."""
    deals: int
    seed: int
    block: int
    """The games in a block, before rounding up to whole deals."""
    round_robin: bool = False
    shares: tuple[float, ...] | None = None
    """The chance of each member of the field to be drawn. Without any, they take turns."""
    mixed_tables: bool = True
    """Whether the field is drawn for each seat, or once for the whole table."""

    def __post_init__(self) -> None:
        whole_number("the number of entrants", len(self.labels), 2, MAX_ENTRANTS)
        whole_number("the size of the field", self.field, 0, len(self.labels) - 1)
        whole_number("seed", self.seed, 0, MAX_SEED)
        whole_number("block", self.block, 1, MAX_BLOCK)
        whole_number("deals", self.deals, 1, MAX_GAMES)
        if self.round_robin and (self.field or len(self.labels) > MAX_ROUND_ROBIN):
            raise ValueError(f"a round robin takes up to {MAX_ROUND_ROBIN} entrants, no opponents")
        if self.shares is not None and len(self.shares) != self.field:
            raise ValueError("each member of the field needs one share")
        if self.games > MAX_GAMES:
            raise ValueError(f"that makes {self.games:,} games, and the limit is {MAX_GAMES:,}")
        if self.deals < self.fewest_deals:
            raise ValueError(
                f"games must be at least {self.fewest_deals * self.players}, "
                "for everybody to play in every seat on more than one deal"
            )

    @property
    def players(self) -> int:
        return int(self.options["players"])

    @property
    def challengers(self) -> int:
        """The number of entrants, which are the labels outside the field."""
        return len(self.labels) - self.field

    @property
    def kind(self) -> str:
        return "round robin" if self.round_robin else "field" if self.field else "mixed"

    @cached_property
    def pairings(self) -> list[tuple[int, ...]]:
        """Each pairing's members, as indices of `labels`."""
        everybody = range(len(self.labels))
        if self.round_robin:
            return list(permutations(everybody, 2))
        if self.field:
            field = everybody[self.challengers :]
            return [(entrant, *field) for entrant in range(self.challengers)]
        return [tuple(everybody)]

    @property
    def fewest_deals(self) -> int:
        return 2 if self.round_robin or self.shares else max(2, self.field or len(self.labels))

    @property
    def games(self) -> int:
        return self.deals * self.players * len(self.pairings)

    @property
    def block_deals(self) -> int:
        return -(-self.block // self.players)

    @property
    def blocks(self) -> list[Block]:
        """In the order of play, so that an unfinished tournament has begun every pairing."""
        numbers = range(-(-self.deals // self.block_deals))
        return [Block(pairing, n) for n in numbers for pairing in range(len(self.pairings))]

    def places(self, block: Block) -> range:
        first = block.number * self.block_deals
        return range(first * self.players, min(first + self.block_deals, self.deals) * self.players)

    def games_of(self, block: Block) -> Array:
        return np.asarray(self.game_at(block.pairing, np.array(self.places(block))))

    def game_at(self, pairing: int, place: Any) -> Any:
        """The number of a pairing's game. A round robin is numbered deal by deal."""
        if self.round_robin:
            deal, rotation = divmod(place, self.players)
            return (deal * len(self.pairings) + pairing) * self.players + rotation
        return pairing * self.deals * self.players + place

    def deal_of(self, games: Any) -> Any:
        tables = games // self.players
        return tables // len(self.pairings) if self.round_robin else tables % self.deals

    def locate(self, game: int) -> tuple[Block, int]:
        """The block of a game, and its place."""
        table, rotation = divmod(game, self.players)
        pairing = table % len(self.pairings) if self.round_robin else table // self.deals
        deal = self.deal_of(game)
        return Block(pairing, deal // self.block_deals), deal * self.players + rotation

    def members(self, block: Block) -> list[str]:
        """The label of each role."""
        return [self.labels[index] for index in self.pairings[block.pairing]]

    def seating(self, block: Block) -> tuple[Array, Array]:
        """For each game of a block, its seed and the index of the label in each seat."""
        seeds, roles = self.roles(block)
        return seeds, np.array(self.pairings[block.pairing], np.int16)[roles]

    def roles(self, block: Block) -> tuple[Array, Array]:
        """For each game of a block, its seed and the role in each seat."""
        seeds, seats = [], []
        for place in self.places(block)[:: self.players]:
            deal = place // self.players
            line_up = self._line_up(deal)
            seeds += [derive_seed(self.seed, "deal", deal)] * self.players
            seats += [line_up[-shift:] + line_up[:-shift] for shift in range(self.players)]
        return np.array(seeds, np.int64), np.array(seats, np.int16)

    def _line_up(self, deal: int) -> list[int]:
        if self.kind == "mixed":
            return self._in_turn(len(self.labels), self.players, deal)
        others = self.players - 1
        if self.round_robin:
            return [0] + [1] * others
        seats = others if self.mixed_tables else 1
        if self.shares:
            drawn = self._by_shares(self.shares, seats, deal)
        else:
            drawn = self._in_turn(self.field, seats, deal)
        return [0] + [1 + member for member in drawn] * (others // seats)

    def _by_shares(self, shares: tuple[float, ...], seats: int, deal: int) -> list[int]:
        bounds = list(accumulate(shares))[:-1]
        draws = (derive_seed(self.seed, "share", deal, seat) / MAX_SEED for seat in range(seats))
        return [bisect_right(bounds, draw) for draw in draws]

    def _in_turn(self, pool: int, seats: int, deal: int) -> list[int]:
        """Fill seats from a pool, so that over `pool` deals all get the same number."""
        cycle, start = divmod(deal, pool)
        ring = self._shuffled(list(range(pool)), "ring", cycle)
        chosen = [ring[(start + seat) % pool] for seat in range(seats)]
        # Whom you follow matters in rummy, and rotation alone never changes it.
        return self._shuffled(chosen, "order", deal)

    def _shuffled(self, items: list[int], *purpose: str | int) -> list[int]:
        order = sorted(range(len(items)), key=lambda i: derive_seed(self.seed, *purpose, i))
        return [items[i] for i in order]
