"""Who wins, and what everyone scores."""

from .melds import FACE_VALUES, JOKER

SCORE_SCALES = {"american": 100, "robbers": 50}  # The score that makes a reward of 1.


def penalty(hand):
    """Double Rummy, rule 7."""
    return sum(20 if c == JOKER else 11 if c[0] == "A" else FACE_VALUES[c[0]] for c in hand)


def fewest_cards(hands):
    fewest = min(map(len, hands))
    return tuple(seat for seat, hand in enumerate(hands) if len(hand) == fewest)


def scores(losses, winners):
    """Each loser scores minus their loss, and the winners share the sum."""
    total = sum(loss for seat, loss in enumerate(losses) if seat not in winners)
    return [total / len(winners) if s in winners else -loss for s, loss in enumerate(losses)]


def win_rewards(players, winners):
    losers = players - len(winners)
    if not winners or not losers:
        return [0] * players
    return [1 / len(winners) if seat in winners else -1 / losers for seat in range(players)]
