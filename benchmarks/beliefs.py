"""The studies of the beliefs in docs/search.md. Each prints its table.

python -m benchmarks.beliefs errors likelihood calibration
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.figures import TITLES
from benchmarks.positions import Positions, interval, played_out, positions
from rummy_agents import Belief, belief
from rummy_agents.search.beliefs import inputs
from rummy_agents.search.beliefs.fitting import statistics
from rummy_agents.search.beliefs.model import fill_weights, forward, hands_in, sample
from rummy_env.kernels.jit import Array

PICTURE = Path(__file__).parents[1] / "docs/images/calibration.png"
_STYLES = "rummy_agents.american.gauntlet:"
FIELDS = [  # The deals, and the share of their positions.
    ("american", "heuristic", 4000, 0.25),
    ("american", "greedy", 4000, 0.2),
    ("american", "ppo", 1200, 0.15),
    ("american", f"{_STYLES}Defensive", 1200, 0.15),
    ("american", f"{_STYLES}Reckless", 1200, 0.15),
    ("american", f"{_STYLES}Passer", 600, 0.06),
    ("american", "random", 600, 0.06),
    ("robbers", "heuristic", 600, 0.08),
    ("robbers", "greedy", 600, 0.08),
]


def errors() -> None:
    """The result of `selfplay` in playouts from sampled hands, less that from the true hands."""
    print("| game | field | positions | true hands | error of uniform deals | of the belief |")
    for variant, field, deals, share in FIELDS:
        found, measure = positions(variant, "selfplay", field, deals, share), variant == "robbers"
        batches = [
            found.reshuffled(np.arange(len(found.deals)), np.random.default_rng(1)),
            belief(variant, "uniform").games(found.observations),
            belief(variant).games(found.observations, history=found.history),
        ]
        true, *others = (played_out(x, "selfplay", field, found.seats)[measure] for x in batches)
        cells = " | ".join(interval(other - true, found.deals) for other in others)
        print(f"| {variant} | {field} | {len(true):,} | {true.mean():+.1f} | {cells} |", flush=True)


def likelihood() -> None:
    """How much likelier the true hands are than under uniform deals, in nats for each hand."""
    print("| game | field | positions | without the history | with it | difference |")
    for variant, field in ((game, field) for game in TITLES for field in ("heuristic", "greedy")):
        found = positions(variant, "selfplay", field, 500, 0.1)
        blind, told = (_log_odds(belief(variant), found, x) for x in (None, found.history))
        cells = " | ".join(interval(x, found.deals, "+.2f") for x in (blind, told, told - blind))
        print(f"| {variant} | {field} | {len(told):,} | {cells} |", flush=True)


def _log_odds(model: Belief, found: Positions, history: Array | None) -> Array:
    """The normalising constant comes from thermodynamic integration.

    Its logarithm is the integral, over b from 0 to 1, of the mean score of the hands that are
    sampled with all weights times b.
    """
    assert model.weights is not None
    games, rng = found.truth.kernel_states(), np.random.default_rng(0)
    known = inputs.known_cards(model.spec, games, found.seats)
    given = inputs.encode(model.spec, found.observations, known, history)
    outputs, rows = forward(model.weights, given.context)[1], np.arange(len(games))
    others = inputs.others_of(found.seats, found.truth.players)
    excess = statistics(games["hands"][rows[:, None], others], given)
    for node, weight in zip(*np.polynomial.legendre.leggauss(6), strict=True):
        fill_weights(given, outputs * (node + 1) / 2)
        hands, _ = sample(games, others, rows, rng.integers(2**63, size=len(rows)), given.seats)
        excess -= weight / 2 * statistics(hands, given)
    return np.asarray((excess * outputs).sum(axis=2).mean(axis=1))


def calibration() -> None:
    """Against three `heuristic`. Cards that all samples agree on are left out."""
    figure = Figure(figsize=(7, 3.3), layout="constrained")
    for axes, (variant, title) in zip(figure.subplots(1, 2), TITLES.items(), strict=True):
        found = positions(variant, "selfplay", "heuristic", 400, 0.1)
        held = hands_in(found.truth, found.seats)[:, 1:] > 0
        chances = belief(variant).probabilities(found.observations, found.history)[:, 1:]
        is_open = (chances > 0) & (chances < 1)
        bins = np.digitize(chances[is_open], [0.03, 0.06, *np.arange(0.1, 1, 0.1)])
        counts = np.bincount(bins)
        said, true = (
            np.bincount(bins, x[is_open])[counts >= 30] / counts[counts >= 30]
            for x in (chances, held)
        )
        margins = 1.96 * np.sqrt(true * (1 - true) / counts[counts >= 30])
        axes.plot([0, 1], [0, 1], "--", color="#8a8f98", linewidth=0.8)
        axes.errorbar(said, true, margins, fmt="o-", color="#1f6f54", markersize=3.5)
        axes.set(title=f"{title}, {len(held):,} positions", xlim=(0, 1), ylim=(0, 1))
        axes.set(
            xlabel="predicted chance of holding a card", ylabel="share of cards that were held"
        )
    figure.savefig(PICTURE, dpi=110)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (errors, likelihood, calibration)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=studies)
    for name in parser.parse_args().studies:
        studies[name]()
