"""A whole game of Tiny Rummy from a seat's observation, by replaying the history in it."""

import numpy as np

from rummy_env.cards import bag_of
from rummy_env.kernels.jit import Array, Struct
from rummy_env.tiny import moves
from rummy_env.tiny.actions import ACTIONS, CARDS, DISCARD, DRAW, FIRST_ACTION, GROUP_OF
from rummy_env.variant.restoring import Seen, expect


def cards_of(flags: Array) -> list[int]:
    """The cards of one of the observation's fields of nine flags."""
    return list(CARDS[flags != 0].tolist())


def actions_of(seen: Seen) -> list[int]:
    """Every action of the game so far."""
    actions: list[int] = []
    for source, discarded in zip(seen["source"], seen["discarded"], strict=True):
        actions += [*np.flatnonzero(source), *FIRST_ACTION[DISCARD] + np.flatnonzero(discarded)]
    melded = tuple(cards_of(seen["melded"]))
    melds = [n for n, action in enumerate(ACTIONS) if len(melded) > 1 and action.cards == melded]
    return [*map(int, actions), *melds]


def restore(game: Struct, seen: Seen) -> None:
    seat, actions = int(seen["seat"]), actions_of(seen)
    dealt, upcard = cards_of(seen["dealt"]), cards_of(seen["upcard"])
    expect((len(dealt), len(upcard)) == (2, 1), "the deal is not two cards and an upcard")
    draws = [cards_of(row)[:1] for row in seen["drawn"][seen["source"][:, DRAW] != 0]]
    own = [*dealt, *upcard, *(card for draw in draws for card in draw)]
    expect(len(set(own)) == len(own), "it shows a card twice")

    # The other seat gets the cards that it has shown as early as it can, in the order shown.
    shown = [card for action in actions for card in ACTIONS[action].cards]
    hidden = [card for card in dict.fromkeys([*shown, *CARDS.tolist()]) if card not in own]
    game.raw["hands"][seat], game.raw["hands"][1 - seat] = bag_of(dealt), bag_of(hidden[:2])
    rest = iter(hidden[2:])
    stock = [*(draw[0] if draw else next(rest) for draw in draws), *rest]
    game.raw["stock"][: len(stock)], game.stock_size = stock[::-1], len(stock)
    game.discards[0], game.discards_size = upcard[0], 1
    moves.begin_history(game)
    for action in actions:
        moves.find_legal(game, None)
        group = GROUP_OF[action]
        is_legal = game.legal[group] >> int(action - FIRST_ACTION[group]) & 1
        expect(is_legal, f"its history holds the illegal move '{ACTIONS[action].name}'")
        moves.apply(game, action, None)
