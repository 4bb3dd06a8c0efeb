"""The natural cards that a game is played with."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rummy_env.kernels.bitboards import DECK, NATURALS
from rummy_env.kernels.jit import Array


class Deck(NamedTuple):
    """At most two copies of each of the 52 cards. Jokers are counted apart. Kernels can read it."""

    once: int
    """A bit for each card that the deck has."""
    twice: int
    """A bit for each card that it has twice."""

    @classmethod
    def of(cls, cards: Iterable[int]) -> "Deck":
        """The deck of these cards or indices: `Deck.of(range(52))` is one standard deck."""
        once = twice = 0
        for card in cards:
            if not (isinstance(card, int | np.integer) and 0 <= card < NATURALS):
                raise ValueError("a deck is made of natural cards, or their indices from 0 to 51")
            if twice & (bit := 1 << int(card)):
                raise ValueError("a deck holds at most two copies of a card")
            once, twice = once | bit, twice | once & bit
        return cls(once, twice)

    @property
    def size(self) -> int:
        return self.once.bit_count() + self.twice.bit_count()

    def counts(self, jokers: int = 0) -> Array:
        """How many copies there are of each of the 53 cards, with so many jokers."""
        return _counts(self, int(jokers))


@functools.lru_cache(64)
def _counts(deck: Deck, jokers: int) -> Array:
    copies = [(deck.once >> card & 1) + (deck.twice >> card & 1) for card in range(NATURALS)]
    counts = np.array([*copies, jokers], np.int8)
    counts.flags.writeable = False
    return counts


TWO_DECKS = Deck(DECK, DECK)
