"""Putting the cards of an observation into a record: the part that all games share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rummy_env.cards import CARD_NAMES, bag_of
from rummy_env.kernels.bitboards import CARDS
from rummy_env.kernels.deck import TWO_DECKS, Deck
from rummy_env.kernels.jit import Array
from rummy_env.kernels.piles import TRUNCATED, WENT_OUT

__all__ = ["expect", "place_cards"]

Seen = Mapping[str, Any]
"""An observation's fields by name, as int64."""


def fields_of(view: Any) -> Seen:
    return {name: view[name].astype(np.int64) for name in view.dtype.names}


def expect(holds: Any, cause: str) -> None:
    """Reject the observation with the given cause, unless the condition holds."""
    if not holds:
        raise ValueError(f"no game gives this observation: {cause}")


def listed(counts: Array) -> list[int]:
    return list(np.repeat(np.arange(CARDS), counts).tolist())


def counted(cards: list[int]) -> Array:
    return np.bincount(np.array(cards, np.int64), minlength=CARDS)


def unseen_cards(seen: Seen, jokers: int, deck: Deck) -> Array:
    """The counts of the cards in the stock and in the other hands."""
    return np.asarray(deck.counts(jokers) - seen["hand"] - seen.get("table", 0) - seen["discards"])


def place_cards(
    game: Any, seen: Seen, has_pile: bool, held: Array | None = None, deck: Deck = TWO_DECKS
) -> None:
    """Check the shared fields, and write them into a numpy record that has its options.

    `held` counts the cards known to be in each hand, the observer's first. The other hidden cards
    lie wherever they may, and `redeal` shuffles them.
    """
    players, seat, to_move = int(game["players"]), int(seen["seat"]), int(seen["to_move"])
    expect(max(seat, to_move) < players, f"it names a seat beyond its {players} players")
    sizes, seats = seen["hand_sizes"][:players], (seat + np.arange(players)) % players
    held = np.zeros((players, CARDS), np.int64) if held is None else held[:players]
    unseen = unseen_cards(seen, int(game["jokers"]), deck) - held[1:].sum(axis=0)
    room = (sizes - held.sum(axis=1))[1:]
    expect(unseen.min() >= 0, f"it shows too many copies of {CARD_NAMES[unseen.argmin()]}")
    expect(seen["hand"].sum() == sizes[0], "the hand has not the size that hand_sizes gives")
    expect((held[0] <= seen["hand"]).all() and room.min() >= 0, "a hand lacks its known cards")
    expect(unseen.sum() == room.sum() + seen["stock_size"], "its cards do not add up to a pack")
    expect(np.delete(sizes, to_move).all(), "a seat that is not on turn has no cards")

    game["player"], game["has_drawn"] = seats[to_move], seen["has_drawn"]
    game["opened"][seats] = seen["opened"][:players]
    _place_discards(game, seen, has_pile)
    hidden = listed(unseen - _place_stock(game, seen, unseen, seats[1:]))
    game["hands"][seat] = bag_of(listed(seen["hand"]))
    for other, known, size in zip(seats[1:], held[1:], room, strict=True):
        game["hands"][other], hidden = bag_of(listed(known) + hidden[:size]), hidden[size:]

    went_out, rounds = sizes[to_move] == 0, int(game["max_rounds"]) - seen["rounds_left"]
    game["turn"] = rounds * players + (seats[to_move] + went_out) % players
    if went_out:
        game["status"] = WENT_OUT
    elif seen["rounds_left"] == 0:
        expect(seats[to_move] == 0 and not seen["has_drawn"], "play goes on after the last round")
        game["status"] = TRUNCATED


def _place_discards(game: Any, seen: Seen, has_pile: bool) -> None:
    """Their order below the top is not observed, and no rule depends on it."""
    top, size = seen["top_discard"], seen["discards"].sum()
    on_top = top.sum() == min(size, 1) and (top <= seen["discards"]).all()
    expect(on_top, "the top discard is not one card of the discards")
    if has_pile:
        to_come = size + seen["has_drawn"]
        expect(to_come and to_come + seen["stock_size"] >= 2, "it leaves no card to draw or take")
    else:
        expect(not size and not seen["recycled"].any(), "it has discards, but no discard pile")
    game["discards"][:size] = listed(seen["discards"] - top) + listed(top)
    game["discards_size"] = size


def _place_stock(game: Any, seen: Seen, unseen: Array, others: Array) -> Array:
    """Return its cards' counts. Who drew from a refilled stock is not observed: the others did."""
    recycled, size = seen["recycled"], int(seen["stock_size"])
    stock = listed(np.minimum(unseen, recycled) if recycled.any() else unseen)[:size]
    expect(len(stock) == size, "the stock is larger than the discards that refilled it")
    drawn = listed(recycled - counted(stock)) if recycled.any() else []
    game["stock"][: size + len(drawn)] = stock + drawn
    game["drawn_by"][size : size + len(drawn)] = np.resize(others, len(drawn))
    game["stock_size"], game["refill_size"] = size, recycled.sum()
    return counted(stock)
