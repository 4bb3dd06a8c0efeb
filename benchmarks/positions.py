"""Positions of one agent's games against a field, with their true hands, for studies of search."""

from typing import Any, NamedTuple

import numpy as np

import rummy_agents
from rummy_agents.search.beliefs.fitting import HISTORY
from rummy_env import BatchEnv, Context
from rummy_env.kernels.jit import Array

FIRST_SEED = 10**9
"""No shipped agent or belief was trained or selected on the deals from here on."""


class Positions(NamedTuple):
    truth: BatchEnv
    observations: Array
    masks: Array
    history: Array
    moves: Array
    seats: Array
    deals: Array

    @property
    def context(self) -> Context:
        return Context(self.history, self.deals)

    def reshuffled(self, rows: Array, rng: np.random.Generator) -> BatchEnv:
        """The true hands of some positions, with the stock in a new order."""
        batch = self.truth.copies(rows)
        games = batch.kernel_states()
        for stock, size in zip(games["stock"], games["stock_size"], strict=True):
            rng.shuffle(stock[:size])
        return batch


def positions(
    variant: str, agent: Any, field: Any, deals: int, share: float, first: int = 0
) -> Positions:
    """A share of the positions in which the agent has a choice. Its seat changes with the deal."""
    seeds = FIRST_SEED + first + np.arange(deals)
    batch = BatchEnv(variant, deals, seeds, auto_reset=False, history=HISTORY)
    players = [rummy_agents.make(name, variant) for name in (agent, field)]
    step, slots, rng, kept = batch.reset(), np.arange(deals), np.random.default_rng(0), []
    while (live := ~(step.terminated | step.truncated)).any():
        slots, seen, masks = slots[live], step.observation[live], step.action_mask[live]
        mine, actions = step.player[live] == slots % batch.players, np.zeros(len(slots), np.int64)
        rows = mine & (np.count_nonzero(masks, axis=1) > 1) & (rng.random(len(slots)) < share)
        for player, own in zip(players, (mine, ~mine), strict=True):
            actions[own] = player.act(seen[own], masks[own])
        at = slots[rows]
        states, history = batch.kernel_states()[at], batch.public_history(envs=at)
        kept.append((states, seen[rows], masks[rows], history, actions[rows], at))
        step = batch.step(actions, envs=slots)
    states, seen, masks, history, moves, at = map(np.concatenate, zip(*kept, strict=True))
    truth = BatchEnv(variant, len(at), 0, auto_reset=False)
    truth.reset()
    truth.kernel_states()[:] = states
    return Positions(truth, seen, masks, history, moves, at % batch.players, at)


def played_out(batch: BatchEnv, agent: Any, field: Any, seats: Array) -> tuple[Array, Array]:
    """The score of each game's seat, and its share of the win in percent."""
    own, others = (rummy_agents.make(name, batch.variant) for name in (agent, field))
    rummy_agents.rollout(batch, own, seats=seats, opponents=others)
    outcomes, rows = batch.outcomes(), np.arange(batch.num_envs)
    shares = 100 * outcomes.winners / np.maximum(outcomes.winners.sum(axis=1, keepdims=True), 1)
    return outcomes.scores[rows, seats], shares[rows, seats]


def mean_and_margin(values: Array, deals: Array | None = None) -> tuple[float, float]:
    """A mean and half of its 95% interval. Values from one deal are not taken as independent."""
    groups = np.arange(len(values)) if deals is None else deals
    sums = np.bincount(groups, values - values.mean())
    return float(values.mean()), float(1.96 * np.sqrt((sums**2).sum()) / len(values))


def interval(values: Array, deals: Array | None = None, form: str = "+.1f") -> str:
    mean, margin = mean_and_margin(values, deals)
    return f"{mean:{form}} ± {margin:{form.lstrip('+')}}"
