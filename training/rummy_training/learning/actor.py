"""An actor plays its share of each rollout, and turns it into minibatches that are ready to learn.

It does all that needs no gradient, because the learner is the part that more cores cannot speed up.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.agent import Agent
from rummy_agents.networks.checkpoint import Tensors
from rummy_agents.networks.names import CARDS, PLANES
from rummy_agents.reference import Mixture
from rummy_env import Context, spec
from rummy_env.kernels.jit import Array
from rummy_training.learning import samples
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.rewards import reward_function
from rummy_training.learning.samples import Samples
from rummy_training.selfplay import SelfPlay, Steps, Turn, gae
from rummy_training.selfplay.sampling import Sampler


class Share(NamedTuple):
    """One actor's part of a rollout."""

    games: int
    steps: int
    minibatches: int
    seed: tuple[int, ...]


class Seating(NamedTuple):
    """The arguments of `SelfPlay.set_opponents`."""

    opponents: Mixture
    past: list[Path]


class Order(NamedTuple):
    """How to play one rollout."""

    weights: Tensors
    """The `state_dict` of the `Policy`."""
    seating: Seating | None
    """None if it stays as it was."""
    imitating: bool
    gamma: float
    gae_lambda: float


class Played(NamedTuple):
    minibatches: list[Samples]
    episodes: Array
    """As in `Steps`."""
    against: dict[str, Array]


class Actor:
    def __init__(self, config: TrainConfig, share: Share, device: str = "cpu") -> None:
        self._config, self._share, self._spec = config, share, spec(config.variant)
        self._rng = np.random.default_rng(share.seed)
        self._player = _player(config, self._rng, device)
        self._teacher: Any = None
        if config.teacher and config.imitation_steps:
            self._teacher = config.agent(config.teacher, int(self._rng.integers(2**31)))
        self._games: Any = None

    def play(self, order: Order) -> Played:
        if order.seating and self._games is None:
            self._games = self._deal(order.seating)
        elif order.seating:
            self._games.set_opponents(*order.seating)
        self._player.load(order.weights)
        policy = self._taught if order.imitating else self._decide
        steps = self._games.collect(policy, self._share.steps)
        self._estimate(steps, order)
        return Played(self._cut(steps), steps.episodes, steps.against)

    def _deal(self, seating: Seating) -> SelfPlay:
        config, player = self._config, self._player
        tables, rules = list(config.tables), dict(config.rules)
        if (reward := reward_function(config)) is not None:
            # `reward` then names the function, so the tables must hold the rule of that name.
            tables = [{"reward": rules["reward"], **table} for table in tables or [{}]]
            rules["reward"] = reward
        return SelfPlay(
            config.variant,
            self._share.games,
            self._rng,
            opponents=seating.opponents,
            past=seating.past,
            tables=tables,
            mixed_tables=config.mixed_tables,
            late_share=config.late_share,
            late_stock=config.late_stock,
            win_weight=config.win_weight,
            state=player.has_critic or bool(config.loss or config.reward_function),
            history=max(player.history, self._teacher.history_length if self._teacher else 0),
            memory_size=player.memory_size,
            network=config.own_network,
            **rules,
        )

    def _decide(self, turn: Turn) -> tuple[Array, dict[str, Any]]:
        return self._player(replace(turn, history=self._own_events(turn.history)))

    def _taught(self, turn: Turn) -> tuple[Array, dict[str, Any]]:
        """The learner moves, so it is taught in the positions that its own mistakes lead to."""
        actions, extras = self._decide(turn)
        return actions, extras | {"teacher": _advice(self._teacher, turn).astype(np.float32)}

    def _own_events(self, history: Array) -> Array:
        """The latest events, as many as the network reads. A teacher may read more."""
        return history[:, history.shape[1] - self._player.history :]

    def _estimate(self, steps: Steps, order: Order) -> None:
        """Add the extra "advantage": GAE, along each seat's own decisions."""
        if self._player.has_critic:
            for part in (steps, steps.pending):
                part.extras["value"] = self._player.critic_values(part)
        steps.extras["advantage"] = gae(
            steps,
            steps.extras["value"],
            order.gamma,
            order.gae_lambda,
            pending_values=steps.pending.extras["value"],
        )

    def _cut(self, steps: Steps) -> list[Samples]:
        config, parts = self._config, self._share.minibatches
        if self._player.memory_size:
            cuts = samples.shuffled_sequences(steps, parts, self._rng, config.sequence_length)
        else:
            cuts = samples.shuffled(steps, parts, self._rng)
        names: set[str] = set()
        if "inputs" not in steps.extras:
            names |= {*samples.TURN_COLUMNS}
        if self._player.has_critic:
            names |= {"observation", "state"}
        if config.loss:
            names |= {*samples.TURN_COLUMNS, "state", "action"}
        steps = replace(steps, history=self._own_events(steps.history))
        taken = [samples.take(self._spec, steps, picks, names) for picks in cuts]
        if isinstance(self._player, Sampler):
            return [x._replace(inputs=self._player.prepare(x.inputs, x.moves)) for x in taken]
        return taken


def _advice(teacher: Agent, turn: Turn) -> Array:
    """The teacher's probabilities. Only `act` moves its memory on, if it keeps one."""
    asked = turn.observation, turn.action_mask, Context(turn.history, turn.key)
    if not teacher.has_probabilities:
        return np.asarray(np.arange(turn.action_mask.shape[1]) == teacher.act(*asked)[:, None])
    probabilities: Array = teacher.probabilities(*asked)
    if teacher.history_length:
        teacher.act(*asked)
    return probabilities


class _NumpyPlayer(Sampler):
    """Plays without torch, which spares each actor seconds and memory."""

    has_critic, memory_size = False, 0

    def load(self, weights: Mapping[str, Array]) -> None:
        super().load({name.removeprefix("network."): array for name, array in weights.items()})


def _player(config: TrainConfig, rng: np.random.Generator, device: str) -> Any:
    if config.network in (CARDS, PLANES) and not config.oracle_critic:
        return _NumpyPlayer(config.variant, config.network_name, config.options_of_network(), rng)
    from rummy_training.learning.policy import Player

    return Player(config, rng, device)
