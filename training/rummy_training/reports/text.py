"""Results in words and as tables of text, for the terminal and the report alike."""

import math
from typing import Any

from rummy_env.variant import find_variant, resolve_options
from rummy_training.reports.cells import (
    TOO_FEW,
    Cells,
    Parts,
    estimate,
    figure,
    milliseconds,
    number,
)
from rummy_training.statistics.intervals import MIN_DEALS
from rummy_training.statistics.measures import MEASURES, both
from rummy_training.statistics.tables import ResultFrames

SCHEDULES = {
    "mixed": "mixed tables",
    "field": "each against the field",
    "round robin": "round robin",
}
WIDEST_MATRIX = 10  # entrants; a larger head-to-head matrix is left to the report


def summary(results: ResultFrames, named: bool = False) -> Parts:
    """With `named`, the matrix has names on its columns, and intervals."""
    parts: Parts = ["\n".join(headline(results)), standings(results)]
    if len(results.standings) <= WIDEST_MATRIX:
        mixed = results.pairings.empty
        parts += [
            head_to_head(results, named) if mixed else pairings(results, results.measure, named)
        ]
    return [*parts, play(results), "\n".join([*warnings(results), *verdict(results)])]


def game(variant: str, options: dict[str, Any]) -> str:
    """Its name, the number of players and the rules that are not the default."""
    defaults, rules = resolve_options(variant, {}), dict(options)
    title = [find_variant(variant).title, f"{rules.pop('players')} players"]
    return ", ".join(title + [f"{name}={x}" for name, x in rules.items() if x != defaults[name]])


def headline(results: ResultFrames) -> tuple[str, str]:
    """What was played, and how much of it."""
    data = results.to_dict()
    title = f"{game(data['variant'], data['options'])}, {SCHEDULES[data['schedule']]}"
    unfinished = "" if results.complete else f" of {data['planned_games']:,} (unfinished)"
    if data["counted_games"] < data["games"]:
        unfinished += f", of which the first {data['counted_games']:,} count,"
    return title, (
        f"{data['games']:,} games{unfinished} on {data['deals']:,} deals, seed {data['seed']}. "
        f"Par is {data['par']:.1%}; intervals are 95%."
    )


def verdict(results: ResultFrames) -> list[str]:
    """Whether the leader's lead is more than noise, and whether the other measure disagrees."""
    first, second = results.ranking[:2]
    if any(math.isinf(results.evaluation(label).score_interval[0]) for label in (first, second)):
        return [f"There are {TOO_FEW} to name a leader: an entrant needs {MIN_DEALS}."]
    measure, other = (measure.key for measure in both(results.measure))
    low, lead = _lead(results, first, second, measure)
    if math.isnan(low):
        return []
    judgement = "a clear lead" if low > 0 else "too close to call"
    lines = [f"{first} leads {second} by {lead}: {judgement}."]
    rival = results.standings["mean_score" if other == "score" else "rating"].idxmax()
    low, lead = _lead(results, rival, first, other)
    if rival != first and low > 0:
        subject = "The score disagrees" if other == "score" else "The wins disagree"
        lines.append(f"{subject}: {rival} clearly leads {first} by {lead}.")
    return lines


def _lead(results: ResultFrames, entrant: str, other: str, measure: str) -> tuple[float, str]:
    """The low end of a lead's interval, and the lead in words."""
    found = results.compare(entrant, other)
    if measure == "score":
        (low, high), lead, style, unit = found.score_interval, found.mean_score, "+.1f", "in score"
    else:
        (low, high), lead, style, unit = (
            found.rating_interval,
            found.rating,
            "+.0f",
            "rating points",
        )
    value, interval = figure(lead, low, high, style)
    return low, f"{value.removeprefix('+')} {unit} {interval}"


def warnings(results: ResultFrames) -> list[str]:
    """Those of a round robin, which are about wins whatever the measure."""
    mark = "" if results.measure == "win" else " (Judged by wins.)"
    return [warning + mark for warning in results.warnings]


def standings(results: ResultFrames) -> Cells:
    nash = {"nash": "+.0f", "nash_share": ".0%"} if "nash" in results.standings else {}

    def columns(row: Any) -> list[tuple[str, str]]:
        def pair(title: str, *arguments: Any) -> list[tuple[str, str]]:
            return list(zip([title, ""], estimate(row, *arguments), strict=True))

        score, wins = (pair(m.title, m.column, m.key, m.style, m.scale) for m in both("score"))
        wins += pair("rating", "rating", "rating", "+.0f")
        by_score = results.measure == "score"
        first = "first", number(row["score_first" if by_score else "first"], ".0%")
        return [
            *([*score, first, *wins] if by_score else [*wins, first, *score]),
            *zip(["Nash", "share"], (number(row[x], nash[x]) for x in nash), strict=False),
            ("games", f"{row['games']:,.0f}"),
        ]

    rows = {name: columns(results.standings.loc[x]) for name, x in _numbered(results).items()}
    titles = [title for title, _ in next(iter(rows.values()))]
    return [["entrant", *titles], *([name, *(x for _, x in row)] for name, row in rows.items())]


def pairings(results: ResultFrames, measure: str, named: bool = False) -> Cells:
    """A round robin's matrix: each entrant alone against a field of each other one."""
    m, table = MEASURES[measure], results.pairings
    style = ".0f" if measure == "win" else m.style
    title = f"{m.title} in {table['games'].iloc[0]:,} games against a field of"
    cells = {
        pair: estimate(row, m.column, m.key, style, m.scale)
        for pair, row in table.to_dict("index").items()
    }
    return _matrix(results, title, cells, named, intervals=True)


def head_to_head(results: ResultFrames, named: bool = False) -> Cells:
    shown: tuple[Any, ...] = "win_share", "win", ".0f", 100
    title = "head to head, % against"
    if results.measure == "score":
        title, shown = "head to head, lead over", ("score_lead", "score", "+.1f")
    cells = {pair: estimate(x, *shown) for pair, x in results.matchups.to_dict("index").items()}
    return _matrix(results, title, cells, named, intervals=named)


def _matrix(
    results: ResultFrames, title: str, cells: dict[Any, list[str]], named: bool, intervals: bool
) -> Cells:
    entrants, width = _numbered(results), 1 + intervals
    titles = [[name.strip() if named else name.split()[0], ""][:width] for name in entrants]
    return [[title, *(x for pair in titles for x in pair)]] + [
        [name, *(x for b in results.ranking for x in cells.get((a, b), ["-", ""])[:width])]
        for name, a in entrants.items()
    ]


def play(results: ResultFrames) -> Cells:
    styles = dict.fromkeys(results.play, ".1%") | {"turns": ".1f", "opening_turn": ".1f"}
    titles = ["play", *(str(name).replace("_", " ") for name in styles), "ms a decision"]
    return [titles] + [
        [
            name,
            *(number(results.play.loc[label, column], style) for column, style in styles.items()),
            milliseconds(results.cost["seconds"][label]),
        ]
        for name, label in _numbered(results).items()
    ]


def _numbered(results: ResultFrames) -> dict[str, str]:
    """The labels in the order of the ranking, each under its place and label."""
    width = len(str(len(results.ranking)))
    return {f"{place:>{width}} {label}": label for place, label in enumerate(results.ranking, 1)}
