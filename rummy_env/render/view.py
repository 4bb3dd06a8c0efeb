"""What a picture shows: the part of a game that one seat, or an onlooker, may see."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from rummy_env._util.checks import whole_number
from rummy_env._util.files import printable
from rummy_env.cards import CARD_NAMES, Card
from rummy_env.melds import Meld
from rummy_env.position import Position
from rummy_env.render.changes import newcomers
from rummy_env.spaces import spec
from rummy_env.variant import find_variant


class Recorded(Protocol):
    """What pictures need of a `Record`."""

    @property
    def variant(self) -> str: ...
    @property
    def actions(self) -> Sequence[str]: ...
    @property
    def names(self) -> Sequence[str] | None: ...
    def steps(self) -> Iterator[Position]: ...
    def replay(self) -> Position: ...


@dataclass(frozen=True)
class Shown:
    """A card in a picture. `face` is "9C", "JK", "JK=7S", "JK=9" (in a set) or "back"."""

    face: str
    fresh: bool = False
    chance: float = 0.0
    moved: bool = False  # from one meld to another

    @property
    def marked(self) -> str:
        """The face, with a final "+" if the card has just arrived, or "~" if it has moved."""
        return self.face + "+" * self.fresh + "~" * self.moved


@dataclass(frozen=True)
class Seat:
    label: str
    note: str
    cards: list[Shown]
    active: bool


@dataclass(frozen=True)
class View:
    title: str
    caption: str
    seats: list[Seat]  # in order of play, beginning with the viewer
    melds: list[list[Shown]]
    loose: list[Shown]
    stock: int
    discards: list[Shown] | None  # bottom first; None in a game without the pile
    chances: dict[str, float] = field(default_factory=dict)  # by move, the likeliest first


@dataclass(frozen=True)
class Snapshot:
    """Where the cards lay when a turn began."""

    hands: list[list[Card]]
    table: list[Meld]
    loose: list[Card]

    @classmethod
    def of(cls, game: Position) -> "Snapshot":
        return cls([game.hand(seat) for seat in range(game.players)], game.table, game.loose)


def check_player(game: Position, player: int | None) -> None:
    if player is not None:
        whole_number("the seat", player, 0, game.players - 1)


def seat_label(seat: int, names: Sequence[str] | None) -> str:
    if names is None:
        return f"seat {seat}"
    return f"{printable(unicodedata.normalize('NFC', names[seat]), 24)} ({seat})"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def in_order(hand: Iterable[Card]) -> list[Card]:
    """A hand as a player holds it: by rank within suits of alternating colour, jokers last."""
    return sorted(hand, key=lambda c: (4, 0) if c.is_joker else ("CDSH".index(str(c)[1]), c.rank))


def latest_turn(game: Position) -> list[tuple[int, int]]:
    """The history of the turn in progress or, before its first action, of the last one."""
    history = game._steps
    begin = len(history)
    while begin and history[begin - 1][0] == history[-1][0]:
        begin -= 1
    return list(history[begin:])


def caption(game: Position, names: Sequence[str] | None) -> str:
    moves = latest_turn(game)
    if not moves:
        return ""
    return f"{seat_label(moves[0][0], names)}: {', '.join(game.action_name(a) for _, a in moves)}"


def status(game: Position, names: Sequence[str] | None) -> str:
    if not game.is_over:
        return f"turn {game.turn + 1}, {seat_label(game.current_player, names)} to move"
    if game.truncated:
        return f"stopped after {counted(game.turn, 'turn')}, no winner"
    if len(game.winners) == game.players:
        return "a tie"
    winners = " and ".join(seat_label(seat, names) for seat in game.winners)
    if len(game.winners) > 1:
        return f"the win is shared by {winners}"
    return f"won by {winners}" + " with a rummy" * game.rummy


def seat_note(game: Position, seat: int) -> str:
    note = counted(len(game.hand(seat)), "card")
    if game.is_over:
        score = game.scores[seat]
        return f"{note}, score {score:+.4g}" if score else f"{note}, score 0"
    needs_opening = find_variant(game.variant).has_opening(game.options)
    return note + ", opened" * (needs_opening and game.opened[seat])


def view_of(
    game: Position,
    player: int | None,
    *,
    before: Snapshot | None,
    probabilities: ArrayLike | None = None,
    names: Sequence[str] | None = None,
) -> View:
    """The view of `player`, with whatever has moved since `before` marked."""
    check_player(game, player)
    if names is not None and len(names) != game.players:
        raise ValueError(f"names must list {game.players} players, not {len(names)}")
    chances = {} if probabilities is None else _chances(game, player, probabilities)
    now, rules = Snapshot.of(game), find_variant(game.variant)
    before, has_pile = before or now, rules.has_discard_pile(game.options)
    seats = []
    for offset in range(game.players):
        seat = ((player or 0) + offset) % game.players
        active = seat in game.winners if game.is_over else seat == game.current_player
        if player is None or seat == player or game.is_over:
            cards = _hand(
                now.hands[seat],
                before.hands[seat],
                card_chances(game.variant, chances if active else {}),
            )
        else:
            cards = _hidden_hand(game, seat)
        seats.append(Seat(seat_label(seat, names), seat_note(game, seat), cards, active))
    return View(
        title=f"{rules.title}: {status(game, names)}",
        caption=caption(game, names),
        seats=seats,
        melds=_melds(now, before),
        loose=[Shown(str(card), fresh=True) for card in now.loose],
        stock=len(game.stock),
        discards=_discards(game, chances.get("take", 0.0)) if has_pile else None,
        chances=chances,
    )


def turn_start(game: Position) -> Snapshot | None:
    """The cards before the latest turn, found by replaying; None if the game has no record."""
    earlier = game._rewound(len(game._steps) - len(latest_turn(game)))
    return None if earlier is None else Snapshot.of(earlier)


def moments(steps: Iterable[Position]) -> Iterator[tuple[Position, Snapshot | None]]:
    """Each position of a record, with the cards as they lay before its latest turn."""
    before, mover = None, None
    for game in steps:
        yield game, before
        if game.current_player != mover:
            before, mover = Snapshot.of(game), game.current_player


def _faces(meld: Meld) -> list[str]:
    written = str(meld).split()  # A set begins with a natural card.
    return [f"JK={written[0][0]}" if face == "JK" else face for face in written]


def card_chances(variant: str, chances: dict[str, float]) -> dict[str, float]:
    """For each card, the chance that the next move uses it, given each move's chance by name."""
    spaces, using = spec(variant), dict[str, float]()
    for move, chance in chances.items():
        for face in {CARD_NAMES[card] for card in spaces.actions[spaces.action_index(move)].cards}:
            using[face] = using.get(face, 0.0) + chance
    return using


def _hand(hand: list[Card], earlier: list[Card], using: dict[str, float]) -> list[Shown]:
    gained = Counter(map(str, hand)) - Counter(map(str, earlier))
    return [
        Shown(face, _use(gained, face), using.pop(face, 0.0)) for face in map(str, in_order(hand))
    ]


def _hidden_hand(game: Position, seat: int) -> list[Shown]:
    """Card backs, but for the cards that everybody saw the seat take."""
    hand = Counter(game.hand(seat))
    known = hand & Counter(find_variant(game.variant).known_cards(game._record, seat))
    backs = [Shown("back")] * (hand - known).total()
    return backs + [Shown(str(card)) for card in in_order(known.elements())]


def _melds(now: Snapshot, before: Snapshot) -> list[list[Shown]]:
    """The table, with the cards that are new to it or to their meld marked."""
    old, new = (Counter(str(c) for meld in s.table for c in meld.cards) for s in (before, now))
    gained, melds = new - old, []
    for meld, arrivals in zip(now.table, newcomers(before.table, now.table), strict=True):
        cards = []
        for written, face in zip(str(meld).split(), _faces(meld), strict=True):
            arrived = _use(arrivals, written)
            fresh = arrived and _use(gained, face[:2])
            cards.append(Shown(face, fresh, moved=arrived and not fresh))
        melds.append(cards)
    return melds


def _discards(game: Position, chance: float) -> list[Shown]:
    pile = [Shown(str(card)) for card in reversed(game.discards)]
    if pile:
        last = [game._spec.actions[action].kind for _, action in game._steps[-1:]]
        pile[-1] = Shown(pile[-1].face, last == ["discard"], chance)
    return pile


def _use(supply: Counter[str], face: str) -> bool:
    supply[face] -= 1
    return supply[face] >= 0


def _chances(game: Position, player: int | None, probabilities: ArrayLike) -> dict[str, float]:
    if game.is_over or player not in (None, game.current_player):
        raise ValueError("probabilities can be shown only for the seat to move")
    row = np.asarray(probabilities, dtype=float)
    size = len(game.action_mask())
    if row.shape not in ((size,), (1, size)):
        raise ValueError(f"probabilities must have shape ({size},), not {row.shape}")
    row = row.reshape(size)
    if not np.all((row >= 0) & (row <= 1 + 1e-6)):
        raise ValueError("probabilities must lie between 0 and 1")
    likeliest = sorted(game.legal_actions(), key=lambda action: -row[action])
    return {game.action_name(action): float(row[action]) for action in likeliest}
