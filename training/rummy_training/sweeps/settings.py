"""The settings that a sweep has besides those of `train`."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from rummy_env._util.files import printable
from rummy_training.arena.schedule import MAX_GAMES, MAX_SEED
from rummy_training.settings import Flag, Settings

MAX_SEEDS = 100


class SweepSettings(Settings):
    """The keys of a sweep file that are no settings of a run."""

    seeds: tuple[Annotated[int, Field(ge=0, le=MAX_SEED)], ...] = (0, 1, 2)
    """The training seeds."""
    games: int = Field(1000, ge=1, le=MAX_GAMES)
    """The final games of each run against `eval_opponent`."""
    checkpoint: Literal["best", "last"] = "best"
    """Which of a run's checkpoints plays its final games."""
    measure: str | None = None
    """`score` or `win`, which the results lead with. By default the first arm's reward."""
    arms: Mapping[Any, Any] = Field(default_factory=dict)
    """Each arm's name, and the settings in which it differs. The first is the baseline."""
    grid: Mapping[str, Any] = Field(default_factory=dict)
    """A list of values for each of some settings. Every combination is an arm."""
    out: Annotated[str | None, Flag("FOLDER")] = None
    """The sweep's folder, new or empty. By default an unused one under `runs/`."""
    workers: int | None = Field(None, ge=1)
    """The runs that train at once. By default as many as the cores can hold."""
    ray_address: Annotated[str | None, Flag("ADDRESS", name="--ray")] = None
    """A running Ray cluster to train and play on."""

    @field_validator("seeds", mode="before")
    @classmethod
    def _few_seeds(cls, seeds: Any) -> list[Any]:
        if isinstance(seeds, str) or not isinstance(seeds, Iterable):
            raise ValueError(f"seeds must be a list, such as [0, 1], not {printable(repr(seeds))}")
        return list(islice(seeds, MAX_SEEDS + 1))

    @field_validator("seeds")
    @classmethod
    def _different_seeds(cls, seeds: tuple[int, ...]) -> tuple[int, ...]:
        if not 1 <= len(seeds) <= MAX_SEEDS or len(set(seeds)) < len(seeds):
            raise ValueError(f"a sweep takes 1 to {MAX_SEEDS} seeds, all different")
        return seeds
