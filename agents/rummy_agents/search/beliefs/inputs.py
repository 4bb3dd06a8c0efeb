"""What a belief is told about each other seat: public facts, and counts from the history."""

from typing import Any, NamedTuple

import numpy as np

from rummy_agents.search.beliefs.chain import SEAT
from rummy_env.game.from_observation import note_known
from rummy_env.history import PLANES, history_planes
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels import events
from rummy_env.kernels.interpreted import Fields
from rummy_env.kernels.jit import Array
from rummy_env.spaces import Spec

VERSION = 1
"""A belief's file names the inputs that it was trained on, so these never change once released."""
CONTEXT_SIZE, PLANE_COUNT = 28, 15

_CARDS = np.arange(bits.NATURALS)
_VALUES = np.array([bits.high_value(1 << card) for card in range(bits.NATURALS)], np.float32) / 10
_ACES = _CARDS % bits.RANKS == 0


def _neighbours() -> Array:
    same_suit = _CARDS[:, None] // bits.RANKS == _CARDS // bits.RANKS
    steps = (_CARDS[:, None] - _CARDS) % bits.RANKS
    steps = np.minimum(steps, bits.RANKS - steps)
    kinds = [same_suit & (steps == n) for n in range(3)] + [~same_suit & (steps == 0)]
    return np.concatenate(kinds).astype(np.float32)


NEIGHBOURS = _neighbours()
"""Four 52 x 52 blocks: the card itself, one rank away, two ranks away, and the other suits."""
REACHES = len(NEIGHBOURS) // bits.NATURALS


class Inputs(NamedTuple):
    """A row for each position, and in it one for each other seat."""

    context: Array
    planes: Array
    """A card's weight is a weighted sum over the planes, at the card and at its `NEIGHBOURS`."""
    seats: Array
    """`SEAT` records, whose weights are yet to be filled in."""


def others_of(observers: Array, players: int) -> Array:
    """The seats after each observer, in the order of play."""
    return np.asarray((observers[:, None] + np.arange(1, players)) % players)


def known_cards(spec: Spec, games: Array, observers: Array) -> Array:
    """For each record, the counts of the cards that each other seat is known to hold."""
    players = int(games["players"][0])
    known = np.zeros((len(games), players, bits.CARDS), np.int8)
    for row in range(len(games)):
        note_known(spec._rules, Fields(games[row]), known[row])
    return known[np.arange(len(games))[:, None], others_of(observers, players)]


def counts_of(bags: Array) -> Array:
    """Records of the type `BAG` as 53 counts each."""
    naturals = _plane(bags["once"]) + _plane(bags["twice"])
    return np.concatenate([naturals, bags["jokers"][..., None]], axis=-1)


def encode(spec: Spec, observations: Array, known: Array, history: Array | None) -> Inputs:
    """The rows are checked observations with the same options."""
    seen, shape = spec.view(observations), known.shape[:2]
    shown = spec._rules.planes(seen)
    blank = np.zeros_like(shown["hand"])
    table = shown.get("table", blank)
    ends: Any = _board(shown["addable"]) if "addable" in shown else bits.completers(_board(table))
    seats = np.zeros(shape, SEAT)
    seats["table"], seats["ends"], seats["known"] = _board(table)[:, None], ends[:, None], known
    seats["points"] = seen["opening_points"][:, None]

    if history is None:
        history = np.zeros((len(seen), 1, len(events.COLUMNS)), np.int8)
    done = history_planes(history, shape[1] + 1).reshape(len(seen), -1, len(PLANES), bits.NATURALS)
    took, discarded, passed, laid = np.moveaxis(done[:, 1:], 2, 0)
    last = _last_discards(history, shape[1])
    held = known[..., : bits.NATURALS]
    common = [shown["unseen"], shown["discards"], shown["top_discard"], table, _plane(ends)]
    planes = [plane[:, None] for plane in (*common, shown.get("swappable", blank))]
    planes += [held, _plane(bits.completers(_board(held))), np.minimum(discarded, 2)]
    planes += [np.minimum(passed, 2), laid, last, _VALUES, _VALUES >= 1, _ACES]

    context = _public_facts(seen, table, known)
    context += _habits(history, took, discarded, passed, laid, last)
    return Inputs(_stacked(context, shape), _stacked(planes, (*shape, bits.NATURALS)), seats)


def _public_facts(seen: Array, table: Array, known: Array) -> list[Any]:
    players = known.shape[1] + 1
    offsets, others = np.arange(1, players), slice(1, players)
    sizes, opened = seen["hand_sizes"][:, others], seen["opened"][:, others]
    taken, thrown = known.sum(axis=2), seen["discards"].sum(axis=1) + seen["recycled"].sum(axis=1)
    rounds = np.minimum((thrown + taken.sum(axis=1)) / players, 15)
    single = (
        seen["single_meld_opening"] if "single_meld_opening" in seen.dtype.names else 0 * thrown
    )
    of_table = [rounds / 5, 2 / (1 + rounds), thrown > 0, seen["stock_size"] / 50]
    of_table += [seen["stock_size"] == 0, np.sqrt(table.sum(axis=1)) / 4, opened.mean(axis=1)]
    of_table += [seen["opening_points"] / 40, single, seen["opened"][:, 0]]
    of_seat = [4 / players, offsets == 1, offsets / players, opened, sizes / 10, 3 / (1 + sizes)]
    return [*(column[:, None] for column in of_table), *of_seat, taken / 2, known[..., bits.JOKER]]


def _habits(history: Array, *planes: Array) -> list[Any]:
    """How a seat has played, and how all the others have. That tells styles of play apart."""
    took, discarded, passed, laid, _ = (plane.sum(axis=2) for plane in planes)
    highs = planes[1] @ (_VALUES - _VALUES.mean())
    of_seat = [np.sqrt(count) / 2 for count in (took, discarded, passed, laid)]
    of_seat += [3 * highs / (1 + discarded), 3 * planes[-1] @ (_VALUES - _VALUES.mean())]
    turns = 2 + discarded.sum(axis=1)
    of_table: list[Any] = [history.any(axis=(1, 2)), 5 * highs.sum(axis=1) / turns]
    of_table += [4 * took.sum(axis=1) / turns, np.sqrt(laid.sum(axis=1) / turns)]
    return [*of_seat, *(column[:, None] for column in of_table)]


def _last_discards(history: Array, others: int) -> Array:
    is_discard = history[:, None, :, events.KIND] == events.DISCARD
    own = is_discard & (history[:, None, :, events.SEAT] == np.arange(1, others + 1)[:, None])
    cards = np.take_along_axis(history[..., events.CARD], -1 - own[..., ::-1].argmax(axis=2), 1)
    return np.asarray((cards * own.any(axis=2))[..., None] == _CARDS + 1)


def _stacked(parts: list[Any], shape: tuple[int, ...]) -> Array:
    stack = np.empty((*shape[:2], len(parts), *shape[2:]), np.float32)
    for place, part in enumerate(parts):
        stack[:, :, place] = part
    return stack


def _board(counts: Array) -> Any:
    return (counts > 0) @ (1 << _CARDS)


def _plane(boards: Any) -> Array:
    return np.asarray(boards[..., None] >> _CARDS & 1, np.int8)
