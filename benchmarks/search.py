"""The studies of `Search` and `expert` in docs/search.md. Each prints its table.

python -m benchmarks.search budget preset double_rummy gain speed
"""

import argparse
from time import process_time

import numpy as np

from benchmarks.positions import FIRST_SEED, interval, mean_and_margin, played_out, positions
from rummy_agents import Search, make
from rummy_env import BatchEnv, Game
from rummy_env.kernels.jit import Array

BUDGETS = {"greedy": (24, 72, 216), "selfplay": (24, 72, 216)}
SEARCHED = {"greedy": (1600, 0.12), "selfplay": (8000, 0.24)}
"""The deals, and the share of their positions."""
TRUE_PLAYOUTS, GAIN_PLAYOUTS = 24, 8
_EXPERTS = "expert", "selfplay"


def budget() -> None:
    """The gain in score a game against three `heuristic`, to first order.

    Wherever the search leaves its policy's move, both moves are played out from the true hands.
    A smaller budget uses the first of the largest one's samples.
    """
    print("| policy | decisions | budget | uniform deals | the belief | difference |")
    for policy, (deals, share) in SEARCHED.items():
        found = positions("american", policy, "heuristic", deals, share)
        searches = [
            Search("american", policy=policy, opponents="heuristic", belief=source)
            for source in ("uniform", None)
        ]
        proposals = searches[0].propose(found.observations, found.masks)
        rows = np.flatnonzero([len(moves) > 1 for moves, _ in proposals])
        moves, chances = zip(*(proposals[row] for row in rows), strict=True)
        picks = np.zeros((len(rows), len(BUDGETS[policy]), 2), np.int64)
        for column, search in enumerate(searches):
            samples = [max(BUDGETS[policy]) // len(own) for own in moves]
            results = search.play_out(found.observations[rows], moves, samples, found.context[rows])
            for row, rewards in enumerate(results):
                for n, size in enumerate(BUDGETS[policy]):
                    afforded = rewards[:size]  # `Search` tries no more moves than its budget.
                    afforded = afforded[:, : size // len(afforded)]
                    picks[row, n, column] = search.choose(afforded, chances[row][:size])

        tried = {(row, n) for row, own in enumerate(picks) if own.any() for n in (0, *own.flat)}
        at, ranks = np.array(sorted(tried)).T
        worth, rng = np.zeros((len(rows), ranks.max() + 1)), np.random.default_rng(2)
        for _ in range(TRUE_PLAYOUTS):
            batch = found.reshuffled(rows, rng).copies(at)
            batch.step([moves[row][rank] for row, rank in zip(at, ranks, strict=True)])
            scores, _ = played_out(batch, policy, "heuristic", found.seats[rows[at]])
            worth[at, ranks] += scores / TRUE_PLAYOUTS
        gains = (worth - worth[:, :1])[np.arange(len(rows))[:, None, None], picks]
        gains *= len(rows) / (deals * share)
        for size, (plain, learned) in zip(BUDGETS[policy], gains.transpose(1, 2, 0), strict=True):
            cells = (interval(x, found.deals[rows]) for x in (plain, learned, learned - plain))
            print(f"| `{policy}` | {len(rows):,} | {size} | {' | '.join(cells)} |", flush=True)


def _results(variant: str, agent: str, field: str, deals: int) -> Array:
    """The score and the share of the win in one game of each deal. The seat changes with it."""
    parts = []
    for first in range(0, deals, 2000):
        seeds = FIRST_SEED + np.arange(first, min(deals, first + 2000))
        batch = BatchEnv(variant, len(seeds), seeds, auto_reset=False)
        batch.reset()
        parts.append(played_out(batch, agent, field, np.arange(batch.num_envs) % batch.players))
    return np.hstack(parts)


def _beside(agents: tuple[str, str], variant: str, field: str, deals: int, measure: int) -> None:
    began = process_time()
    own, other = (_results(variant, x, field, deals)[measure] for x in agents)
    cells = " | ".join(map(interval, (own, other, own - other)))
    seconds = (process_time() - began) / deals
    print(f"| {variant} | {field} | {deals:,} | {cells} | {seconds:.2f} s a deal |", flush=True)


def preset() -> None:
    """The agent `search` beside the policy that it starts from."""
    _beside(("search", "selfplay"), "american", "heuristic", 1000, 0)
    _beside(("search", "expert"), "robbers", "heuristic", 1000, 1)


def double_rummy() -> None:
    _beside(_EXPERTS, "american", "heuristic", 20_000, 0)


def _advantages(agent: str, deals: int, first: int) -> Array:
    """For each of an agent's games, the sum of its moves' advantages under `selfplay`'s policy.

    By the performance difference lemma, the mean is the agent's gain over `selfplay`.
    """
    found, rng = (
        positions("american", agent, "heuristic", deals, 1, first),
        np.random.default_rng(2),
    )
    usual = make("selfplay", "american").act(found.observations, found.masks)
    rows, sums = np.flatnonzero(found.moves != usual), np.zeros(deals)
    for _ in range(GAIN_PLAYOUTS):
        batch = found.reshuffled(rows, rng).copies(np.tile(np.arange(len(rows)), 2))
        batch.step(np.concatenate([found.moves[rows], usual[rows]]))
        scores, _ = played_out(batch, "selfplay", "heuristic", np.tile(found.seats[rows], 2))
        sums += np.bincount(found.deals[rows], scores[: len(rows)] - scores[len(rows) :], deals)
    return sums / GAIN_PLAYOUTS


def gain() -> None:
    sums = np.concatenate([_advantages("expert", 2000, first) for first in range(0, 20_000, 2000)])
    print(f"| american | heuristic | {len(sums):,} | {interval(sums)} |", flush=True)


def _game(variant: str, seed: int, **options: bool) -> tuple[Game, list[float]]:
    """`expert` in seat 0 against three `heuristic`, and the time of each decision with a choice."""
    game, seconds = Game(variant, seed=FIRST_SEED + seed, **options), []
    expert, field = make("expert", variant), make("heuristic", variant)
    while not game.is_over:
        agent, began = field if game.current_player else expert, process_time()
        action = agent.act(game.observation(), game.action_mask())
        if agent is expert and len(game.legal_actions()) > 1:
            seconds.append(process_time() - began)
        game.step(action)
    return game, seconds


def speed() -> None:
    """One decision at a time, after a first game that loads the kernels."""
    for variant, options in (
        ("american", {}),
        ("robbers", {}),
        ("robbers", {"discard_pile": True}),
    ):
        seconds = np.concatenate([_game(variant, n, **options)[1] for n in range(21)][1:])
        print(f"| {variant} {options} | {1000 * mean_and_margin(seconds)[0]:.1f} ms |", flush=True)


if __name__ == "__main__":
    every = budget, preset, double_rummy, gain, speed
    studies = {study.__name__: study for study in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=studies)
    for name in parser.parse_args().studies:
        studies[name]()
