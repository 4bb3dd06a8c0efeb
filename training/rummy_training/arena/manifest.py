"""`tournament.json`: what a folder's games are, and who played them."""

import json
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from rummy_env import spec
from rummy_env._util.files import printable
from rummy_env.variant import resolve_options
from rummy_training.arena import provenance
from rummy_training.arena.entrants import Entrant
from rummy_training.arena.failures import Failure
from rummy_training.arena.limits import Limits
from rummy_training.arena.schedule import Schedule
from rummy_training.folders import check_unchanged
from rummy_training.settings import Settings

MANIFEST = "tournament.json"
FORMAT, VERSION = "rummy-tournament", 3


class Entry(Settings):
    """One label's agent."""

    identity: str
    source: dict[str, Any] | None
    """How to enter it again, unless it was given as an object."""
    version: int | None = None

    @classmethod
    def of(cls, entrant: Entrant, variant: str) -> Self:
        reference = entrant.reference
        identity, source = reference.identity(variant), provenance.source(reference)
        return cls(identity=identity, source=source, version=reference.version(variant))


class LeftOut(Settings):
    """An entrant that could not be loaded."""

    label: str
    message: str
    source: dict[str, Any] | None


class Manifest(Settings):
    """The keys from `variant` to `mixed_tables` are the fields of `Schedule`."""

    format: str = FORMAT
    version: int = VERSION
    package_version: str | None = None
    resumed_with: list[str] = Field(default_factory=list)
    env_id: str
    variant: str
    options: dict[str, Any]
    labels: tuple[str, ...]
    field: int
    deals: int
    seed: int
    block: int
    round_robin: bool = False
    shares: tuple[float, ...] | None = None
    mixed_tables: bool = True
    entrants: list[Entry]
    left_out: list[LeftOut] = Field(default_factory=list)
    limits: Limits = Limits()
    measure: Literal["score", "win"] | None = None
    precision: float | None = None
    most_deals: int | None = None
    """With a precision, the number at which the games stop anyway."""
    stopped_by: str | None = None
    """The label of the agent whose failure has stopped the games."""
    command: str | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.env_id != (env_id := spec(self.variant).env_id):
            raise ValueError(f"it was played on {printable(self.env_id)}, not {env_id}")
        if not all(label.isprintable() for label in (*self.labels, *self._left_out_labels)):
            raise ValueError("labels must be printable text")
        if not len(set(self.labels)) == len(self.schedule.labels) == len(self.entrants):
            raise ValueError("each entrant needs a label of its own, an identity and a source")
        return self

    @classmethod
    def of(cls, schedule: Schedule, entrants: Sequence[Entrant], **more: Any) -> Self:
        return cls(
            package_version=version("rummy-env"),
            env_id=spec(schedule.variant).env_id,
            **{name: getattr(schedule, name) for name in Schedule.__dataclass_fields__},
            entrants=[Entry.of(entrant, schedule.variant) for entrant in entrants],
            **more,
        )

    @cached_property
    def schedule(self) -> Schedule:
        given = {name: getattr(self, name) for name in Schedule.__dataclass_fields__}
        given["options"] = resolve_options(self.variant, self.options)
        return Schedule(**given)

    @property
    def failures(self) -> list[Failure]:
        return [Failure(x.label, "load", 0, None, x.message) for x in self.left_out]

    @property
    def _left_out_labels(self) -> list[str]:
        return [entrant.label for entrant in self.left_out]

    def to_text(self) -> str:
        data = self.model_dump(mode="json") | {"command": self.provenance()["command"]}
        return json.dumps(data, indent=2) + "\n"

    def arguments(self) -> dict[str, Any]:
        """What `tournament` was called with. An agent that was given as an object is None."""
        schedule, sources = self.schedule, [entry.source for entry in self.entrants]
        field = sources[schedule.challengers :]
        if schedule.shares:
            field = [x and x | {"share": p} for x, p in zip(field, schedule.shares, strict=True)]
        return {
            "variant": schedule.variant,
            **schedule.options,
            "entrants": sources[: schedule.challengers] + [x.source for x in self.left_out],
            "opponents": field or None,
            "mixed_tables": None if schedule.mixed_tables else False,
            "round_robin": schedule.round_robin or None,
            "games": (self.most_deals or schedule.deals) * schedule.players,
            "seed": schedule.seed,
            "block": schedule.block,
            "measure": self.measure,
            "precision": self.precision,
            **self.limits.model_dump(exclude_defaults=True),
        }

    def provenance(self) -> dict[str, Any]:
        """What played these games. Release 0.1.0 stored no version of the package."""
        entries = dict(zip(self.labels, self.entrants, strict=True))
        return {
            "package_version": self.package_version,
            "resumed_with": self.resumed_with,
            "env_id": self.env_id,
            "entrants": {label: entry.identity for label, entry in entries.items()},
            "agent_versions": {label: x.version for label, x in entries.items() if x.version},
            "command": provenance.command("tournament", **self.arguments()),
        }

    def check_grows_into(self, now: "Manifest", folder: Path) -> None:
        """Refuse anything but more deals and, where tables are not mixed, more entrants."""
        check_unchanged(folder, self._fixed(), now._fixed())
        cannot = f"cannot resume {printable(folder)}"
        if gone := [label for label in self.labels if label not in now.labels]:
            why = {x.label: f"cannot be loaded: {x.message}" for x in now.left_out}
            raise ValueError(f"{cannot}: its entrant {gone[0]} {why.get(gone[0], 'is missing')}")
        if self.schedule.kind == "mixed" and self.labels != now.labels:
            raise ValueError(
                f"{cannot}: at mixed tables, other entrants or another order change every game. "
                "Only a round robin or a tournament with opponents can take more entrants"
            )

    def _fixed(self) -> dict[str, Any]:
        schedule = self.schedule
        return {
            "variant": schedule.variant,
            **schedule.options,
            "opponents": schedule.labels[schedule.challengers :],
            "shares": schedule.shares and [round(share, 12) for share in schedule.shares],
            "mixed_tables": schedule.mixed_tables,
            "round_robin": schedule.round_robin,
            "seed": schedule.seed,
            "block": schedule.block,
        }
