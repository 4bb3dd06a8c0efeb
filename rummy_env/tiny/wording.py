"""How Tiny Rummy is explained and typed."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from rummy_env.cards import Card, as_typed, cards_text, check_copies, missing_from, parse_cards
from rummy_env.kernels.bitboards import FACE_VALUES
from rummy_env.kernels.jit import Struct
from rummy_env.tiny.actions import ACTIONS, DECK, MELDS
from rummy_env.tiny.restoring import actions_of, cards_of
from rummy_env.variant import Wording
from rummy_env.variant.wording import Hands


class TinyWording(Wording):
    examples = "draw, take, discard 3C or meld AC 2C 3C"
    verbs: ClassVar[Mapping[str, str]] = {action.kind: action.kind for action in ACTIONS}
    melds = """\
There are nine cards: an ace, a 2 and a 3 each of clubs, diamonds and hearts. An ace is worth 1 \
point, a 2 is worth 2 and a 3 is worth 3. A set is the three cards of one rank, and a run is the \
three cards of one suit. Sets and runs are melds."""

    def help(self, options: Mapping[str, Any]) -> str:
        return """\
A turn: draw or take, then go out or discard.
  draw                   the top of the stock
  take                   the top discard
  meld AC 2C 3C          go out with a set or a run
  discard 3C             ends your turn"""

    def explain(self, options: Mapping[str, Any]) -> str:
        return f"""\
Each player is dealt 2 cards. The game lasts {options["turns"]} turns, of both players together. \
A turn is two moves:
1. "draw" the top of the stock, or "take" the top discard.
2. "discard" a card, but not the one just taken. If your three cards are a set or a run, you may \
instead "meld" them and go out.
A player who goes out scores the points in the other's hand, and the other loses as many. If \
nobody goes out, each scores the points in the other's hand less those in their own."""

    def penalty(self, cards: Sequence[Card]) -> int:
        return int(sum(FACE_VALUES[card] for card in cards))

    def why_score(self, seat: int, hands: Hands, winners: Sequence[int], rummy: bool) -> str:
        hand, other = hands[seat], hands[1 - seat]
        if not hand:
            return "went out, and gets what the other loses"
        points = " + ".join(str(self.penalty([card])) for card in hand)
        held = f"is left with {points} = {self.penalty(hand)} points"
        if not other:
            return f"{held}, and loses them"
        lead = self.penalty(other) - self.penalty(hand)
        if lead == 0:
            return f"{held}, as is the other, so nobody scores"
        outcome = "wins" if lead > 0 else "loses"
        return f"{held} against the other's {self.penalty(other)}, and {outcome} the difference"

    def remarks(self, seen: Mapping[str, Any]) -> list[str]:
        """The history, which a player needs in full."""
        dealt, upcard = (cards_text(cards_of(seen[name])) for name in ("dealt", "upcard"))
        lines = [f"You were dealt {dealt}, and the first discard was {upcard}."]
        names = [ACTIONS[action].name for action in actions_of(seen)]
        for turn in range((len(names) + 1) // 2):
            made = names[2 * turn : 2 * turn + 2]
            made[0] = " ".join([made[0], *map(str, map(Card, cards_of(seen["drawn"][turn])))])
            who = "you" if turn % 2 == seen["seat"] else "the other player"
            lines.append(f"Turn {turn + 1} of {seen['turns']}, {who}: {', '.join(made)}.")
        return lines

    def spelled(self, verb: str, rest: list[str]) -> list[str]:
        if verb not in ("MELD", "DISCARD"):
            return rest
        cards = sorted(parse_cards(" ".join(map(as_typed, rest))))
        check_copies(cards, 0, DECK)
        if verb == "MELD" and sum(1 << card for card in cards) not in MELDS:
            raise ValueError(
                f"'{cards_text(cards)}' is not a meld: a set is the three cards of one rank, "
                "and a run is the three cards of one suit"
            )
        return cards_text(cards).split()

    def why_illegal(self, game: Struct, action: int, loose: list[Card]) -> str:
        if not (cards := ACTIONS[action].cards):
            return "a turn has one draw or take, and it has been made"
        if not game.has_drawn:
            return "a turn begins with draw or take"
        missing = missing_from(game.hands[game.player], cards)
        return missing or "the card just taken from the discards may not be discarded"
