"""An agent of one game that plays another game, which inherits from the first."""

from typing import Any

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.registry import as_seen_in
from rummy_env.context import Context, call, history_length
from rummy_env.kernels.jit import Array


class InheritedAgent(Agent):
    """Shows `agent` only those fields of each observation that its own game has."""

    def __init__(self, agent: Agent, variant: str) -> None:
        super().__init__(variant)
        self.agent, self.history_length = agent, history_length(agent)

    def act(self, observation: Array, action_mask: Array, context: Context | None = None) -> Any:
        return call(self.agent.act, self._seen(observation, action_mask), action_mask, context)

    def probabilities(
        self, observation: Array, action_mask: Array, context: Context | None = None
    ) -> Any:
        seen = self._seen(observation, action_mask)
        return call(self.agent.probabilities, seen, action_mask, context)

    def estimate_value(
        self, observation: Array, action_mask: Array, context: Context | None = None
    ) -> Any:
        seen = self._seen(observation, action_mask)
        return call(self.agent.estimate_value, seen, action_mask, context)

    def _seen(self, observation: Array, action_mask: Array) -> Array:
        rows = self._rows(observation, action_mask)[0]
        seen = as_seen_in(self.agent.variant, self.variant, rows)
        return seen if np.ndim(observation) == 2 else seen[0]

    def __repr__(self) -> str:
        return f"<{type(self.agent).__name__} for {self.variant}>"
