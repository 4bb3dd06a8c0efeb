"""Which agents, weights, network inputs, compiled rollouts and gauntlet each game has."""

import functools
import pkgutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rummy_env import spec
from rummy_env._util.checks import whole_number
from rummy_env._util.files import StrPath, printable
from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec
from rummy_env.variant import REGISTRY, find_variant

__all__ = ["names", "register"]

Entries = dict[str, dict[str, dict[Any, Any]]]
"""By the game's versioned id, then by the keyword of `register`, then by name."""

_ENTRIES: Entries = defaultdict(lambda: defaultdict(dict))


class Found(NamedTuple):
    value: Any
    owner: str
    """The game for which it was registered, which is another game if it is inherited."""


def register(
    variant: str,
    *,
    agents: Mapping[str, Any] | None = None,
    weights: Mapping[str, StrPath] | None = None,
    inputs: Mapping[str, Any] | None = None,
    rollouts: Mapping[Any, Any] | None = None,
    gauntlet: Any = None,
    belief: StrPath | None = None,
    versions: Mapping[str, int] | None = None,
) -> None:
    """Add to what a registered game has. A name keeps its meaning, so it is given only once.

    In place of a class, function or module, its path such as `"module:Class"` may be given. It is
    then imported on first use.

    A game inherits all of this except `rollouts` from a game that it subclasses, if it has the
    same deck and actions and its observation still has all of that game's fields.

    Args:
        variant: The game.
        agents: By name, an `Agent` subclass or a function, which is called with `(variant, seed)`.
        weights: By the name of an agent, the checkpoint that it plays.
        inputs: For the networks `"cards"` and `"features"`, the module that computes their inputs.
        rollouts: For an agent class, a function `(agent, records)` that `rollout` calls in place
            of `act`. It makes the agent's moves to the end, and updates the legal actions.
        gauntlet: The game's `rummy_agents.gauntlet.Suite`.
        belief: The file of the game's default belief, as `Belief.save` writes it.
        versions: By name, the version of an agent whose play has changed. The others have 1.
            Results store it, and a resumed tournament never mixes two.
    """
    rules = find_variant(variant)
    entry = _ENTRIES[rules.env_id]
    added: dict[str, Mapping[Any, Any]] = {
        "agents": agents or {},
        "weights": {name: Path(path).absolute() for name, path in (weights or {}).items()},
        "inputs": inputs or {},
        "rollouts": rollouts or {},
        "gauntlet": {} if gauntlet is None else {"gauntlet": gauntlet},
        "belief": {} if belief is None else {"belief": Path(belief).absolute()},
        "versions": {
            k: whole_number("a version", x, 1, 10**6) for k, x in (versions or {}).items()
        },
    }
    taken = ["random", *entry["agents"], *entry["weights"]]
    for name in [*added["agents"], *added["weights"]]:
        if not (isinstance(name, str) and name.isidentifier() and name == name.lower()):
            raise ValueError(f"an agent's name is one lower-case word, not '{printable(name)}'")
        if name in taken:
            raise ValueError(f"{rules.key} already has an agent named '{name}'")
        taken.append(name)
    for part, new in added.items():
        for name in new.keys() & entry[part].keys():
            raise ValueError(f"{rules.key} already has '{printable(name)}' in its {part}")
    for part, new in added.items():
        entry[part].update(new)


def names(variant: str | None = None) -> tuple[str, ...]:
    """The agents that `make` knows by name for a game, or by default for any game."""
    games = list(REGISTRY) if variant is None else [owner.env_id for owner in _owners(variant)]
    listed = (name for game in games for p in ("agents", "weights") for name in _ENTRIES[game][p])
    return tuple(dict.fromkeys(["random", *listed]))


def find(variant: str, part: str, name: str) -> Found | None:
    """What a game has or inherits under that name. `part` is a keyword of `register`."""
    is_player = part in ("agents", "weights")
    for owner in _owners(variant):
        entry = _ENTRIES[owner.env_id]
        if name in entry[part]:
            return Found(_imported(entry[part][name]), owner.variant)
        if is_player and name in entry["agents"] | entry["weights"]:
            break
    return None


def version(variant: str, name: str) -> int:
    """The version of an agent, as the game that has it declares it."""
    for owner in _owners(variant):
        entry = _ENTRIES[owner.env_id]
        if name in entry["agents"] | entry["weights"]:
            return int(entry["versions"].get(name, 1))
    return 1


def class_named(module: str, name: str) -> Any:
    """The class of a built-in agent that stored results name in a module which it has left."""
    game = module.split(".")[1]
    paths = _ENTRIES[spec(game).env_id]["agents"].values() if game in _GAMES else ()
    return next((_imported(path) for path in paths if str(path).endswith(f":{name}")), None)


def exported(variant: str) -> Entries:
    """What another process needs to build this game's agents. It has the shipped files itself."""
    return {
        game: {
            part: {k: x for k, x in named.items() if getattr(x, "parent", None) != _WEIGHTS}
            for part, named in _ENTRIES[game].items()
            if part != "rollouts"  # They are kernels, and only make `rollout` faster.
        }
        for game in (owner.env_id for owner in _owners(variant))
    }


def merge(entries: Entries) -> None:
    """Add those entries of another process that this one lacks."""
    for game, parts in entries.items():
        for part, named in parts.items():
            _ENTRIES[game][part] = named | _ENTRIES[game][part]


def no_agent(name: str, variant: str) -> str:
    """The message that refuses a name which is neither an agent of this game nor a file."""
    known = names(variant)
    near = get_close_matches(name[:100].lower(), known, n=1)
    role = ", the default opponent," if name == "heuristic" else ""
    return (
        f"'{printable(name)}'{role} is neither a built-in agent nor a file: "
        f"{variant} has {', '.join(known)}" + "".join(f"; did you mean {word!r}?" for word in near)
    )


def network_inputs(variant: str, network: str) -> Found:
    """The module that computes a network's inputs for a game."""
    if found := find(variant, "inputs", network):
        return found
    raise ValueError(
        f"the {network} network does not know {spec(variant).variant}, only "
        f"{games_with('inputs', network)}: choose another network, or bring your own"
    )


def games_with(part: str, name: str) -> str:
    """For a message: the games that have something."""
    games = (rules.key for rules in REGISTRY.values())
    having = (g for g in games if any(name in _ENTRIES[o.env_id][part] for o in _owners(g)))
    return ", ".join(having)


def compiled_rollout(variant: str, agent: Any) -> Any:
    """The function that plays a game's records for an agent of exactly this class, or None."""
    known = _ENTRIES[spec(variant).env_id]["rollouts"].items()
    return next((_imported(play) for key, play in known if _imported(key) is type(agent)), None)


def as_seen_in(owner: str, variant: str, observations: Array) -> Array:
    """Observations of `variant` with only the fields of `owner`, a game that it inherits from."""
    if owner == variant:
        return observations
    return observations.take(columns(owner, variant), axis=-1)


def columns(owner: str, variant: str) -> Any:
    """Where an observation of `variant` has the values of `owner`; None if they are one game."""
    return None if owner == variant else _columns(spec(owner), spec(variant))


def _imported(value: Any) -> Any:
    return pkgutil.resolve_name(value) if isinstance(value, str) else value


def _owners(variant: str) -> Iterator[Spec]:
    """The game, and then those that it inherits from, the nearest first."""
    own = spec(variant)
    yield own
    for parent in type(own._rules).__mro__[1:]:
        for rules in REGISTRY.values():
            if type(rules) is parent and _columns(spec(rules.env_id), own) is not None:
                yield spec(rules.env_id)


@functools.cache
def _columns(parent: Spec, child: Spec) -> Array | None:
    """Where the child's observation has each value of the parent's; None if the spaces differ."""
    fields = {(field.name, field.shape): field for field in child.fields}
    kept = [fields[key] for field in parent.fields if (key := (field.name, field.shape)) in fields]
    same_moves = (parent.actions, parent._rules.deck) == (child.actions, child._rules.deck)
    if len(kept) < len(parent.fields) or not same_moves:
        return None
    columns = np.concatenate([field.start + np.arange(field.size) for field in kept])
    return columns if (child.observation_high[columns] <= parent.observation_high).all() else None


_GAMES = "american", "robbers", "tiny"
_WEIGHTS = Path(__file__).with_name("weights")

register(
    "american",
    agents={
        "greedy": "rummy_agents.american.greedy:GreedyAgent",
        "heuristic": "rummy_agents.american.heuristic:HeuristicAgent",
        "search": "rummy_agents.search.searcher:Search",
        "expert": "rummy_agents.american.expert:ExpertAgent",
    },
    weights={
        "ppo": _WEIGHTS / "american.safetensors",
        "selfplay": _WEIGHTS / "american-selfplay.safetensors",
    },
    inputs={
        "features": "rummy_agents.american.features",
        "cards": "rummy_agents.american.facts",
    },
    rollouts={
        "rummy_agents.american.heuristic:HeuristicAgent": (
            "rummy_agents.american.rollouts:finish_games"
        )
    },
    gauntlet="rummy_agents.american.gauntlet:GAUNTLET",
    belief=_WEIGHTS / "american-belief.safetensors",
    versions={"search": 2},
)
register(
    "robbers",
    agents={
        "greedy": "rummy_agents.robbers.agents:GreedyAgent",
        "heuristic": "rummy_agents.robbers.agents:HeuristicAgent",
        "search": "rummy_agents.robbers.search:preset",
        "expert": "rummy_agents.robbers.expert:ExpertAgent",
    },
    weights={
        "ppo": _WEIGHTS / "robbers.safetensors",
        "selfplay": _WEIGHTS / "robbers-selfplay.safetensors",
    },
    inputs={
        "features": "rummy_agents.robbers.features",
        "cards": "rummy_agents.robbers.facts",
    },
    rollouts={
        "rummy_agents.robbers.agents:HeuristicAgent": "rummy_agents.robbers.rollouts:finish_games"
    },
    gauntlet="rummy_agents.robbers.gauntlet:GAUNTLET",
    belief=_WEIGHTS / "robbers-belief.safetensors",
    versions={"search": 2, "selfplay": 2, "expert": 2},
)
register(
    "tiny",
    agents={
        "greedy": "rummy_agents.tiny.greedy:GreedyAgent",
        # The default opponent of envs and commands.
        "heuristic": "rummy_agents.tiny.greedy:GreedyAgent",
        "equilibrium": "rummy_agents.exact.agents:EquilibriumAgent",
    },
    versions={"equilibrium": 2},
)
