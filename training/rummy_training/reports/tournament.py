"""A tournament as a document."""

import numpy as np

from rummy_training.reports import looks, matrices, origin, pictures, verdicts
from rummy_training.reports.document import (
    Callout,
    Cell,
    Document,
    Heading,
    Number,
    Only,
    Part,
    Table,
    in_text,
    on_page,
)
from rummy_training.reports.incidents import Incidents
from rummy_training.reports.verdicts import level, milliseconds
from rummy_training.statistics.estimate import Estimate
from rummy_training.statistics.measures import MEASURES, led_by
from rummy_training.statistics.tables import Tables

WIDEST_MATRIX = 10  # columns; a larger matrix is left to the page

_STANDINGS = (
    "The entrants are ranked by {}. Score and win rate are means over an entrant's seats. "
    "“first” is how often the entrant ranked first when the deals were resampled. Ratings are "
    "Bradley-Terry strengths on the Elo scale: 400 points more is ten times the chance of winning "
    "at the same table. Dashed lines mark par."
)
_PAIRINGS = (
    "The row plays alone, and the column fills the other seats. “Nash” in the standings is the "
    "result against the mix of entrants that nobody beats, and “share” is the entrant's part of "
    "that mix. Neither has an interval. Entering a copy of an entrant does not move “Nash”."
)
_HEAD_TO_HEAD = {
    "score": "The row's score minus the column's, in the games where both sat at one table.",
    "win": "When the two sat at one table and one of them won, how often it was the row.",
}
_RECORDS = (
    "Each first game is recorded up to the move that failed: "
    "see results.failure_record(entrant), or failures/ in the results folder."
)
_COLOURS = "Blue is clearly better than par and orange clearly worse, allowing for all cells."
_PLAY = (
    "Turns are those of the whole table; the opening turn counts the entrant's own. The time for "
    "a decision is that of a batch divided by its size, on the machine that played."
)


def document(results: Tables) -> Document:
    played, measure = results.played, MEASURES[results.measure]
    cautions = [Callout(warning, "warning") for warning in warnings(results)]
    conclusion = Callout(verdict(results))
    incidents = Incidents.of(played).parts()
    if any(failure.count for failure in played.failures):
        incidents.append(_RECORDS)
    parts = [
        "\n".join([_size(results), *looks.ending(played)]),
        on_page(conclusion, *cautions, Heading("Standings"), _STANDINGS.format(measure.title)),
        _standings(results),
        on_page(*_standings_plots(results)),
        on_page(Heading("Failures")) if played.failures else "",
        *incidents,
        *_matrices(results),
        on_page(Heading("Play"), _PLAY),
        _play(results),
        on_page(
            *_play_plots(results), Heading("Provenance"), *origin.provenance(played.provenance)
        ),
        Only(("text", "notebook"), [*cautions, conclusion]),
    ]
    return Document(_title(results), parts)


def verdict(results: Tables) -> str:
    """Whether the leader's lead is more than noise, and whether another measure disagrees."""
    sample, labels, key = results.sample, results.schedule.labels, results.measure
    first, *others = sample.ranking(key)
    size = verdicts.Size.of(sample)
    if not others:
        means = {name: mean[first] for name, mean in sample.means.items()}
        return verdicts.on_means(labels[first], "par", means, key, size)
    lead = sample.deciding_lead(key)
    needs = size.grown(lead.growth_to_resolve())
    lines = [verdicts.verdict(labels[first], labels[others[0]], lead.lead(), MEASURES[key], needs)]
    for other in led_by(key)[1:]:
        rival = sample.ranking(other.key)[0]
        behind = sample.lead(other.key, first, rival).lead(claims=len(others))
        lines += verdicts.dissent(labels[first], labels[rival], lead.lead(), behind, other)
    return "\n".join(lines)


def warnings(results: Tables) -> list[str]:
    """The clear results of a round robin that no single ranking can express."""
    if not results.schedule.round_robin:
        return []
    labels, duels = results.schedule.labels, results.duels[results.measure]
    place = np.argsort(results.sample.ranking(results.measure))
    upsets = np.argwhere(duels.beats() & (place[:, None] > place))
    signs = [f"{labels[i]} beats {labels[j]}, which is ranked higher" for i, j in upsets[:1]]
    for reversal in duels.reversals()[:2]:
        one, other, better_in, worse_in = (labels[entrant] for entrant in reversal)
        signs.append(
            f"{one} does better than {other} against a field of {better_in}, "
            f"and worse against one of {worse_in}"
        )
    lines = [f"A cycle: {' beats '.join([*cycle, cycle[0]])}." for cycle in results.cycles]
    if signs:
        lines.append(f"The ranking depends on the line-up: {'; '.join(signs)}.")
    elif lines:
        lines.append("The ranking depends on the line-up.")
    return lines


def _title(results: Tables) -> str:
    schedule = results.schedule
    if schedule.field:
        return f"{origin.game(schedule)}, each against {origin.field(schedule)}"
    return f"{origin.game(schedule)}, {'round robin' if schedule.round_robin else 'mixed tables'}"


def _size(results: Tables) -> str:
    schedule, sample = results.schedule, results.sample
    games, counted = len(results.played.rows["game"]), len(sample.rows["game"])
    size = f"{games:,} games"
    if not results.played.complete:
        size += f" of {schedule.games:,} (unfinished)"
    if counted < games:
        size += f", of which {counted:,} count,"
    return (
        f"{size} on {sample.deals:,} deals, seed {schedule.seed}. "
        f"Par is {1 / schedule.players:.1%}; intervals are 95%."
    )


def _standings(results: Tables) -> Table:
    leading, *others = led_by(results.measure)
    rows = []
    standings = results.standings.to_dict("records")
    for (entrant, name), row in zip(matrices.names(results).items(), standings, strict=False):
        cells: dict[str, Cell] = {"entrant": name}
        for measure in (leading, *others):
            cells[measure.title] = level(
                results.sample.means[measure.key][entrant].estimate(), measure
            )
            if measure is leading and len(standings) > 1:
                cells["first"] = Number(row["first"], ".0%")
        cells["rating"] = Number(_rating(results, entrant), "+.0f")
        if results.schedule.round_robin:
            cells["Nash"] = Number(row["nash"], "+.0f" if leading.is_share else "+.2f")
            cells["share"] = Number(row["nash_share"], ".0%")
        rows.append(cells | {"games": Number(row["games"], ",.0f")})
    return Table.of(rows, "standings")


def _standings_plots(results: Tables) -> list[Part]:
    ranking, labels = results.sample.ranking(results.measure), results.ranking
    plots: list[Part] = []
    for measure in led_by(results.measure):
        means = results.sample.means[measure.key]
        estimates = [means[entrant].estimate().times(measure.scale) for entrant in ranking]
        plots.append(pictures.intervals(measure.axis, labels, estimates, measure.scale * means.par))
    ratings = [_rating(results, entrant) for entrant in ranking]
    return [*plots, pictures.intervals("rating", labels, ratings, 0)]


def _rating(results: Tables, entrant: int) -> Estimate:
    ratings = results.ratings
    return Estimate(ratings.rating[entrant], ratings.low[entrant], ratings.high[entrant])


def _matrices(results: Tables) -> list[Part]:
    """A terminal and a notebook get one matrix, and the page all."""
    schedule, measure = results.schedule, MEASURES[results.measure]
    if schedule.field == 1:  # The standings say it all.
        return []
    parts: list[Part] = [on_page(lambda: _all_matrices(results))]
    if (schedule.field or schedule.challengers) <= WIDEST_MATRIX:
        matrix = matrices.pairings if schedule.round_robin else matrices.head_to_head
        parts.append(in_text(matrix(results, measure, wide=False)))
        parts.append(Only(("notebook",), [matrix(results, measure, wide=True)]))
    return parts


def _all_matrices(results: Tables) -> list[Part]:
    parts: list[Part] = []
    if results.schedule.round_robin:
        tables = [matrices.pairings(results, x, wide=True) for x in led_by(results.measure)]
        parts += [Heading("Who beats whom"), f"{_PAIRINGS} {_COLOURS}", *tables]
    return [
        *parts,
        Heading("Head to head"),
        f"{_HEAD_TO_HEAD[results.measure]} {_COLOURS}",
        matrices.head_to_head(results, MEASURES[results.measure], wide=True),
    ]


def _play(results: Tables) -> Table:
    counts = "turns", "opening_turn"
    rows: list[dict[str, Cell]] = []
    players = zip(matrices.names(results).values(), results.play.to_dict("records"), strict=True)
    for (name, row), seconds in zip(players, results.cost["seconds"], strict=True):
        cells = {
            column.replace("_", " "): Number(value, ".1f" if column in counts else ".1%")
            for column, value in row.items()
        }
        rows.append({"play": name, **cells, "ms a decision": milliseconds(seconds)})
    return Table.of(rows, "play")


def _play_plots(results: Tables) -> list[Part]:
    sample, measure = results.sample, MEASURES[results.measure]
    means, seats = sample.seat_means(measure.key), range(results.schedule.players)
    by_seat = [means[seat].estimate().times(measure.scale) for seat in seats]
    names, turns = [f"seat {seat}" for seat in seats], sample.rows["turns"]
    return [
        pictures.plot("The lengths of the games", lambda plots: plots.lengths(turns)),
        pictures.intervals(measure.axis, names, by_seat, measure.scale * means.par),
    ]
