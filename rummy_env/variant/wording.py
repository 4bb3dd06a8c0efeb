"""How a game is explained and typed. Nothing here decides what is legal or who wins."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from rummy_env.cards import Card, cards_on, cards_text
from rummy_env.kernels.bitboards import DECK
from rummy_env.kernels.deck import Deck
from rummy_env.kernels.jit import Struct

Hands = Sequence[Sequence[Card]]


class Wording:
    """A game's texts, for people and language models. Every part has a default."""

    examples: ClassVar[str] = "a name from spec(...).action_names"
    """A few example actions, for the error message about an unknown action."""
    verbs: ClassVar[Mapping[str, str]] = {}
    """The words that begin a typed move, and the kind of action that each means.

    By default, each kind of action is typed as itself.
    """
    melds: ClassVar[str] = """\
A set is 3 or 4 cards of one rank in different suits. A run is 3 or more consecutive cards of one \
suit, and may pass the king: Q K A 2. Sets and runs are melds. A joker stands for any card.
In a meld, 2 to 10 count their face value, J Q K 10, and an ace 11 beside a king, otherwise 1."""
    """The explanation of what a meld is."""

    def cards(self, deck: Deck, jokers: int) -> str:
        """How cards are written, and which of them the game has."""
        written = "A card is a rank (A 2 3 4 5 6 7 8 9 T J Q K) and a suit (C D H S)"
        written += "; JK is a joker, and JK=7S one that stands for 7S" * bool(jokers)
        boards = {"is one copy": deck.once & ~deck.twice, "are two copies": deck.twice}
        copies = (
            f"There {count} of each {'card' if board == DECK else f'of {_listed(board)}'}."
            for count, board in boards.items()
            if board
        )
        return " ".join([f"{written}.", *copies])

    def help(self, options: Mapping[str, Any]) -> str:
        """How a turn is typed."""
        return f"Type a move: {self.examples}."

    def explain(self, options: Mapping[str, Any]) -> str:
        """The rules, for a player who knows what melds are and takes one action at a time."""
        return self.help(options)

    def guide(self, options: Mapping[str, Any]) -> str:
        """The rules for a person, who may make several actions at once."""
        return self.explain(options)

    def penalty(self, cards: Sequence[Card]) -> int:
        """The points that these cards would cost a loser, for hints."""
        return 0

    def why_score(self, seat: int, hands: Hands, winners: Sequence[int], rummy: bool) -> str:
        """Explain a seat's score in a finished game, as words that follow the seat's name."""
        return ""

    def remarks(self, seen: Mapping[str, Any]) -> list[str]:
        """Lines that say what an observation's fields hold beyond hands, piles and melds."""
        return []

    def spelled(self, verb: str, rest: list[str]) -> list[str]:
        """The words after the verb of a typed action, in their standard form."""
        return rest

    def why_illegal(self, game: Struct, action: int, loose: list[Card]) -> str:
        """Explain why an action is illegal. This has no effect on the mask."""
        return "the rules do not allow it now"


def _listed(board: int) -> str:
    return cards_text(cards_on(board))
