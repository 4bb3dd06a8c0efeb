"""All that `planes` takes from observations and masks before any weight is involved."""

from typing import Any, NamedTuple

import numpy as np

from rummy_agents.networks.inputs import NO_HISTORY, Inputs, Moves, legal_moves
from rummy_agents.networks.planes.tables import CARDS, RANKS, Tables
from rummy_env.kernels.jit import Array, entry

_SCALED = 1 - np.exp(-np.arange(256, dtype=np.float32) / np.array([[1], [4], [16]], np.float32))
_NO_TOKEN = -1


def encode(observations: Array, masks: Array, history: Array = NO_HISTORY) -> Inputs:
    """The observations themselves, which are smaller than what is read from them."""
    actions, offsets = legal_moves(masks)
    return Inputs(observations, np.zeros((len(actions), 0), np.int8), actions, np.diff(offsets))


class Links(NamedTuple):
    """A sparse matrix: row `to` of the result gains `weight` times row `source` of the values."""

    to: Array
    source: Array
    weight: Array

    def add(self, out: Array, values: Array) -> Array:
        _add_rows(self.to, self.source, self.weight, out, values)
        return out

    def add_back(self, out: Array, values: Array) -> Array:
        """The same for the transposed matrix, as a gradient needs it."""
        _add_rows(self.source, self.to, self.weight, out, values)
        return out


class Reading(NamedTuple):
    context: Array
    """The observations, as in `Inputs`."""
    tokens: int
    numbers: Array
    """Each position's other numbers at three scales, and then its legal kinds of move."""
    tally: Array
    """The number of legal moves of each kind."""
    inputs: Links
    """From the inputs of the first layer, and then the 13 ranks, to the tokens. Most are zero."""
    neighbours: Links
    """From tokens to the seven places around each token."""
    pools: Links
    """From tokens to the pools of each position."""
    named: Links
    """From tokens to the moves that name them."""
    groups: Links
    """From the embeddings of actions to the moves."""
    owners: Links
    """From positions to their moves."""


def read(tables: Tables, inputs: Inputs, moves: Moves) -> Reading:
    seen, size = np.ascontiguousarray(inputs.context).view(np.uint8), len(inputs.context)
    kinds = tables.kind.max() + 1
    copies = [seen[:, start : start + CARDS] for start in tables.tokens]
    holder, card = np.divmod(np.flatnonzero(sum(copies) != 0), CARDS)
    token = np.full((size, CARDS + 1), _NO_TOKEN, np.int32)
    token[holder, card] = np.arange(len(card))

    counts = np.empty((len(card), tables.columns.shape[1]), np.uint8)
    neighbours = np.empty((len(card), tables.neighbours.shape[1]), np.int32)
    columns = tables.columns.view(np.uint64)  # Unsigned, numba need not look for a negative index.
    _read_tokens((seen, holder, card, token, columns, tables.neighbours), counts, neighbours)
    named = token[moves.owners[:, None], tables.cards[moves.actions]]
    to_moves = _links(named, named.shape[1])
    allowed = np.zeros((len(card), kinds), bool)
    allowed[to_moves.source, moves.kinds[to_moves.to]] = True

    tally = np.bincount(moves.owners * kinds + moves.kinds, minlength=size * kinds)
    tally = tally.reshape(size, kinds).astype(np.float32)
    numbers = np.empty((size, len(_SCALED) * len(tables.numbers) + kinds), np.float32)
    _read_numbers(seen, tables.numbers.view(np.uint64), numbers)
    numbers[:, -kinds:] = tally > 0

    weights = np.concatenate([field[holder, card] for field in copies])
    pool, pooled = np.divmod(np.flatnonzero(weights != 0), len(card))
    shares = weights[weights != 0] / np.float32(4)
    pools = Links(holder[pooled] * len(copies) + pool, pooled, shares)
    groups, owners = _links(tables.group[moves.actions], 1), _links(moves.owners, 1)
    links = _inputs(counts, allowed, card % RANKS), _links(neighbours, 1), pools, to_moves
    return Reading(inputs.context, len(card), numbers, tally, *links, groups, owners)


def _inputs(counts: Array, allowed: Array, ranks: Array) -> Links:
    """Whether each count is above 0, its logarithm, the kinds of move for the token, its rank."""
    width, kinds = counts.shape[1], allowed.shape[1]
    places = np.flatnonzero(counts != 0)
    tokens, found = places // width, counts.take(places)
    columns, several = places - tokens * width, np.flatnonzero(found > 1)
    movers, kind = np.divmod(np.flatnonzero(allowed), kinds)
    to = np.concatenate([tokens[several], tokens, movers, np.arange(len(ranks))])
    sources = width + columns[several], columns, 2 * width + kind, 2 * width + kinds + ranks
    weights = np.ones(len(to), np.float32)
    weights[: len(several)] = np.log(found[several], dtype=np.float32)
    return Links(to, np.concatenate(sources), weights)


def _links(sources: Array, at_once: int) -> Links:
    """Each `at_once` successive entries of `sources` go to one row."""
    places = np.flatnonzero(sources != _NO_TOKEN)
    source = sources.take(places).astype(np.int64)
    return Links(places // at_once, source, np.ones(len(places), np.float32))


@entry
def _read_tokens(given: Any, counts: Array, neighbours: Array) -> None:
    seen, holder, card, token, columns, around = given
    for index in range(len(card)):
        row, own, out = seen[holder[index]], columns[card[index]], counts[index]
        for place in range(len(own)):
            out[place] = row[own[place]]
        for place in range(around.shape[1]):
            neighbours[index, place] = token[holder[index], around[card[index], place]]


@entry
def _read_numbers(seen: Array, columns: Array, numbers: Array) -> None:
    for index in range(len(seen)):
        for scale in range(len(_SCALED)):
            row, out = seen[index], numbers[index][scale * len(columns) :]
            for place in range(len(columns)):
                out[place] = _SCALED[scale, row[columns[place]]]


@entry
def _add_rows(to: Array, source: Array, weight: Array, out: Array, values: Array) -> None:
    for link in range(len(to)):
        total, row, factor = out[to[link]], values[source[link]], weight[link]
        for unit in range(len(row)):
            total[unit] += factor * row[unit]
