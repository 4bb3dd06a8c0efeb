"""Time to a fixed win rate against `greedy`: `rummy train` beside stock MaskablePPO.

    python -m benchmarks.training

Both learn against three `greedy` on one thread, by rewards alone unless --imitation-steps is given,
and are measured on the same deals. Our time includes our evaluations and checkpoints; the stock
time is learning alone.
"""

import argparse
import tempfile
import time
from typing import NamedTuple

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

from rummy_agents.sb3 import SB3Agent
from rummy_training import evaluate, train
from rummy_training.learning.loop import SELECTION_SEED

TARGETS = {"american": 0.25, "robbers": 0.75}
GAMES = 1000
STOCK_ENVS = 8


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    steps: int
    win_rate: float


def ours(variant: str, seed: int, steps: int, imitation_steps: int) -> Timing:
    """The first checkpoint that reaches the target, or else the last."""
    with tempfile.TemporaryDirectory() as folder:
        run = train(
            variant,
            out=folder,
            progress=False,
            seed=seed,
            steps=steps,
            imitation_steps=imitation_steps,
            opponents="greedy",
            eval_opponent="greedy",
            eval_games=GAMES,
            checkpoint_every=32_768,
            device="cpu",
        )
        rows = run.metrics().dropna(subset="eval_win_rate")
    reached = rows[rows["eval_win_rate"] >= TARGETS[variant]]
    row = reached.iloc[0] if len(reached) else rows.iloc[-1]
    return Timing(row["seconds"], row["cpu_seconds"], int(row["steps"]), row["eval_win_rate"])


def stock(variant: str, seed: int, limit: float) -> Timing:
    """Library defaults, with their rollout of 2,048 steps spread over eight envs for speed."""
    env_id = f"rummy/{variant}-v0"
    envs = DummyVecEnv([lambda: gymnasium.make(env_id, opponents="greedy")] * STOCK_ENVS)
    MaskablePPO("MlpPolicy", envs, n_steps=8, device="cpu").learn(1)  # compiles, untimed
    model = MaskablePPO("MlpPolicy", envs, n_steps=2048 // STOCK_ENVS, seed=seed, device="cpu")
    seconds = cpu_seconds = win_rate = 0.0
    while win_rate < TARGETS[variant] and cpu_seconds < limit:
        clock, cpu = time.perf_counter(), time.process_time()
        model.learn(4096, reset_num_timesteps=False)
        seconds += time.perf_counter() - clock
        cpu_seconds += time.process_time() - cpu
        agent = SB3Agent(model, variant)
        win_rate = evaluate(agent, variant, "greedy", games=GAMES, seed=SELECTION_SEED).win_rate
    return Timing(seconds, cpu_seconds, model.num_timesteps, win_rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", choices=TARGETS, help="default: both")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=65_536, help="length of our run")
    parser.add_argument("--imitation-steps", type=int, default=0, help="our warm start")
    parser.add_argument(
        "--patience", type=float, default=8, help="stop stock at this many times our CPU time"
    )
    args = parser.parse_args()
    torch.set_num_threads(1)
    for variant in [args.game] if args.game else TARGETS:
        evaluate("ppo", variant, "greedy", games=8)  # compiles, so that neither side pays for it
        target = TARGETS[variant]
        fast = ours(variant, args.seed, args.steps, args.imitation_steps)
        slow = stock(variant, args.seed, args.patience * fast.cpu_seconds)
        print(f"{variant}: time to win {target:.0%} against three greedy")
        for name, timing in (("rummy train", fast), ("stock", slow)):
            print(
                f"  {name:<12}{timing.seconds:7.1f} s ({timing.cpu_seconds:.1f} s of CPU), "
                f"{timing.steps:,} steps, wins {timing.win_rate:.1%}"
                + (", target not reached" if timing.win_rate < target else "")
            )
        if fast.win_rate >= target:
            bound = "more than " if slow.win_rate < target else ""
            print(f"  {bound}{slow.seconds / fast.seconds:.1f} times sooner by the clock")


if __name__ == "__main__":
    main()
