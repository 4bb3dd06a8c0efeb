"""From an observation back to a game, with the observer in seat 0."""

import numpy as np

from rummy_env.cards import bag_of
from rummy_env.kernels.bitboards import CARDS
from rummy_env.kernels.jit import Array
from rummy_env.robbers.state import GAME

_SAME_NAME = (
    "players jokers opening_points discard_pile has_drawn has_laid passes stock_size opened"
)


def _cards(counts: Array) -> list[int]:
    return list(np.repeat(np.arange(CARDS), counts).tolist())


def rebuild(seen: Array) -> Array:
    """A game in which seat 0 sees this. The hidden cards lie anywhere; `redeal` shuffles them."""
    games = np.zeros(1, GAME)
    game = games[0]
    for name in _SAME_NAME.split():
        game[name] = seen[name]
    game["max_rounds"], game["last_table_size"] = seen["rounds_left"], -1
    game["table"], game["laid"] = bag_of(_cards(seen["table"])), bag_of(_cards(seen["laid"]))
    pile = _cards(seen["discards"] - seen["top_discard"]) + _cards(seen["top_discard"])
    game["discards"][: len(pile)], game["discards_size"] = pile, len(pile)

    deck = np.array([2] * (CARDS - 1) + [seen["jokers"]])
    unseen = deck - seen["hand"] - seen["table"] - seen["discards"]
    sizes = seen["hand_sizes"][1 : seen["players"]]
    if unseen.min() < 0 or unseen.sum() != sizes.sum() + seen["stock_size"] or not sizes.size:
        raise ValueError("the observation's cards do not add up to those of a game")
    if seen["discard_pile"] and seen["stock_size"] + len(pile) + seen["has_drawn"] < 2:
        raise ValueError("the observation leaves no card to draw")
    stock, *others = np.split(
        np.array(_cards(unseen)), np.cumsum([seen["stock_size"], *sizes[:-1]])
    )
    game["stock"][: len(stock)] = stock
    for seat, hand in enumerate([_cards(seen["hand"]), *(hand.tolist() for hand in others)]):
        game["hands"][seat] = bag_of(hand)
    return games
