"""Cards and their notation: rank then suit, as in `9C` and `TH`, and `JK` for a joker."""

import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

from rummy_env._util.files import printable
from rummy_env.kernels.bitboards import CARDS, JOKER, RANKS
from rummy_env.kernels.deck import TWO_DECKS, Deck
from rummy_env.kernels.jit import each

__all__ = ["Card", "parse_cards"]

RANK_NAMES = "A23456789TJQK"
SUIT_NAMES = "CDHS"
CARD_NAMES = (*(rank + suit for suit in SUIT_NAMES for rank in RANK_NAMES), "JK")
MAX_TEXT = 4000

_SPELLINGS = str.maketrans("♣♧♦♢♥♡♠♤", "CCDDHHSS", "\ufe0e\ufe0f\ufeff\u200b")
_SEPARATORS = str.maketrans(dict.fromkeys(",;|[](){}\"'", " "))


class Card(int):
    """A card, which is also its index in observations: `13 * suit + rank`, and 52 for a joker."""

    __slots__ = ()

    def __new__(cls, index: int) -> Self:
        if not 0 <= operator.index(index) < CARDS:
            raise ValueError(f"a card's index is 0 to {JOKER}, not {printable(index, 40)}")
        return super().__new__(cls, index)

    @staticmethod
    def parse(text: str) -> "Card":
        """Read one card. Letter case, `10` for `T` and suit symbols are all accepted."""
        cards = parse_cards(text)
        if len(cards) != 1:
            raise ValueError(f"expected one card, not '{printable(text)}'")
        return cards[0]

    @property
    def is_joker(self) -> bool:
        return self == JOKER

    @property
    def rank(self) -> int | None:
        """From 0 for an ace to 12 for a king. It is None for a joker."""
        return None if self == JOKER else self % RANKS

    @property
    def suit(self) -> int | None:
        """From 0 to 3 for clubs, diamonds, hearts and spades. It is None for a joker."""
        return None if self == JOKER else self // RANKS

    def __bool__(self) -> bool:
        return True  # The ace of clubs is a card like any other, although its index is 0.

    def __str__(self) -> str:
        return CARD_NAMES[self]

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __repr__(self) -> str:
        return f"<Card {self}>"


ALL_CARDS = tuple(Card(index) for index in range(CARDS))
_BY_NAME = dict(zip(CARD_NAMES, ALL_CARDS, strict=True))

Cards = str | Iterable[str | int]


class _Respelled(str):
    """A word that names no card, with the text that it came from."""

    text: str


def words(text: str) -> list[str]:
    """The words of typed text, in the standard spelling of cards."""
    if len(text) > MAX_TEXT:
        raise ValueError(f"the text is longer than the limit of {MAX_TEXT:,} characters")
    found = _respell(text)
    for place, word in enumerate(found):
        if word not in _BY_NAME:
            found[place] = respelled = _Respelled(word)
            respelled.text = text
    return found


def as_typed(word: str) -> str:
    """A word from `words` as the user wrote it, if it names no card."""
    pieces = word.text.translate(_SEPARATORS).split() if isinstance(word, _Respelled) else []
    return next((piece for piece in pieces if _respell(piece) == [word]), str(word))


def _respell(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SPELLINGS)
    text = text.upper().translate(_SEPARATORS).replace("10", "T").replace("JOKER", "JK")
    return (re.sub(r"\s*=\s*", "=", text) if "=" in text else text).split()


def card_named(word: str) -> Card:
    """The card of one word from `words`. What a joker is said to stand for is left aside."""
    card = _BY_NAME.get(word)
    if card is not None:
        return card
    if word.startswith("JK=") and word[3:] in CARD_NAMES[:JOKER]:
        return ALL_CARDS[JOKER]
    typed = as_typed(word)
    raise ValueError(
        f"'{printable(typed, 20)}' is not a card{foreign_letter(typed)}: write a rank "
        "(A 2 3 4 5 6 7 8 9 T J Q K) and then a suit (C D H S), or JK for a joker"
    )


def foreign_letter(text: str) -> str:
    """A clause for a refusal, if the text has a letter that may only look Latin.

    Such letters are not translated: the Cyrillic one that looks like a T stands for an ace.
    """
    for letter in filter(str.isalpha, unicodedata.normalize("NFKC", text)):
        alphabet = unicodedata.name(letter, "LATIN").split()[0].title()
        if alphabet != "Latin":
            return f", since its {letter} is a {alphabet} letter and not a Latin one"
    return ""


def parse_cards(cards: Cards) -> list[Card]:
    """Read cards from text such as `"9C 10h JK"`, or from a list of texts, cards or indices."""
    if isinstance(cards, str):
        return [card_named(word) for word in words(cards)]
    if isinstance(cards, bytes | dict) or not isinstance(cards, Iterable):
        raise ValueError(f"expected cards, such as '9C TH JK', not {printable(repr(cards), 40)}")
    parsed: list[Card] = []
    for item in cards:
        if isinstance(item, str):
            parsed += parse_cards(item)
        elif hasattr(item, "__index__") and not isinstance(item, bool):
            parsed.append(Card(item))
        else:
            raise ValueError(f"{printable(repr(item), 40)} is not a card")
        if len(parsed) > MAX_TEXT:
            raise ValueError(f"there are more cards than the limit of {MAX_TEXT:,}")
    return parsed


def cards_text(cards: Iterable[int]) -> str:
    return " ".join(CARD_NAMES[card] for card in cards)


def cards_on(board: int) -> list[Card]:
    """The cards of a board, in order."""
    return [ALL_CARDS[bit] for bit in each(board)]


def cards_in(once: int, twice: int, jokers: int) -> list[Card]:
    """The cards of a bag, in order."""
    return sorted(cards_on(once) + cards_on(twice)) + [ALL_CARDS[JOKER]] * jokers


def bag_of(cards: Iterable[int]) -> tuple[int, int, int]:
    """The bag that holds these cards, of which no natural one may come three times."""
    once = twice = jokers = 0
    for card in cards:
        if card == JOKER:
            jokers += 1
        else:
            twice |= once & 1 << card
            once |= 1 << card
    return once, twice, jokers


def check_copies(cards: Iterable[int], jokers: int, deck: Deck = TWO_DECKS) -> None:
    """Refuse cards that the deck and `jokers` jokers do not hold."""
    most = deck.counts(jokers)
    left = most.tolist()
    for card in cards:
        left[card] -= 1
        if left[card] < 0 and not most[card]:
            raise ValueError(f"the game's deck has no {CARD_NAMES[card]}")
        if left[card] < 0:
            raise ValueError(f"too many copies of {CARD_NAMES[card]}: the game has {most[card]}")


def missing_from(hand: Any, cards: Iterable[int]) -> str:
    """The message that the bag lacks one of the cards, if it does."""
    missing = Counter(cards) - Counter(cards_in(hand.once, hand.twice, hand.jokers))
    return f"the hand lacks {cards_text(missing.elements())}" if missing else ""
