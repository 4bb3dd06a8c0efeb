"""How Robbers' Rummy is explained and typed."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from rummy_env.cards import card_named, cards_text
from rummy_env.robbers.refusals import why_illegal
from rummy_env.variant import Wording
from rummy_env.variant.restoring import listed
from rummy_env.variant.wording import Hands

_TYPED = "draw", "take", "play", "meld", "add", "discard", "end"


class RobbersWording(Wording):
    examples = "play 9C, draw, end, take or discard 9C"
    verbs: ClassVar[Mapping[str, str]] = {
        verb: "play" if verb in ("meld", "add") else verb for verb in _TYPED
    }
    why_illegal = staticmethod(why_illegal)

    def help(self, options: Mapping[str, Any]) -> str:
        if options["discard_pile"]:
            return """\
A turn: draw or take, lay cards if you can, then discard.
  draw                   the top of the stock
  take                   lay the top discard; it never enters your hand
  play 5C 6H 9D          lay cards; all on the table must end up in melds
  discard 9C             ends your turn"""
        return """\
A turn: lay cards, draw one, or both. The table is rearranged for you.
  play 5C 6H 9D          lay cards; all on the table must end up in melds
  draw                   once a turn, and a must if you lay nothing
  end                    ends your turn"""

    def spelled(self, verb: str, rest: list[str]) -> list[str]:
        names_a_card = verb in ("PLAY", "DISCARD", "ADD", "SWAP") and len(rest) == 1
        return [str(card_named(rest[0]))] if names_a_card else rest

    def explain(self, options: Mapping[str, Any]) -> str:
        laying = f"""\
The game has two decks and {options["jokers"]} jokers. The first player with an empty hand wins. \
Each loser scores minus the number of cards in hand, and the winners share the sum.
"play" moves one card from your hand to the table, and you may play several in a row. The whole \
table is rearranged for you, jokers too. When you stop, every card on it must lie in a meld."""
        if points := options["opening_points"]:
            laying += (
                f"\nTo open, the cards of your first laying must be worth {points} points or more."
            )
        if options["discard_pile"]:
            return f"""{laying}
A turn begins with "draw", from the stock, or "take", which lays the top discard on the table. \
Then play cards if you wish, and "discard" one to end the turn. An empty stock is refilled by \
shuffling the discards."""
        return f"""{laying}
In a turn you may play cards, "draw" once, play more cards, and then "end". If you play nothing, \
you must draw. Once the stock is empty you may pass with "end", and when all have passed in \
succession, the fewest cards win."""

    def remarks(self, seen: Mapping[str, Any]) -> list[str]:
        lines = (
            [f"In this laying: {cards_text(listed(seen['laid']))}"] if seen["laid"].any() else []
        )
        return lines + [f"Passes in succession: {seen['passes']}"] * bool(seen["passes"])

    def why_score(self, seat: int, hands: Hands, winners: Sequence[int], rummy: bool) -> str:
        if seat not in winners:
            return "loses a point for each card left"
        if len(winners) == len(hands):
            return "held as many cards as the others when all had passed, so nobody scores"
        how = "held the fewest cards when all had passed" if hands[seat] else "went out"
        return f"{how}, and {'gets' if len(winners) == 1 else 'shares'} what the others lose"
