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
ALGORITHMS: dict[str, harness.Algorithm] = {
    "PPO": ppo.train,
    "magnetic mirror descent": mirror_descent.train,
    "Deep Monte Carlo": deep_monte_carlo.train,
    "NFSP": nfsp.train,
}

Rows = list[dict[str, float]]


def example(algorithm: harness.Algorithm, variant: str, seed: int) -> Rows:
    network = harness.new_network(variant, seed)
    rows = list(harness.run(algorithm, network, variant, STEPS[variant], seed, points=8))
    if variant != "tiny":
        result = evaluate(network, variant, "greedy", games=TEST_GAMES, seed=3, workers=1)
        rows[-1] |= dict(zip(("low", "high"), result.win_interval, strict=True))
        rows[-1] |= {"test_win_rate": result.win_rate, "test_score": result.mean_score}
    return rows


def recipe(seed: int) -> Rows:
    out = RUNS / f"tiny-quick-{seed}"
    run = train("tiny", config="quick", seed=seed, out=out, resume=out.exists(), progress=False)
    rows = run.metrics().dropna(subset="nash_conv").rename(columns={"steps": "samples"})
    rows["seconds"] = rows["cpu_seconds"]
    pure = (exploitability(path, "tiny", likeliest=True).nash_conv for path in run.snapshots)
    rows["nash_conv_likeliest"] = list(pure)
    return list(rows[["samples", "seconds", "nash_conv", "nash_conv_likeliest"]].to_dict("records"))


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
        rows = curves(name, "american", partial(example, algorithm, "american"))
        draw(axes, rows.eval("percent = 100 * win_rate"), "percent", label=name, marker=marker)
        last = rows.groupby("seed").last()
        wins = (f"{x.test_win_rate:.1%} [{x.low:.1%}, {x.high:.1%}]" for x in last.itertuples())
        means = f"{last['test_score'].mean():+.0f} | {last['seconds'].mean():.0f} s"
        print(f"| {name} | {' | '.join(wins)} | {means} |", flush=True)
    baseline = evaluate("random", "american", "greedy", games=TEST_GAMES, seed=3, workers=1)
    print(baseline)
    axes.axhline(25, color="grey", ls="--", lw=1, label="par")
    axes.axhline(100 * baseline.win_rate, color="grey", ls=":", lw=1, label="random")
    axes.set(xlabel="samples (millions)", ylabel="% won against three greedy", title="Double Rummy")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.06), ncols=2, fontsize="small")
    figure.savefig(IMAGES / "algorithms.png", dpi=110)


def tiny() -> None:
    plain = {"PPO without entropy bonus": partial(ppo.train, ent_coef=0)}
    learners = {name: partial(example, x, "tiny") for name, x in (ALGORITHMS | plain).items()}
    found = {name: curves(name, "tiny", x) for name, x in (learners | {"train": recipe}).items()}
    # Deep Monte Carlo's policy is greedy in its Q-values.
    found["Deep Monte Carlo"]["nash_conv"] = found["Deep Monte Carlo"]["nash_conv_likeliest"]

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for number, ((name, rows), marker) in enumerate(zip(found.items(), "os^Dxv", strict=True)):
        style = {"color": f"C{number}", "marker": marker}
        if name == "train":
            draw(right, rows, "nash_conv", label="sampled moves", **style)
            draw(right, rows, "nash_conv_likeliest", label="likeliest move only", ls="--", **style)
        else:
            draw(left, rows, "nash_conv", label=name, **style)
        last = rows.groupby("seed").last()
        cells = (
            ", ".join(f"{x:.3f}" for x in last[y]) for y in ("nash_conv", "nash_conv_likeliest")
        )
        print(f"| {name} | {' | '.join(cells)} | {last['seconds'].mean():.0f} s |", flush=True)
    pure = exploitability("equilibrium", "tiny", likeliest=True).nash_conv
    right.axhline(pure, color="grey", ls=":", label="equilibrium agent, likeliest move only")
    left.set(title="The reference algorithms", ylabel="NashConv (points)", yscale="log")
    right.set(title='train("tiny", config="quick")')
    for axes in (left, right):
        axes.set(xlabel="samples (millions)", xlim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(IMAGES / "tiny.png", dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="+", choices=STEPS)
    RUNS.mkdir(parents=True, exist_ok=True)
    for variant in parser.parse_args().variants:
        {"american": american, "tiny": tiny}[variant]()
