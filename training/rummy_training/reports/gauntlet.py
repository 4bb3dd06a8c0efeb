"""One agent's results in a gauntlet."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rummy_agents.gauntlet import suite
from rummy_env._util.files import StrPath, printable, read_json
from rummy_env.variant import find_variant
from rummy_training.arena.played import Played
from rummy_training.reports import origin, pictures, verdicts
from rummy_training.reports.document import (
    Callout,
    Cell,
    Document,
    Heading,
    Number,
    Only,
    Part,
    Table,
    on_page,
)
from rummy_training.reports.incidents import Incidents
from rummy_training.reports.looks import Claim, look_at
from rummy_training.reports.report import DataReport
from rummy_training.reports.verdicts import difference, level, milliseconds
from rummy_training.reports.writers.data import plain
from rummy_training.statistics.estimate import Estimate, Verdict
from rummy_training.statistics.gauntlet import RowLeads
from rummy_training.statistics.means import Mean, ratio, student
from rummy_training.statistics.measures import MEASURES, Measure, led_by
from rummy_training.statistics.sample import Sample
from rummy_training.statistics.stopping import widening

REFERENCE = "heuristic"
FORMAT = {"format": "rummy-gauntlet", "version": 1}
LEGEND = (
    "The agent sits alone among each row's opponents.\n"
    f"The reference is what {REFERENCE} got in its place on the same deals, "
    "and the lead is the difference."
)
_ABOUT = (
    *("agent", "variant", "gauntlet_version", "measure"),
    *("deals", "standard_deals", "seed", "provenance"),
)


class Lead(NamedTuple):
    """The agent's figure minus `heuristic`'s, with its 95% interval."""

    row: str
    lead: float
    low: float
    high: float

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.lead, self.low, self.high)


@dataclass(frozen=True, repr=False, eq=False)
class Gauntlet(DataReport):
    """The result of `gauntlet`. `mean` and `worst` are in its `measure`, score or win share."""

    about: dict[str, Any]
    """Its settings and provenance."""
    rows: pd.DataFrame
    """For wins: the agent's `win`, the `reference_win` of `heuristic`, their difference `win_lead`,
    and its interval from `win_low` to `win_high`. It has the same five for the score."""
    seconds: float
    """The time for a decision."""
    incidents: Incidents
    mean_leads: dict[str, Mean]
    worst_lead: tuple[str, Mean]
    paired: dict[str, RowLeads]
    """By measure, the results on each deal. A file does not keep them."""
    precision: float | None = None

    @classmethod
    def of(
        cls, about: dict[str, Any], own: Mapping[str, Played], reference: Mapping[str, Played]
    ) -> Self:
        """From each row's games, as the agent and as the reference played them."""
        samples = [[Sample(side[row]) for row in own] for side in (own, reference)]
        paired = {key: RowLeads.of(key, *samples) for key in MEASURES}
        columns = {"games": paired["win"].games}
        for key, leads in paired.items():
            columns[key] = leads.own.mean(axis=0)
            columns[f"reference_{key}"] = leads.reference.mean(axis=0)
            columns[f"{key}_lead"] = leads.rows().value
            columns[f"{key}_low"], columns[f"{key}_high"] = leads.rows().ends()
        rows = pd.DataFrame(columns, pd.Index(list(own), name="row"))
        each = paired[about["measure"]].rows()
        worst = int(each.value.argmin())
        seconds, decisions, _ = np.sum([played.cost[0] for played in own.values()], axis=0)
        precision = next(iter(own.values())).precision
        factor = widening(paired[about["measure"]].mean(), about["measure"], precision)
        return cls(
            about,
            rows,
            float(ratio(seconds, decisions)),
            Incidents.joined(Incidents.of(played).within(row) for row, played in own.items()),
            {key: leads.mean().widened(factor) for key, leads in paired.items()},
            (rows.index[worst], each[worst]),
            paired,
            precision,
        )

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open what `to_json` or `--json` wrote."""
        return cls.from_dict(read_json(path), printable(path))

    @classmethod
    def from_dict(cls, data: Any, where: str = "the data") -> Self:
        if not isinstance(data, dict) or data.get("format") != FORMAT["format"]:
            raise ValueError(f"{where} is not the result of one agent's gauntlet")
        if data.get("version") != FORMAT["version"]:
            found = printable(data.get("version"))
            raise ValueError(f"{where} has version {found}, and this package reads version 1")
        try:
            result = cls._parsed(data)
            result.document()
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            raise ValueError(f"{where} is damaged ({printable(repr(error))})") from None
        return result

    @classmethod
    def _parsed(cls, data: dict[str, Any]) -> Self:
        rows = pd.DataFrame.from_dict(dict(data["rows"]), "index", float).rename_axis("row")
        for end, unbounded in (("_low", -math.inf), ("_high", math.inf)):
            rows = rows.fillna({name: unbounded for name in rows if name.endswith(end)})

        def mean(lead: dict[str, Any], claims: int = 1) -> Mean:
            margin = math.inf if lead["high"] is None else lead["high"] - lead["lead"]
            error = margin / student(data["deals"] - 1, claims)
            return Mean(float(lead["lead"]), error, data["deals"], 0)

        return cls(
            {key: data[key] for key in _ABOUT},
            rows.astype({"games": int}),
            float(data.get("seconds", math.nan)),
            Incidents.from_dict(data),
            {key: mean(lead) for key, lead in data["means"].items() if key in MEASURES},
            (data["worst"]["row"], mean(data["worst"], len(rows))),
            {},
        )

    @property
    def agent(self) -> str:
        return str(self.about["agent"])

    @property
    def measure(self) -> str:
        return str(self.about["measure"])

    @property
    def means(self) -> dict[str, Lead]:
        """By measure, the mean lead over the rows."""
        return {key: Lead("mean", *lead.estimate()) for key, lead in self.mean_leads.items()}

    @property
    def mean(self) -> Lead:
        return self.means[self.measure]

    @property
    def worst(self) -> Lead:
        """The worst of many rows is partly bad luck, so its interval holds for all together."""
        row, lead = self.worst_lead
        return Lead(row, *lead.estimate(claims=len(self.rows)))

    @property
    def failures(self) -> pd.DataFrame:
        """A row for each kind of failure, as in a tournament."""
        return self.incidents.frame()

    @property
    def fallbacks(self) -> dict[str, float]:
        """If the agent is a language model, the share of its moves that were fallbacks."""
        return self.incidents.shares()

    @property
    def verdict(self) -> str:
        """In words, whether the agent is better than `heuristic` on average and at its worst."""
        count, (row, worst) = len(self.rows), self.worst_lead
        lines = [self.judged(REFERENCE, self.mean_leads, 1, "in the mean of all rows")]
        if count > 1 and self.mean.estimate.verdict is not Verdict.UNKNOWN:
            where = f"in its worst row ({row})"
            lines.append(self.judged(REFERENCE, {self.measure: worst}, count, where))
            lines.append(f"The worst row's interval holds for all {count} rows, so it is wider.")
        return "\n".join(lines)

    def judged(self, rival: str, leads: Mapping[str, Mean], claims: int, where: str) -> str:
        """A verdict on this agent, which counts what is too close to call in games and in deals."""
        deals = float(leads[self.measure].deals)
        games = self.rows["games"].sum() * deals / self.about["deals"]
        size = verdicts.Size(games, deals=deals)
        return verdicts.on_means(self.agent, rival, leads, self.measure, size, claims, where)

    def to_dict(self, *, cost: bool = False) -> dict[str, Any]:
        """The results as JSON data. The time per decision varies, so it needs `cost=True`."""
        data = {
            **FORMAT,
            **self.about,
            "reference": REFERENCE,
            "mean": self.mean._asdict(),
            "worst": self.worst._asdict(),
            "means": {key: lead._asdict() for key, lead in self.means.items()},
            "rows": self.rows,
            **self.incidents.to_dict(),
        }
        if cost:
            data["seconds"] = self.seconds
        return dict(plain(data))

    def document(self) -> Document:
        ending = []
        if self.precision is not None:
            claims = [Claim(self.paired[self.measure].mean())]
            ending.append(look_at(claims, self.measure, self.precision).ending)
        parts = [
            "\n".join([self.size(), *ending, LEGEND]),
            *self.body(),
            on_page(Heading("The rows")),
            *self.opponents(),
            Only(("text", "notebook"), [Callout(self.verdict)]),
            on_page(Heading("Provenance"), *origin.provenance(self.about["provenance"])),
        ]
        return Document(f"{self.agent} in {self.title()}", parts)

    def title(self) -> str:
        game = find_variant(self.about["variant"]).title
        return f"gauntlet {self.about['gauntlet_version']} of {game}"

    def size(self) -> str:
        deals, standard = self.about["deals"], self.about["standard_deals"]
        remark = "" if deals == standard else f" (the standard is {standard:,})"
        return f"{deals:,} deals a row{remark}, seed {self.about['seed']}. Intervals are 95%."

    def body(self) -> list[Part]:
        """The agent's own figures, as a leaderboard's page repeats them."""
        measures = [measure for measure in led_by(self.measure) if measure.key in self.mean_leads]
        time = f"A decision took {milliseconds(self.seconds)} ms."
        return [
            on_page(Callout(self.verdict), *map(self._plot, measures)),
            *map(self._table, measures),
            *self.incidents.parts(),
            "" if math.isnan(self.seconds) else time,
        ]

    def opponents(self) -> list[Part]:
        """What each row's opponents do, and under which rules."""
        test = suite(self.about["variant"])
        rows = []
        for row in test.rows:
            rules = ", ".join(f"{name}={value}" for name, value in row.options.items())
            if test.version == self.about["gauntlet_version"] and row.name in self.rows.index:
                rows.append([row.name, f"{row.about} Rules: {rules}." if rules else row.about])
        return [Table(["row", "opponents"], rows, "opponents")] if rows else []

    def _leads(self, key: str) -> list[Estimate]:
        """Of each row, and then of the mean."""
        ends = self.rows[[f"{key}_lead", f"{key}_low", f"{key}_high"]].to_numpy().tolist()
        return [*map(Estimate._make, ends), self.means[key].estimate]

    def _table(self, measure: Measure) -> Table:
        means = self.rows[[measure.key, f"reference_{measure.key}"]].to_numpy()
        names, games = [*self.rows.index, "mean"], [*self.rows["games"], self.rows["games"].sum()]
        columns = names, games, [*means, means.mean(axis=0)], self._leads(measure.key)
        rows: list[list[Cell]] = [
            [
                name,
                Number(count, ",.0f"),
                *(level(x, measure) for x in both),
                difference(lead, measure),
            ]
            for name, count, both, lead in zip(*columns, strict=True)
        ]
        return Table([f"{measure.title} against", "games", "agent", "reference", "lead"], rows)

    def _plot(self, measure: Measure) -> Part:
        leads = [lead.times(measure.scale) for lead in self._leads(measure.key)]
        return pictures.intervals(f"lead {measure.unit}", [*self.rows.index, "mean"], leads, 0)
