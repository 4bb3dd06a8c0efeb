"""The hand-made inputs of the `features` network, which the `ppo` agent plays. They are frozen.

There is a context for each decision and a row for each legal move, computed from the observation
and the mask alone. A row describes a move by what it does, never by the name of its card, so one
small network serves every suit and rank.
"""

import importlib
from typing import Any, NamedTuple

import numpy as np

from rummy_agents.base import checked_rows
from rummy_agents.checkpoint import FEATURES_VERSION
from rummy_env.kernels.jit import Array
from rummy_env.kernels.slices import slices
from rummy_env.variant import resolve_variant

VERSION = FEATURES_VERSION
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


def _module(variant: str) -> Any:
    return importlib.import_module(f"rummy_agents.features.{resolve_variant(variant)}")


def sizes(variant: str) -> tuple[int, int]:
    """The lengths of a context and of a move's row."""
    module = _module(variant)
    return module.CONTEXT_SIZE, module.MOVE_SIZE


def encode(variant: str, observation: Array, action_mask: Array) -> Features:
    """The features of a batch of decisions. A row whose mask is empty has a context only."""
    observations, masks = checked_rows(variant, observation, action_mask)
    rows, actions = np.divmod(np.flatnonzero(masks != 0), masks.shape[1])
    offsets = np.searchsorted(rows, np.arange(len(masks) + 1))
    context_size, move_size = sizes(variant)
    context = np.zeros((len(masks), context_size), np.float32)
    moves = np.zeros((len(actions), move_size), np.float32)
    write = _module(variant).write_features
    for part in slices(len(masks)):
        write(observations[part], (context[part], moves, actions, offsets[part.start :]))
    return Features(context, moves, actions, offsets)
