"""A sweep's results in words and as tables of text."""

import math

from rummy_training.arena.sweep_folder import run_label
from rummy_training.reports import text
from rummy_training.reports.cells import TOO_FEW, Cells, Parts, estimate, number
from rummy_training.statistics.intervals import MIN_DEALS
from rummy_training.statistics.measures import MEASURES, Measure, both
from rummy_training.statistics.seeds import MIN_SEEDS
from rummy_training.sweeps.tables import Tables

ENOUGH_SEEDS = 5  # with fewer, the text warns of what an interval cannot show


def summary(sweep: Tables, checkpoint: str) -> Parts:
    measure, other = both(sweep.measure)
    tables = [arms(sweep, measure), arms(sweep, other)] if len(sweep.arms) > 1 else [runs(sweep)]
    return ["\n".join(headline(sweep, checkpoint)), *tables, "\n".join(verdict(sweep))]


def headline(sweep: Tables, checkpoint: str) -> tuple[str, str]:
    data = sweep.results.to_dict()
    field = list(data["provenance"]["entrants"])[-1].removesuffix(" (field)")
    games = data["deals"] * data["options"]["players"]
    return f"{text.game(data['variant'], data['options'])}, against {field}", (
        f"Each run's {checkpoint} checkpoint played the same {games:,} games on fresh deals. "
        "Intervals are 95%."
    )


def arms(sweep: Tables, measure: Measure) -> Cells:
    """Each arm's final result, and if there are several its lead over the first."""
    key, scale = measure.key, measure.scale
    cells = [["arm", "seeds", measure.title, "", "difference", "", "P(better)"]]
    for arm, row in sweep.table.iterrows():
        own = estimate(row, key, key, measure.style, scale)
        lead = estimate(row, f"{key}_lead", f"{key}_lead", "+.1f", scale)
        chance = number(row[f"{key}_improvement"], ".2f")
        cells.append([arm, f"{row['seeds']:.0f}", *own, *lead, chance])
    return cells if len(sweep.arms) > 1 else [row[:4] for row in cells]


def runs(sweep: Tables) -> Cells:
    """Each run's final result, with the interval that the luck of the deals gives it."""
    measures = both(sweep.measure)
    cells = [["run", measures[0].title, "", measures[1].title, "", "steps", "seconds"]]
    for run in sweep.per_seed.itertuples():
        row = sweep.results.standings.loc[label := run_label(run.arm, run.seed)]
        figures = (x for m in measures for x in estimate(row, m.column, m.key, m.style, m.scale))
        cells.append([label, *figures, f"{run.steps:,}", f"{run.seconds:,.0f}"])
    return cells


def verdict(sweep: Tables) -> list[str]:
    """A line for each arm but the first, and what the number of seeds leaves open."""
    seeds = len(sweep.seeds)
    lines = [_spread(sweep)] if len(sweep.arms) == 1 and seeds > 1 else []
    if seeds < MIN_SEEDS:
        return [*lines, f"There are too few seeds for an interval: an arm needs {MIN_SEEDS}."]
    if math.isinf(sweep.table["score_low"].iloc[0]):
        return [*lines, f"There are {TOO_FEW} for an interval: the final games need {MIN_DEALS}."]
    lines += [_against_first(sweep, arm) for arm in sweep.arms[1:]]
    if seeds < ENOUGH_SEEDS:
        lines.append(f"{seeds} seeds show only large differences, and can miss a rare failed run.")
    return lines


def _spread(sweep: Tables) -> str:
    m = MEASURES[sweep.measure]
    mean = " ".join(estimate(sweep.table.iloc[0], m.key, m.key, m.style, m.scale)).strip()
    values = m.scale * sweep.per_seed[m.key]
    return (
        f"Over {len(values)} seeds the {m.axis} is {mean}, from {values.min():{m.style}} "
        f"to {values.max():{m.style}}, with a standard deviation of {values.std():.1f}."
    )


def _against_first(sweep: Tables, arm: str) -> str:
    row = sweep.table.loc[arm]

    def judged(m: Measure) -> tuple[str, str]:
        name = f"{m.key}_lead"
        side = "better" if row[f"{name}_low"] > 0 else "worse" if row[f"{name}_high"] < 0 else ""
        return side, " ".join(estimate(row, name, name, "+.1f", m.scale))

    measure, other = both(sweep.measure)
    (side, lead), (other_side, other_lead) = judged(measure), judged(other)
    standing = f"clearly {side} than" if side else "not clearly different from"
    line = f'"{arm}" is {standing} "{sweep.arms[0]}": {lead} {measure.unit}.'
    if other_side not in ("", side):
        line += f" But {other.unit} it is clearly {other_side}: {other_lead}."
    return line
