"""How the moves of Robbers' Rummy are typed."""

from collections.abc import Mapping
from typing import Any

from rummy_env.cards import card_named

EXAMPLES = "play 9C, draw, end, take or discard 9C"
_TYPED = "draw", "take", "play", "meld", "add", "discard", "end"
VERBS = {verb: "play" if verb in ("meld", "add") else verb for verb in _TYPED}


def how_to_type(options: Mapping[str, Any]) -> str:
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


def spelled(verb: str, rest: list[str]) -> list[str]:
    names_a_card = verb in ("PLAY", "DISCARD", "ADD", "SWAP") and len(rest) == 1
    return [str(card_named(rest[0]))] if names_a_card else rest
