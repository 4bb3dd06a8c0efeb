"""The settings of a training run. One dataclass is both the TOML file and the command line."""

import dataclasses
import json
import math
import numbers
import os
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from rummy_agents.references import Named, as_text, code_of, is_object
from rummy_agents.trained import CARDS, FEATURES
from rummy_env._util.checks import suggestion
from rummy_env._util.files import StrPath, printable, read_toml
from rummy_env.extras import require
from rummy_env.variant import game_names, option_names, resolve_options, resolve_variant

CONFIG_VERSION = 1
MAX_ROLLOUT = 2**20
MAX_CHECKPOINTS = 100_000
_MAX_STEPS = 10**11
_RECIPES = "ppo", "selfplay", "selfplay-2"
_GAMES_A_THREAD = 128  # With fewer, the threads mostly wait for each other.

# Each pair is for `features`, and for any other network.
_LEAGUES = {"heuristic": 0.8, "self": 0.1, "past": 0.1}, {"self": 1.0}
_UNUSED = (
    {"kl_coef", "kl_final", "vf_coef", "late_share", "late_stock"},
    {"teacher", "imitation_steps", "imitation_smoothing", "shaping", "oracle_critic"},
)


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


class TableKind(NamedTuple):
    share: float
    """Of the games that are played side by side."""
    rules: dict[str, Any]
    opponents: dict[str, float] | None
    """None for those of the run."""
    late_share: float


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
    network: str = _setting(FEATURES, "features, cards, or module:Class of a torch.nn.Module")
    seed: int = _setting(0, "seeds the weights, the deals and the opponents", 0, 2**63 - 1)
    steps: int = _setting(2_000_000, "length of the run, imitation included", 1, _MAX_STEPS)
    mixed_tables: bool = _setting(True, "draw an opponent for each seat, not one for the table")
    init: str = _setting("", "start from this checkpoint's policy, or from ppo or selfplay")
    teacher: str = _setting("heuristic", "the agent to imitate", others="heuristic")
    imitation_steps: int = _setting(
        65_536,
        "steps of imitation before PPO; with init, 0 unless teacher is given",
        0,
        _MAX_STEPS,
        others=0,
    )
    imitation_smoothing: float = _setting(
        0.05, "share of the copy's probability that is spread over all moves", 0, 1
    )
    curriculum_steps: int = _setting(
        0, "PPO's first steps: half against random, then half against greedy", 0, _MAX_STEPS
    )
    win_weight: float = _setting(0.0, "share of the game's reward replaced by winning it", 0, 1)
    shaping: float = _setting(0.0, "potential-based reward for each card fewer in the hand", 0, 1)
    oracle_critic: bool = _setting(False, "let the critic see the opponents' cards")
    width: int = _setting(48, "units in a layer of features or cards", 1, 1024)
    num_envs: int = _setting(512, "games played side by side", 1, 65_536)
    n_steps: int = _setting(16, "steps in each of them between updates", 2, 4096, others=32)
    batch_size: int = _setting(1024, "steps in a minibatch", 2, MAX_ROLLOUT)
    n_epochs: int = _setting(2, "passes over each rollout", 1, 100, others=1)
    learning_rate: float = _setting(3e-3, "Adam's first step size; falls linearly to 0", 0, 1)
    gamma: float = _setting(1.0, "discount", 0, 1)
    gae_lambda: float = _setting(0.8, "lambda of the advantage estimate", 0, 1, others=0.7)
    clip_range: float = _setting(0.2, "PPO's limit on the probability ratio", 0.001, 1)
    ent_coef: float = _setting(0.004, "weight of the entropy bonus", 0, 10, others=0.0)
    kl_coef: float = _setting(0.15, "first weight of the pull towards even kinds of move", 0, 10)
    kl_final: float = _setting(0.1, "share of that weight that is left at the end", 0.001, 1)
    vf_coef: float = _setting(0.5, "weight of the value's error over the returns' variance", 0, 100)
    late_share: float = _setting(0.0, "share of games in which all only draw at first", 0, 1)
    late_stock: int = _setting(8, "most cards in the stock when such a game begins", 0, 100)
    threads: int = _setting(0, "threads that play and learn; 0 for one a core", 0, 256)
    checkpoint_every: int = _setting(500_000, "steps between checkpoints", 1, _MAX_STEPS)
    eval_opponent: str = _setting("heuristic", "the field that each checkpoint plays")
    eval_games: int = _setting(1000, "games that each checkpoint plays", 1, 10**6)
    device: str = _setting("auto", "cpu, cuda, cuda:N, or auto for a GPU if there is one")

    def __post_init__(self) -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        put("network", _network(self.network))
        others = self.network != FEATURES
        if self.init and self.teacher is None and self.imitation_steps is None:
            put("imitation_steps", 0)  # It would undo what the weights have learned.
        for item in SETTINGS:
            value, default = getattr(self, item.name), item.metadata["defaults"][others]
            value = default if value is None else value
            if item.name in ("teacher", "eval_opponent"):
                value = _agent(value)
            put(item.name, _checked(item.name, value, type(default), *item.metadata["range"]))
            if getattr(self, item.name) != default and item.name in _UNUSED[others]:
                raise ValueError(f"{item.name} is no setting of network {printable(self.network)}")
        put("variant", resolve_variant(self.variant))
        put("device", self.device.lower())
        put("rules", resolve_options(self.variant, _table("rules", self.rules)))
        put("network_options", _plain("network_options", self.network_options))
        if isinstance(self.tables, str | Mapping) or not isinstance(self.tables, Iterable):
            raise ValueError("tables must be a list, such as [{players = 3}, {players = 5}]")
        put("tables", [_plain("each of tables", table) for table in self.tables])
        put("scheduled", _checked("scheduled", self.scheduled, str))
        put("opponents", _league(_LEAGUES[others] if self.opponents is None else self.opponents))
        self._check_together()

    def _check_together(self) -> None:
        if self.network == FEATURES and (self.tables or self.network_options):
            raise ValueError("tables and network_options need a network other than features")
        if not 0 < sum(kind.share for kind in self.table_kinds()) < math.inf:
            raise ValueError("tables must give at least one table a share above 0")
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
        return self.network not in (FEATURES, CARDS)

    def options_of_network(self) -> dict[str, Any]:
        return (
            {"width": self.width, **self.network_options}
            if self.network == CARDS
            else {**self.network_options}
        )

    def entry(self, agent: Any) -> dict[str, Any]:
        """An agent as a tournament takes it. A checkpoint may be of the run's own network."""
        own = self.has_own_network and os.path.isfile(os.path.expanduser(agent))
        return {"agent": agent, **({"network": self.network} if own else {})}

    def table_kinds(self) -> list["TableKind"]:
        kinds = []
        for table in self.tables or [{}]:
            rules = {**self.rules, **table}
            share = _checked("a table's share", rules.pop("share", 1), float, 0, 10**6)
            own = _league(rules.pop("opponents")) if "opponents" in rules else None
            late = _checked("late_share", rules.pop("late_share", self.late_share), float, 0, 1)
            kinds.append(TableKind(share, resolve_options(self.variant, rules), own, late))
        return kinds

    def all_opponents(self) -> list[str]:
        leagues = [self.opponents, *(kind.opponents or {} for kind in self.table_kinds())]
        return [name for league in leagues for name in league]

    def thread_count(self) -> int:
        """By default as many as have enough to do. An opponent that is an object gets only one."""
        if any(is_object(code_of(name)) for name in self.all_opponents()):
            return 1
        busy = min(self.num_envs // _GAMES_A_THREAD, self.batch_size // _GAMES_A_THREAD)
        return self.threads or max(min(require("loky", "train").cpu_count(), busy), 1)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as a config file holds it."""
        return {"config_version": CONFIG_VERSION, **dataclasses.asdict(self)}


SETTINGS = tuple(item for item in dataclasses.fields(TrainConfig) if item.metadata)
_KEYS = tuple(item.name for item in dataclasses.fields(TrainConfig))

ConfigSource = TrainConfig | Mapping[str, Any] | StrPath | None


def resolve_config(*sources: ConfigSource, **settings: Any) -> TrainConfig:
    """Merge configs (TOML paths, dicts or `TrainConfig`s), then `settings`; later ones win.

    A rule option, such as `players`, may stand among the settings or in the `rules` table.
    The names "ppo" and "selfplay" stand for the recipes of those agents.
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
                f"config_version is {printable(version)}, but this release reads {CONFIG_VERSION}"
            )
        rules |= _table("rules", layer.pop("rules", {}))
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
    return {} if source is None else _table("a config", source)


def _agent(value: Any, taken: Container[str] = ()) -> Any:
    """A class or an object as text that stands for it; anything else as it is."""
    return as_text(value, taken) if is_object(value) or callable(value) else value


def _league(opponents: Any) -> dict[str, float]:
    """One agent, or a table of agents and their shares."""
    if isinstance(only := _agent(opponents), str | os.PathLike):
        opponents = {only: 1.0}
    shares: dict[str, float] = {}
    for agent, share in _table("opponents", opponents).items():
        name = _checked("an opponent", _agent(agent, shares), str)
        shares[name] = _checked(f"the share of {printable(name)}", share, float, 0, 10**6)
    if not any(shares.values()):
        raise ValueError("opponents must give at least one agent a share above 0")
    return shares


def _network(value: Any) -> str:
    """A built-in network's name in lower case, or text that stands for a class."""
    if isinstance(value, str):
        return name if (name := value.strip().lower()) in (FEATURES, CARDS) else value
    if not isinstance(value, type):
        raise ValueError(f"network must be a name or a class, not a {type(value).__name__} object")
    return as_text(value)


def _plain(name: str, value: object) -> dict[str, Any]:
    """A table as config.toml and a checkpoint will give it back."""
    try:
        plain: dict[str, Any] = json.loads(json.dumps(_table(name, value)))
        require("tomli_w", "train").dumps(plain)
    except TypeError:
        raise ValueError(f"{name} may hold only numbers, text, true, false and lists") from None
    return plain


def _table(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(
            f"{name} must be a table of names and values, not {printable(repr(value))}"
        )
    return dict(value)


def _checked(name: str, value: Any, kind: type, low: Any = None, high: Any = None) -> Any:
    """`value` as a `kind`. A whole number may be written as a float, such as 2e6."""
    if kind is str:
        wanted, fits = "text", isinstance(value, str | os.PathLike)
    elif kind is bool:
        wanted, fits = "true or false", isinstance(value, bool)
    else:
        wanted = f"a {'whole ' * (kind is int)}number from {low:,} to {high:,}"
        number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        fits = number and low <= value <= high and (kind is float or value == math.floor(value))
    if not fits:
        raise ValueError(f"{name} must be {wanted}, not {printable(repr(value))}")
    return value if isinstance(value, Named) else kind(value)
