"""`find_melds` lists each meld of a hand once, with the fewest jokers that make it."""

import random
from itertools import combinations

import numpy as np

from referee.melds import JOKER, NATURALS, SUITS, all_melds, full_deck, group, value
from referee.positions import crowded_pool
from rummy_env import find_melds


def meanings(meld):
    """Each group of natural cards that the meld can be read as."""
    if meld.suit:
        return [group(rank + meld.suit for rank in meld.ranks)]
    sets = combinations([meld.ranks[0] + suit for suit in SUITS], len(meld.cards))
    return [cards for cards in sets if set(meld.cards) <= {*cards, JOKER}]


def expected_rows(hand):
    fewest = {}
    for meld in sorted(all_melds(hand), key=lambda meld: -meld.cards.count(JOKER)):
        for cards in meanings(meld):
            fewest[cards] = (cards, meld.cards.count(JOKER), value(meld))
    return sorted(fewest.values())


def test_find_melds_agrees_with_the_referee():
    rng = random.Random(0)
    hands = [(), group("JK JK JK"), group(NATURALS)]
    for _ in range(100):
        for pool in (full_deck(4), crowded_pool(rng, 3)):
            hands.append(group(rng.sample(pool, min(len(pool), rng.randint(1, 20)))))
    counts = np.array([[hand.count(card) for card in (*NATURALS, JOKER)] for hand in hands])
    for found in (find_melds(counts), find_melds([" ".join(hand) for hand in hands])):
        rows = [[] for _ in hands]
        for hand, cards, jokers, worth in zip(
            found.hand, found.cards, found.jokers, found.value, strict=True
        ):
            rows[hand].append((group(NATURALS[i] for i in np.flatnonzero(cards)), jokers, worth))
        assert [sorted(listed) for listed in rows] == [expected_rows(hand) for hand in hands]
