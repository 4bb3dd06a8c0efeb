"""Where a card fits. Each answer comes from the engine: a mask, the solver or the meld finder.

A question that the game's own mask cannot answer is put to the mask of a supposed position.
"""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from rummy_env import Card, Game, Meld, find_melds, spec
from rummy_env.kernels.bitboards import JOKER, MAX_JOKERS, RANKS
from rummy_env.render.view import in_order
from rummy_training.coach.moves import (
    after_actions,
    extends_melds,
    legal_of_kind,
    rearranges,
    usable,
)


def partners(card: Card, others: Sequence[Card]) -> list[Card]:
    """Two of the other cards that make a meld with a natural card, the fewest jokers first."""
    found = find_melds([[card, *others]])
    trios = np.flatnonzero(found.cards[:, card] & (found.cards.sum(axis=1) == 3))
    if not len(trios):
        return []
    best = trios[found.jokers[trios].argmin()]
    meant = set(map(Card, found.cards[best].nonzero()[0])) - {card}
    return in_order(other if other in others else Card(JOKER) for other in meant)


def helpers(hand: Sequence[Card], unseen: Counter[Card]) -> list[Card]:
    """Those of the unseen cards that would be in a meld of the hand, once for each copy."""
    cards = list(unseen)
    if not cards:
        return []
    found = find_melds([[*hand, card] for card in cards])
    helping = Counter[Card]()
    for place, card in enumerate(cards):
        melds = found.cards[found.hand == place]
        if melds.any() if card.is_joker else melds[:, card].any():
            helping[card] = unseen[card]
    return list(helping.elements())


def neighbours(card: Card, others: Sequence[Card], unseen: Counter[Card]) -> list[Card]:
    """The other natural cards that make a meld with this one and an unseen natural card."""
    thirds = [third for third in unseen if not third.is_joker]
    naturals = {other for other in others if not other.is_joker} - {card}
    found = find_melds([list({card, *naturals, *thirds})])
    near: set[Card] = set()
    for row in found.cards[found.cards[:, card] & (found.cards.sum(axis=1) == 3)]:
        first, second = set(map(Card, row.nonzero()[0])) - {card}
        near |= {held for held, third in ((first, second), (second, first)) if third in unseen}
    return in_order(near & naturals)


def place_for(card: Card, game: Game) -> Meld | None:
    """A meld to which a natural card could be added, or in which it could replace a joker."""
    melds: Iterable[Meld] = game.table if extends_melds(game) else ()
    return next((meld for meld in melds if card in _takers(meld)), None)


def fits_table(card: Card, game: Game, others: Sequence[Card] = ()) -> bool:
    """Whether a player who has opened could lay a natural card, with some of the other cards."""
    if rearranges(game):
        hands: list[list[Card] | int] = [[card, *others], 1]
        supposed = Game.from_position("robbers", hands, table=game.table, jokers=MAX_JOKERS)
        return card in usable(supposed)
    if place_for(card, game):
        return True
    if not (extends_melds(game) and game.table and others):
        return False
    hands, opened = [[card, *others], 1, 1, 1], [True] * 4
    return _comes_to_lay(
        Game.from_position("american", hands, table=game.table, opened=opened, has_drawn=True), card
    )


def _comes_to_lay(start: Game, card: Card) -> bool:
    """Whether the card can be laid after swaps, and after additions in its suit."""
    waiting, known = [start], set()
    while waiting:
        game = waiting.pop()
        if card in usable(game):
            return True
        for action in legal_of_kind(game, "add", "swap", "onto"):
            if action.kind != "add" or action.stands_for[0] // RANKS == card // RANKS:
                after = after_actions(game, [action.name])
                if (seen := after.observation().tobytes()) not in known:
                    known.add(seen)
                    waiting.append(after)
    return False


@functools.cache
def _takers(meld: Meld) -> frozenset[int]:
    alone = Game.from_position("american", [1] * 4, table=[meld])
    seen = spec("american").view(alone.observation())
    return frozenset(np.flatnonzero(seen["addable"] | seen["swappable"]).tolist())
