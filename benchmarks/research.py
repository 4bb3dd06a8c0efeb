"""What the public history costs a batch, and public rollouts against those of `search`."""

from collections.abc import Iterator
from time import process_time
from typing import Any

import numpy as np

import rummy_agents
from benchmarks.figures import TITLES, Figure, rounded
from benchmarks.players import pick_rows
from rummy_env import BatchEnv, Game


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
    """Both start from the same observations, and play `heuristic` in all seats."""
    positions, samples = (1, 50) if quick else (20, 250)
    for variant, title in TITLES.items():
        agent, spent = rummy_agents.make("heuristic", variant), np.zeros(2)
        search: Any = rummy_agents.make("search", variant)
        for seed in range(positions + 1):
            game = Game(variant, seed)
            for _ in range(2 * seed):
                game.step(agent.act(game.observation(), game.action_mask()))
                game = Game(variant, seed) if game.is_over else game
            seen = game.observation()
            action = agent.act(seen, game.action_mask())
            times = [process_time()]
            search._play_out(seen, np.array([action]), np.arange(samples))
            times.append(process_time())
            batch = BatchEnv.from_observations(variant, np.tile(seen, (samples, 1)))
            batch.step(np.full(samples, action))
            rummy_agents.rollout(batch, agent)
            spent += np.diff([*times, process_time()]) * (seed > 0)  # The first loads the code.
        own, public = positions * samples / np.maximum(spent, 1e-6)
        measured = f"{rounded(public)} against {rounded(own)} games/s"
        yield Figure(f"`rollout` against `search`'s playouts, {title}", measured, public / own)
