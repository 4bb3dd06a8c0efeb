"""How the moves of Double Rummy are typed."""

from collections.abc import Mapping
from typing import Any

from rummy_env.cards import as_typed, card_named
from rummy_env.melds import Meld

EXAMPLES = "draw, take, meld 5S 6S 7S, add 8S, add JK=8S, swap 9C or discard 9C"
VERBS = {verb: verb for verb in ("draw", "take", "meld", "add", "swap", "discard", "onto")}


def how_to_type(options: Mapping[str, Any]) -> str:
    return f"""\
A turn: draw or take, lay cards if you can, then discard.
  draw                   the top of the stock
  take                   the top discard
  meld 5S 6S JK=7S 8S    a new set or run; open with {options["opening_points"]} points in one turn
  add 9S TS              onto melds; a joker is JK=9S on a run, JK=9 on a set
  swap 7S                your card for the joker that stands for it
  discard 9C             ends your turn"""


def spelled(verb: str, rest: list[str]) -> list[str]:
    if verb == "MELD":
        meld = Meld.parse(" ".join(map(as_typed, rest)))
        if len(meld) > 3 or all(card.is_joker for card in meld.cards):
            raise ValueError(
                f"'meld {meld}' is not one action: lay three cards, two of them jokers at most, "
                "then add the others"
            )
        return str(meld).split()
    if verb not in ("PLAY", "DISCARD", "ADD", "SWAP") or len(rest) != 1:
        return rest
    card = card_named(rest[0])
    if verb == "ADD":
        raise ValueError("say what the joker stands for: add JK=8S to a run, add JK=9 to a set")
    return [str(card)]
