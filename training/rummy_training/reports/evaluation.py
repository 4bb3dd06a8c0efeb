"""One agent's results, and one entrant's lead over another."""

from dataclasses import dataclass, field
from typing import Any, Self

from rummy_training.arena.played import Played
from rummy_training.reports import looks, verdicts
from rummy_training.reports.document import Callout, Cell, Document, Number, Table, in_html, in_text
from rummy_training.reports.incidents import Incidents
from rummy_training.reports.report import DataReport
from rummy_training.reports.verdicts import difference, level
from rummy_training.reports.writers.data import plain
from rummy_training.statistics.estimate import Estimate
from rummy_training.statistics.measures import MEASURES, Array, led_by
from rummy_training.statistics.ratings import Ratings
from rummy_training.statistics.sample import Sample


@dataclass(frozen=True, repr=False)
class _Figures(DataReport):
    estimates: dict[str, Estimate]
    """By measure: "score" and "win"."""
    measure: str = field(compare=False)
    """The one that is shown first, and that decides the verdict."""
    verdict: str = field(compare=False)
    """In words, whether the lead is clear, and if not how many games would resolve it."""
    incidents: Incidents = field(compare=False)

    @property
    def win_rate(self) -> float:
        return self.estimates["win"].value

    @property
    def win_interval(self) -> tuple[float, float]:
        return self.estimates["win"].interval

    @property
    def mean_score(self) -> float:
        return self.estimates["score"].value

    @property
    def score_interval(self) -> tuple[float, float]:
        return self.estimates["score"].interval

    @property
    def fallbacks(self) -> dict[str, float]:
        """For each language model that played, the share of its moves that were fallbacks."""
        return self.incidents.shares()

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for key, estimate in self.estimates.items():
            name = MEASURES[key].column if key in MEASURES else key
            data |= {name: estimate.value, f"{key}_interval": estimate.interval}
        data |= {"measure": self.measure, "verdict": self.verdict, **self.incidents.to_dict()}
        return dict(plain(data))


@dataclass(frozen=True, repr=False)
class Evaluation(_Figures):
    """An agent's win rate and mean score, with 95% confidence intervals. The verdict is on par."""

    games: int
    players: int
    pars: dict[str, float] = field(compare=False)
    """By measure, what equals get."""
    by_deal: dict[str, Array] = field(compare=False)
    """By measure, the mean on each deal."""
    remarks: list[str] = field(compare=False)
    """Sentences on failures, on fallbacks, and on why the games stopped."""

    @classmethod
    def of(
        cls, played: Played, measure: str, entrant: int = 0, sample: Sample | None = None
    ) -> Self:
        sample, schedule = sample or Sample(played), played.schedule
        label, games = schedule.labels[entrant], int(sample.games[entrant])
        means = {key: mean[entrant] for key, mean in sample.means.items()}
        incidents = Incidents.of(played, [label, *schedule.labels[schedule.challengers :]])
        ending = looks.ending(played) if schedule.challengers == 1 else []
        return cls(
            estimates={key: mean.estimate() for key, mean in means.items()},
            measure=measure,
            verdict=verdicts.on_means(label, "par", means, measure, verdicts.Size.of(sample)),
            incidents=incidents,
            games=games,
            players=schedule.players,
            pars={key: float(means[key].par) for key, m in MEASURES.items() if m.par},
            by_deal={key: sample.by_deal(key, entrant) for key in MEASURES},
            remarks=[*incidents.lines(), *ending],
        )

    @property
    def par(self) -> float:
        """The win rate at a table of equals, where as many games are truncated."""
        return self.pars["win"]

    @property
    def gains(self) -> dict[str, Estimate]:
        """By measure, the result minus par."""
        return {key: self.estimates[key].minus(par) for key, par in self.pars.items()}

    def table(self) -> Table:
        """A row for each measure."""
        rows: list[list[Cell]] = []
        for measure in led_by(self.measure):
            par = level(self.pars[measure.key], measure) if measure.par else ""
            rows.append([measure.title, level(self.estimates[measure.key], measure), par])
        return Table([f"in {self.games:,} games", "mean", "par"], rows)

    def document(self) -> Document:
        line = ", ".join(self._words(measure.key) for measure in led_by(self.measure))
        text = "\n".join([f"{line}, {self.games:,} games", *self.remarks])
        remarks = Callout("\n".join(self.remarks), "warning")
        return Document("", [in_text(text), in_html(self.table(), Callout(self.verdict), remarks)])

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "par": self.par, "games": self.games}

    def _words(self, key: str) -> str:
        if key == "win":
            wins = Number(self.estimates[key], ".1%")
            return f"wins {wins} with par at {self.par:.1%}"
        return f"{MEASURES[key].axis} {level(self.estimates[key], MEASURES[key])}"


@dataclass(frozen=True, repr=False)
class Comparison(_Figures):
    """One entrant's figures minus another's, with 95% intervals. `estimates` has "rating" too."""

    title: str = field(compare=False)

    @classmethod
    def of(
        cls, played: Played, sample: Sample, ratings: Ratings, measure: str, pair: tuple[int, int]
    ) -> Self:
        first, second = (played.schedule.labels[player] for player in pair)
        leads = {key: sample.lead(key, *pair) for key in MEASURES}
        estimates = {key: lead.estimate() for key, lead in leads.items()}
        return cls(
            estimates=estimates | {"rating": ratings.lead(*pair)},
            measure=measure,
            verdict=verdicts.on_means(first, second, leads, measure, verdicts.Size.of(sample)),
            incidents=Incidents.of(played, [first, second]),
            title=f"{first} minus {second}",
        )

    @property
    def rating(self) -> float:
        return self.estimates["rating"].value

    @property
    def rating_interval(self) -> tuple[float, float]:
        return self.estimates["rating"].interval

    def document(self) -> Document:
        rows: list[list[Cell]] = [
            [measure.title, difference(self.estimates[measure.key], measure)]
            for measure in led_by(self.measure)
        ]
        rows.append(["rating", Number(self.estimates["rating"], "+.0f")])
        table = Table([self.title, "lead"], rows)
        return Document("", [table, *self.incidents.parts(), Callout(self.verdict)])
