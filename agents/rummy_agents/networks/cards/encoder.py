"""What the `cards` network sees: a row for each legal action, and for each other card in the hand.

A row shows the card planes around its card, never the card's name, so all ranks and suits share
the weights. Each game's `facts` adds the context, and exact counts that follow from the rules.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rummy_agents import registry
from rummy_agents.networks.inputs import NO_ACTION, NO_HISTORY, Inputs, legal_moves
from rummy_env import spec
from rummy_env._util.checks import suggestion
from rummy_env._util.files import printable
from rummy_env.history import PLANES, history_planes
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Array, each, entry, inlined
from rummy_env.kernels.resample import MOST_SEATS
from rummy_env.kernels.slices import slices
from rummy_env.variant import Action

VERSION = 1
"""Checkpoints name the inputs that they were trained on, so these never change once released."""

_NO_CARD, _TOP_DISCARD = -1, -2
_AROUND = 9
"""A wide plane gives the card, two ranks each way, the other suits, and the sum of their sides."""
_NEIGHBOURS = np.array(
    [
        [*(bits.step_from(card, steps) for steps in (1, 2, -1, -2)), *bits.other_suits(card)]
        for card in range(bits.NATURALS)
    ],
    np.uint8,  # An unsigned index spares numba the check for a negative one.
)
_RANK_FACTS = np.array(
    [(bits.high_value(1 << c) / 10, bits.ACES >> c & 1, bits.KINGS >> c & 1) for c in range(52)],
    np.float32,
)


class Encoder:
    """Turns observations and masks into `Inputs`. Only the named groups of `facts` are shown."""

    def __init__(self, variant: str, facts: Iterable[str] | bool = True, history: int = 0) -> None:
        self.spec, self.history = spec(variant), history
        game, self._owner = registry.network_inputs(variant, "cards")
        self._write_facts, self.kinds = game.write_facts, self.spec.action_kinds
        self._cards, self._laid, self._heads = _read_actions(self.spec.actions, self.kinds)
        self._planes = ("hand", *game.WIDE, *game.NARROW)
        self._wide = 1 + len(game.WIDE)
        self.context_size = len(game.CONTEXT.names)
        self._first_column = len(game.ROW.names)
        self.row_size = self._first_column + self._heads.shape[1] + _RANK_FACTS.shape[1]
        self.row_size += _AROUND * (self._wide + 1) + len(game.NARROW)
        self.row_size += 2 * (_AROUND + 1) * (history > 0)

        shown = list(game.FACTS) if facts is True else list(facts or ())  # type: ignore[arg-type]
        for name in shown:
            if name not in game.FACTS:
                raise ValueError(
                    f"unknown facts '{printable(name)}': {suggestion(name, game.FACTS)}"
                )
        self._shown = set(shown)
        every, kept = (
            " ".join(game.FACTS[x] for x in names).split() for names in (game.FACTS, shown)
        )
        hidden = [name for name in every if name not in kept]
        self._hidden = [np.flatnonzero(np.isin(t.names, hidden)) for t in (game.CONTEXT, game.ROW)]

    def __call__(self, observations: Array, masks: Array, history: Array = NO_HISTORY) -> Inputs:
        """These are checked int8 rows, and every mask has a legal action."""
        observations = registry.as_seen_in(self._owner, self.spec.variant, observations)
        spaces, size = spec(self._owner), len(observations)
        seen = spaces.view(observations)
        planes = spaces.planes(observations, self._planes).reshape(size, -1, bits.NATURALS)
        legal, offsets = legal_moves(masks)
        room = len(legal) + size * bits.CARDS
        actions, cards, counts = (np.empty(length, np.int64) for length in (room, room, size))
        stuck = np.zeros((size, bits.NATURALS), np.int8)
        given = seen["hand"], seen["top_discard"], legal, offsets, self._cards, self._laid
        _list_rows(tuple(map(np.ascontiguousarray, given)), actions, cards, counts, stuck)
        actions = actions[: counts.sum()].copy()

        context = np.zeros((size, self.context_size), np.float32)
        rows = np.zeros((len(actions), self.row_size), np.float32)
        wide, narrow = [planes[:, : self._wide], stuck[:, None]], [planes[:, self._wide :]]
        if self.history:  # What the next seat, and the further ones, threw and passed over.
            done = history_planes(history, MOST_SEATS).reshape(size, MOST_SEATS, -1, bits.NATURALS)
            done = done[:, :, [PLANES.index("discarded"), PLANES.index("passed")]]
            wide.append(np.minimum(done[:, 1], 2))
            narrow.append(np.minimum(done[:, 2:].sum(axis=1), 2).astype(np.int8))
        shown = np.concatenate(wide, axis=1), np.concatenate(narrow, axis=1), self._heads
        keys = np.empty(bits.NATURALS, np.int64)
        _write_rows(shown, (actions, cards, counts), self._first_column, rows, keys)
        row = 0
        for part in slices(size):
            inputs = context[part], rows[row:], actions[row:], counts[part]
            self._write_facts(observations[part], inputs, self._shown)
            row += counts[part].sum()
        context[:, self._hidden[0]] = rows[:, self._hidden[1]] = 0
        return Inputs(context, rows, actions, counts)


def _read_actions(actions: tuple[Action, ...], kinds: Array) -> tuple[Array, Array, Array]:
    """For each action: its card, the natural cards that it lays, and the start of its row.

    That start is its kind, the jokers it names, and whether it names two ranks. The last one is
    for rows without an action.
    """
    cards, laid = np.full(len(actions), _NO_CARD), np.zeros(len(actions), np.int64)
    heads = np.zeros((len(actions) + 1, kinds.max() + 4), np.float32)
    heads[np.arange(len(actions)), kinds] = heads[NO_ACTION, -3] = 1
    for index, action in enumerate(actions):
        if meant := action.stands_for:
            cards[index] = meant[1 if meant[1:2] not in ((), (bits.JOKER,)) else 0]
            heads[index, -2] = action.cards.count(bits.JOKER)
            heads[index, -1] = len({card % bits.RANKS for card in meant if card != bits.JOKER}) > 1
        if action.kind == "take":
            cards[index] = _TOP_DISCARD
        elif action.kind != "discard":
            laid[index] = sum(1 << card for card in action.cards if card != bits.JOKER)
    return cards, laid, heads


@entry
def _list_rows(given: Any, actions: Array, cards: Array, counts: Array, stuck: Array) -> None:
    """List each row's action and card, and mark the held cards that no legal action lays."""
    hands, tops, legal, offsets, card_of, laid_by = given
    row = 0
    for index in range(len(counts)):
        first, named, laid = row, 0, 0
        for move in range(offsets[index], offsets[index + 1]):
            action = legal[move]
            card = card_of[action]
            actions[row] = action
            cards[row] = bits.marked(tops[index]) if card == _TOP_DISCARD else card
            named |= 1 << card if card >= 0 else 0
            laid |= laid_by[action]
            row += 1
        held = bits.board_of(hands[index], 1)
        bits.tally(stuck[index], held & ~laid)
        for card in each(held & ~named):
            actions[row], cards[row] = NO_ACTION, card
            row += 1
        counts[index] = row - first


@inlined
def _write_keys(planes: Array, keys: Array) -> None:
    """A number for each card that orders the cards by their counts, plane by plane."""
    for card in range(bits.NATURALS):
        keys[card] = 0
    for plane in range(len(planes)):
        for card in range(bits.NATURALS):
            keys[card] = 4 * keys[card] + planes[plane, card]


@inlined
def _sides(counts: Array, card: int) -> int:
    return int(counts[_NEIGHBOURS[card, 0]] + counts[_NEIGHBOURS[card, 2]])


@inlined
def _write_around(planes: Array, keys: Array, card: int, out: Array) -> None:
    """Neither the direction of ranks nor the order of suits matters, so put the fuller first."""
    near = _NEIGHBOURS[card]
    turned = 2 * ((keys[near[2]] << 32) + keys[near[3]] > (keys[near[0]] << 32) + keys[near[1]])
    above, top, below, bottom = near[turned], near[turned + 1], near[2 - turned], near[3 - turned]
    first = keys[near[4]] << 6 | int(near[4])
    second = keys[near[5]] << 6 | int(near[5])
    third = keys[near[6]] << 6 | int(near[6])
    high, low = max(first, second, third), min(first, second, third)
    middle, high, low = (first ^ second ^ third ^ high ^ low) & 63, high & 63, low & 63
    for plane in range(len(planes)):
        counts, to = planes[plane], out[plane * _AROUND :]
        to[0], to[1], to[2] = counts[card], counts[above], counts[top]
        to[3], to[4] = counts[below], counts[bottom]
        to[5], to[6], to[7] = counts[high], counts[middle], counts[low]
        sides = _sides(counts, near[4]) + _sides(counts, near[5]) + _sides(counts, near[6])
        to[8] = sides / 4


@entry
def _write_rows(shown: Any, listed: Any, first_column: int, rows: Array, keys: Array) -> None:
    (wide, narrow, heads), (actions, cards, counts) = shown, listed
    row = 0
    for index in range(len(counts)):
        _write_keys(wide[index], keys)
        for _ in range(counts[index]):
            card, out = cards[row], rows[row]
            at = _copy(heads[actions[row]], out, first_column)
            if 0 <= card < bits.NATURALS:
                at = _copy(narrow[index, :, card], out, _copy(_RANK_FACTS[card], out, at))
                _write_around(wide[index], keys, card, out[at:])
            row += 1


@inlined
def _copy(values: Array, out: Array, at: int) -> int:
    rest = out[at:]
    for place in range(len(values)):
        rest[place] = values[place]
    return at + len(values)
