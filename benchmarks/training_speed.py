"""Samples a second of `train`: on two cores against one, and against an earlier revision.

    python -m benchmarks.training_speed --against 79d8d6b
    python -m benchmarks.training_speed --parts

The runs take turns, each in a process of its own that is confined to its cores, which needs Linux.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import product
from typing import Any

from benchmarks import against
from benchmarks.figures import TITLES, machine, rounded
from rummy_training import TrainConfig
from rummy_training.learning.actor import Actor, Order, Seating, Share
from rummy_training.learning.controls import Controls
from rummy_training.learning.loop import one_thread
from rummy_training.learning.networks import arrays
from rummy_training.learning.peers import Peers
from rummy_training.learning.policy import Policy
from rummy_training.learning.ppo import Learner

CASES = list(product(TITLES, ("cards", "planes")))
WARM_UPDATES = 3
"""Until then the games are all young, and the processes are still loading their kernels."""
SAME = "width", "num_envs", "n_steps", "batch_size", "n_epochs", "late_share", "late_stock"
"""The settings that decide the work for a sample. The other revision gets today's defaults."""

_SERVE = """
import json, os, sys, tempfile
import rummy_training

for line in sys.stdin:
    cores, warm, settings = json.loads(line)
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cores)
    with tempfile.TemporaryDirectory() as out:
        metrics = rummy_training.train(out=out, progress=False, **settings).metrics()
    # The last update has no rollout beside it, and the one before it has only part of one.
    first, last = metrics.reset_index().iloc[[warm - 1, -3]].to_dict("records")
    print((last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"]), flush=True)
"""


class Trainer:
    """A process that trains with one tree's code whenever it is asked, so it imports only once."""

    def __init__(self, tree: against.Tree) -> None:
        # Where a machine sets these, they keep numpy from its fastest kernels.
        environment = tree.environment()
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
            environment.pop(name, None)
        command, pipe = [sys.executable, "-c", _SERVE], subprocess.PIPE
        self._process: Any = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, env=environment, text=True
        )

    def start(self, cores: list[int], settings: dict[str, Any]) -> "Trainer":
        order = cores, WARM_UPDATES, settings | {"threads": len(cores)}
        print(json.dumps(order), file=self._process.stdin, flush=True)
        return self

    def rate(self) -> float:
        if not (answer := self._process.stdout.readline()):
            raise ValueError("a training run has failed")
        return float(answer)

    def close(self) -> None:
        self._process.communicate()


def _settings(variant: str, network: str, seed: int, updates: int) -> dict[str, Any]:
    config = TrainConfig(variant=variant, network=network)
    steps = (WARM_UPDATES + updates + 2) * config.rollout
    own = {"variant": variant, "network": network, "seed": seed, "steps": steps}
    quiet = {"eval_games": 8, "eval_opponent": "random", "checkpoint_every": steps, "device": "cpu"}
    return {name: getattr(config, name) for name in SAME} | own | quiet


def race(other: against.Tree, seeds: int, updates: int) -> Iterator[str]:
    """Each figure is the median over the seeds, and a ratio that of the seeds' own ratios."""
    both = sorted(os.sched_getaffinity(0))[:2]
    if len(both) < 2:
        raise ValueError("this needs two cores")
    now, beside, then = map(Trainer, (against.TODAY, against.TODAY, other))
    yield f"| run | one core | two cores | gain | two separate runs | {other.name} | gain over it |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for variant, network in CASES:
        rows = []
        for seed in range(seeds):
            settings = _settings(variant, network, seed, updates)
            one = now.start(both[:1], settings).rate()
            two = now.start(both, settings).rate()
            pair = now.start(both[:1], settings), beside.start(both[1:], settings)
            apart = sum(trainer.rate() for trainer in pair)
            shorter = _settings(variant, network, seed, updates // 2)  # It is the slowest by far.
            old = max(then.start(both, shorter | {"pipeline": x}).rate() for x in (False, True))
            rows.append((one, two, two / one, apart / one, old, two / old))
            print(variant, network, seed, *map(rounded, rows[-1]), file=sys.stderr)
        medians = (rounded(statistics.median(column)) for column in zip(*rows, strict=True))
        cells = "{} | {} | {} x | {} x | {} | {} x".format(*medians)
        yield f"| {TITLES[variant]}, `{network}` | {cells} |"
    for trainer in (now, beside, then):
        trainer.close()


def parts(updates: int) -> Iterator[str]:
    """An actor and the learner in turns, each by its own processor time."""
    yield "| run | one actor plays | the learner consumes | actors that one learner can use |"
    yield "|---|--:|--:|--:|"
    for variant, network in CASES:
        config = TrainConfig(variant=variant, network=network)
        learner = Learner(config, Policy(config, "cpu"), Peers())
        using = Controls(config, {}).at(0)
        share = Share(config.num_envs // 2, config.rollout // 2, config.minibatches // 2, (0,))
        actor, seating, playing, learning = (
            Actor(config, share),
            Seating(config.opponents, []),
            [],
            [],
        )
        for update in range(WARM_UPDATES + updates):
            weights, began = arrays(learner.policy.state_dict()), time.process_time()
            order = Order(
                weights, None if update else seating, False, using.gamma, using.gae_lambda
            )
            minibatches = actor.play(order).minibatches
            played = time.process_time()
            learner.update(minibatches, using)
            playing.append(played - began)
            learning.append(time.process_time() - played)
        plays, learns = (
            share.steps / statistics.mean(x[WARM_UPDATES:]) for x in (playing, learning)
        )
        cells = f"{rounded(plays)} | {rounded(learns)} | {learns / plays:.1f}"
        yield f"| {TITLES[variant]}, `{network}` | {cells} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--against", metavar="REVISION", help="a git revision that has `pipeline`")
    what.add_argument("--parts", action="store_true", help="time an actor and the learner apart")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--updates", type=int, default=12, help="the updates that are timed")
    given = parser.parse_args()
    if given.parts:
        with one_thread():
            print(*parts(given.updates), sep="\n")
    else:
        with against.checked_out(given.against) as other:
            print(*race(other, given.seeds, given.updates), sep="\n")
    print(f"\n{machine()}")


if __name__ == "__main__":
    main()
