"""Robbers' positions as the search for slow inputs sees them, and the calls that it times."""

import contextlib
import functools
import json
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import rummy_agents
from rummy_env import Card, Game, best_play

KINDS = ("mask", "opening", "best_play", "best opening", "arranging", "agents")
KNOWN = Path(__file__).with_name("hard_cases.jsonl")

_NAMES = [str(Card(index)) for index in range(53)]
_PACK = Counter(_NAMES[:52] * 2 + ["JK"] * 6)
_OTHER_CARDS = 3  # A rival's hand, a stock and a top discard.

Watch = Callable[[Callable[[], Any]], Any]
"""Makes a call, measures it, and returns its result."""


@dataclass(frozen=True)
class Case:
    kind: str
    table: tuple[str, ...] = ()  # Melds.
    hand: str = ""
    points: int = 0
    plays: int = 0  # How many cards are then laid: each time, the first of the hand that can be.
    top: str = ""  # The top discard, under the discard rule.

    def unused(self) -> Counter[str] | None:
        """The rest of the pack, or None if the case needs more cards than there are."""
        used = Counter(" ".join([*self.table, self.hand, self.top]).split())
        return _PACK - used if used <= _PACK and used.total() + _OTHER_CARDS <= 110 else None

    def line(self) -> str:
        return json.dumps(asdict(self))


def known_cases() -> list[Case]:
    rows = map(json.loads, KNOWN.read_text("utf-8").splitlines())
    return [Case(**row | {"table": tuple(row["table"])}) for row in rows]


def _random_meld(rng: random.Random) -> str:
    suit, rank = rng.randrange(4), rng.randrange(13)
    if rng.random() < 0.4:
        cards = [13 * other + rank for other in rng.sample(range(4), rng.choice([3, 3, 4]))]
    else:
        cards = [13 * suit + (rank + step) % 13 for step in range(rng.choice([3, 3, 3, 4, 5]))]
    if rng.random() < 0.2:
        cards[rng.randrange(len(cards))] = 52
    return " ".join(_NAMES[card] for card in cards)


def _changed(case: Case, rng: random.Random) -> Case:
    hand, table, card = case.hand.split(), list(case.table), rng.choice([*_NAMES, "JK", "JK"])
    meld, place = rng.randrange(len(table) + 1), rng.randrange(len(hand) + 1)
    match rng.randrange(12):
        case 0 | 1 | 2:
            hand.insert(place, card)
        case 3 | 4:
            del hand[place : place + 1]
        case 5:
            hand[place : place + 1] = [card]
        case 6 | 7:
            table[meld : meld + rng.randrange(2)] = [_random_meld(rng)]
        case 8:
            hand += " ".join(table[meld : meld + 1]).split() * rng.randrange(2)
            del table[meld : meld + 1]
        case 9 if "opening" in case.kind or case.kind == "agents":
            points = case.points + rng.choice([-10, -1, 1, 1, 10])
            return replace(case, points=min(max(points, 0), 100))
        case 10:
            return replace(case, plays=rng.randrange(9))
        case 11:
            return replace(case, top=rng.choice(["", "", card]))
    return replace(case, table=tuple(table), hand=" ".join(hand))


def mutated(case: Case, rng: random.Random) -> Case:
    """A case nearby: other cards, melds or options."""
    while True:
        other = case
        for _ in range(rng.choice([1, 1, 2, 3])):
            other = _changed(other, rng)
        if other != case and other.hand and other.unused() is not None:
            return other


def random_case(kind: str, rng: random.Random) -> Case:
    points = rng.choice([40, 70, 100, 100]) * ("opening" in kind)
    case = Case(kind, points=points, plays=rng.randrange(5))
    for _ in range(rng.randrange(20)):
        more = replace(case, table=(*case.table, _random_meld(rng)))
        case = case if more.unused() is None else more
    rest = sorted((case.unused() or Counter()).elements())
    size = rng.randint(5, max(62 - (110 - len(rest)), 15))
    return replace(case, hand=" ".join(rng.sample(rest, size)))


@functools.cache
def _agents() -> list[Any]:
    return [rummy_agents.make(name, "robbers") for name in ("heuristic", "ppo", "selfplay")]


def positions(case: Case, watch: Watch) -> Iterator[Game]:
    """The game at each decision of the case."""
    hands = [case.hand, min(case.unused() or ())]
    options: dict[str, Any] = {"jokers": 6, "opening_points": case.points}
    options |= {"discard_pile": bool(case.top), "discards": case.top, "opened": [False, False]}
    game = watch(lambda: Game.from_position("robbers", hands, table=case.table, **options))
    yield game
    wanted = ["take", *(f"play {card}" for card in case.hand.split()), "draw"]
    for _ in range(case.plays):
        mask = game.action_mask()
        move = next((name for name in wanted if mask[game.action_index(name)]), None)
        if move is None:
            return
        watch(functools.partial(game.step, move))
        if not game.is_over:
            yield game


def make_calls(case: Case, watch: Watch) -> None:
    """Make every call of the case's kind through `watch`."""
    table = " ".join(case.table)
    if case.kind.startswith("best"):
        watch(lambda: best_play(table, case.hand, opening_points=case.points))
        return
    if case.kind == "arranging":
        with contextlib.suppress(ValueError):  # The cards may fit no arrangement.
            watch(lambda: best_play(f"{table} {case.hand}", ""))
    timed = case.kind in ("mask", "opening")
    for game in positions(case, watch if timed else lambda call: call()):
        if case.kind == "arranging":
            watch(functools.partial(getattr, game, "table"))
        for agent in _agents() if case.kind == "agents" else ():
            watch(functools.partial(agent.act, game.observation(), game.action_mask()))
