"""What is measured in each game, and which measure leads."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rummy_env._util.files import printable

Array = NDArray[Any]
Rows = Mapping[str, Array]  # the columns of finished games, with a row for each game


class Measure(NamedTuple):
    key: str  # as in the rule option `reward`
    column: str  # of `Results.standings`
    title: str  # of a printed column
    axis: str  # of a plot
    of_seats: Callable[[Rows], Array]  # its value for each game and seat
    is_share: bool  # It lies between 0 and 1, and is printed in percent.
    # What equals get, by the number of players. Without it, more is not taken to be better.
    par: Callable[[int], float] | None = None

    @property
    def scale(self) -> int:
        """From the stored figure to the printed one."""
        return 100 if self.is_share else 1

    @property
    def style(self) -> str:
        return ".1f" if self.is_share else "+.1f"

    @property
    def unit(self) -> str:
        return f"in {self.title}"


def win_shares(rows: Rows) -> Array:
    """Each seat's share of its game's win. Ties split it; a truncated game has none.

    What a stand-in wins goes to nobody, so the others get what they would beside any player.
    """
    winners = np.maximum(rows["won"].sum(axis=1, keepdims=True), 1)
    shares: Array = (rows["won"] & ~rows["forfeit"]) / winners
    return shares


# An entry here is a column, with its interval, in every report and in every format.
MEASURES = {
    "win": Measure("win", "win_rate", "win %", "win rate (%)", win_shares, True, lambda n: 1 / n),
    "score": Measure(
        "score", "mean_score", "score", "mean score", lambda rows: rows["score"], False, lambda _: 0
    ),
}


def choose(measure: Any, rules: Mapping[str, Any]) -> str:
    """The measure that was asked for, or else the reward in force."""
    key = str(rules["reward"] if measure is None else measure).strip().lower().removesuffix("s")
    if key not in ("score", "win"):
        raise ValueError(f"measure must be score or win, not {printable(repr(measure))}")
    return key


def led_by(measure: str) -> list[Measure]:
    """All measures, with this one first."""
    return sorted(MEASURES.values(), key=lambda other: other.key != measure)
