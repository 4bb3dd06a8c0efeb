"""The settings that may change in the course of a run, by a schedule or by a callback."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rummy_training.learning.config import TrainConfig

Schedule = Callable[[float], float]
"""A setting's value for the share of the run that remains."""


class Coefficients(NamedTuple):
    """Their values for one update."""

    learning_rate: float
    clip_range: float
    kl_coef: float
    ent_coef: float
    vf_coef: float
    max_grad_norm: float
    n_epochs: int
    gamma: float
    gae_lambda: float


class Controls:
    def __init__(self, config: TrainConfig, schedules: Mapping[str, Schedule]) -> None:
        self._config = config
        self.schedules: dict[str, Schedule] = {
            "learning_rate": lambda remaining: config.learning_rate * remaining,
            "kl_coef": lambda remaining: config.kl_coef * config.kl_final ** (1 - remaining),
        }
        self._constants = {name: getattr(config, name) for name in Coefficients._fields}
        self.opponents: Any = None
        """Those that a callback has put in place of the run's."""
        self.by_callback: set[str] = set()
        """What has been changed since, which no file can hold."""
        for name, schedule in schedules.items():
            self.set(name, schedule)
        self.by_callback.clear()

    def at(self, steps: int) -> Coefficients:
        """For the update that begins after so many steps."""
        remaining = self._config.remaining(steps)
        scheduled = {name: schedule(remaining) for name, schedule in self.schedules.items()}
        values: dict[str, Any] = self._constants | scheduled
        return Coefficients(**values)

    def set(self, name: str, value: float | Schedule) -> None:
        """Give one of `Coefficients` a new value or schedule, within the range of its setting."""

        def checked(number: float) -> Any:
            return getattr(self._config.replace(**{name: float(number)}), name)

        if name == "gamma" and self._config.shaping:
            raise ValueError("gamma cannot change in a run with shaping, which depends on it")
        self.by_callback.add(name)
        if callable(value):
            self.schedules[name] = lambda remaining: checked(value(remaining))
        else:
            self._constants[name] = checked(value)
            self.schedules.pop(name, None)
