"""What happens to an agent that fails, and what counts as failing."""

import math
from typing import Annotated, Literal

from pydantic import Field

from rummy_training.arena.entrants import Entrant
from rummy_training.arena.umpire import Terms
from rummy_training.settings import Flag, Settings

DECISION_TIME, BUILD_TIME, MEMORY_LIMIT = 1.0, 30.0, 2.0
MAX_SECONDS = 1_000_000


class Limits(Settings):
    """With forfeits or any limit, each agent that is a user's code gets a process of its own."""

    on_error: Literal["stop", "forfeit"] = "stop"
    """Whether an agent's failure stops the games, or costs that agent one game."""
    decision_time: Annotated[float | None, Flag("SECONDS")] = Field(
        default=None, gt=0, le=MAX_SECONDS
    )
    """The seconds that one decision may take. With forfeits, a user's code has 1 by default."""
    build_time: Annotated[float | None, Flag("SECONDS")] = Field(default=None, gt=0, le=MAX_SECONDS)
    """The seconds that importing and building may take. With forfeits or any limit, it is 30."""
    memory_limit: Annotated[float | None, Flag("GB")] = Field(default=None, gt=0, le=100_000)
    """The gigabytes of memory that one agent may use. With forfeits, it is 2 by default."""

    @property
    def limits(self) -> "Limits":
        """These settings without those of a subclass."""
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})

    @property
    def forfeits(self) -> bool:
        return self.on_error == "forfeit"

    @property
    def isolates(self) -> bool:
        return self.forfeits or any((self.decision_time, self.build_time, self.memory_limit))

    def terms(self, entrant: Entrant) -> Terms:
        """Our own agents need no process of their own, and as the field they are not timed."""
        if not (self.isolates and entrant.reference.is_users_code):
            is_timed = self.decision_time and not entrant.is_field
            return Terms(decision_time=(is_timed and self.decision_time) or math.inf)
        return Terms(
            apart=True,
            quiet=self.forfeits,
            decision_time=self.decision_time or (DECISION_TIME if self.forfeits else math.inf),
            build_time=self.build_time or BUILD_TIME,
            memory_limit=self.memory_limit or (MEMORY_LIMIT if self.forfeits else None),
        )
