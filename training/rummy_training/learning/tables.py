"""One thread's games: who sits where, and moving them all on by one action."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from rummy_agents.base import Agent
from rummy_agents.inputs import NO_HISTORY, Inputs
from rummy_env import BatchEnv, spec
from rummy_env.context import Context, ask
from rummy_env.kernels.jit import Array
from rummy_training.learning.config import TrainConfig
from rummy_training.learning.experience import Experience

Decide = Callable[..., tuple[Inputs, Array, dict[str, Array]]]
"""From observations, masks, histories and a generator to inputs, actions and further columns."""

_LEARNER, _BEGUN = 0, 127
_LEAST_ROUNDS = 3  # A late game begins with so many left, whatever the stock.
_IDLE_VERBS = "draw", "end", "discard"


class Tables:
    """Games that never stop, in which the network has at least one seat and learns from each."""

    def __init__(
        self, config: TrainConfig, games: int, rng: np.random.Generator, history: int
    ) -> None:
        """`history` is the most events that the network or any opponent reads."""
        self.rng, self._config, self._spec = rng, config, spec(config.variant)
        shares, rules, _, late_shares = zip(*config.table_kinds(), strict=True)
        cuts = np.round(np.cumsum([0, *shares]) / sum(shares) * games).astype(int).tolist()
        self._parts = [
            (slice(start, stop), BatchEnv(config.variant, stop - start, history=history, **options))
            for start, stop, options in zip(cuts, cuts[1:], rules, strict=False)
            if stop > start
        ]
        self._kinds = np.repeat(np.arange(len(shares)), np.diff(cuts))
        self._late_shares = np.array(late_shares)[self._kinds]
        self._players = np.concatenate([[b.players] * b.num_envs for _, b in self._parts])
        self._seats = np.zeros((games, self._players.max()), np.int64)
        self._lengths = np.zeros_like(self._seats)
        self._begins_at = np.zeros(games, np.int8)  # The size of the stock at which play begins.
        verbs = [name.split()[0] for name in self._spec.action_names]
        self._idle = np.flatnonzero(np.isin(verbs, _IDLE_VERBS))
        self._agents: list[Agent] = []
        self._thresholds = np.ones((len(shares), 1))
        self._now: Any = None
        self.experience = Experience(*self._seats.shape)
        self.endings: list[dict[str, Any]] = []
        """An SB3 info for each learning seat of each finished game, until it is cleared."""

    def set_opponents(self, leagues: Sequence[Mapping[Agent | None, float]]) -> None:
        """For each kind of table, the shares of the other seats. None is the learner.

        A game in progress goes on with the agents that take its old ones' places in the list.
        """
        self._agents = list(dict.fromkeys(x for shares in leagues for x in shares if x is not None))
        sums = np.cumsum([[each.get(x, 0) for x in (None, *self._agents)] for each in leagues], 1)
        self._thresholds = sums / sums[:, -1:]
        self._seats = np.minimum(self._seats, len(self._agents))
        if self._now is None:
            self._seat(np.arange(len(self._seats)))
            self._gather(
                [b.reset(self.rng.integers(2**63, size=b.num_envs)) for _, b in self._parts]
            )

    def step(self, decide: Decide, history: int) -> None:
        observations, masks, movers = self._now
        legal = masks.view(bool)
        actions = legal.argmax(axis=1)
        sitters = self._seats[np.arange(len(movers)), movers]
        asked = masks.sum(axis=1, dtype=np.int16) > 1
        if self._late_shares.any():
            seen = self._spec.view(observations)
            begun = (seen["stock_size"] <= self._begins_at) | (seen["rounds_left"] <= _LEAST_ROUNDS)
            self._begins_at[begun] = _BEGUN
            early = np.flatnonzero(self._begins_at != _BEGUN)
            luck = 1 + self.rng.random((len(early), len(self._idle)), np.float32)
            actions[early] = self._idle[(legal[early][:, self._idle] * luck).argmax(axis=1)]
            asked[early] = False
        for number, agent in enumerate(self._agents, 1):
            if (rows := np.flatnonzero(asked & (sitters == number))).size:
                actions[rows] = ask(
                    agent, observations[rows], masks[rows], partial(self._context, rows)
                )
        if (rows := np.flatnonzero(asked & (sitters == _LEARNER))).size:
            past = self._context(rows, history).history if history else NO_HISTORY
            inputs, actions[rows], columns = decide(observations[rows], masks[rows], past, self.rng)
            self.experience.add(rows, movers[rows], inputs, **columns)
            self._lengths[rows, movers[rows]] += 1

        steps = [batch.step(actions[part]) for part, batch in self._parts]
        self._gather(steps)
        over = np.concatenate([step.terminated | step.truncated for step in steps])
        if over.any():
            rewards = np.zeros(self._seats.shape, np.float32)
            for (part, batch), step in zip(self._parts, steps, strict=True):
                rewards[part, : batch.players] = step.rewards
            self._finish(np.flatnonzero(over), rewards[over])

    def _context(self, games: Array, length: int) -> Context:
        parts = [
            batch.context(
                envs=games[(part.start <= games) & (games < part.stop)] - part.start, length=length
            )
            for part, batch in self._parts
        ]
        return Context(*map(np.concatenate, zip(*((p.history, p.key) for p in parts), strict=True)))

    def _gather(self, steps: list[Any]) -> None:
        """Keep the observations, masks and movers of all the batches, as if they were one."""
        columns = list(zip(*steps, strict=True))[:3]
        self._now = [np.concatenate(parts) if len(parts) > 1 else parts[0] for parts in columns]

    def _finish(self, games: Array, rewards: Array) -> None:
        wins = (rewards > 0) / np.maximum(np.count_nonzero(rewards > 0, axis=1), 1)[:, None]
        self.experience.end(games, rewards + self._config.win_weight * (wins - rewards))
        lengths = self._lengths[games]
        results = (column[lengths > 0].tolist() for column in (rewards, lengths, wins))
        self.endings += [
            {"episode": {"r": reward, "l": length}, "is_success": win}
            for reward, length, win in zip(*results, strict=True)
        ]
        self._seat(games)

    def _seat(self, games: Array) -> None:
        config, rng, size = self._config, self.rng, len(games)
        draws = rng.random((size, self._seats.shape[1] if config.mixed_tables else 1, 1))
        self._seats[games] = (draws >= self._thresholds[self._kinds[games], None]).sum(axis=2)
        self._seats[games, rng.integers(self._players[games])] = _LEARNER
        self._lengths[games] = 0
        late = rng.random(size) < self._late_shares[games]
        stocks = rng.integers(config.late_stock + 1, size=size)
        self._begins_at[games] = np.where(late, stocks, _BEGUN)
