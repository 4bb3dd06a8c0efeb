"""The settings of a training run, which serve as keywords, as a TOML file and as flags."""

import re
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator, field_validator

from rummy_agents.agent import Agent
from rummy_agents.networks.names import BUILT_IN, network_name
from rummy_agents.reference import Mixture, Reference
from rummy_agents.user_code.fingerprint import Fingerprint
from rummy_agents.user_code.importing import is_torch_module
from rummy_env._util.files import printable
from rummy_training.learning import values
from rummy_training.learning.defaults import defaults_of
from rummy_training.selfplay.settings import PAST, SELF, Setup, setups_of
from rummy_training.settings import Flag, GameSettings, layered

CONFIG_VERSION = 2
MAX_ROLLOUT, MAX_STEPS, MAX_CHECKPOINTS = 2**20, 10**11, 100_000
MAY_CHANGE = "steps", "device", "threads"
"""The settings that a resumed run may change."""

_OF_PPO = "clip_range", "kl_coef", "kl_final", "ent_coef", "curriculum_steps"

_Shares = Annotated[Mixture, PlainValidator(Mixture.parse), Flag(takes="shares")]
_Agent = Annotated[Reference | None, PlainValidator(values.agent), Flag("AGENT")]
_Hook = Annotated[Reference | None, PlainValidator(values.hook), Flag("MODULE:FUNCTION")]


class TrainConfig(GameSettings):
    """Every setting of a run. A *step* is a decision of the learner among two or more actions.

    The defaults are the same for every network. Robbers' and Tiny Rummy replace some of them.
    """

    network: Annotated[str | Reference, PlainValidator(values.network)] = "cards"
    """`cards`, `planes`, `features`, or your own torch module or its class, as in `my_file:MyNet`.

    A game without computed inputs has `planes` as its default.
    """
    network_options: Annotated[dict[str, Any], BeforeValidator(values.plain)] = {}  # noqa: RUF012
    """The network's keyword arguments, such as `facts=false` or `history=128`."""
    width: int = Field(32, ge=1, le=1024)
    """The units in a layer of a built-in network."""
    init: _Agent = None
    """A checkpoint, or a trained agent such as `selfplay`, whose network to start from."""
    seed: int = Field(0, ge=0, le=2**63 - 1)
    """Seeds the weights, the deals and the opponents."""
    steps: int = Field(1_000_000, ge=1, le=MAX_STEPS)
    """The length of the run, imitation included."""

    opponents: _Shares = Mixture.parse(SELF)
    """Who plays the other seats: agents with their shares, `self`, and `past` for its snapshots."""
    mixed_tables: bool = True
    """Draw an opponent for each seat, and not one for the whole game."""
    tables: list[Annotated[dict[str, Any], BeforeValidator(values.table)]] = []  # noqa: RUF012
    """Setups to mix. Each has a `share`, and any rule options, `opponents` or `late_share`."""
    late_share: float = Field(0.0, ge=0, le=1)
    """The fraction of games that skip ahead to the endgame."""
    late_stock: int = Field(2, ge=0, le=100)
    """The most cards in the stock when such a game begins."""
    curriculum_steps: int = Field(0, ge=0, le=MAX_STEPS)
    """PPO's first steps, of which half are played against `random` and half against `greedy`."""

    teacher: _Agent = None
    """The agent to imitate. With only `imitation_steps`, it is `heuristic`."""
    imitation_steps: int = Field(0, ge=0, le=MAX_STEPS)
    """The steps of imitation before PPO. With only a `teacher`, the whole run imitates."""
    imitation_smoothing: float = Field(0.05, ge=0, le=1)
    """The label smoothing of imitation, which keeps the policy exploring."""

    win_weight: float = Field(0.0, ge=0, le=1)
    """The fraction of the final reward that is replaced by the seat's share of the win."""
    shaping: float = Field(0.0, ge=0, le=1)
    """A potential-based reward for each card fewer in the hand."""
    reward_function: _Hook = None
    """A function from `Steps` to the rewards to learn from. It may also be given as `reward`."""
    loss: _Hook = None
    """A function of a `Minibatch` that adds terms to the loss, or replaces some."""
    oracle_critic: bool = False
    """Add a critic that sees a summary of every hand."""

    num_envs: int = Field(512, ge=1, le=65_536)
    """The games that are played side by side."""
    n_steps: int = Field(16, ge=2, le=4096)
    """The steps for each game in a rollout, which is the data for one update."""
    batch_size: int = Field(512, ge=2, le=MAX_ROLLOUT)
    """The steps in a minibatch."""
    n_epochs: int = Field(2, ge=1, le=100)
    """The epochs over each rollout."""
    sequence_length: int = Field(16, ge=1, le=4096)
    """The steps of backpropagation through time, for a recurrent network."""
    learning_rate: float = Field(4e-3, ge=0, le=1)
    """Adam's initial learning rate. It decays linearly to 0."""
    gamma: float = Field(1.0, ge=0, le=1)
    """The discount factor."""
    gae_lambda: float = Field(0.7, ge=0, le=1)
    """The lambda of generalised advantage estimation."""
    clip_range: float = Field(0.2, ge=0, le=1)
    """PPO's clipping parameter."""
    kl_coef: float = Field(0.13, ge=0, le=10)
    """The initial coefficient of the KL penalty towards the prior."""
    kl_final: float = Field(0.06, ge=0.001, le=1)
    """The fraction of `kl_coef` that is left at the end of its exponential decay."""
    ent_coef: float = Field(0.0, ge=0, le=10)
    """The coefficient of the entropy bonus."""
    vf_coef: float = Field(0.5, ge=0, le=100)
    """The coefficient of the value loss, which is divided by the variance of the returns."""
    max_grad_norm: float = Field(0.5, gt=0)
    """The largest norm of a gradient."""
    scheduled: str = ""
    """The settings that `train` was given functions for, which no file can hold."""

    threads: int = Field(0, ge=0, le=256)
    """The most cores to use. With 1 there are no actor processes, and 0 chooses the number."""
    device: str = "auto"
    """`cpu`, `cuda`, `cuda:N`, or `auto` for a GPU if there is one."""
    checkpoint_every: int = Field(500_000, ge=1, le=MAX_STEPS)
    """The steps between checkpoints."""
    eval_opponent: _Shares = Mixture.parse("heuristic")
    """The opponent in each checkpoint's evaluation, or several with their shares."""
    eval_games: int = Field(1000, ge=1, le=10**6)
    """The games in that evaluation."""

    def __init__(self, /, **settings: Any) -> None:
        given = layered(values.with_reward_function(settings))
        defaults = defaults_of(given["variant"]) if isinstance(given.get("variant"), str) else {}
        chosen = defaults | given
        if given.get("teacher") and "imitation_steps" not in given:
            chosen["imitation_steps"] = MAX_STEPS  # Also if the run is extended later.
        if given.get("imitation_steps") and not given.get("teacher"):
            chosen["teacher"] = "heuristic"
        super().__init__(**chosen)
        self._check_sizes()
        for name, reason in self._without_effect(given).items():
            if reason and getattr(self, name) != defaults.get(name, _default(name)):
                raise ValueError(f"{name} would have no effect, since {reason}")

    @field_validator("device")
    @classmethod
    def _known_device(cls, device: str) -> str:
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device.lower()):
            raise ValueError(f"device must be auto, cpu, cuda or cuda:N, not '{printable(device)}'")
        return device.lower()

    def _check_sizes(self) -> None:
        if self.eval_games < (least := 2 * self.rules["players"]):
            raise ValueError(f"eval_games must be at least {least} games: two deals, in every seat")
        if self.rollout > MAX_ROLLOUT:
            raise ValueError(f"num_envs x n_steps must be at most {MAX_ROLLOUT:,}")
        if self.steps > MAX_CHECKPOINTS * max(self.checkpoint_every, self.rollout):
            raise ValueError(
                f"a run holds at most {MAX_CHECKPOINTS:,} checkpoints: raise checkpoint_every"
            )

    def _without_effect(self, given: dict[str, Any]) -> dict[str, Any]:
        """For some settings, why changing them would change nothing, if that is so.

        Switching a feature off by name, as one arm of a sweep may, leaves its settings allowed.
        """
        setups = self.setups()
        only_imitates = "the whole run imitates: for PPO to follow, give imitation_steps"
        return {
            "width": self.options_of_network().get("width") != self.width
            and "the network takes its sizes from network_options",
            "kl_final": "kl_coef" in self.scheduled and "kl_coef follows a schedule",
            "late_stock": not any(setup.late_share for setup in setups)
            and "late_share" not in given
            and "late_share is 0",
            "imitation_smoothing": not self.imitation_steps
            and "imitation_steps" not in given
            and "there is no teacher",
            **dict.fromkeys(
                ["opponents", "curriculum_steps"],
                all(setup.opponents for setup in setups) and "each table has its own opponents",
            ),
        } | (dict.fromkeys(_OF_PPO, only_imitates) if self.imitation_steps == MAX_STEPS else {})

    @property
    def rollout(self) -> int:
        """The steps between updates. Every count of steps is rounded up to a multiple of it."""
        return self.num_envs * self.n_steps

    @property
    def minibatches(self) -> int:
        """Those of one epoch."""
        return -(-self.rollout // self.batch_size)

    def remaining(self, steps: int) -> float:
        """The share of the run that is left after so many steps."""
        return max(1 - steps / self.steps, 0.0)

    @property
    def module(self) -> Any:
        """The module that was given as `network`, if that was no class or name."""
        code = self.network.code() if values.is_in_python(self.network) else None  # type: ignore[union-attr]
        return code if is_torch_module(code) else None

    @property
    def network_name(self) -> str:
        """As config.toml and the checkpoints name the network."""
        if self.module is not None:
            return network_name(type(self.module))
        return self.network if isinstance(self.network, str) else self.network.text

    @property
    def own_network(self) -> Any:
        """The class or module that this run's checkpoints need in order to load, if any."""
        return None if self.network_name in BUILT_IN else self.network.code()  # type: ignore[union-attr]

    def options_of_network(self) -> dict[str, Any]:
        if self.network_name not in BUILT_IN:
            return dict(self.network_options)
        if self.module is not None:
            return dict(self.module.options)
        return {"width": self.width, **self.network_options}

    def setups(self) -> list[Setup]:
        return setups_of(self.variant, self.rules, self.tables, self.late_share)

    def playable(self, agent: Reference) -> Reference:
        """The same agent, except that a checkpoint may be of the run's own network."""
        if agent.is_checkpoint and self.own_network is not None and "network" not in agent.options:
            return agent.with_options(network=self.network)
        return agent

    def agent(self, reference: Reference, seed: int = 0) -> Agent:
        return self.playable(reference).build(self.variant, seed, **self.rules)

    def check_agents(self) -> None:
        """Refuse an unknown agent or a bad checkpoint now, and not an hour into the run."""
        leagues = [self.opponents, *(setup.opponents or () for setup in self.setups())]
        opponents = [x for league in leagues for x in league if x.text not in (SELF, PAST)]
        for reference in dict.fromkeys([*opponents, *self.eval_opponent, self.teacher]):
            if reference is not None:
                self.agent(reference)

    def references(self) -> list[Reference]:
        """Every agent, checkpoint, network and function that the settings name."""
        return [x for _, value in self for x in _references_in(value)]

    def digests(self) -> dict[str, str]:
        """By setting, what its text leaves open: weights, versions and functions in Python."""
        found = {}
        for name, value in self:
            parts = [_digest(x, self.variant) for x in _references_in(value)]
            if any(parts) and name != "network":  # Its probe tells whether that has changed.
                found[name] = " ".join(parts)
        return found

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as a config file holds it."""
        stored = {name: values.stored(value) for name, value in self if value is not None}
        stored["network"] = self.network_name
        if self.network_name not in BUILT_IN:
            del stored["width"]
        elif self.module is not None:
            stored["network_options"] = self.options_of_network()
        return {"config_version": CONFIG_VERSION, **stored}

    def fixed_settings(self) -> dict[str, Any]:
        """The settings and rule options that a resumed run must keep, as plain data."""
        settings = self.to_dict()
        settings |= settings.pop("rules")
        return {name: value for name, value in settings.items() if name not in MAY_CHANGE}


def _references_in(value: Any) -> list[Reference]:
    """Those of one setting. The only list among the settings is `tables`."""
    if isinstance(value, list):
        return [x for table in value for x in _references_in(table.get("opponents"))]
    if isinstance(value, Mixture):
        return list(value)
    return [value] if isinstance(value, Reference) else []


def _digest(reference: Reference, variant: str) -> str:
    """Empty for other objects, whose state may change as they are used."""
    if values.is_in_python(reference):
        code = getattr(reference.code(), "__code__", None)
        return Fingerprint(code).digest[:16] if code else ""
    if reference.is_checkpoint:
        with suppress(ValueError, OSError):  # Whatever needs a missing file will say so.
            return reference.source.identity(variant)[0]
    return str(reference.version(variant) or "")


def _default(name: str) -> Any:
    return TrainConfig.model_fields[name].default
