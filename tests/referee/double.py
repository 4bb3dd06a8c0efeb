"""Double Rummy: every way to play a turn once its card has been drawn or taken."""

from collections import Counter

from .melds import ABOVE, BELOW, JOKER, SUITS, Meld, all_melds, group, set_of, value, without


class TooLarge(Exception):
    """The turn passes through more positions than the caller is willing to list."""


def additions(meld, hand):
    """Rule 4: (card, longer meld) for either end of a run or a free place in a set."""
    ranks, suit, cards = meld
    if suit and len(cards) < 13:
        low, high = BELOW[ranks[0]], ABOVE[ranks[-1]]
        for card in (low + suit, JOKER):
            if card in hand:
                yield card, Meld(low + ranks, suit, (card, *cards))
        for card in (high + suit, JOKER):
            if card in hand:
                yield card, Meld(ranks + high, suit, (*cards, card))
    elif not suit and len(cards) < 4:
        for card in [*lacking(meld), JOKER]:
            if card in hand:
                yield card, set_of(ranks[0], (*cards, card))


def swaps(meld, hand):
    """Rule 4: (card, meld with that card in a joker's place)."""
    ranks, suit, cards = meld
    if JOKER not in cards:
        return
    if suit:
        for place, rank in enumerate(ranks):
            if cards[place] == JOKER and (card := rank + suit) in hand:
                yield card, Meld(ranks, suit, (*cards[:place], card, *cards[place + 1 :]))
    else:
        for card in lacking(meld):
            if card in hand:
                yield card, set_of(ranks[0], (*without(cards, [JOKER]), card))


def lacking(meld):
    return [card for suit in SUITS if (card := meld.ranks[0] + suit) not in meld.cards]


def new_melds(hand, table):
    for meld in all_melds(hand):
        yield without(hand, meld.cards), group((*table, meld))


def plays_without_swaps(hand, table):
    yield from new_melds(hand, table)
    for meld in table:
        for card, longer in additions(meld, hand):
            yield without(hand, [card]), group((*without(table, [meld]), longer))


def plays(hand, table):
    yield from plays_without_swaps(hand, table)
    for meld in table:
        for card, changed in swaps(meld, hand):
            yield group((*without(hand, [card]), JOKER)), group((*without(table, [meld]), changed))


def reachable(starts, moves, limit):
    seen = set(starts)
    waiting = list(seen)
    while waiting:
        for position in moves(*waiting.pop()):
            if position not in seen:
                seen.add(position)
                waiting.append(position)
        if len(seen) > limit:
            raise TooLarge
    return seen


def opening_value(melds, single_meld):
    """Rule 3."""
    values = [value(meld) for meld in melds]
    return max(values) if single_meld else sum(values)


def could_go_out(hand, table):
    """False only if two cards fit nowhere, even with the whole hand to help each of them."""

    def extended(rest, meld):
        return [(without(rest, [card]), longer) for card, longer in additions(meld, rest)]

    placed = {card for meld in all_melds(hand) for card in meld.cards}
    for meld in table:
        for rest, _ in reachable([(hand, meld)], extended, float("inf")):
            placed.update(Counter(hand) - Counter(rest) if rest != hand else ())
    return sum(card not in placed for card in hand) <= 1


def allowed_discards(hand, taken):
    """Rule 2."""
    return frozenset(hand) - {taken} or frozenset(hand)


def outline(table):
    """The table, less what no later move can depend on.

    That is where a run of 13 begins, and which of two runs holds the joker for a given card.
    """
    parts = []
    for ranks, suit, cards in table:
        if not suit:
            parts.append(" ".join(cards))
            continue
        parts.append(f"{ranks if len(ranks) < 13 else 'all'} of {suit}")
        if JOKER in cards:
            parts += [f"JK={r}{suit}" for r, c in zip(ranks, cards, strict=True) if c == JOKER]
    return group(parts)


def turn_results(hand, table, *, opened, taken, points, single_meld, limit):
    """{(hand, outline of the table): allowed discards} wherever the table play may stop."""
    start = (hand, group(table))
    if opened:
        stops = reachable([start], plays, limit)
    else:
        openings = [
            (rest, group((*table, *melds)))
            for rest, melds in reachable([(hand, ())], new_melds, limit)
            if melds and opening_value(melds, single_meld) >= points
        ]
        stops = {start} | reachable(openings, plays, limit)
        if could_go_out(hand, table):  # Rule 6: no points are needed, and no swap is allowed.
            tries = reachable([start], plays_without_swaps, limit)
            stops |= {(rest, melds) for rest, melds in tries if len(rest) <= 1}
    return {(rest, outline(melds)): allowed_discards(rest, taken) for rest, melds in stops}
