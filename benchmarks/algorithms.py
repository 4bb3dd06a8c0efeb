"""The learning curves of the reference algorithms, for docs/algorithms.md and docs/tiny.md.

    python -m benchmarks.algorithms american tiny

Each run is kept under runs/algorithms, so the command can be stopped and repeated.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from examples import deep_monte_carlo, harness, mirror_descent, nfsp, ppo
from rummy_env._util.files import write_atomic
from rummy_training import evaluate, exploitability, train

RUNS, IMAGES = Path("runs/algorithms"), Path(__file__).parents[1] / "docs/images"
SEEDS, TEST_GAMES = range(3), 2000
STEPS = {"american": 600_000, "tiny": 400_000}
TURNS, TINY_POINTS = 3, (0.25, 0.5, 1)
ALGORITHMS: dict[str, harness.Algorithm] = {
    "PPO": ppo.train,
    "magnetic mirror descent": mirror_descent.train,
    "Deep Monte Carlo": deep_monte_carlo.train,
    "NFSP": nfsp.train,
}

Rows = list[dict[str, float]]


def on_american(algorithm: harness.Algorithm, seed: int) -> Rows:
    network = harness.new_network("american", seed)
    rows = list(harness.run(algorithm, network, "american", STEPS["american"], seed, points=8))
    result = evaluate(network, "american", "greedy", games=TEST_GAMES, seed=3, workers=1)
    rows[-1]["test_win_rate"] = result.win_rate
    return rows


def on_tiny(algorithm: harness.Algorithm, seed: int) -> Rows:
    network, steps = harness.new_network("tiny", seed), STEPS["tiny"]
    is_greedy = algorithm is deep_monte_carlo.train  # Its policy is the best of its Q-values.
    rows: Rows = []
    for samples in algorithm(network, "tiny", steps, seed, turns=TURNS):
        if samples >= steps * TINY_POINTS[len(rows)]:
            found = exploitability(network, "tiny", likeliest=is_greedy, turns=TURNS)
            rows.append({"samples": samples, "nash_conv": found.nash_conv})
    return rows


def by_train(seed: int) -> Rows:
    out, steps = RUNS / f"tiny-train-{seed}", STEPS["tiny"]
    settings: dict[str, Any] = {
        "seed": seed,
        "turns": TURNS,
        "steps": steps,
        "checkpoint_every": steps // 4,
    }
    run = train("tiny", out=out, resume=out.exists(), progress=False, threads=1, **settings)
    rows = run.metrics().dropna(subset="nash_conv").rename(columns={"steps": "samples"})
    return list(rows[["samples", "nash_conv"]].to_dict("records"))


def curves(name: str, variant: str, learn: Callable[[int], Rows]) -> pd.DataFrame:
    """A row for each seed and point."""
    found = []
    for seed in SEEDS:
        path = RUNS / f"{variant}-{name.replace(' ', '-')}-{seed}.csv"
        if not path.exists():
            write_atomic(path, pd.DataFrame(learn(seed)).to_csv(index=False))
        found.append(pd.read_csv(path).reset_index(names="point").assign(seed=seed))
    return pd.concat(found)


def draw(axes: Axes, rows: pd.DataFrame, y: str, **style: Any) -> None:
    """The mean over the seeds, in a band from the lowest to the highest."""
    points = rows.groupby("point")
    x, values = points["samples"].mean() / 1e6, points[y]
    (line,) = axes.plot(x, values.mean(), ms=4, **style)
    axes.fill_between(x, values.min(), values.max(), color=line.get_color(), alpha=0.15, lw=0)


def american() -> None:
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for (name, algorithm), marker in zip(ALGORITHMS.items(), "os^D", strict=True):
        rows = curves(name, "american", partial(on_american, algorithm))
        draw(axes, rows.eval("percent = 100 * win_rate"), "percent", label=name, marker=marker)
        wins = rows.groupby("seed").last()["test_win_rate"]
        print(f"| {name} | {wins.min():.0%} to {wins.max():.0%} |", flush=True)
    baseline = evaluate("random", "american", "greedy", games=TEST_GAMES, seed=3, workers=1)
    print(baseline)
    axes.axhline(25, color="grey", ls="--", lw=1, label="par")
    axes.axhline(100 * baseline.win_rate, color="grey", ls=":", lw=1, label="random")
    axes.set(xlabel="samples (millions)", ylabel="% won against three greedy", title="Double Rummy")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.06), ncols=2, fontsize="small")
    figure.savefig(IMAGES / "algorithms.png", dpi=110)


def tiny() -> None:
    learners: dict[str, Any] = {name: partial(on_tiny, x) for name, x in ALGORITHMS.items()}
    figure = Figure(figsize=(7.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for (name, learn), marker in zip({**learners, "train": by_train}.items(), "os^Dv", strict=True):
        rows = curves(name, "tiny", learn)
        draw(axes, rows, "nash_conv", label=name, marker=marker)
        last = rows.groupby("seed").last()["nash_conv"]
        print(f"| {name} | {', '.join(f'{x:.2f}' for x in last)} |", flush=True)
    response = exploitability("random", "tiny", turns=TURNS).best_response
    baselines = {"greedy": ("greedy", "--"), "best response to random": (response, ":")}
    for name, (agent, style) in baselines.items():
        level = exploitability(agent, "tiny", turns=TURNS).nash_conv
        axes.axhline(level, color="grey", ls=style, label=name)
        print(f"| {name} | {level:.2f} |")
    axes.set(title=f"Tiny Rummy at {TURNS} turns", ylabel="NashConv (points)", yscale="log")
    axes.set(xlabel="samples (millions)", xlim=(0, None))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("{x:g}")
    axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside right center", fontsize="small")
    figure.savefig(IMAGES / "tiny.png", dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="+", choices=STEPS)
    RUNS.mkdir(parents=True, exist_ok=True)
    for variant in parser.parse_args().variants:
        {"american": american, "tiny": tiny}[variant]()
