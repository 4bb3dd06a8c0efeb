"""`gauntlet` and `leaderboard`: a fixed benchmark that compares an agent with `heuristic`."""

import math
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from rummy_agents.gauntlet import Row, Suite, suite
from rummy_agents.reference import Reference, derive_seed
from rummy_env import spec
from rummy_env.variant import resolve_options, resolve_variant
from rummy_training.arena import provenance
from rummy_training.arena.entrants import Entrant, entrants_of, field_of, one_entrant
from rummy_training.arena.failures import Failure
from rummy_training.arena.matches import Arena, Match
from rummy_training.arena.played import Played
from rummy_training.arena.schedule import DEFAULT_BLOCK, Schedule
from rummy_training.arena.store import Store
from rummy_training.contests.rounds import FIRST_DEALS, play_until_settled
from rummy_training.contests.settings import MOST_DEALS, GauntletSettings
from rummy_training.reports.gauntlet import REFERENCE, Gauntlet
from rummy_training.reports.leaderboard import Leaderboard
from rummy_training.reports.looks import Look
from rummy_training.statistics import measures
from rummy_training.statistics.stopping import check_precision

MOST_AGENTS = 64
_BLOCK_DEALS = DEFAULT_BLOCK // 4  # of the rows with four players, which most are


def gauntlet(agent: Any, variant: str, *, progress: bool = True, **settings: Any) -> Gauntlet:
    """Test one agent against many styles of opponent, numbers of players and rules.

    It takes `deals` for each row and, as `tournament` does, `seed`, `measure`, `precision`,
    `on_error`, the limits and the workers. The standard test uses the default `deals` and `seed`.
    To select among agents, use another seed.
    """
    chosen = GauntletSettings(**settings)
    (result,) = _Course(variant, [one_entrant(agent)], chosen).run(progress).values()
    return result


def leaderboard(
    agents: Any, variant: str, *, progress: bool = True, **settings: Any
) -> Leaderboard:
    """The `gauntlet` of each of several agents, by label. `heuristic` plays its games only once."""
    chosen, entrants = GauntletSettings(**settings), entrants_of(agents)
    if not 1 <= len(entrants) <= MOST_AGENTS:
        raise ValueError(f"this takes 1 to {MOST_AGENTS} agents, and was given {len(entrants)}")
    return _Course(variant, entrants, chosen).run(progress)


class _Course:
    """A match for each agent and row. The seating and all seeds are the same for every agent."""

    def __init__(self, variant: str, entrants: list[Entrant], chosen: GauntletSettings) -> None:
        self._variant, self._entrants, self._chosen = resolve_variant(variant), entrants, chosen
        self._suite: Suite = suite(variant)
        self._measure = measures.choose(chosen.measure, {"reward": self._suite.measure})
        if chosen.precision:
            check_precision(chosen.precision, self._measure)
        self._most = chosen.deals or (MOST_DEALS if chosen.precision else self._suite.deals)
        self._reference = Entrant(REFERENCE, Reference.parse(REFERENCE), is_field=True)
        self._left_out: dict[Entrant, Failure] = {}
        fields = [(row, field_of(row.opponents).members) for row in self._suite.rows]
        self._matches = {
            entrant: {row.name: self._match(entrant, row, field) for row, field in fields}
            for entrant in (*entrants, self._reference)
        }

    def run(self, progress: bool) -> Leaderboard:
        chosen = self._chosen
        matches = [match for rows in self._matches.values() for match in rows.values()]
        everybody = [entrant for match in matches for entrant in match.entrants]
        blocks = len(matches) * math.ceil(self._most / _BLOCK_DEALS)
        rules = [resolve_options(self._variant, row.options) for row in self._suite.rows]
        rule_sets = [x for n, x in enumerate(rules) if x not in rules[:n]]
        with Arena(
            self._variant, everybody, chosen.limits, chosen.crew(), blocks, progress
        ) as arena:
            self._left_out = arena.check(rule_sets, fewest=1)
            matches = [match for match in matches if match.entrants[0] not in self._left_out]

            def play(deals: int) -> None:
                for store, _ in matches:
                    store.schedule = replace(store.schedule, deals=deals)
                arena.play(matches)

            def play_and_look(deals: int) -> tuple[Look, int]:
                play(deals)
                games = sum(store.schedule.games for store, _ in matches)
                return self._board().look(chosen.precision or 0), games

            if chosen.precision:
                first = min(FIRST_DEALS, self._most)
                play_until_settled(play_and_look, first, self._most, _BLOCK_DEALS, progress)
            else:
                play(self._most)
        return self._board()

    def _match(self, entrant: Entrant, row: Row, field: list[Entrant]) -> Match:
        rules = resolve_options(self._variant, row.options)
        seed = derive_seed(self._chosen.seed, "gauntlet", self._suite.version, row.name)
        labels = tuple(x.label for x in (entrant, *field))
        schedule = Schedule(
            self._variant, rules, labels, len(field), self._most, seed, DEFAULT_BLOCK
        )
        return Match(Store(schedule), [entrant, *field])

    def _board(self) -> Leaderboard:
        beside, results = self._played(self._reference), []
        deals = next(iter(beside.values())).schedule.deals
        for entrant in (x for x in self._entrants if x not in self._left_out):
            results.append(Gauntlet.of(self._about(entrant, deals), self._played(entrant), beside))
        return Leaderboard.of(results, list(self._left_out.values()))

    def _played(self, entrant: Entrant) -> dict[str, Played]:
        asked = {"precision": self._chosen.precision, "measure": self._measure}
        return {row: x.store.played([], **asked) for row, x in self._matches[entrant].items()}

    def _about(self, entrant: Entrant, deals: int) -> dict[str, Any]:
        variant, test, chosen = self._variant, self._suite, self._chosen
        reference, own_version = entrant.reference, entrant.reference.version(variant)
        arguments = {
            "deals": deals,
            "seed": chosen.seed,
            "measure": None if self._measure == test.measure else self._measure,
            "precision": chosen.precision,
            **chosen.limits.model_dump(exclude_defaults=True),
        }
        sources = [provenance.source(reference)]
        return {
            "agent": entrant.label,
            "variant": variant,
            "gauntlet_version": test.version,
            "measure": self._measure,
            "deals": deals,
            "standard_deals": test.deals,
            "seed": chosen.seed,
            "provenance": {
                "package_version": version("rummy-env"),
                "env_id": spec(variant).env_id,
                "entrants": {entrant.label: reference.identity(variant)},
                "agent_versions": {entrant.label: own_version} if own_version else {},
                "command": provenance.command("gauntlet", variant, sources, **arguments),
            },
        }
