"""The two measures of an agent's results, and which of them leads."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rummy_env._util.files import printable


class Measure(NamedTuple):
    key: str  # as in the rule option `reward`
    column: str  # of `Results.standings`
    title: str  # of a printed column
    axis: str  # of a plot
    scale: int  # from the stored figure to the printed one
    style: str  # of the printed figure
    unit: str  # of a difference


MEASURES = {
    "score": Measure("score", "mean_score", "score", "mean score", 1, "+.1f", "in score"),
    "win": Measure("win", "win_rate", "win %", "win rate (%)", 100, ".1f", "in win %"),
}


def choose(measure: Any, rules: Mapping[str, Any]) -> str:
    """The measure that was asked for, or else the reward in force."""
    key = str(rules["reward"] if measure is None else measure).strip().lower().removesuffix("s")
    if key not in MEASURES:
        raise ValueError(f"measure must be score or win, not {printable(repr(measure))}")
    return key


def both(measure: str) -> tuple[Measure, Measure]:
    """The leading measure, and the other."""
    (other,) = MEASURES.keys() - {measure}
    return MEASURES[measure], MEASURES[other]
