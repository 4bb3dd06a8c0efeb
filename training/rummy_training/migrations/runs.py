"""Configs and run folders of format 1, which releases 0.1.0 to 0.3.0 wrote."""

import re
from collections.abc import Mapping
from typing import Any

from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.names import BUILT_IN, FEATURES

_DEFAULTS: dict[str, Any] = {
    "steps": 2_000_000,
    "width": 48,
    "batch_size": 1024,
    "learning_rate": 0.003,
    "kl_final": 0.1,
    "late_share": 0.0,
    "late_stock": 8,
    "num_envs": 512,
    "checkpoint_every": 500_000,
}
_OF_FEATURES: dict[str, Any] = {
    "opponents": {"heuristic": 0.8, "self": 0.1, "past": 0.1},
    "imitation_steps": 65_536,
    "n_steps": 16,
    "n_epochs": 2,
    "gae_lambda": 0.8,
    "ent_coef": 0.004,
}
_OF_OTHERS: dict[str, Any] = {
    "opponents": {"self": 1.0},
    "imitation_steps": 0,
    "n_steps": 32,
    "n_epochs": 1,
    "gae_lambda": 0.7,
    "kl_coef": 0.15,
}
_NETWORKS = {"tiny": "planes"}  # The other games had `features`.
_FIRST_CRITIC_WEIGHTS = 6  # Their place among the parameters of `features`.


def without_former_keys(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A file may leave out its version, so any file may hold these."""
    return {key: value for key, value in settings.items() if key != "pipeline"}


def upgrade_settings(settings: Mapping[str, Any], later: Mapping[str, Any] = {}) -> dict[str, Any]:
    """A config of version 1, with all that it left to the defaults of its time.

    Those depended on the network, which `later` settings may name.
    """
    given = without_former_keys(settings)
    given.pop("config_version", None)
    variant = later.get("variant") or given.get("variant")
    given.setdefault("network", _NETWORKS.get(str(variant), FEATURES))
    network = later.get("network") or given["network"]
    if network == FEATURES:
        told = not given.get("init") or "teacher" in given
        defaults = _OF_FEATURES | ({} if told else {"imitation_steps": 0})
        given["kl_coef"] = 0.0  # It was stored, but not used.
    else:
        defaults = _OF_OTHERS
    upgraded: dict[str, Any] = _DEFAULTS | defaults | given

    # What had no effect was stored all the same, and would now be refused.
    options, tables = upgraded.get("network_options", {}), upgraded.get("tables")
    if network not in BUILT_IN or "width" in options:
        del upgraded["width"]
    if "kl_coef" in upgraded.get("scheduled", "") or callable(later.get("kl_coef")):
        del upgraded["kl_final"]
    if tables and all("opponents" in table for table in tables):
        upgraded.pop("curriculum_steps", None)
        del upgraded["opponents"]
    if not upgraded["imitation_steps"]:
        upgraded.pop("teacher", None)
    return upgraded


def is_whole_config(text: str) -> bool:
    """Of a run's config.toml without an end marker. It has the opponents in its last tables."""
    return bool(re.search(r"(?m)^\[opponents\]\s*\n.*=", text)) and text.endswith("\n")


def upgrade_state(state: Tensors, fresh: Tensors) -> Tensors:
    """A resume state, in which `features` had an `actor` and a `critic` of its own.

    `fresh` is the state of the same run before its first update.
    """
    if "critic.0.weight" not in state:
        return state
    renamed = {
        re.sub(r"^actor\.", "network.actor.", re.sub(r"^critic\.", "network.value.", key)): array
        for key, array in state.items()
    }
    # With `oracle_critic` the critic also read the other seats, which a new oracle now does.
    inputs = fresh["network.value.0.weight"].shape[1]
    moments = (f"adam.{_FIRST_CRITIC_WEIGHTS}.{name}" for name in ("exp_avg", "exp_avg_sq"))
    for key in ("network.value.0.weight", *moments):
        renamed[key] = renamed[key][:, :inputs].copy()
    return fresh | renamed
