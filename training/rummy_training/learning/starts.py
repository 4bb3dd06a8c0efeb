"""Starting a run from stored weights."""

from typing import Any

from rummy_agents import registry, sources
from rummy_agents.networks import checkpoint, trained
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.names import BUILT_IN
from rummy_agents.reference import Reference
from rummy_env.variant import resolve_variant
from rummy_training.learning import values


def stored_weights(agent: Reference, variant: str) -> tuple[Tensors, dict[str, Any]] | None:
    """The checkpoint of a file, a run folder or a trained built-in agent. Else None."""
    if isinstance(agent.source, sources.Checkpoint):
        return checkpoint.parse(agent.source.content, agent.text, variant)
    if found := registry.find(variant, "weights", agent.text):
        return checkpoint.read(found.value, found.owner)
    return None


def network_of_init(given: dict[str, Any]) -> dict[str, Any]:
    """The network and the sizes of the weights in `init`, where the settings leave them open."""
    if not (given.get("init") and given.get("variant")):
        return {}
    network = values.network(given["network"]) if "network" in given else None
    has_sizes = "width" in given or "network_options" in given
    if network is not None and has_sizes:  # As in a run's own config, whose `init` may be gone.
        return {}
    start = Reference.parse(given["init"])
    if (stored := stored_weights(start, resolve_variant(given["variant"]))) is None:
        return {}
    needed = trained.settings_of(*stored)
    if needed["network"] in BUILT_IN:
        return needed if network in (None, needed["network"]) else {}
    # A file never imports code, so only the user can name a network of their own.
    own = network or start.options.get("network")
    return needed | {"network": own} if isinstance(own, Reference) else {}
