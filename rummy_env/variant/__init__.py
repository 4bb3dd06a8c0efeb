"""What a game must provide, and the registry of games by versioned id."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rummy_env._util.checks import suggestion, whole_number
from rummy_env._util.files import printable
from rummy_env.cards import Card
from rummy_env.kernels.bitboards import CARDS, NATURALS
from rummy_env.kernels.deck import TWO_DECKS, Deck
from rummy_env.kernels.dispatch import Kernels
from rummy_env.kernels.jit import Array, Struct
from rummy_env.kernels.layout import Field, Group
from rummy_env.melds import Meld
from rummy_env.variant.actions import Action
from rummy_env.variant.wording import Wording

__all__ = [
    "Action",
    "Deck",
    "Field",
    "Group",
    "Kernels",
    "Option",
    "Past",
    "Variant",
    "Wording",
    "find_variant",
]

Table = tuple[list[Meld], list[Card]]
"""The melds, and the cards that have been played and lie in no meld yet."""


class Option(NamedTuple):
    """A rule option. It becomes a keyword, a flag, and the record's field of the same name."""

    default: Any
    allowed: range | tuple[Any, ...]
    doc: str


class Past(NamedTuple):
    """What a written position says of the moves that led to it."""

    known: list[list[Card]]
    has_drawn: bool
    taken: Card | None
    passes: int


SWITCH = (False, True)
MAX_ROUNDS = Option(100, range(1, 10_001), "Turns per player after which the game is truncated.")
REWARD = Option("score", ("score", "win"), "What the final reward measures.")


class Variant:
    """One version of one game. A subclass sets the attributes and overrides the methods it needs.

    In the methods, `game` is a numpy record. Read and write its fields by name, as in a kernel.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 0
    title: ClassVar[str]
    options: ClassVar[Mapping[str, Option]]
    """The rule options. They include `players`, `reward` and, if games may not end, `max_rounds`.
    """
    record: ClassVar[np.dtype[Any]]
    """The dtype of the state: `piles.shared_fields`, and in `legal` an int64 per action group."""
    scratch: ClassVar[np.dtype[Any]]
    """The dtype of the kernels' working memory."""
    kernels: ClassVar[Kernels]
    fields: ClassVar[Sequence[Field]]
    """The fields of the observation, beginning with the hand."""
    groups: ClassVar[Sequence[Group]]
    """The actions, in groups."""
    deck: ClassVar[Deck] = TWO_DECKS
    """The cards other than jokers. `kernels.start` deals them with `piles.deal_from`."""
    jokers: ClassVar[int] = 2
    """The number of jokers, unless an option of that name says otherwise."""
    rows_at_once: ClassVar[int] = 8
    """The number of games that can be stepped within half a second, even in the worst case."""
    most_score: ClassVar[int]
    """An upper bound on the absolute value of any score. Only OpenSpiel needs it."""
    most_loss: ClassVar[int]
    """An upper bound on what one seat can lose. A forfeit in a tournament costs that much."""
    most_actions: ClassVar[int | None] = None
    """A bound on the length of a game that has no `max_rounds`, for OpenSpiel and exact solving."""
    perfect_recall: ClassVar[bool] = False
    """Whether an observation holds everything that its seat has seen and done in the game."""
    wording: Wording = Wording()
    """The game's texts: how it is explained and typed, and why a move is refused."""

    @property
    def env_id(self) -> str:
        return f"{self.name}_v{self.version}"

    @property
    def key(self) -> str:
        """The game's name, with its version unless that is 0."""
        return self.env_id if self.version else self.name

    def check_options(self, options: Mapping[str, Any]) -> None:
        """Raise ValueError for option values that are each allowed, but not together."""

    def has_discard_pile(self, options: Mapping[str, Any]) -> bool:
        return True

    def has_opening(self, options: Mapping[str, Any]) -> bool:
        return False

    def read_table(self, groups: list[Any], jokers: int) -> list[Meld]:
        """Parse the melds of the `table` argument of `Game.from_position`."""
        return [Meld.parse(str(group) if isinstance(group, Meld) else group) for group in groups]

    def set_position(self, game: Struct, melds: list[Meld]) -> None:
        """Finish or refuse a position whose hands, piles and openings have been written."""
        raise ValueError(f"{self.key} cannot start from a position")

    def set_past(self, game: Struct, past: Past) -> None:
        """After `set_position`, write or refuse a past that is not empty. `has_drawn` is set."""
        raise ValueError(f"a position of {self.title} takes no known, has_drawn, taken or passes")

    def infer_opened(self, sizes: list[int], melds: list[Meld]) -> list[bool]:
        """Who has opened, if a position with unseen hands does not say."""
        return [bool(melds)] * len(sizes)

    def check_counts(self, game: Struct) -> None:
        """Refuse a position that is playable, but whose numbers of cards no real game has."""

    def table(self, game: Struct, before: Table) -> Table:
        """The melds and loose cards to show. `before` is what was shown at some earlier time."""
        return [], []

    def in_transit(self, game: Struct) -> list[Card]:
        """The cards that the seat to move has played, but the record still counts in its hand."""
        return []

    def known_cards(self, game: Struct, seat: int) -> list[Card]:
        """The cards in a seat's hand that every player knows about."""
        return []

    def forget_hands(self, game: Struct) -> None:
        """Clear what the record remembers about the hands, after they have been dealt again."""

    def planes(self, seen: Array) -> dict[str, Array]:
        """Observations by field name, as 52 counts for each channel of `Spec.planes`."""
        by_card = (field.name for field in self.fields if field.shape in ((NATURALS,), (CARDS,)))
        planes = {name: seen[name][..., :NATURALS] for name in by_card}
        placed: Any = sum(planes[name] for name in ("hand", "table", "discards") if name in planes)
        return planes | {"unseen": self.deck.counts()[:NATURALS] - placed}

    def unobserved_options(self, observed: Mapping[str, Any]) -> dict[str, Any]:
        """Values for options that no observation shows, where the defaults would not do."""
        return {}

    def restore(self, game: Struct, seen: Mapping[str, Any]) -> None:
        """Fill a blank record from an observation's fields. Raise ValueError if that is impossible.

        `restoring.place_cards` does the shared part. The result must be safe for the kernels.
        """
        raise ValueError(f"{self.key} cannot start from an observation")

    def propose_cards(
        self,
        game: Struct,
        held: list[int],
        pool: list[int],
        room: int,
        finishes: Callable[[list[int]], bool],
    ) -> list[int]:
        """Up to `room` cards of the shuffled pool that, with `held`, may finish the mover's turn.

        This is asked only when chance finds none. `finishes` tries some cards.
        """
        return []

    def rummies(self, games: Array) -> Array:
        """For an array of records, whether each was won in a way that doubles the scores."""
        return np.zeros(len(games), bool)


REGISTRY: dict[str, Variant] = {}


def find_variant(name: object) -> Variant:
    """A game by its versioned id, such as `american_v0`, in any case. A bare name means v0."""
    text = name.strip().lower() if isinstance(name, str) else ""
    found = REGISTRY.get(text) or REGISTRY.get(f"{text}_v0")
    if found is None:
        hint = suggestion(name, (variant.key for variant in REGISTRY.values()))
        raise ValueError(f"unknown game '{printable(name, 40)}': {hint}")
    return found


def resolve_variant(name: object) -> str:
    return find_variant(name).key


def game_names() -> str:
    """The registered games, for a message."""
    *others, last = (variant.key for variant in REGISTRY.values())
    return f"{', '.join(others)} or {last}"


def option_names() -> list[str]:
    """The options of all registered games."""
    return list(dict.fromkeys(name for variant in REGISTRY.values() for name in variant.options))


def resolve_options(variant: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Every option of a game, with defaults filled in. A wrong name or value is a ValueError."""
    rules = find_variant(variant)
    resolved = {name: option.default for name, option in rules.options.items()}
    for name, value in options.items():
        if name not in resolved:
            shown = printable(name, 40)
            raise ValueError(f"{rules.key} has no option '{shown}': {suggestion(name, resolved)}")
        resolved[name] = _checked(name, value, rules.options[name])
    rules.check_options(resolved)
    return resolved


def _checked(name: str, value: object, option: Option) -> Any:
    if isinstance(option.allowed, range):
        return whole_number(name, value, option.allowed[0], option.allowed[-1])
    plain = value.item() if isinstance(value, np.generic) else value
    plain = plain.strip().lower() if isinstance(plain, str) else plain
    if type(plain) is not type(option.default) or plain not in option.allowed:
        allowed = " or ".join(map(repr, option.allowed))
        raise ValueError(f"{name} must be {allowed}, not {printable(repr(value), 40)}")
    return plain
