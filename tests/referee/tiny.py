"""Tiny Rummy as a tree of immutable states, with every deal and draw as a chance node."""

from itertools import combinations
from typing import NamedTuple

from .melds import FACE_VALUES, without

DECK = tuple(rank + suit for suit in "CDH" for rank in "A23")


def in_order(cards):
    return tuple(sorted(cards, key=DECK.index))


def points(hand):
    return sum(FACE_VALUES[card[0]] for card in hand)


class State(NamedTuple):
    turns: int
    hands: tuple
    discards: tuple  # top first
    stock: tuple  # in no order
    moves: tuple = ()
    knowledge: tuple = ((), ())  # all that each seat has seen, in order

    @property
    def seat(self):
        return len(self.moves) // 2 % 2

    @property
    def is_over(self):
        return len(self.moves) == 2 * self.turns or () in self.hands

    def scores(self):
        first, second = map(points, self.hands)
        if not self.hands[0]:
            return [second, -second]
        if not self.hands[1]:
            return [-first, first]
        return [second - first, first - second]

    def legal_moves(self):
        if self.is_over:
            return []
        if len(self.moves) % 2 == 0:
            return ["draw", "take"]
        hand = self.hands[self.seat]
        taken = self.knowledge[self.seat][-1] if self.moves[-1] == "take" else None
        is_meld = any(len({card[part] for card in hand}) == 1 for part in (0, 1))
        discards = [f"discard {card}" for card in hand if card != taken]
        return discards + ["meld " + " ".join(hand)] * is_meld

    def after(self, move):
        """The equally likely states after a move, each with the card that was drawn, if any."""
        hand, (verb, *cards) = self.hands[self.seat], move.split()
        if verb == "draw":
            return [
                (card, self._moved(move, [*hand, card], card, stock=without(self.stock, [card])))
                for card in self.stock
            ]
        if verb == "take":
            top, *rest = self.discards
            return [(None, self._moved(move, [*hand, top], top, discards=tuple(rest)))]
        pile = (*cards, *self.discards) if verb == "discard" else self.discards
        return [(None, self._moved(move, without(hand, cards), None, discards=pile))]

    def _moved(self, move, hand, got, **piles):
        hands, knowledge = list(self.hands), [(*seen, move) for seen in self.knowledge]
        hands[self.seat] = in_order(hand)
        knowledge[self.seat] += (got,)
        return self._replace(
            hands=tuple(hands), moves=(*self.moves, move), knowledge=tuple(knowledge), **piles
        )


def dealt(turns, hands, upcard):
    stock = without(DECK, [*hands[0], *hands[1], upcard])
    knowledge = tuple((seat, hand, upcard) for seat, hand in enumerate(hands))
    return State(turns, hands, (upcard,), stock, (), knowledge)


def deals(turns):
    for first in combinations(DECK, 2):
        for second in combinations(without(DECK, first), 2):
            for upcard in without(DECK, first + second):
                yield dealt(turns, (first, second), upcard)
