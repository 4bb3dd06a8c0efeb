"""Where things are in a game's observation, and which cards and actions belong together."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec

SUITS, RANKS, CARDS = 4, 13, 52  # Card 13 * suit + rank; 52 is the joker.
TOKENS = "hand", "top_discard"
NEARBY = "hand", "top_discard", "discards", "table"


class Tables(NamedTuple):
    tokens: Array
    """The first column of each field whose cards are tokens."""
    columns: Array
    """For each card, the columns that its token reads."""
    numbers: Array
    """The columns that belong to no natural card."""
    neighbours: Array
    """For each card, those two ranks up and down, and in the other suits."""
    cards: Array
    """The cards that each action names, padded with `CARDS`."""
    kind: Array
    group: Array
    """The embedding of each action."""


@cache
def tables_of(spec: Spec) -> Tables:
    suit, rank = np.divmod(np.arange(CARDS)[:, None], RANKS)
    same_suit = suit * RANKS + (rank + np.array([1, 2, -1, -2])) % RANKS
    neighbours = np.hstack([same_suit, (suit + np.arange(1, SUITS)) % SUITS * RANKS + rank])

    tokens, columns, numbers = [], [], []
    for field in spec.fields:
        places = field.start + np.arange(field.size)
        if field.shape[-1:] not in ((CARDS,), (CARDS + 1,)):
            numbers.append(places)
            continue
        planes = places.reshape(-1, field.shape[-1])
        columns.append(planes[:, :CARDS].T)
        numbers.append(planes[:, CARDS:].ravel())
        if field.name in NEARBY:
            columns.append(field.start + neighbours)
        if field.name in TOKENS:
            tokens.append(field.start)

    # Actions of one group share an embedding, unless they name no card to tell them apart.
    most = max(len(action.cards) for action in spec.actions)
    cards = [[*action.cards, *[CARDS] * (most - len(action.cards))] for action in spec.actions]
    firsts = [group.start for group in spec.action_groups for _ in range(group.size)]
    groups = [firsts[n] if action.cards else n for n, action in enumerate(spec.actions)]
    tables = tokens, np.hstack(columns), np.hstack(numbers), neighbours, cards, spec.action_kinds
    return Tables._make(np.array(table, np.int64, order="C") for table in (*tables, groups))
