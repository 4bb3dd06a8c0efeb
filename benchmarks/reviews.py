"""The studies of `review` in docs/reviews.md. Each prints its table.

python -m benchmarks.reviews luck blunders
"""

import argparse
import contextlib
from collections import defaultdict
from time import process_time

import numpy as np

import rummy_training
from rummy_agents import Agent, make, rollout
from rummy_env import BatchEnv, Game, Record
from rummy_training.coach.judging import LEAST_SAMPLES, Coach
from rummy_training.coach.moves import Plan, after_actions, legal_of_kind
from rummy_training.coach.plans import continued
from rummy_training.coach.units import Unit
from rummy_training.reports.document import Number
from rummy_training.statistics.estimate import Estimate

TABLES = [
    ("american", "selfplay", "heuristic"),
    ("american", "selfplay", "greedy"),
    ("robbers", "selfplay", "heuristic"),
    ("robbers", "selfplay", "greedy"),
]
FIRST_SEED = 7_000_000


def played(variant: str, player: str, opponents: str, seed: int, steps: int = 10**5) -> Record:
    game, names = Game(variant, seed=FIRST_SEED + seed), [player, *[opponents] * 3]
    agents = [make(name, variant) for name in names]
    while not game.is_over and len(game.history) < steps:
        game.step(agents[game.current_player].act(game.observation(), game.action_mask()))
    return Record.of(game, names=names)


def luck(scale: float) -> None:
    """The mean luck is the mean result, less the means of `start` and `play`.

    Each is measured on as many games as its noise needs: a result is cheap and very noisy, a
    start takes one decision, and `play` takes a whole review but varies least.
    """
    print("| game | player | opponents | result | start | play | luck | time of a review |")
    for variant, player, opponents in TABLES:
        games, starts, reviews = (round(scale * count) for count in (4000, 100, 6))
        result = _mean_result(variant, player, opponents, games)
        begun = (played(variant, player, opponents, seed, steps=120) for seed in range(starts))
        start = Estimate.of(list(map(_start, begun)))
        records = [played(variant, player, opponents, seed) for seed in range(reviews)]
        began = process_time()
        costs = [rummy_training.review(x, 0, progress=False).play for x in records]
        seconds, play = (process_time() - began) / reviews, Estimate.of(costs)
        margin = np.linalg.norm([result.margin, start.margin, play.margin])
        mean = Estimate.around(result.value - start.value - play.value, float(margin))
        figures = " | ".join(str(Number(x)) for x in (result, start, play, mean))
        print(f"| {variant} | {player} | {opponents} | {figures} | {seconds:.0f} s |", flush=True)


def _mean_result(variant: str, player: str, opponents: str, games: int) -> Estimate:
    """Of seat 0, in a review's unit."""
    batch = BatchEnv(variant, games, seed=FIRST_SEED)
    batch.reset()
    rewards = rollout(batch, make(player, variant), seats=0, opponents=make(opponents, variant))
    return Estimate.of(list(map(Unit.of(variant, batch.players).result, rewards)))


def _start(record: Record) -> float:
    """That of a review of the game up to the end of seat 0's first decision."""
    for steps in range(1, len(record.actions)):
        begun = Record(record.variant, {}, record.seed, record.actions[:steps], names=record.names)
        with contextlib.suppress(ValueError):  # The seat has made no decision yet.
            return rummy_training.review(begun, 0, samples=2 * LEAST_SAMPLES, progress=False).start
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
