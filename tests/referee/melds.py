"""Cards, melds and their values. A card is its name; a group of cards is a sorted tuple."""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

RANKS = "A23456789TJQK"
SUITS = "CDHS"
JOKER = "JK"
NATURALS = tuple(rank + suit for suit in SUITS for rank in RANKS)
FACE_VALUES = dict(zip(RANKS, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10], strict=True))
ABOVE = dict(zip(RANKS, RANKS[1:] + RANKS[0], strict=True))
BELOW = {above: rank for rank, above in ABOVE.items()}


class Meld(NamedTuple):
    """`ranks` has one letter a card, jokers included. A set has no `suit`."""

    ranks: str
    suit: str
    cards: tuple

    def __str__(self):
        return " ".join(
            f"JK={rank}{self.suit}" if card == JOKER and self.suit else card
            for rank, card in zip(self.ranks, self.cards, strict=True)
        )


def group(cards):
    return tuple(sorted(cards.split() if isinstance(cards, str) else cards))


def without(cards, removed):
    rest = list(cards)
    for card in removed:
        rest.remove(card)
    return tuple(rest)


def full_deck(jokers):
    return group(NATURALS * 2 + (JOKER,) * jokers)


def cards_of(melds):
    return group(card for meld in melds for card in meld.cards)


def set_of(rank, cards):
    return Meld(rank * len(cards), "", group(cards))


def is_valid(meld):
    ranks, suit, cards = meld
    if suit:
        return (
            3 <= len(cards) <= 13
            and all(ABOVE[ranks[i]] == ranks[i + 1] for i in range(len(ranks) - 1))
            and all(card in (JOKER, rank + suit) for rank, card in zip(ranks, cards, strict=True))
        )
    naturals = [card for card in cards if card != JOKER]
    return (
        3 <= len(cards) <= 4
        and len(set(naturals)) == len(naturals)
        and all(card[0] == ranks[0] for card in naturals)
    )


def place_values(ranks):
    """What each place of a meld is worth, whether a natural card or a joker fills it."""
    return [11 if rank == "A" and "K" in ranks else FACE_VALUES[rank] for rank in ranks]


def value(meld):
    return sum(place_values(meld.ranks))


@lru_cache(maxsize=50_000)
def all_melds(cards):
    """Every meld that can be made from the cards, under every meaning of its jokers."""
    held, jokers = set(cards), cards.count(JOKER)
    found = []

    def grow(ranks, suit, run, rank):
        if len(run) >= 3:
            found.append(Meld(ranks, suit, run))
        if len(run) < 13:
            if rank + suit in held:
                grow(ranks + rank, suit, (*run, rank + suit), ABOVE[rank])
            if run.count(JOKER) < jokers:
                grow(ranks + rank, suit, (*run, JOKER), ABOVE[rank])

    for rank in RANKS:
        naturals = [rank + suit for suit in SUITS if rank + suit in held]
        for suit in SUITS if jokers else [card[1] for card in naturals]:
            grow("", suit, (), rank)
        for size in (3, 4) if len(naturals) + jokers >= 3 else ():
            for wild in range(min(jokers, size) + 1):
                for chosen in combinations(naturals, size - wild):
                    found.append(set_of(rank, chosen + (JOKER,) * wild))
    return tuple(found)
