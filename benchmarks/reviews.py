"""The studies of `review` in docs/reviews.md. Each prints its table.

python -m benchmarks.reviews luck blunders
"""

import argparse
import contextlib
import math
from collections import defaultdict
from time import process_time

import numpy as np

import rummy_training
from rummy_agents import Agent, make, rollout
from rummy_env import BatchEnv, Game, Record
from rummy_env.kernels.jit import Array
from rummy_training.coach.judging import LEAST_SAMPLES, Coach
from rummy_training.coach.moves import Plan, after_actions, legal_of_kind
from rummy_training.coach.plans import continued
from rummy_training.coach.units import Unit
from rummy_training.reports.document import Number
from rummy_training.statistics.estimate import Estimate

TABLES = [
    ("american", "selfplay", "heuristic"),
    ("american", "heuristic", "greedy"),
    ("robbers", "selfplay", "heuristic"),
    ("robbers", "heuristic", "greedy"),
]
FIRST_SEED = 7_000_000
HANDS, GAMES_A_HAND, REVIEWS = 50, 60, 6


def played(variant: str, player: str, opponents: str, seed: int, steps: int = 10**5) -> Record:
    game, names = Game(variant, seed=FIRST_SEED + seed), [player, *[opponents] * 3]
    agents = [make(name, variant) for name in names]
    while not game.is_over and len(game.history) < steps:
        game.step(agents[game.current_player].act(game.observation(), game.action_mask()))
    return Record.of(game, names=names)


def luck(scale: float) -> None:
    """The mean luck is the mean of `result - start`, less the mean of `play`.

    One game's result is very noisy, so each first hand is played many times with other hidden
    cards. `play` takes a whole review, and is measured on a few games.
    """
    print("| game | player | opponents | start | result - start | play | luck | a review |")
    for variant, player, opponents in TABLES:
        hands, reviews = round(scale * HANDS), round(scale * REVIEWS)
        begun = (played(variant, player, opponents, seed, steps=120) for seed in range(hands))
        starts = np.array(list(map(_start, begun)))
        gain = Estimate.of(_mean_results(variant, player, opponents, hands) - starts)
        records = [played(variant, player, opponents, seed) for seed in range(reviews)]
        began = process_time()
        play = Estimate.of([rummy_training.review(x, 0, progress=False).play for x in records])
        seconds = (process_time() - began) / reviews
        mean = Estimate.around(gain.value - play.value, math.hypot(gain.margin, play.margin))
        figures = " | ".join(str(Number(x)) for x in (starts.mean(), gain, play, mean))
        print(f"| {variant} | {player} | {opponents} | {figures} | {seconds:.0f} s |", flush=True)


def _mean_results(variant: str, player: str, opponents: str, hands: int) -> Array:
    """Of seat 0 with each first hand, in a review's unit."""
    seen = np.stack([Game(variant, seed=FIRST_SEED + n).observation() for n in range(hands)])
    batch = BatchEnv.from_observations(variant, seen.repeat(GAMES_A_HAND, axis=0), seed=0)
    rewards = rollout(batch, make(player, variant), seats=0, opponents=make(opponents, variant))
    means = rewards.reshape(hands, GAMES_A_HAND).mean(axis=1)
    return np.array(list(map(Unit.of(variant, batch.players).result, means)))


def _start(record: Record) -> float:
    """That of a review of the game up to the end of seat 0's first decision."""
    for steps in range(1, len(record.actions)):
        begun = Record(record.variant, {}, record.seed, record.actions[:steps], names=record.names)
        with contextlib.suppress(ValueError):  # The seat has made no decision yet.
            return rummy_training.review(begun, 0, samples=100, progress=False).start
    raise ValueError("seat 0 made no decision")


def _blunders(game: Game, expert: Agent) -> dict[str, Plan]:
    """The bad plans that can replace `expert`'s in a position."""
    best = continued(expert, game)
    if after_actions(game, best).winners == (0,):
        stalls = [game.action_index(x.name) for x in legal_of_kind(game, "discard", "end")][:1]
        is_stall = stalls and not after_actions(game, stalls).is_over
        return {"not going out": tuple(stalls)} if is_stall else {}
    throws = [x.name for x in legal_of_kind(after_actions(game, best[:-1]), "discard")]
    if "discard JK" in throws and game.action_name(best[-1]) in set(throws) - {"discard JK"}:
        return {"discarding a joker": (*best[:-1], game.action_index("discard JK"))}
    return {}


def blunders(scale: float) -> None:
    """Each game of `expert` gets one blunder of each kind, at a random chance for it."""
    rng = np.random.default_rng(0)
    for variant in ("american", "robbers"):
        expert, called = make("expert", variant), defaultdict(list)
        for seed in range(round(scale * 60)):
            chances = defaultdict(list)
            for game in played(variant, "expert", "heuristic", seed).steps():
                if not game.is_over and game.current_player == 0:
                    for kind, plan in _blunders(game, expert).items():
                        chances[kind].append((game.clone(), plan))
            for kind, found in chances.items():
                game, plan = found[rng.integers(len(found))]
                (judged,) = Coach(game).judge([game], [plan], [LEAST_SAMPLES])
                called[kind].append(judged.is_mistake)
        for kind, verdicts in called.items():
            print(f"| {variant} | {kind} | {sum(verdicts)} of {len(verdicts)} |", flush=True)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (luck, blunders)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=studies)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of games")
    args = parser.parse_args()
    for name in args.studies:
        studies[name](args.scale)
