"""Starting a run from stored weights."""

from typing import Any

from rummy_agents import registry, sources
from rummy_agents.networks import checkpoint
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.reference import Reference


def stored_weights(agent: Reference, variant: str) -> tuple[Tensors, dict[str, Any]] | None:
    """The checkpoint of a file, a run folder or a trained built-in agent. Else None."""
    if isinstance(agent.source, sources.Checkpoint):
        return checkpoint.parse(agent.source.content, agent.text, variant)
    if found := registry.find(variant, "weights", agent.text):
        return checkpoint.read(found.value, found.owner)
    return None
