"""A game's legal actions as people think of them. A game is known here only by its actions."""

import functools
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from rummy_env import Card, Game, spec
from rummy_env.render.view import latest_turn
from rummy_env.variant import Action

LAYING = ("meld", "add", "swap", "play")
"""The kinds of action that bring cards from the hand to the table."""

Plan = tuple[int, ...]
"""The mover's actions up to a draw or to the end of the turn, so it needs no hidden card."""


def has_melds(game: Game) -> bool:
    return not _kinds(game.variant).isdisjoint(LAYING)


def extends_melds(game: Game) -> bool:
    """Whether cards are added to one meld at a time, as in Double Rummy."""
    return "add" in _kinds(game.variant)


def rearranges(game: Game) -> bool:
    """Whether cards are laid on the table as a whole, as in Robbers' Rummy."""
    return "play" in _kinds(game.variant)


def has_begun_laying(game: Game) -> bool:
    """Whether the seat to move has brought a card to the table in this turn."""
    actions, seat = spec(game.variant).actions, game.current_player
    kinds = {actions[action].kind for mover, action in latest_turn(game) if mover == seat}
    return not kinds.isdisjoint(LAYING) or ("take" in kinds and rearranges(game))


def legal_of_kind(game: Game, *kinds: str) -> list[Action]:
    actions = spec(game.variant).actions
    return [actions[index] for index in game.legal_actions() if actions[index].kind in kinds]


def legal_cards(game: Game, *kinds: str) -> set[Card]:
    """The cards in the legal actions of these kinds."""
    return {Card(card) for action in legal_of_kind(game, *kinds) for card in action.cards}


def usable(game: Game) -> set[Card]:
    """The cards of the hand that can go to the table now."""
    return legal_cards(game, *LAYING)


def after_actions(game: Game, actions: Iterable[int | str]) -> Game:
    after = game.clone()
    for action in actions:
        after.step(action)
    return after


def choices(game: Game) -> dict[str, Game]:
    """While a card awaits a meld: each meld that it could make, and the game after that."""
    options = {}
    for action in legal_of_kind(game, "onto"):
        after = after_actions(game, [action.name])
        (made,) = Counter(after.table) - Counter(game.table)
        options[str(made)] = after
    return options


def as_said(actions: Iterable[Action]) -> list[str]:
    """The moves that these actions make, as a person would say them: `play 5C 6C 7C`."""
    moves: list[str] = []
    spoken = (action for action in actions if action.kind != "onto")
    for kind, alike in groupby(spoken, key=lambda action: action.kind):
        if kind in ("play", "add"):
            moves.append(kind + "".join(action.name.removeprefix(kind) for action in alike))
        else:
            moves += [action.name for action in alike]
    return moves


@functools.cache
def _kinds(variant: str) -> frozenset[str]:
    return frozenset(action.kind for action in spec(variant).actions)
