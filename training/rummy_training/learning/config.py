"""The settings of a training run. One dataclass is both the TOML file and the command line."""

import dataclasses
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from rummy_agents import registry
from rummy_agents.networks.own_network import PLANES, is_module
from rummy_agents.networks.trained import BUILT_IN, FEATURES, network_name
from rummy_agents.reference import CLASS_PATH, Named, code_of, is_object
from rummy_env._util.checks import suggestion
from rummy_env._util.files import StrPath, printable, read_toml
from rummy_env.extras import require
from rummy_env.variant import game_names, option_names, resolve_options, resolve_variant
from rummy_training.selfplay.opponents import PAST, SELF, entry
from rummy_training.selfplay.settings import (
    Setup,
    checked,
    listed,
    mapping,
    opponent_shares,
    reference,
    setups_of,
)

CONFIG_VERSION = 1
MAX_ROLLOUT = 2**20
MAX_CHECKPOINTS = 100_000
_MAX_STEPS = 10**11
_RECIPES = "ppo", "selfplay", "selfplay-2", "quick"
_GAMES_A_THREAD = 128  # With fewer, the threads mostly wait for each other.

# Each pair is for `features`, and for any other network.
_LEAGUES = {"heuristic": 0.8, "self": 0.1, "past": 0.1}, {"self": 1.0}
_UNUSED = (
    {"kl_coef", "kl_final", "vf_coef", "late_share", "late_stock"}
    | {"loss", "reward_function", "pipeline", "sequence_length"},
    {"teacher", "imitation_steps", "imitation_smoothing"},
)
_REFERENCES = "network", "init", "teacher", "eval_opponent", "loss", "reward_function"


def _setting(
    default: Any,
    doc: str,
    low: float | None = None,
    high: float | None = None,
    *,
    others: Any = None,
) -> Any:
    """`others` is the default for networks other than `features`, where that differs."""
    defaults = default, default if others is None else others
    about = {"doc": doc, "range": (low, high), "defaults": defaults}
    return field(default=default if others is None else None, metadata=about)


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """Every setting of a run, checked when it is made. A step is one unforced learner move."""

    variant: str
    rules: Mapping[str, Any] = field(default_factory=dict)
    opponents: Mapping[str, float] = field(default=None)  # type: ignore[arg-type]
    network_options: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[Mapping[str, Any]] = ()
    scheduled: str = ""
    """The settings that `train` was given functions for, which no file can hold."""
    network: str = _setting(
        FEATURES, "features, cards, planes, or module:Class of your own", others=FEATURES
    )
    loss: str = _setting("", "module:function that adds terms to PPO's loss, or replaces some")
    reward_function: str = _setting("", "module:function that computes the rewards to learn from")
    seed: int = _setting(0, "seeds the weights, the deals and the opponents", 0, 2**63 - 1)
    steps: int = _setting(2_000_000, "length of the run, imitation included", 1, _MAX_STEPS)
    mixed_tables: bool = _setting(True, "draw an opponent for each seat, not one for the game")
    init: str = _setting("", "start from this checkpoint's policy, or from ppo or selfplay")
    teacher: str = _setting("heuristic", "the agent to imitate", others="heuristic")
    imitation_steps: int = _setting(
        65_536,
        "steps of imitation before PPO; with init, 0 unless teacher is given",
        0,
        _MAX_STEPS,
        others=0,
    )
    imitation_smoothing: float = _setting(0.05, "label smoothing of the imitation loss", 0, 1)
    curriculum_steps: int = _setting(
        0, "PPO's first steps: half against random, then half against greedy", 0, _MAX_STEPS
    )
    win_weight: float = _setting(0.0, "share of the game's reward replaced by winning it", 0, 1)
    shaping: float = _setting(0.0, "potential-based reward for each card fewer in the hand", 0, 1)
    oracle_critic: bool = _setting(False, "let the critic see the opponents' cards")
    width: int = _setting(48, "units in a layer of a built-in network", 1, 1024)
    num_envs: int = _setting(512, "games played side by side", 1, 65_536)
    n_steps: int = _setting(16, "steps for each game between updates", 2, 4096, others=32)
    batch_size: int = _setting(1024, "steps in a minibatch", 2, MAX_ROLLOUT)
    n_epochs: int = _setting(2, "epochs over each rollout", 1, 100, others=1)
    sequence_length: int = _setting(16, "steps of backpropagation through a memory", 1, 4096)
    learning_rate: float = _setting(3e-3, "initial learning rate; decays linearly to 0", 0, 1)
    gamma: float = _setting(1.0, "discount factor", 0, 1)
    gae_lambda: float = _setting(
        0.8, "lambda of generalised advantage estimation", 0, 1, others=0.7
    )
    clip_range: float = _setting(0.2, "PPO's clipping parameter", 0.001, 1)
    ent_coef: float = _setting(0.004, "coefficient of the entropy bonus", 0, 10, others=0.0)
    kl_coef: float = _setting(0.15, "initial coefficient of the KL penalty to the prior", 0, 10)
    kl_final: float = _setting(0.1, "fraction of kl_coef that is left at the end", 0.001, 1)
    vf_coef: float = _setting(0.5, "coefficient of the normalised value loss", 0, 100)
    late_share: float = _setting(0.0, "share of games that skip ahead to the endgame", 0, 1)
    late_stock: int = _setting(8, "most cards in the stock when such a game begins", 0, 100)
    threads: int = _setting(0, "threads that play and learn; 0 for one a core", 0, 256)
    pipeline: bool = _setting(False, "play the next rollout while learning from the last")
    checkpoint_every: int = _setting(500_000, "steps between checkpoints", 1, _MAX_STEPS)
    eval_opponent: str = _setting("heuristic", "the opponent in the evaluation of each checkpoint")
    eval_games: int = _setting(1000, "games in that evaluation", 1, 10**6)
    device: str = _setting("auto", "cpu, cuda, cuda:N, or auto for a GPU if there is one")

    def __post_init__(self) -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        put("variant", resolve_variant(self.variant))
        if self.network is None:
            put("network", FEATURES if registry.find(self.variant, "inputs", FEATURES) else PLANES)
        put("network", _network(self.network))
        others = self.network != FEATURES
        if self.module is not None and not self.has_own_network:
            put("network_options", self.module.options)
        if others and self.teacher is not None and self.imitation_steps is None:
            raise ValueError(f"teacher is no setting of network {printable(self.network)}")
        if self.init and self.teacher is None and self.imitation_steps is None:
            put("imitation_steps", 0)  # It would undo what the weights have learned.
        for item in SETTINGS:
            value, default = getattr(self, item.name), item.metadata["defaults"][others]
            value = default if value is None else value
            value = reference(value) if item.name in _REFERENCES else value
            put(item.name, checked(item.name, value, type(default), *item.metadata["range"]))
            given = getattr(self, item.name) != default or item.name in str(self.scheduled).split()
            if given and item.name in _UNUSED[others]:
                advice = "" if others else ": choose planes, cards or a network of your own"
                raise ValueError(
                    f"{item.name} is no setting of network {printable(self.network)}{advice}"
                )
        put("device", self.device.lower())
        put("rules", resolve_options(self.variant, mapping("rules", self.rules)))
        put("network_options", plain("network_options", self.network_options))
        put("tables", [_table(table) for table in listed(self.tables)])
        put("scheduled", checked("scheduled", self.scheduled, str))
        league = _LEAGUES[others] if self.opponents is None else self.opponents
        put("opponents", opponent_shares(league))
        self._check_together()

    def _check_together(self) -> None:
        if self.network == FEATURES and (self.tables or self.network_options):
            raise ValueError("tables and network_options need a network other than features")
        self.setups()
        if self.threads > min(self.num_envs, self.batch_size // 2):
            raise ValueError("each of threads needs a game, and two steps of a minibatch")
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise ValueError(
                f"device must be auto, cpu, cuda or cuda:N, not '{printable(self.device)}'"
            )
        if self.eval_games < (least := 2 * self.rules["players"]):
            raise ValueError(
                f"an evaluation needs at least {least} games: two deals, in every seat"
            )
        if self.rollout > MAX_ROLLOUT:
            raise ValueError(f"num_envs x n_steps must be at most {MAX_ROLLOUT:,}")
        if self.rollout % self.batch_size == 1:
            raise ValueError(
                f"batch_size {self.batch_size} leaves a minibatch of one step from the "
                f"{self.rollout} of num_envs x n_steps, and advantages cannot be normalised in it"
            )
        if self.steps > MAX_CHECKPOINTS * max(self.checkpoint_every, self.rollout):
            raise ValueError(
                f"a run holds at most {MAX_CHECKPOINTS:,} checkpoints: raise checkpoint_every"
            )

    @property
    def rollout(self) -> int:
        """Steps between updates. Every count of steps is rounded up to a multiple of it."""
        return self.num_envs * self.n_steps

    @property
    def has_own_network(self) -> bool:
        return self.network not in BUILT_IN

    @property
    def own_network(self) -> str | None:
        """What a checkpoint of this run needs as `network` in order to load."""
        return self.network if self.has_own_network else None

    @property
    def module(self) -> Any:
        """The module that was given as `network`, if that was no class or name."""
        target = getattr(self.network, "target", None)
        return target if is_module(target) else None

    def options_of_network(self) -> dict[str, Any]:
        return {**({} if self.has_own_network else {"width": self.width}), **self.network_options}

    def entry(self, agent: Any) -> dict[str, Any]:
        """An agent as a tournament takes it. A checkpoint may be of the run's own network."""
        return entry(agent, self.own_network)

    def setups(self) -> list[Setup]:
        return setups_of(self.variant, self.rules, self.tables, self.late_share)

    table_kinds = setups  # Its name in release 0.2.0.

    def all_opponents(self) -> list[str]:
        leagues = [self.opponents, *(setup.opponents or {} for setup in self.setups())]
        return [name for league in leagues for name in league]

    def references(self) -> list[str]:
        """Every text that names an agent, a checkpoint, a network or a function."""
        found: list[str] = []
        self.with_references(lambda name: found.append(name) or name)  # type: ignore[func-returns-value]
        return found

    def with_references(self, change: Callable[[str], str]) -> Self:
        """This config with `change` applied to each of `references()`."""

        def league(opponents: Any) -> dict[str, float]:
            shares = opponent_shares(opponents).items()
            return {x if x in (SELF, PAST) else change(x): share for x, share in shares}

        unused = {"network"} if not self.has_own_network else set()
        names = [x for x in _REFERENCES if x not in unused | _UNUSED[self.network != FEATURES]]
        changed: dict[str, Any] = {x: change(getattr(self, x)) for x in names if getattr(self, x)}
        tables = [
            {**table, "opponents": league(table["opponents"])} if "opponents" in table else table
            for table in self.tables
        ]
        return dataclasses.replace(self, opponents=league(self.opponents), tables=tables, **changed)

    def thread_count(self, processes: int = 1) -> int:
        """By default as many as have enough to do. An opponent that is an object gets only one."""
        if any(is_object(code_of(name)) for name in self.all_opponents()):
            return 1
        busy = min(self.num_envs, self.batch_size) // _GAMES_A_THREAD
        return self.threads or max(min(require("loky", "train").cpu_count(), busy) // processes, 1)

    def without_effect(self) -> list[str]:
        """Why settings that were changed from their defaults will change nothing."""
        setups, is_features = self.setups(), self.network == FEATURES
        reasons = {
            "width": ("width" in self.network_options or self.has_own_network)
            and self.network_options.get("width") != self.width
            and "the network takes its sizes from network_options",
            "threads": self.threads > 1
            and (is_features or self.thread_count() == 1)
            and "the features network, and an opponent that is an object, get one thread",
            "kl_final": "kl_coef" in self.scheduled and "kl_coef follows a schedule",
            "late_stock": not any(x.late_share for x in setups) and "late_share is 0",
            "curriculum_steps": all(x.opponents for x in setups) and "each table has its opponents",
            "teacher": not self.imitation_steps and "imitation_steps is 0",
        }
        defaults = {item.name: item.metadata["defaults"][not is_features] for item in SETTINGS}
        return [
            f"{name} has no effect, since {reason}"
            for name, reason in reasons.items()
            if reason and getattr(self, name) != defaults[name]
        ]

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as a config file holds it."""
        return {"config_version": CONFIG_VERSION, **dataclasses.asdict(self)}


SETTINGS = tuple(item for item in dataclasses.fields(TrainConfig) if item.metadata)
_KEYS = tuple(item.name for item in dataclasses.fields(TrainConfig))

ConfigSource = TrainConfig | Mapping[str, Any] | StrPath | None


def resolve_config(*sources: ConfigSource, **settings: Any) -> TrainConfig:
    """Merge configs (TOML paths, dicts or `TrainConfig`s), then `settings`; later ones win.

    A rule option, such as `players`, may stand among the settings or in the `rules` table.
    The names "quick", "ppo" and "selfplay" stand for shipped recipes.
    `opponents` may be one agent. A setting of None counts as not given.
    """
    return TrainConfig(**merge_settings(*sources, **settings))


def merge_settings(*sources: ConfigSource, **settings: Any) -> dict[str, Any]:
    """The arguments of `resolve_config`'s result, with no defaults and no check of the values."""
    merged: dict[str, Any] = {}
    rules: dict[str, Any] = {}
    rule_names = option_names()
    for source in (*sources, settings):
        if isinstance(source, str) and source in _RECIPES and not os.path.isfile(source):
            source = _recipe(source, settings.get("variant") or merged.get("variant"))
        layer = {key: value for key, value in _data(source).items() if value is not None}
        version = layer.pop("config_version", CONFIG_VERSION)
        if version != CONFIG_VERSION:
            raise ValueError(
                f"config_version is {printable(repr(version))}, but this release reads "
                f"{CONFIG_VERSION}"
            )
        rules |= mapping("rules", layer.pop("rules", {}))
        if callable(layer.get("reward")) or CLASS_PATH.fullmatch(str(layer.get("reward"))):
            layer["reward_function"] = layer.pop("reward")
        for key, value in layer.items():
            if key not in _KEYS and key not in rule_names:
                hint = suggestion(key, [*_KEYS, *sorted(rule_names)])
                raise ValueError(f"unknown setting '{printable(key)}': {hint}")
            (rules if key in rule_names else merged)[key] = value
    if "variant" not in merged:
        raise ValueError(f"name the game, {game_names()}, or give a config that has a variant")
    return merged | {"rules": rules}


def _recipe(agent: str, variant: str | None) -> Path:
    if variant is None:
        raise ValueError(f"name the game, {game_names()}, whose {agent} recipe is meant")
    path = Path(__file__).parents[1] / "recipes" / f"{resolve_variant(variant)}-{agent}.toml"
    if not path.is_file():
        raise ValueError(f"{resolve_variant(variant)} has no recipe {agent}")
    return path


def _data(source: ConfigSource) -> Mapping[str, Any]:
    if isinstance(source, TrainConfig):
        return source.to_dict()
    if isinstance(source, str | os.PathLike):
        return read_toml(source)
    return {} if source is None else mapping("a config", source)


def _network(value: Any) -> str:
    """A built-in network's name in lower case, or text that stands for a class or a module."""
    if isinstance(value, Named):
        return value
    if isinstance(value, str):
        return name if (name := value.strip().lower()) in BUILT_IN else value
    if not isinstance(value, type) and not is_module(value):
        raise ValueError(
            f"network must be a name, a class or a module, not a {type(value).__name__} object"
        )
    name = network_name(value if isinstance(value, type) else type(value))
    return Named(name, value) if is_module(value) else name


def _table(table: Any) -> dict[str, Any]:
    """An entry of `tables`. Its opponents may be classes and objects, like those of the run."""
    rest = mapping("each of tables", table)
    if "opponents" not in rest:
        return plain("each of tables", rest)
    league = rest.pop("opponents")
    league = league if isinstance(league, str) else opponent_shares(league)
    return plain("each of tables", rest) | {"opponents": league}


def plain(name: str, value: object) -> dict[str, Any]:
    """A mapping as config.toml and a checkpoint will give it back."""
    try:
        data: dict[str, Any] = json.loads(json.dumps(mapping(name, value)))
        require("tomli_w", "train").dumps(data)
    except TypeError:
        raise ValueError(f"{name} may hold only numbers, text, true, false and lists") from None
    return data
