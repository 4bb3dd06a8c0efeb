"""Melds as people write them, and the vectorized meld generator."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from rummy_env._util.files import printable
from rummy_env.cards import (
    ALL_CARDS,
    Card,
    Cards,
    card_named,
    cards_text,
    check_copies,
    parse_cards,
    words,
)
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Array
from rummy_env.kernels.meld_generator import MAX_MELDS_OF_A_HAND, count_melds, write_melds

__all__ = ["FoundMelds", "Meld", "find_melds"]


@dataclass(frozen=True, repr=False)
class Meld:
    """A set or a run.

    `stands_for` lists the card that each of `cards` represents, with None for a joker in a set.
    """

    kind: Literal["run", "set"]
    cards: tuple[Card, ...]
    stands_for: tuple[Card | None, ...]

    @staticmethod
    def parse(text: Cards) -> "Meld":
        """Read a meld such as `9S 9D JK` or `5S 6S JK=7S`.

        A plain `JK` in a run takes its meaning from its place. One card with plain jokers is a set
        if it can be one.
        """
        if not isinstance(text, str):
            text = cards_text(parse_cards(text))
        written = words(text)
        cards = [card_named(word) for word in written]
        meant = [None if word == "JK" else card_named(word[-2:]) for word in written]
        meld = (_read_set(cards, meant) or _read_run(cards, meant)) if len(cards) >= 3 else None
        if meld is None:
            raise ValueError(
                f"'{printable(text, 80)}' is not a meld: a set is 3 or 4 cards of one rank in "
                "different suits, and a run is 3 to 13 consecutive cards of one suit"
            )
        return meld

    @property
    def value(self) -> int:
        """The sum of the cards' points.

        2 to 10 count their face value, and J, Q and K count 10. An ace counts 11 in a meld with a
        king, and otherwise 1.
        """
        meant = [card for card in self.stands_for if card is not None]
        if self.kind == "set":  # Any suits will do for its jokers.
            meant = [meant[0], *map(Card, bits.other_suits(meant[0]))][: len(self)]
        return bits.meld_value(sum(1 << card for card in meant))

    def __len__(self) -> int:
        return len(self.cards)

    def __str__(self) -> str:
        pairs = zip(self.cards, self.stands_for, strict=True)
        return " ".join(str(c) if meant in (c, None) else f"JK={meant}" for c, meant in pairs)

    def __repr__(self) -> str:
        return f"<Meld {self}>"


def split_melds(text: str) -> list[str]:
    """The text of each meld of a table that is written in one piece.

    Brackets, `;`, `|`, `/` or new lines part the melds. Without any of them commas do, unless they
    part single cards.
    """
    parts = re.split(r"[;|/\n()\[\]{}]", text)
    if len(parts) == 1 and any(len(words(part)) > 1 for part in text.split(",")):
        parts = text.split(",")
    return [part.strip() for part in parts if words(part)]


_RUN_FROM = [
    tuple(ALL_CARDS[bits.step_from(card, n)] for n in range(bits.RANKS))
    for card in range(bits.NATURALS)
]


def make_run(first: int, size: int, wild: int = 0) -> Meld:
    """The run from `first` upwards, with jokers for the cards of the board `wild`."""
    meant = _RUN_FROM[first - first % bits.RANKS if size == bits.RANKS else first][:size]
    cards = tuple(ALL_CARDS[bits.JOKER] if wild >> c & 1 else c for c in meant) if wild else meant
    return Meld("run", cards, meant)


def make_set(naturals: Iterable[Card], jokers: int = 0) -> Meld:
    cards = tuple(sorted(naturals))
    return Meld("set", cards + (ALL_CARDS[bits.JOKER],) * jokers, cards + (None,) * jokers)


def _read_set(cards: list[Card], meant: list[Card | None]) -> Meld | None:
    named = [card for card in meant if card is not None]
    naturals = [card for card in cards if card != bits.JOKER]
    one_rank = len({card.rank for card in named}) == 1
    if naturals and one_rank and len(set(named)) == len(named) and len(cards) <= bits.SUITS:
        return make_set(naturals, len(cards) - len(naturals))
    return None


def _read_run(cards: list[Card], meant: list[Card | None]) -> Meld | None:
    places = [(place, card) for place, card in enumerate(meant) if card is not None]
    size = len(cards)
    if size > bits.RANKS or len({card for _, card in places}) < len(places):
        return None
    place, anchor = places[0] if places else (0, ALL_CARDS[0])
    naturals = sum(1 << card for card in cards if card != bits.JOKER)
    upwards, downwards = bits.step_from(anchor, -place), bits.step_from(anchor, place + 1 - size)
    for first, order in ((upwards, 1), (downwards, -1)):
        run = _RUN_FROM[first][:size][::order]
        if all(run[place] == card for place, card in places):
            return make_run(first, size, ~naturals)
    # Written out of order: accept it if only one run can be meant.
    named = {card for _, card in places}
    fits = [run[0] for run in _RUN_FROM if named <= set(run[:size])]
    if len(fits) == 1 or (fits and size == bits.RANKS):
        return make_run(fits[0], size, ~naturals)
    return None


class FoundMelds(NamedTuple):
    """The melds of many hands, with one row per meld, in the order of the hands."""

    hand: Array
    """The index of the hand that can make the meld."""
    cards: Array
    """Booleans of shape (melds, 52): the cards that the meld stands for."""
    jokers: Array
    """The number of those cards that the hand must replace with jokers."""
    value: Array
    """The meld's value."""


def find_melds(hands: Array | Sequence[Cards]) -> FoundMelds:
    """Every set and run that each hand can make on its own.

    `hands` is an array of card counts of shape (hands, 53), like the `hand` field of observations,
    or a list of hands such as `["5C 6C 7C JK"]`. A meld is listed once, whichever of its cards the
    hand might replace by a spare joker.
    """
    counts = _hand_counts(hands)
    totals = np.empty(len(counts), np.int64)
    count_melds(counts, np.empty(MAX_MELDS_OF_A_HAND, np.int64), totals)
    boards, jokers, values = np.empty((3, totals.sum()), np.int64)
    write_melds(counts, boards, jokers, values)
    board_bytes = boards.astype("<i8", copy=False).view(np.uint8).reshape(-1, 8)
    cards = np.unpackbits(board_bytes, axis=1, count=bits.NATURALS, bitorder="little").view(bool)
    return FoundMelds(np.repeat(np.arange(len(counts)), totals), cards, jokers, values)


def _hand_counts(hands: Array | Sequence[Cards]) -> Array:
    if not isinstance(hands, np.ndarray):
        parsed = [parse_cards(hand) for hand in ([hands] if isinstance(hands, str) else hands)]
        counts = np.zeros((len(parsed), bits.CARDS), np.int8)
        for row, cards in zip(counts, parsed, strict=True):
            check_copies(cards, bits.MAX_JOKERS)
            np.add.at(row, cards, 1)
        return counts
    if hands.ndim not in (1, 2) or hands.shape[-1] != bits.CARDS or hands.dtype.kind not in "iub":
        raise ValueError(
            f"hands must be integer card counts of shape (hands, {bits.CARDS}), "
            f"not {hands.dtype} of shape {hands.shape}"
        )
    if ((hands < 0) | (hands > [2] * bits.NATURALS + [bits.MAX_JOKERS])).any():
        raise ValueError(f"a hand holds 0 to 2 copies of a card and 0 to {bits.MAX_JOKERS} jokers")
    return np.array(hands, np.int8, order="C", ndmin=2)
