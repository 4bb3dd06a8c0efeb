"""What every result says beside its figures: who failed, and which moves were not a model's own."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from rummy_training.arena.failures import Failure
from rummy_training.arena.played import FORFEIT_RULE, Played
from rummy_training.reports.document import Callout, Number, Part, Table

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = "entrant", "kind", "count", "first_game", "message"


@dataclass(frozen=True)
class Incidents:
    failures: list[Failure] = field(default_factory=list)
    moves: Counter[str] = field(default_factory=Counter)  # that a language model was asked for
    fallbacks: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, played: Played, labels: Collection[str] | None = None) -> Self:
        """Those of some players, or of all."""
        found = cls([x for x in played.failures if labels is None or x.entrant in labels])
        for label, replies in zip(played.schedule.labels, played.replies.tolist(), strict=True):
            accepted, _, fallbacks = replies
            if accepted + fallbacks and (labels is None or label in labels):
                found.moves[label], found.fallbacks[label] = accepted + fallbacks, fallbacks
        return found

    @classmethod
    def joined(cls, parts: Iterable["Incidents"]) -> Self:
        """One failure for each entrant and kind, with the game and message of the first."""
        failures: dict[tuple[str, str], Failure] = {}
        moves: Counter[str] = Counter()
        fallbacks: Counter[str] = Counter()
        for part in parts:
            moves.update(part.moves)
            fallbacks.update(part.fallbacks)
            for failure in part.failures:
                key = failure.entrant, failure.kind
                first = failures.get(key, failure._replace(count=0))
                failures[key] = first._replace(count=first.count + failure.count)
        return cls(list(failures.values()), moves, fallbacks)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        failures = [Failure(*(x[key] for key in _COLUMNS)) for x in data.get("failures", [])]
        asked = data.get("fallbacks", {})
        moves, fallbacks = ({k: x[key] for k, x in asked.items()} for key in ("moves", "fallbacks"))
        return cls(failures, Counter(moves), Counter(fallbacks))

    def within(self, row: str) -> Self:
        """With each message saying which row of a gauntlet its game is from."""
        failures = [x._replace(message=f"in the row {row!r}: {x.message}") for x in self.failures]
        return replace(self, failures=failures)

    def to_dict(self) -> dict[str, Any]:
        return {
            "failures": [dict(zip(_COLUMNS, x, strict=True)) for x in self.failures],
            "fallbacks": {
                label: {"moves": self.moves[label], "fallbacks": self.fallbacks[label], "share": x}
                for label, x in self.shares().items()
            },
        }

    def frame(self) -> "pd.DataFrame":
        """The failures. An entrant that was left out has no first game."""
        import pandas as pd  # which an evaluation does without

        table = pd.DataFrame(self.failures, columns=list(_COLUMNS))
        return table.astype({"count": int, "first_game": "Int64"})

    def shares(self) -> dict[str, float]:
        """For each language model, the share of its moves that were fallbacks."""
        return {label: self.fallbacks[label] / moves for label, moves in self.moves.items()}

    def lines(self) -> list[str]:
        """All of it in sentences, for a result that has no tables."""
        failures = [f"{x.entrant} {_loss(x)} ({x.kind}): {x.message}" for x in self.failures]
        return [*self._fallback_lines(), *failures, *self._rule()]

    def parts(self) -> list[Part]:
        """All of it for a document."""
        parts: list[Part] = [Callout("\n".join(self._fallback_lines()), "warning")]
        if self.failures:
            header = ["failures", "kind", "games lost", "first game", "message"]
            parts.append(Table(header, [_row(failure) for failure in self.failures], "failures"))
        return [*parts, *self._rule()]

    def _fallback_lines(self) -> list[str]:
        return [
            f"{share:.1%} of the {self.moves[label]:,} moves of {label} were fallbacks: "
            "random moves, made when no reply could be used."
            for label, share in self.shares().items()
        ]

    def _rule(self) -> list[str]:
        return [FORFEIT_RULE] if any(failure.count for failure in self.failures) else []


def _loss(failure: Failure) -> str:
    if failure.game is None:
        return "was left out"
    return f"forfeited {failure.count:,} {'game' if failure.count == 1 else 'games'}"


def _row(failure: Failure) -> list[str | Number]:
    message = " ".join(failure.message.split())
    if failure.game is None:
        return [failure.entrant, failure.kind, "left out", "", message]
    counts = Number(failure.count, ",.0f"), Number(failure.game, ".0f")
    return [failure.entrant, failure.kind, *counts, message]
