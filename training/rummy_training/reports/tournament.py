"""A tournament's HTML report. Plots are embedded as images, and the page runs no script."""

from typing import Any

import numpy as np

from rummy_training.reports import markup, plots, text
from rummy_training.statistics.intervals import MIN_DEALS
from rummy_training.statistics.measures import MEASURES, both
from rummy_training.statistics.tables import ResultFrames


def page(results: ResultFrames) -> str:
    data = results.to_dict()
    title, subtitle = text.headline(results)
    return markup.html(
        "tournament.html",
        title=title,
        subtitle=subtitle,
        measure=results.measure,
        verdict=text.verdict(results),
        warnings=text.warnings(results),
        standings=text.standings(results),
        intervals=_intervals(results, data["par"]),
        pairings=[] if results.pairings.empty else _pairings(results, data["par"], data["deals"]),
        head_to_head=_head_to_head(results),
        play=text.play(results),
        lengths=_lengths(results, data["par"]),
        provenance=data["provenance"],
    )


def _intervals(results: ResultFrames, par: float) -> dict[str, str]:
    table = results.standings.loc[results.ranking]
    panels = {
        m.axis: (m.scale * table[[m.column, f"{m.key}_low", f"{m.key}_high"]], m.key == "win")
        for m in both(results.measure)
    }
    panels["rating"] = table[["rating", "rating_low", "rating_high"]], False
    return {
        axis: plots.intervals(table.index, figures, axis, 100 * par * wins).embedded()
        for axis, (figures, wins) in panels.items()
    }


def _head_to_head(results: ResultFrames) -> dict[str, Any]:
    key, table = results.measure, results.matchups
    value, even = ("win_share", 0.5) if key == "win" else ("score_lead", 0)
    shades = _shades(results, table[table["deals"] >= MIN_DEALS], value, key, even)
    return {"cells": text.head_to_head(results, named=True), "shades": shades}


def _pairings(results: ResultFrames, par: float, deals: int) -> list[dict[str, Any]]:
    table = results.pairings if deals >= MIN_DEALS else results.pairings.iloc[:0]
    return [
        {
            "id": f"pairing-{key}s",
            "cells": text.pairings(results, key, named=True),
            "shades": _shades(results, table, MEASURES[key].column, key, par * (key == "win")),
        }
        for key, *_ in both(results.measure)
    ]


def _shades(
    results: ResultFrames, table: Any, value: str, key: str, even: float
) -> list[list[str]]:
    """Blue where the row is clearly above `even` and orange below, deeper with the margin."""
    leads = (table[value] - even)[(table[f"{key}_low"] > even) | (table[f"{key}_high"] < even)]
    widest = leads.abs().max()
    shades = {
        pair: f"rgb({'66 146 198' if x > 0 else '241 133 49'} / {0.15 + 0.4 * abs(x) / widest:.2f})"
        for pair, x in leads.items()
    }
    return [[shades.get((a, b), "") for b in results.ranking] for a in results.ranking]


@plots.styled()
def _lengths(results: ResultFrames, par: float) -> dict[str, str]:
    games = results.games
    lengths, axes = plots.blank(1.9)
    turns = games.loc[games["seat"] == 0, "turns"].to_numpy()
    longest = int(turns.max(initial=1))
    width = -(-longest // 60)
    axes.hist(turns, np.arange(0.5, longest + width, width), color=plots.INK)
    axes.set(xlabel="turns in a game", ylabel="games")
    seats, axes = plots.blank(1.9)
    wins = 100 * games.groupby("seat")["win"].mean()
    axes.bar(wins.index, wins, color=plots.INK)
    axes.axhline(100 * par, **plots.GUIDE)
    axes.set(xlabel="seat", ylabel=MEASURES["win"].axis, xticks=wins.index)
    return {"The lengths of the games": lengths.embedded(), "Each seat's wins": seats.embedded()}
