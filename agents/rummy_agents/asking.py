"""FORMER: until the callers have moved."""

from typing import Any


def answer(agent: Any, method: str, observations: Any, masks: Any, context: Any) -> Any:
    return getattr(agent, method)(observations, masks, context)


def probabilities_of(agent: Any, observations: Any, masks: Any, context: Any) -> Any:
    return agent.probabilities(observations, masks, context)
