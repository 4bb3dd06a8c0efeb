"""What the public history costs a batch, and what the compiled loop of `rollout` saves."""

from collections.abc import Iterator
from time import process_time

import numpy as np

import rummy_agents
from benchmarks.figures import TITLES, Figure, rounded
from benchmarks.players import pick_rows
from rummy_env import BatchEnv


def history(quick: bool) -> Iterator[Figure]:
    """Three batches play the same games, taking turns step by step."""
    games, lead_in, steps = (64, 1, 30) if quick else (1024, 300, 400)
    for variant, title in TITLES.items():
        batches = [BatchEnv(variant, games, 0, history=length) for length in (0, 256, 256)]
        masks = [batch.reset().action_mask for batch in batches]
        spent, rng = np.zeros(3), np.random.default_rng(0)
        for step in range(lead_in + steps):
            chances = rng.random(games)
            for index in rng.permutation(3):
                start = process_time()
                masks[index] = batches[index].step(pick_rows(masks[index], chances)).action_mask
                if index == 2:
                    batches[index].public_history()
                spent[index] += (process_time() - start) * (step >= lead_in)
        plain, *others = 1e9 * np.maximum(spent, 1e-6) / (games * steps)
        for what, took in zip(("kept", "kept and read at every step"), others, strict=True):
            measured = f"{rounded(took)} against {rounded(plain)} ns a decision"
            yield Figure(f"time with `history=256` {what}, {title}", measured, took / plain)


def rollouts(quick: bool) -> Iterator[Figure]:
    """`heuristic` plays all seats of the same games. A subclass of it is asked through `act`."""
    games, repeats = (8, 1) if quick else (250, 8)
    for variant, title in TITLES.items():
        compiled, spent = rummy_agents.make("heuristic", variant), np.zeros(2)
        asked = type("Asked", (type(compiled),), {})(variant)
        for seed in range(repeats + 1):
            for index, agent in enumerate((compiled, asked)):
                batch = BatchEnv(variant, games, seed)
                batch.reset()
                start = process_time()
                rummy_agents.rollout(batch, agent)
                spent[index] += (process_time() - start) * (seed > 0)  # The first loads the code.
        fast, plain = games * repeats / np.maximum(spent, 1e-6)
        measured = f"{rounded(fast)} against {rounded(plain)} games/s"
        yield Figure(f"`rollout`'s compiled loop against `act`, {title}", measured, fast / plain)
