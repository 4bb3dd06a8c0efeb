"""Repeating in a worker process what the user has registered in this one."""

import pickle
from typing import Any

import rummy_env
from rummy_agents import registry
from rummy_env.rules import BUILT_IN
from rummy_env.variant import REGISTRY, Variant, find_variant


class Registrations:
    """Unpickling this registers a game, its parents and their agents, where they are missing.

    Compiled kernels cannot be pickled, so the worker imports the module of a user's game.
    """

    def __init__(self, variant: str) -> None:
        rules = find_variant(variant)
        self.variant = rules.key
        kinds = (type(game) for game in REGISTRY.values() if game not in BUILT_IN)
        self.games = [kind for kind in kinds if isinstance(rules, kind)]

    @property
    def can_be_imported(self) -> bool:
        """False for a game that is defined in the main script, a notebook or a function."""
        try:
            pickle.dumps(self.games)
        except (pickle.PicklingError, AttributeError):
            return False
        return all(game.__module__ != "__main__" for game in self.games)

    def __reduce__(self) -> tuple[Any, ...]:
        # Plain pickle names a class, where cloudpickle might copy it.
        return _register, (pickle.dumps(self.games), registry.exported(self.variant))


def _register(pickled: bytes, entries: registry.Entries) -> None:
    games: list[type[Variant]] = pickle.loads(pickled)
    for game in (kind() for kind in games):
        if game.env_id not in REGISTRY:  # Importing its module has usually registered it.
            rummy_env.register(game)
    registry.merge(entries)
