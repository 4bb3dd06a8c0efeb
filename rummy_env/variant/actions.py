"""An action declares its kind and its cards, so that no other code has to parse its name."""

from collections.abc import Iterable
from typing import NamedTuple

from rummy_env.cards import CARD_NAMES


class Action(NamedTuple):
    """One action of a game. `spec(variant).actions` lists them all, in the order of the mask."""

    name: str
    """What people type and records store, such as `"meld 5S 6S JK=7S"`."""
    kind: str
    """The first word of the name: `"draw"`, `"take"`, `"meld"`, `"discard"` and so on."""
    cards: tuple[int, ...] = ()
    """The indices of the cards that it takes from the hand, with 52 for each joker."""
    stands_for: tuple[int, ...] = ()
    """The meaning of each of `cards`.

    A natural card stands for itself, and a joker without a fixed meaning for 52. A joker that is
    added to a set stands for the club of that rank.
    """

    @classmethod
    def of(cls, kind: str, *cards: int, stands_for: tuple[int, ...] | None = None) -> "Action":
        """The action that is named by its kind and its cards: `Action.of("discard", 8)`."""
        cards = tuple(map(int, cards))
        meant = cards if stands_for is None else stands_for
        words = ("JK=" * (a != b) + CARD_NAMES[b] for a, b in zip(cards, meant, strict=True))
        return cls(" ".join([kind, *words]), kind, cards, meant)

    @classmethod
    def for_each(cls, kind: str, cards: Iterable[int]) -> list["Action"]:
        """One action of this kind for each of the cards."""
        return [cls.of(kind, card) for card in cards]

    @property
    def is_named_by_cards(self) -> bool:
        """Whether the action's kind and cards are enough to identify it."""
        return self.name.count(" ") == len(self.cards) > 0
