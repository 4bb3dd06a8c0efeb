"""Results in words and as tables of text, for the terminal and the report alike."""

import io
import math
from typing import Any

from rummy_env.extras import require
from rummy_env.variant import find_variant, resolve_options
from rummy_training.arena.statistics import MIN_DEALS, TOO_FEW
from rummy_training.arena.tables import Tables

Cells = list[list[str]]  # the first row is the header

SCHEDULES = {
    "mixed": "mixed tables",
    "field": "each against the field",
    "round robin": "round robin",
}
WIDEST_MATRIX = 10  # entrants; a larger head-to-head matrix is left to the report


def summary(results: Tables) -> str:
    parts = ["\n".join(headline(results)), aligned(standings(results))]
    if len(results.standings) <= WIDEST_MATRIX:
        parts.append(
            aligned(head_to_head(results) if results.pairings.empty else pairings(results))
        )
    parts += [aligned(play(results)), "\n".join([*results.warnings, verdict(results)]).strip()]
    return "\n\n".join(filter(None, parts))


def headline(results: Tables) -> tuple[str, str]:
    """What was played, and how much of it."""
    data = results.to_dict()
    defaults = resolve_options(data["variant"], {})
    rules = dict(data["options"])
    title = [find_variant(data["variant"]).title, f"{rules.pop('players')} players"]
    title += [f"{name}={value}" for name, value in rules.items() if value != defaults[name]]
    title.append(SCHEDULES[data["schedule"]])
    unfinished = "" if results.complete else f" of {data['planned_games']:,} (unfinished)"
    if data["counted_games"] < data["games"]:
        unfinished += f", of which the first {data['counted_games']:,} count,"
    return ", ".join(title), (
        f"{data['games']:,} games{unfinished} on {data['deals']:,} deals, seed {data['seed']}. "
        f"Par is {data['par']:.1%}; intervals are 95%."
    )


def verdict(results: Tables) -> str:
    """Whether the first entrant's lead over the second is more than noise."""
    first, second = results.standings.index[:2]
    lead = results.compare(first, second)
    low, high = lead.rating_interval
    if any(math.isinf(results.evaluation(label).score_interval[0]) for label in (first, second)):
        return f"There are {TOO_FEW} to name a leader: an entrant needs {MIN_DEALS}."
    if math.isnan(low + lead.rating):
        return ""
    margin = f"{number(lead.rating, '.0f')} rating points {interval(low, high, '+.0f')}"
    judgement = "a clear lead" if low > 0 else "too close to call"
    return f"{first} leads {second} by {margin}: {judgement}."


def standings(results: Tables) -> Cells:
    nash = {"nash": "+.0f", "nash_share": ".0%"} if "nash" in results.standings else {}
    titles = ["entrant", "games", "win %", "", "score", "", "rating", "", "first"]
    return [titles + ["Nash", "share"][: len(nash)]] + [
        [
            label,
            f"{row['games']:,.0f}",
            *estimate(row, "win_rate", "win", ".1f", 100),
            *estimate(row, "mean_score", "score", "+.1f"),
            *estimate(row, "rating", "rating", "+.0f"),
            number(row["first"], ".0%"),
            *(number(row[name], style) for name, style in nash.items()),
        ]
        for label, row in _numbered(results.standings)
    ]


def estimate(row: Any, value: str, prefix: str, style: str, scale: int = 1) -> list[str]:
    """Two cells: a row's figure, and the interval in its columns `prefix`_low and _high."""
    low, high = scale * row[f"{prefix}_low"], scale * row[f"{prefix}_high"]
    return [number(scale * row[value], style), interval(low, high, style)]


def pairings(results: Tables, scores: bool = False) -> Cells:
    """A round robin's matrix: each entrant alone against a field of each other one."""
    table, order = results.pairings, results.standings.index
    figure = ("mean_score", "score", "+.1f", 1) if scores else ("win_rate", "win", ".0f", 100)

    def cell(alone: str, field: str) -> str:
        return "-" if alone == field else " ".join(estimate(table.loc[alone, field], *figure))

    title = (
        f"{'score' if scores else 'win %'} in {table['games'].iloc[0]:,} games against a field of"
    )
    return [[title, *(str(place + 1) for place in range(len(order)))]] + [
        [label, *(cell(row.name, field) for field in order)]
        for label, row in _numbered(results.standings)
    ]


def head_to_head(results: Tables) -> Cells:
    matrix = results.head_to_head
    return [["head to head, % against", *(str(place + 1) for place in range(len(matrix)))]] + [
        [label, *(number(100 * share, ".0f") for share in row)] for label, row in _numbered(matrix)
    ]


def play(results: Tables) -> Cells:
    styles = dict.fromkeys(results.play, ".1%") | {"turns": ".1f", "opening_turn": ".1f"}
    titles = ["play", *(str(name).replace("_", " ") for name in styles), "ms a decision"]
    return [titles] + [
        [
            label,
            *(number(row[name], style) for name, style in styles.items()),
            milliseconds(results.cost["seconds"][row.name]),
        ]
        for label, row in _numbered(results.play)
    ]


def milliseconds(seconds: float) -> str:
    return number(1000 * seconds, ".0f" if seconds >= 0.1 else ".3f")


def _numbered(table: Any) -> list[tuple[str, Any]]:
    width = len(str(len(table)))
    rows = enumerate(table.iterrows(), 1)
    return [(f"{place:>{width}} {label}", row) for place, (label, row) in rows]


def number(value: float, style: str) -> str:
    sign, digits = style.split(".")
    return "-" if math.isnan(value) else format(value, f"{sign}z.{digits}")


def interval(low: float, high: float, style: str) -> str:
    if math.isnan(low) or math.isnan(high):
        return ""
    if math.isinf(low) and math.isinf(high):
        return f"[{TOO_FEW}]"
    return f"[{number(low, style)}, {number(high, style)}]"


def aligned(cells: Cells) -> str:
    """Columns that line up, also when a label has wide characters."""
    table = require("rich.table", "tournament").Table(
        box=None, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for place, title in enumerate(cells[0]):
        table.add_column(title, justify="right" if place and title else "left", no_wrap=True)
    for row in cells[1:]:
        table.add_row(*row)
    output = io.StringIO()
    plain = {"markup": False, "emoji": False, "color_system": None, "force_jupyter": False}
    require("rich.console", "tournament").Console(file=output, width=1000, **plain).print(table)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())
