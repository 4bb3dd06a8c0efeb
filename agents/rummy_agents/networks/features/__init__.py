"""The hand-made inputs of the `features` network, which the `ppo` agent plays. They are frozen.

There is a context for each decision and a row for each legal move, computed from the observation
and the mask alone. A row describes a move by what it does, never by the name of its card, so one
small network serves every suit and rank.
"""

from typing import NamedTuple

import numpy as np

from rummy_agents import registry
from rummy_agents.checks import checked_rows
from rummy_agents.networks.inputs import legal_moves
from rummy_env import spec
from rummy_env.kernels.jit import Array
from rummy_env.kernels.slices import slices
from rummy_env.variant import resolve_variant

VERSION = 1
"""Checkpoints name the features they were trained on, so these never change once released."""


class Features(NamedTuple):
    context: Array
    """float32, a row for each decision."""
    moves: Array
    """float32, a row for each legal action, in the order of `np.nonzero(mask)`."""
    actions: Array
    """The action of each of those rows."""
    offsets: Array
    """Decision `i` has the rows from `offsets[i]` up to `offsets[i + 1]`."""


def sizes(variant: str) -> tuple[int, int]:
    """The lengths of a context and of a move's row."""
    module = registry.network_inputs(variant, "features").value
    return module.CONTEXT_SIZE, module.MOVE_SIZE


def encode(variant: str, observation: Array, action_mask: Array) -> Features:
    """The features of a batch of decisions. A row whose mask is empty has a context only."""
    observations, masks = checked_rows(spec(variant), observation, action_mask)
    module, owner = registry.network_inputs(variant, "features")
    observations = registry.as_seen_in(owner, resolve_variant(variant), observations)
    actions, offsets = legal_moves(masks)
    context = np.zeros((len(masks), module.CONTEXT_SIZE), np.float32)
    moves = np.zeros((len(actions), module.MOVE_SIZE), np.float32)
    write = module.write_features
    for part in slices(len(masks)):
        write(observations[part], (context[part], moves, actions, offsets[part.start :]))
    return Features(context, moves, actions, offsets)
