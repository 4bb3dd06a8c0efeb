"""A few fixed decisions, by whose policy a checkpoint tells its network from a similar one."""

import functools

import numpy as np
import torch

from rummy_agents.agent import Agent
from rummy_env import BatchEnv, Context
from rummy_env.history import COLUMNS
from rummy_env.kernels.jit import Array

_GAMES = 8


@functools.cache
def some_decisions(variant: str) -> tuple[Array, Array, Array]:
    """Observations, masks and states. Stored probes rely on these, so they never change."""
    batch, slots = BatchEnv(variant, _GAMES, seed=range(_GAMES)), np.arange(_GAMES)
    out = batch.reset()
    for step in slots[1:]:
        batch.step(out.action_mask[step:].argmax(axis=1), envs=slots[step:])
        out = batch.current()
    return out.observation, out.action_mask, batch.state()


def probe(agent: Agent) -> list[float]:
    """The probability of each legal action in those decisions."""
    observations, masks, _ = some_decisions(agent.variant)
    history = np.zeros((_GAMES, 0, len(COLUMNS)), np.int8)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        chances = agent.probabilities(observations, masks, Context(history, -1 - np.arange(_GAMES)))
    return [round(chance, 6) for chance in chances[masks != 0].tolist()]
