"""The HTML report. Plots are embedded as images, and the page runs no script."""

import base64
import io
import warnings
from importlib.resources import files
from typing import Any

import numpy as np

from rummy_env.extras import require
from rummy_training.arena import text
from rummy_training.arena.tables import Tables

INK = "#1f6f54"
GUIDE = "#8a8f98"
LONGEST_LABEL = 32
STYLE = {
    "text.parse_math": False,  # a label such as $x$ is text
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser has more glyphs than matplotlib's font
    "svg.hashsalt": "rummy",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def page(results: Tables) -> str:
    jinja = require("jinja2", "tournament").Environment(autoescape=True, trim_blocks=True)
    template = files("rummy_training.arena").joinpath("report.html").read_text(encoding="utf-8")
    with require("matplotlib", "tournament").rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        plots = {"intervals": _embed(_intervals(results)), "lengths": _embed(_lengths(results))}
    title, subtitle = text.headline(results)
    html: str = jinja.from_string(template).render(
        title=title,
        subtitle=subtitle,
        verdict=text.verdict(results),
        standings=text.standings(results),
        head_to_head=text.head_to_head(results),
        shades=[[_shade(share) for share in row] for row in results.head_to_head.to_numpy()],
        play=text.play(results),
        warnings=results.warnings,
        provenance=results.to_dict()["provenance"],
        **({} if results.pairings.empty else _round_robin(results)),
        **plots,
    )
    return html


def _round_robin(results: Tables) -> dict[str, Any]:
    order, par = results.standings.index, results.to_dict()["par"]
    wins = results.pairings["win_rate"].unstack().loc[order, order].to_numpy()
    # The chance against one seat of the field, so that par has no colour.
    shares = wins * (1 - par) / (wins * (1 - par) + (1 - wins) * par)
    return {
        "pairing_wins": text.pairings(results),
        "pairing_scores": text.pairings(results, scores=True),
        "pairing_shades": [[_shade(share) for share in row] for row in shares],
    }


def _figure(height: float) -> Any:
    figure = require("matplotlib.figure", "tournament").Figure
    return figure(figsize=(10, height), layout="constrained")


def _intervals(results: Tables) -> Any:
    table = results.standings
    figure = _figure(0.9 + 0.27 * len(table))
    panels = [
        ("win share, % (dashed: par)", "win_rate", "win", 100, results.to_dict()["par"]),
        ("mean score", "mean_score", "score", 1, 0),
        ("rating", "rating", "rating", 1, 0),
    ]
    places = np.arange(len(table))
    for axes, (title, value, prefix, scale, par) in zip(
        figure.subplots(1, 3, sharey=True), panels, strict=True
    ):
        ends = scale * table[[f"{prefix}_low", f"{prefix}_high"]].to_numpy()
        axes.axvline(scale * par, color=GUIDE, linestyle="--", linewidth=1)
        axes.plot(scale * table[value].to_numpy(), places, "o", color=INK, markersize=4)
        axes.update_datalim([(end, 0) for end in ends[np.isfinite(ends)]])
        axes.autoscale_view()
        limits = axes.set_xlim(axes.get_xlim())  # an interval without a bound runs to the edge
        axes.hlines(places, *np.clip(ends, *limits).T, color=INK)
        axes.set_yticks(places, [_shorten(label) for label in table.index])
        axes.set(xlabel=title, ylim=(len(table) - 0.5, -0.5))
        axes.grid(axis="y", alpha=0.25)
    return figure


def _lengths(results: Tables) -> Any:
    games = results.games
    figure = _figure(2.4)
    lengths, seats = figure.subplots(1, 2, width_ratios=(2, 1))
    turns = games.loc[games["seat"] == 0, "turns"].to_numpy()
    longest = int(turns.max(initial=1))
    width = -(-longest // 60)
    lengths.hist(turns, np.arange(0.5, longest + width, width), color=INK)
    lengths.set(xlabel="turns in a game", ylabel="games")
    wins = 100 * games.groupby("seat")["win"].mean()
    seats.bar(wins.index, wins, color=INK)
    seats.axhline(100 * results.to_dict()["par"], color=GUIDE, linestyle="--", linewidth=1)
    seats.set(xlabel="seat", ylabel="win share, %", xticks=wins.index)
    return figure


def _shorten(label: str) -> str:
    half = LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"


def _shade(share: float) -> str:
    """Blue where the row wins and orange where it loses, deeper with the margin."""
    if np.isnan(share):
        return "transparent"
    return f"rgb({'66 146 198' if share > 0.5 else '241 133 49'} / {1.5 * abs(share - 0.5):.2f})"


def _embed(figure: Any) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
