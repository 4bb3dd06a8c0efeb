"""How often the 95% intervals hold the truth.

From tests/: `python -m arena_kit.simulation [TOURNAMENTS]`.
"""

import sys

import numpy as np

from rummy_env.rules import resolve_options
from rummy_training import tournament
from rummy_training.arena.ratings import ELO, rate
from rummy_training.arena.schedule import Schedule
from rummy_training.arena.statistics import Sample


def schedule_of(entrants, deals, seed=0, field=0, players=4, block=4096):
    rules = resolve_options("robbers", {"players": players})
    return Schedule("robbers", rules, tuple(map(str, range(entrants))), field, deals, seed, block)


def simulate(schedule, strengths, generator, luck=1.0, affinity=0.0):
    """Games in which the seat with the highest sum of these wins, and scores by that sum.

    Its entrant's log strength; the luck of its cards, which is the same in every rotation; how
    well the deal suits its entrant, which rotation does not cancel; and Gumbel noise.
    """
    entrant = np.concatenate([schedule.seating(block)[1] for block in range(schedule.blocks)])
    game = np.arange(schedule.games)
    deal = schedule.deal_of(game)
    form = np.asarray(strengths, float)[entrant] + generator.gumbel(size=entrant.shape)
    form += luck * generator.normal(size=(schedule.deals, schedule.players))[deal]
    suits = generator.normal(size=(schedule.deals, len(schedule.labels)))
    form += affinity * suits[deal[:, None], entrant]
    won = form == form.max(axis=1, keepdims=True)
    score = form - form.mean(axis=1, keepdims=True)
    return {"game": game, "entrant": entrant, "won": won, "score": score}


def hits(sample):
    """For equal entrants: whether each one's win, score and rating intervals hold the truth."""
    ratings = rate(sample)
    return [
        [
            result.win_interval[0] <= result.par <= result.win_interval[1],
            result.score_interval[0] <= 0 <= result.score_interval[1],
            ratings.low[i] <= 0 <= ratings.high[i],
        ]
        for i, result in enumerate(sample.evaluations()[: sample.schedule.challengers])
    ]


def simulated_coverage(tournaments, entrants, deals, field=0, **model):
    generator = np.random.default_rng(0)
    found = []
    for seed in range(tournaments):
        schedule = schedule_of(entrants, deals, seed, field)
        found += hits(Sample(schedule, simulate(schedule, np.zeros(entrants), generator, **model)))
    return np.mean(found, axis=0)


def real_coverage(tournaments):
    found = []
    for seed in range(tournaments):
        results = tournament(["random"] * 4, "robbers", games=200, seed=seed, workers=1)
        found += hits(results._sample)
    return np.mean(found, axis=0)


def true_ratings(strengths):
    """What `simulate` with no luck should be rated."""
    return ELO * (strengths - np.log(np.exp(strengths).mean()))


def main(tournaments=1000):
    print("coverage of win share, score, rating")
    for name, coverage in {
        "4 mixed, 50 deals": lambda: simulated_coverage(tournaments, 4, 50, affinity=2),
        "3 mixed, 250 deals": lambda: simulated_coverage(tournaments, 3, 250, affinity=2),
        "3 against a field, 100 deals": lambda: simulated_coverage(tournaments, 4, 100, 1),
        "4 random agents in Robbers', 50 deals": lambda: real_coverage(tournaments // 2),
    }.items():
        print(f"{name}:", *(f"{share:.1%}" for share in coverage()), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
