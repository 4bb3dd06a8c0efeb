"""How Double Rummy is explained and typed."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from rummy_env.american.moves import JOKER_PENALTY
from rummy_env.american.refusals import why_illegal
from rummy_env.cards import Card, as_typed, card_named
from rummy_env.kernels.bitboards import high_value
from rummy_env.melds import Meld
from rummy_env.variant import Wording
from rummy_env.variant.wording import Hands

_SINGLE_ACTIONS = """\
"meld" lays a new meld of exactly three cards. "add" puts one more card on anybody's meld. "swap" \
gives a card for the joker that stands for it. If a card fits several melds, "onto" then chooses \
one: a set by its suits, a run by its length and by whether it lies below or above the card."""
_WHOLE_MOVES = """\
"meld" lays a new set or run. "add" puts cards on anybody's meld. "swap" gives a card for the \
joker that stands for it. Melds are never split or joined."""


class DoubleRummyWording(Wording):
    examples = "draw, take, meld 5S 6S 7S, add 8S, add JK=8S, swap 9C or discard 9C"
    verbs: ClassVar[Mapping[str, str]] = {
        verb: verb for verb in ("draw", "take", "meld", "add", "swap", "discard", "onto")
    }
    why_illegal = staticmethod(why_illegal)

    def help(self, options: Mapping[str, Any]) -> str:
        return f"""\
A turn: draw or take, lay cards if you can, then discard.
  draw                   the top of the stock
  take                   the top discard
  meld 5S 6S JK=7S 8S    a new set or run; open with {options["opening_points"]} points in one turn
  add 9S TS              onto melds; a joker is JK=9S on a run, JK=9 on a set
  swap 7S                your card for the joker that stands for it
  discard 9C             ends your turn"""

    def spelled(self, verb: str, rest: list[str]) -> list[str]:
        if verb == "MELD":
            meld = Meld.parse(" ".join(map(as_typed, rest)))
            if len(meld) > 3 or all(card.is_joker for card in meld.cards):
                raise ValueError(
                    f"'meld {meld}' is not one action: lay three cards, two of them jokers at "
                    "most, then add the others"
                )
            return str(meld).split()
        if verb not in ("PLAY", "DISCARD", "ADD", "SWAP") or len(rest) != 1:
            return rest
        card = card_named(rest[0])
        if verb == "ADD":
            raise ValueError("say what the joker stands for: add JK=8S to a run, add JK=9 to a set")
        return [str(card)]

    def guide(self, options: Mapping[str, Any]) -> str:
        return self.explain(options, _WHOLE_MOVES)

    def explain(self, options: Mapping[str, Any], laying: str = _SINGLE_ACTIONS) -> str:
        melds = "one meld" if options["single_meld_opening"] else "new melds together"
        return f"""\
Each player is dealt 10 cards, from two decks and 2 jokers. A turn is several moves:
1. "draw" the top of the stock, or "take" the top discard.
2. Lay cards if you wish. {laying}
3. "discard" a card, which ends the turn. It may not be the card just taken, unless you hold \
no other.
To open, you must lay {melds} worth {options["opening_points"]} points or more within one turn. \
Only then may you add to older melds or swap.
The first player with an empty hand wins. Each loser scores minus the cards in hand (ace 11, J Q K \
10, joker 20), and the winner scores the sum. Going out in one turn without having opened before \
is a rummy: it needs no opening points, may add to any meld, and doubles all scores.
An empty stock is refilled by shuffling the discards."""

    def remarks(self, seen: Mapping[str, Any]) -> list[str]:
        lines = [f"Taken this turn: {Card(card)}" for card in seen["taken"].nonzero()[0]]
        if seen["must_go_out"]:
            lines.append("The player on turn has begun a rummy, and must go out in this turn.")
        elif seen["points_laid"]:
            lines.append(
                f"The opening so far: {seen['points_laid']} of {seen['opening_points']} points"
            )
        return lines

    def penalty(self, cards: Sequence[Card]) -> int:
        return sum(JOKER_PENALTY if card.is_joker else int(high_value(1 << card)) for card in cards)

    def why_score(self, seat: int, hands: Hands, winners: Sequence[int], rummy: bool) -> str:
        if seat in winners:
            return f"went out{' with a rummy' * rummy}, and gets what the others lose"
        hand = hands[seat]
        points = " + ".join(str(self.penalty([card])) for card in hand)
        total = f" = {self.penalty(hand)}" * (len(hand) > 1)
        return f"is left with {points}{total} points" + ", doubled by the rummy" * rummy
