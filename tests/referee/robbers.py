"""Robbers' Rummy by trying every arrangement: only for small tables and hands."""

from functools import lru_cache
from itertools import combinations

from .melds import JOKER, all_melds, group, place_values, without


def ownerships(places, table, laid):
    """Each way to fill the places with table cards and laid cards: (what is left, points won)."""
    if not places:
        yield table, laid, 0
        return
    (card, worth), others = places[0], places[1:]
    if card in laid:
        for table_left, laid_left, won in ownerships(others, table, without(laid, [card])):
            yield table_left, laid_left, won + worth
    if card in table:
        yield from ownerships(others, without(table, [card]), laid)


@lru_cache(maxsize=200_000)
def can_lay(table, laid, points=0):
    """Rules 2 and 6: all the cards lie in melds, the laid ones worth `points` or more."""
    cards = group(table + laid)
    if points <= 0 and laid:
        return can_lay(cards, ())
    if points > 11 * len(laid):
        return False
    if not cards:
        return True
    first = next((card for card in cards if card != JOKER), JOKER)
    for meld in all_melds(cards):
        if first in meld.cards:
            places = list(zip(meld.cards, place_values(meld.ranks), strict=True))
            for table_left, laid_left, won in ownerships(places, table, laid):
                if can_lay(table_left, laid_left, max(points - won, 0)):
                    return True
    return False


def parts_of(hand):
    return sorted({part for size in range(len(hand) + 1) for part in combinations(hand, size)})


def layings(table, hand, points):
    """Every group of cards that may be laid, and the empty one."""
    return [part for part in parts_of(hand) if not part or can_lay(table, part, points)]


def turn_results(table, hand, *, points, next_card, top_discard, discard_pile):
    """Every turn, as (cards laid first, "draw" or "take" or "", cards laid then, last move).

    `points` is what the player still needs to open. `next_card` is None if nobody can draw. The
    last move is "" for a turn that ends with the hand laid out.
    """
    if discard_pile:
        return german_turns(table, hand, points, next_card, top_discard)
    results = set()
    for first in layings(table, hand, points):  # Rule 3
        rest = without(hand, first)
        if first or next_card is None:
            results.add((first, "", (), "end" if rest else ""))
        if rest and next_card:
            rest = group((*rest, next_card))
            for second in layings(group(table + first), rest, 0 if first else points):
                results.add((first, "draw", second, "end" if without(rest, second) else ""))
    return results


def german_turns(table, hand, points, next_card, top_discard):
    """Rule 7."""
    stops = []
    if next_card:
        drawn = group((*hand, next_card))
        stops += [("draw", laid, without(drawn, laid)) for laid in layings(table, drawn, points)]
    if top_discard:
        stops += [
            ("take", laid, without(hand, laid))
            for laid in parts_of(hand)
            if can_lay(table, group((*laid, top_discard)), points)
        ]
    return {
        ((), source, laid, last)
        for source, laid, rest in stops
        for last in [f"discard {card}" for card in rest] or [""]
    }


def laying_value(melds, laid):
    """Rule 6 for one arrangement: of identical cards, the player's are the better placed."""
    places = [p for meld in melds for p in zip(place_values(meld.ranks), meld.cards, strict=True)]
    unplaced, total = list(laid), 0
    for worth, card in sorted(places, reverse=True):
        if card in unplaced:
            unplaced.remove(card)
            total += worth
    return total
