"""Observations and actions as named sections, and the sections that all games observe."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rummy_env.kernels.bitboards import CARDS, DECK, JOKER, size_of, tally, write_counts
from rummy_env.kernels.deck import TWO_DECKS, Deck
from rummy_env.kernels.jit import Array, Struct, inlined, kernel

MOST_ROUNDS_SHOWN = 127


@dataclass(frozen=True)
class Section:
    """A named slice of the observation vector or of the action space."""

    name: str
    start: int
    shape: tuple[int, ...]
    doc: str

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Field(NamedTuple):
    """One part of an observation, with the largest value it takes."""

    name: str
    shape: tuple[int, ...]
    high: Any
    doc: str


class Group(NamedTuple):
    """A range of related actions. There are at most 63, so that their mask fits in an int64."""

    name: str
    actions: Sequence[Any]
    """Each is an `Action`."""
    doc: str


def sections(parts: Iterable[tuple[str, tuple[int, ...], str]]) -> tuple[Section, ...]:
    laid_out: list[Section] = []
    for name, shape, doc in parts:
        start = laid_out[-1].start + laid_out[-1].size if laid_out else 0
        laid_out.append(Section(name, start, shape, doc))
    return tuple(laid_out)


def record_type(fields: Iterable[Field]) -> np.dtype[Any]:
    return np.dtype([(field.name, "i1", field.shape) for field in fields])


def action_tables(groups: Sequence[Group]) -> tuple[Array, Array]:
    """The first action of each group, and the group of each action."""
    sizes = [len(group.actions) for group in groups]
    return np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(groups)), sizes)


def card_counts(name: str, jokers: int, doc: str, deck: Deck = TWO_DECKS) -> Field:
    """A count for each of the 53 cards.

    In another deck no bound is 0, not even for a card that it lacks, because Gymnasium warns of
    such a space and networks divide by the bounds.
    """
    return Field(name, (CARDS,), deck.counts(jokers).clip(deck != TWO_DECKS).tolist(), doc)


def shared_card_fields(jokers: int, deck: Deck = TWO_DECKS) -> list[Field]:
    recycled = "The discards that last refilled the stock, less those the observer has drawn."
    return [
        card_counts("hand", jokers, "The observer's cards.", deck),
        Field("top_discard", (CARDS,), 1, "The top of the discard pile."),
        card_counts("discards", jokers, "The whole discard pile.", deck),
        card_counts("recycled", jokers, recycled, deck),
    ]


def shared_number_fields(seats: int, cards: int) -> list[Field]:
    return [
        Field("hand_sizes", (seats,), cards, "Cards in each hand, the observer's first."),
        Field("opened", (seats,), 1, "Whether each seat has opened, the observer first."),
        Field("players", (), seats, "The number of players."),
        Field("seat", (), seats - 1, "The observer's seat."),
        Field("to_move", (), seats - 1, "The seat on turn, counted from the observer."),
        Field("has_drawn", (), 1, "Whether that seat has drawn or taken a card this turn."),
        Field("stock_size", (), cards, "Cards in the stock."),
        Field("rounds_left", (), MOST_ROUNDS_SHOWN, "Rounds until truncation, 127 at most."),
        Field("opening_points", (), 100, "The option of that name."),
        Field("reward_is_score", (), 1, 'Whether `reward="score"`.'),
    ]


@inlined
def _write_pile(counts: Array, game: Struct, cards: Array, size: int, left: int, seat: int) -> None:
    """Count `size` cards, less those from `left` on that `seat` drew. Boards allow vector code."""
    once = odd = jokers = 0
    for place in range(min(size + 15 & -16, len(cards))):  # Whole vectors leave no slow remainder.
        bit = ((place < left) | (place < size) & (game.drawn_by[place] != seat)) << cards[place]
        once, odd, jokers = once | bit, odd ^ bit, jokers + (bit >> JOKER)
    tally(counts, once & DECK)
    tally(counts, once & ~odd & DECK)
    counts[JOKER] = jokers


@kernel
def observe_shared(game: Struct, seat: int, seen: Struct) -> None:
    """Write the shared fields of `seat`'s observation, which starts as zeros."""
    write_counts(seen.hand, game.hands[seat])
    _write_pile(seen.discards, game, game.discards, game.discards_size, game.discards_size, seat)
    if game.discards_size:
        seen.top_discard[game.discards[game.discards_size - 1]] = 1
    if game.refill_size:
        _write_pile(seen.recycled, game, game.stock, game.refill_size, game.stock_size, seat)
    other = seat
    for offset in range(game.players):
        seen.hand_sizes[offset] = size_of(game.hands[other])
        seen.opened[offset] = game.opened[other]
        if other == game.player:
            seen.to_move = offset
        other = other + 1 if other + 1 < game.players else 0
    seen.players = game.players
    seen.seat = seat
    seen.has_drawn = game.has_drawn
    seen.stock_size = game.stock_size
    seen.rounds_left = min(game.max_rounds - game.turn // game.players, MOST_ROUNDS_SHOWN)
    seen.opening_points = game.opening_points
    seen.reward_is_score = game.reward_is_score
