"""How often the 95% intervals hold the truth.

From tests/: `python -m arena_kit.simulation [TOURNAMENTS]`.
"""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from rummy_env.rules import resolve_options
from rummy_training import Results, tournament
from rummy_training.arena.rows import GAME_COLUMNS
from rummy_training.arena.schedule import Schedule
from rummy_training.statistics.intervals import Sample
from rummy_training.statistics.ratings import ELO, rate

RPS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])  # rock, paper, scissors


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


def round_robin_of(lead, deals, seed=0, labels=None, players=None):
    """Made-up results, in which i's odds against a seat of j are exp(lead[i, j]).

    `players` says which row of `lead` each entrant is. Copies get the very same results, as
    those of an agent without chance do, and par against each other.
    """
    players = np.arange(len(lead)) if players is None else np.array(players)
    schedule = replace(schedule_of(2, deals, seed), round_robin=True)
    schedule = replace(schedule, labels=labels or tuple(map(str, range(len(players)))))
    entrant = np.concatenate([schedule.seating(block)[1] for block in range(schedule.blocks)])
    game = np.arange(schedule.games)
    seat = game % 4
    alone, field = players[entrant[game, seat]], players[entrant[game, seat - 1]]
    noise = np.random.default_rng(seed).gumbel(size=(len(lead), len(lead), deals, 4, 4))
    form = noise[alone, field, schedule.deal_of(game), seat * (alone != field)]
    form[game, seat] += np.asarray(lead)[alone, field]
    won, score = form == form.max(axis=1, keepdims=True), form - form.mean(axis=1, keepdims=True)
    return results_of(schedule, {"game": game, "entrant": entrant, "won": won, "score": score})


def results_of(schedule, rows, measure=None):
    """The results of made-up games."""
    blank = {name: np.zeros(schedule.games, kind) for name, kind in GAME_COLUMNS.items()}
    rows = blank | rows | {"opening_turn": 0 * rows["entrant"]}
    provenance = {"entrants": {}, "env_id": "made_up", "command": None}
    stored = {0: rows}, np.zeros((len(schedule.labels), 3))
    store = SimpleNamespace(schedule=schedule, read=lambda: stored, provenance=provenance.copy)
    return Results(store, measure)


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
        "2 mixed, 2 deals": lambda: simulated_coverage(tournaments, 2, 2, affinity=2),
        "2 mixed, 20 deals": lambda: simulated_coverage(tournaments, 2, 20, affinity=2),
        "3 mixed, 250 deals": lambda: simulated_coverage(tournaments, 3, 250, affinity=2),
        "3 against a field, 100 deals": lambda: simulated_coverage(tournaments, 4, 100, 1),
        "4 random agents in Robbers', 50 deals": lambda: real_coverage(tournaments // 2),
    }.items():
        print(f"{name}:", *(f"{share:.1%}" for share in coverage()), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
