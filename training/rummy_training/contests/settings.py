"""The settings of the contests, as keywords, as flags and in a tournament's file."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rummy_env._util.files import StrPath, printable, read_toml
from rummy_training.arena.folder import read_manifest
from rummy_training.arena.limits import Limits
from rummy_training.arena.schedule import MAX_BLOCK, MAX_GAMES, MAX_SEED
from rummy_training.arena.workers import MAX_WORKERS, Workers
from rummy_training.migrations import tournaments as older
from rummy_training.settings import Flag, GameSettings, about, layered

GAMES = 1000
LEAST_DEALS, MOST_DEALS = 3, 100_000


class Contest(Limits):
    """What `evaluate`, `tournament` and `gauntlet` share."""

    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    """The seed of the deals, the seating and the agents' choices."""
    measure: Annotated[str | None, Flag("score|win")] = None
    """Whether the score or wins decide. By default it is the game's reward."""
    precision: float | None = Field(default=None, gt=0)
    """Play until the deciding interval is plus or minus this, or until the lead is clear.

    It is in points of score, or in percentage points of wins.
    """
    workers: int | None = Field(default=None, ge=1, le=MAX_WORKERS)
    """The number of worker processes, by default one for each core."""
    ray_address: Annotated[str | None, Flag("ADDRESS", name="--ray")] = None
    """The address of a running Ray cluster to play on."""
    ray_gpus: Annotated[float, Flag("SHARE")] = Field(default=0, ge=0, le=1)
    """The fraction of a GPU that each Ray task reserves."""

    @model_validator(mode="before")
    @classmethod
    def _has_no_limit_on_calls(cls, values: Any) -> Any:
        if "time_limit" in values:  # The nearest name would be `memory_limit`.
            raise ValueError("time_limit is now decision_time, which is for one decision")
        return values

    def crew(self) -> Workers:
        return Workers(self.workers, self.ray_address, self.ray_gpus)


class GauntletSettings(Contest):
    deals: int | None = Field(default=None, ge=LEAST_DEALS, le=MOST_DEALS)
    """The deals for each row, by default the standard's. With a precision, it is the most."""


class EvaluationSettings(Contest, GameSettings):
    opponents: Annotated[Any, Flag("AGENT[=SHARE]", takes="words")] = None
    """The field: the agents in the other seats, which take turns or are drawn by their shares."""
    mixed_tables: bool = True
    """Draw the field for each seat, and not once for the whole table."""
    games: int | None = Field(default=None, ge=1, le=MAX_GAMES)
    """The games in all or, with opponents or in a round robin, for each pairing. By default 1,000.

    It is rounded up to whole deals. With a precision it is the most, and has no default.
    """
    block: int | None = Field(default=None, ge=1, le=MAX_BLOCK)
    """The games that are played as one batch and stored together. By default 256."""


class TournamentSettings(EvaluationSettings):
    """The arguments of `tournament`, and the keys of a tournament's file."""

    config_version: Literal[1] = 1
    entrants: Any = ()
    """A list of agents, or a table of them by label."""
    round_robin: bool = False
    """Let each entrant play alone against copies of each other entrant."""
    out: Annotated[str | None, Flag("FOLDER")] = None
    """The folder for the results."""

    @model_validator(mode="after")
    def _has_a_field_to_draw(self) -> Self:
        if not self.mixed_tables and self.opponents is None:
            raise ValueError("mixed_tables says how opponents are drawn, and there are none")
        return self


def from_file(path: StrPath) -> dict[str, Any]:
    """The settings in a TOML file, checked."""
    values, keys = older.settings(read_toml(path)), TournamentSettings.known_keys()
    with about(path):
        # In TOML, a key that is written below a table's header belongs to that table.
        for name in ("entrants", "opponents"):
            if isinstance(table := values.get(name), dict) and "agent" not in table:
                for key in table.keys() & keys:
                    if key == "opponents" or isinstance(table[key], int | float):
                        raise ValueError(f"{printable(key)} belongs above the [{name}] line")
        TournamentSettings(**values)
        return layered(values)


def from_folder(folder: StrPath) -> dict[str, Any]:
    """What the tournament in a folder was started with."""
    manifest = read_manifest(folder)
    sources = {label: x.source for label, x in zip(manifest.labels, manifest.entrants, strict=True)}
    for label, source in (sources | {x.label: x.source for x in manifest.left_out}).items():
        if source is None:
            raise ValueError(
                f"{label} was entered as a Python object: "
                "repeat that call of tournament with resume=True"
            )
    return layered(manifest.arguments(), {"out": folder})
