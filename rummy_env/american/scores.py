"""The scores of Double Rummy in words."""

from collections.abc import Sequence

from rummy_env.american.moves import JOKER_PENALTY
from rummy_env.cards import Card
from rummy_env.kernels.bitboards import high_value


def penalty(cards: Sequence[Card]) -> int:
    return sum(JOKER_PENALTY if card.is_joker else int(high_value(1 << card)) for card in cards)


def why_score(hand: Sequence[Card], winners: int, won: bool, rummy: bool) -> str:
    if won:
        return f"went out{' with a rummy' * rummy}, and gets what the others lose"
    points = " + ".join(str(penalty([card])) for card in hand)
    total = f" = {penalty(hand)}" * (len(hand) > 1)
    return f"is left with {points}{total} points" + ", doubled by the rummy" * rummy
