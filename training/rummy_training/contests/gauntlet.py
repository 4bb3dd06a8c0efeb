"""`gauntlet` and `leaderboard`: a fixed benchmark that compares an agent with `heuristic`."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from rummy_agents.gauntlet import Suite, suite
from rummy_env import spec
from rummy_env.variant import resolve_options, resolve_variant
from rummy_training.arena import provenance
from rummy_training.arena.entrants import Entrant, resolve, with_distinct_labels
from rummy_training.arena.matches import FIELD_MARK, Match, play_matches
from rummy_training.arena.rows import Array
from rummy_training.arena.schedule import DEFAULT_BLOCK, MAX_SEED, Schedule, count, derive_seed
from rummy_training.arena.workers import Workers
from rummy_training.reports.scorecard import REFERENCE, Gauntlet, Leaderboard
from rummy_training.statistics import measures
from rummy_training.statistics.intervals import Sample, score_swing

LEAST_DEALS, MOST_DEALS = 3, 100_000
MOST_AGENTS = 64


def gauntlet(
    agent: Any,
    variant: str,
    *,
    deals: int | None = None,
    seed: int = 0,
    measure: str | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    ray_gpus: float = 0,
    time_limit: float | None = None,
    progress: bool = True,
) -> Gauntlet:
    """Test one agent against many styles of opponent, numbers of players and rules.

    `agent` and the remaining arguments are as in `tournament`. The standard test uses the default
    `deals` and `seed`. To select among agents, use another seed.
    """
    crew = Workers(workers, ray_address, ray_gpus, time_limit)
    entries = agent if isinstance(agent, Mapping) else [agent]
    (result,) = _play(entries, variant, deals, seed, measure, crew, progress, most=1)
    return result


def leaderboard(
    agents: Any,
    variant: str,
    *,
    deals: int | None = None,
    seed: int = 0,
    measure: str | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    ray_gpus: float = 0,
    time_limit: float | None = None,
    progress: bool = True,
) -> Leaderboard:
    """The `gauntlet` of each of several agents, by label. `heuristic` plays its games only once."""
    crew = Workers(workers, ray_address, ray_gpus, time_limit)
    results = _play(agents, variant, deals, seed, measure, crew, progress, most=MOST_AGENTS)
    results.sort(key=lambda result: -result.mean.lead)
    return Leaderboard({result.agent: result for result in results})


def _play(
    agents: Any,
    variant: str,
    deals: Any,
    seed: Any,
    measure: Any,
    crew: Workers,
    progress: bool,
    most: int,
) -> list[Gauntlet]:
    variant = resolve_variant(variant)
    test = suite(variant)
    deals = test.deals if deals is None else count("deals", deals, LEAST_DEALS, MOST_DEALS)
    seed = count("seed", seed, 0, MAX_SEED)
    measure = measures.choose(measure, {"reward": test.measure})
    asked = {} if measure == test.measure else {"measure": measure}
    entrants = with_distinct_labels(resolve(agents, variant, resolve_options(variant, {})))
    if not 1 <= len(entrants) <= most:
        wanted = "one agent; for more, use leaderboard" if most == 1 else f"1 to {most} agents"
        raise ValueError(f"this takes {wanted}, and was given {len(entrants)}")
    entrants += resolve(REFERENCE, variant, {})
    matches = [match for x in entrants for match in _matches(x, test, variant, deals, seed)]
    played = iter(play_matches(matches, crew, progress))
    *runs, reference = ([next(played) for _ in test.rows] for _ in entrants)
    names, beside = [row.name for row in test.rows], _by_deal([sample for sample, _ in reference])
    swings = np.array([score_swing(sample) for sample, _ in reference])
    results = []
    for entrant, run in zip(entrants, runs, strict=False):
        seconds, decisions, _ = np.sum([cost[0] for _, cost in run], axis=0)
        about = {
            "agent": entrant.label,
            "variant": variant,
            "gauntlet_version": test.version,
            "measure": measure,
            "deals": deals,
            "standard_deals": test.deals,
            "seed": seed,
            "provenance": {
                "package_version": version("rummy-env"),
                "env_id": spec(variant).env_id,
                "entrants": {entrant.label: entrant.identity},
                "command": provenance.command(
                    "gauntlet", variant, [entrant.source], deals=deals, seed=seed, **asked
                ),
            },
        }
        seats = {name: x.schedule.players for name, (x, _) in zip(names, run, strict=True)}
        own = _by_deal([sample for sample, _ in run])
        results.append(Gauntlet(about, seats, own, beside, swings, seconds / decisions))
    return results


def _matches(entrant: Entrant, test: Suite, variant: str, deals: int, seed: int) -> list[Match]:
    """A match for each row. The seating and all seeds are the same for every entrant."""
    matches = []
    for row in test.rows:
        rules = resolve_options(variant, row.options)
        entrant.agent(rules, 0)  # a class may refuse these rules
        field = resolve(row.opponents, variant, rules)
        labels = entrant.label, *(opponent.label + FIELD_MARK for opponent in field)
        own_seed = derive_seed(seed, "gauntlet", test.version, row.name)
        schedule = Schedule(variant, rules, labels, len(field), deals, own_seed, DEFAULT_BLOCK)
        matches.append(Match(schedule, [entrant, *field]))
    return matches


def _by_deal(samples: list[Sample]) -> Mapping[str, Array]:
    """The lone entrant's mean win share and score, with a row a deal and a column a sample."""

    def mean(sample: Sample, values: Array) -> Array:
        means: Array = values[sample.entrant == 0].reshape(sample.deals, -1).mean(axis=1)
        return means

    return {
        "win": np.column_stack([mean(sample, sample.wins) for sample in samples]),
        "score": np.column_stack([mean(sample, sample.rows["score"]) for sample in samples]),
    }
