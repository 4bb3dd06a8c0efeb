"""Where a game's default settings differ from those that `TrainConfig` declares."""

from typing import Any

from rummy_agents import registry
from rummy_agents.networks.names import CARDS, PLANES
from rummy_env.variant import resolve_variant

BY_GAME: dict[str, dict[str, Any]] = {
    # The game is decided when the stock runs out, which plain self-play seldom reaches.
    "robbers": {
        "steps": 2_900_000,
        "late_share": 0.97,
        "batch_size": 1024,
        "gae_lambda": 0.75,
        "kl_coef": 0.02,
        "kl_final": 0.05,
    },
    # A strong KL penalty keeps the policy mixed while it nears an equilibrium.
    "tiny": {
        "steps": 2_000_000,
        "num_envs": 2048,
        "n_steps": 4,
        "n_epochs": 1,
        "learning_rate": 0.003,
        "kl_coef": 0.5,
        "kl_final": 0.015,
        "checkpoint_every": 250_000,
    },
}


def defaults_of(variant: str) -> dict[str, Any]:
    variant = resolve_variant(variant)
    network = CARDS if registry.find(variant, "inputs", CARDS) else PLANES
    return {"network": network, **BY_GAME.get(variant, {})}
