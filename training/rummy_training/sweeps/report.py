"""A sweep as a document."""

from collections.abc import Sequence

from rummy_env._util.files import read_json, read_text
from rummy_env._util.shell import command_line
from rummy_training.reports import origin, pictures, verdicts
from rummy_training.reports.document import (
    TOO_FEW,
    Callout,
    Cell,
    Code,
    Document,
    Heading,
    Number,
    Only,
    Part,
    Table,
    on_page,
)
from rummy_training.reports.incidents import Incidents
from rummy_training.reports.verdicts import amount, difference, level
from rummy_training.statistics.estimate import MIN_DEALS
from rummy_training.statistics.measures import MEASURES, Measure, led_by
from rummy_training.statistics.seeds import MIN_SEEDS
from rummy_training.sweep_folder import Finished, run_label
from rummy_training.sweeps.tables import Tables

ENOUGH_SEEDS = 5  # with fewer, the text warns of what an interval cannot show

_FINALS = (
    "An arm's result is the mean over its training seeds. Its interval covers the luck of the "
    "seeds and of the deals. The difference is from the first arm, and P(better) is the share of "
    "the pairs of one run of each in which this arm's run did better. In the plots, a tick is one "
    "run and the dashed line is par."
)
_CURVES = (
    "Each point is the mean over the seeds of a checkpoint's evaluation. Its band is a 95% "
    "interval for the luck of the seeds and of the deals. All evaluations use the same deals, so "
    "their luck shifts the curves together. They are not the final deals."
)


def document(sweep: Tables, stored: Finished, curves: Sequence[Part]) -> Document:
    schedule, measures = sweep.results.schedule, led_by(sweep.measure)
    arms, conclusion = [_arms(sweep, measure) for measure in measures], Callout(verdict(sweep))
    unfinished = f"Runs that were added and are not finished: {stored.missing}. Resume the sweep."
    parts = [
        _headline(sweep, stored),
        Callout(unfinished if stored.missing else "", "warning"),
        on_page(conclusion, Heading("Final results"), _FINALS, *arms),
        Only(("text", "notebook"), arms if len(sweep.arms) > 1 else [_runs(sweep)]),
        *Incidents.of(sweep.results.played).parts(),
        Only(("text", "notebook"), [conclusion]),
        on_page(lambda: _details(sweep, stored, curves)),
    ]
    return Document(f"{origin.game(schedule)}, against {origin.field(schedule)}", parts)


def _details(sweep: Tables, stored: Finished, curves: Sequence[Part]) -> list[Part]:
    return [
        *(_finals(sweep, measure) for measure in led_by(sweep.measure)),
        Heading("Learning curves"),
        _CURVES,
        *curves,
        Heading("Runs"),
        "These intervals cover only the luck of the deals.",
        _runs(sweep),
        Heading("Provenance"),
        *_provenance(sweep, stored),
    ]


def verdict(sweep: Tables) -> str:
    """Each arm against the first, and what the number of seeds leaves open."""
    seeds = len(sweep.seeds)
    lines = [_spread(sweep)] if len(sweep.arms) == 1 and seeds > 1 else []
    if seeds < MIN_SEEDS:
        lines.append(f"There are too few seeds for an interval: an arm needs {MIN_SEEDS}.")
    elif sweep.results.sample.deals < MIN_DEALS:
        lines.append(f"There are {TOO_FEW} for an interval: the final games need {MIN_DEALS}.")
    else:
        lines += [line for arm in sweep.arms[1:] for line in _against_first(sweep, arm)]
        if seeds < ENOUGH_SEEDS:
            lines.append(
                f"{seeds} seeds show only large differences, and can miss a rare failed run."
            )
    return "\n".join(lines)


def _against_first(sweep: Tables, arm: str) -> list[str]:
    measure, *others = led_by(sweep.measure)
    names, lead = (f'"{arm}"', f'"{sweep.arms[0]}"'), sweep.lead(measure.key, arm)
    seeds, growth = sweep.lead_over_seeds(measure.key, arm).needs(sweep.comparisons)
    needs = amount(seeds, "seeds")
    if growth > 1:
        needs += f" with {amount(growth * _games(sweep), 'final games')} each"
    lines = [verdicts.verdict(*names, lead, measure, needs)]
    for other in others:
        lines += verdicts.dissent(*names, lead, sweep.lead(other.key, arm), other)
    return lines


def _spread(sweep: Tables) -> str:
    measure = MEASURES[sweep.measure]
    mean, values = sweep.mean(measure.key, sweep.arms[0]), sweep.per_seed[measure.key]
    return (
        f"Over {len(values)} seeds the {measure.axis} is {level(mean, measure)}, "
        f"from {level(values.min(), measure)} to {level(values.max(), measure)}, "
        f"with a standard deviation of {measure.scale * values.std():.2g}."
    )


def _headline(sweep: Tables, stored: Finished) -> str:
    games = f"the same {_games(sweep):,} games on fresh deals"
    headline = f"Each run's {stored.checkpoint} checkpoint played {games}. Intervals are 95%."
    if sweep.comparisons > 1:
        headline += f"\nThose of the {sweep.comparisons} differences hold for all of them together."
    return headline


def _games(sweep: Tables) -> int:
    return sweep.results.sample.deals * sweep.results.schedule.players


def _arms(sweep: Tables, measure: Measure) -> Table:
    """Each arm's final result, and if there are several its lead over the first."""
    rows = []
    for arm in sweep.arms:
        cells: dict[str, Cell] = {"arm": arm, "seeds": Number(len(sweep.seeds), ".0f")}
        cells[measure.title] = level(sweep.mean(measure.key, arm), measure)
        if len(sweep.arms) > 1:
            cells["difference"] = difference(sweep.lead(measure.key, arm), measure)
            cells["P(better)"] = Number(sweep.improvement(measure.key, arm), ".2f")
        rows.append(cells)
    return Table.of(rows)


def _runs(sweep: Tables) -> Table:
    """Each run's final result, with the interval that the luck of the deals gives it."""
    rows = []
    for run in sweep.per_seed.itertuples():
        cells: dict[str, Cell] = {"run": run_label(run.arm, run.seed)}
        for measure in led_by(sweep.measure):
            final = sweep.final(measure.key, run.arm, run.seed)
            cells[measure.title] = level(final.estimate(), measure)
        length = {"steps": Number(run.steps, ",.0f"), "seconds": Number(run.seconds, ",.0f")}
        rows.append(cells | length)
    return Table.of(rows, "runs")


def _finals(sweep: Tables, measure: Measure) -> Part:
    """Each arm's final result with its interval, and a tick for each of its runs."""
    key, scale, runs = measure.key, measure.scale, sweep.per_seed
    means = [sweep.mean(key, arm).times(scale) for arm in sweep.arms]
    each = [scale * runs.loc[runs["arm"] == arm, key] for arm in sweep.arms]
    par = scale * sweep.results.sample.means[key].par
    return pictures.intervals(measure.axis, sweep.arms, means, par, each)


def _provenance(sweep: Tables, stored: Finished) -> list[Part]:
    settings = read_text(stored.file)
    repeats = " in Python" not in settings and "__main__:" not in settings
    command = command_line("rummy", "sweep", stored.file) if repeats else None
    versions = (read_json(folder / "versions.json") for folder in stored.runs.values())
    named = ([f"{name} {x}" for name, x in v.items() if name != "digests"] for v in versions)
    lists = dict.fromkeys(map(", ".join, named))
    return [
        Code(settings),
        *(f"Trained with {libraries}." for libraries in lists),
        *origin.provenance(sweep.results.played.provenance | {"command": command}),
    ]
