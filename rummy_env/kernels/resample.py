"""The cards that a seat cannot see: showing them, and dealing them anew."""

import numpy as np

from rummy_env.kernels.bitboards import CARDS, empty, put, size_of, write_counts
from rummy_env.kernels.jit import Array, Struct, inlined, kernel
from rummy_env.kernels.rng import shuffle

MOST_SEATS, MOST_CARDS = 9, 110

DEALING = np.dtype(
    [
        ("known", "i1", (MOST_SEATS, CARDS)),  # The input: cards that stay in each hand.
        ("unseen", "i1", CARDS),
        ("recycled", "i1", CARDS),
        ("room", "i1", MOST_SEATS),
        ("cards", "i1", MOST_CARDS),
    ]
)
"""Scratch space for `redeal`."""


@kernel
def reveal(game: Struct, row: Array) -> None:
    """Write every hand from the mover's on, then each card of the stock plus one, top first."""
    for offset in range(game.players):
        write_counts(row[offset * CARDS :], game.hands[(game.player + offset) % game.players])
    for place in range(game.stock_size):
        row[len(game.hands) * CARDS + place] = game.stock[game.stock_size - 1 - place] + 1


@kernel
def _shuffled(game: Struct, counts: Array, limits: Array, cards: Array) -> int:
    """List the cards of `counts`, at most `limits` of each, in random order; return how many."""
    size = 0
    for card in range(CARDS):
        for _ in range(min(counts[card], limits[card])):
            cards[size] = card
            size += 1
    shuffle(game, cards, size)
    return size


@inlined
def _give(game: Struct, seat: int, card: int, dealing: Struct) -> None:
    put(game.hands[seat], card)
    dealing.room[seat] -= 1
    dealing.unseen[card] -= 1


@kernel
def _gather(game: Struct, seat: int, dealing: Struct) -> None:
    """Take in the stock and the other hands, and give back the cards that are known."""
    for card in range(CARDS):
        dealing.unseen[card] = dealing.recycled[card] = 0
    for place in range(game.stock_size):
        dealing.unseen[game.stock[place]] += 1
    for place in range(game.refill_size):
        if place < game.stock_size or game.drawn_by[place] != seat:
            dealing.recycled[game.stock[place]] += 1
    for other in range(game.players):
        dealing.room[other] = 0
        if other != seat:
            write_counts(dealing.unseen, game.hands[other])
            dealing.room[other] = size_of(game.hands[other])
            empty(game.hands[other])
            for card in range(CARDS):
                for _ in range(dealing.known[other, card]):
                    _give(game, other, card, dealing)


@kernel
def redeal(game: Struct, seat: int, dealing: Struct) -> None:
    """Deal anew the cards that `seat` cannot see. The result does not depend on where they were."""
    _gather(game, seat, dealing)
    unseen, recycled, cards = dealing.unseen, dealing.recycled, dealing.cards

    # A refilled stock holds former discards only. The rest of those go to whoever drew since.
    size = _shuffled(game, unseen, recycled if game.refill_size else unseen, cards)
    for place in range(game.stock_size):
        size -= 1
        game.stock[place] = cards[size]
        unseen[cards[size]] -= 1
        recycled[cards[size]] -= 1
    for place in range(game.stock_size, game.refill_size):
        if size and dealing.room[game.drawn_by[place]]:
            size -= 1
            _give(game, game.drawn_by[place], cards[size], dealing)
    if game.refill_size:
        size = _shuffled(game, recycled, recycled, cards)
        for place in range(game.stock_size, game.refill_size):
            if game.drawn_by[place] != seat:
                size -= 1
                game.stock[place] = cards[size]

    size = _shuffled(game, unseen, unseen, cards)
    for other in range(game.players):
        while dealing.room[other]:
            size -= 1
            _give(game, other, cards[size], dealing)
