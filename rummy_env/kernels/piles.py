"""The part of a game that all variants share: seats, piles, and turns."""

from typing import Any

import numpy as np

from rummy_env.kernels.bitboards import BAG, JOKER, empty, put, remove
from rummy_env.kernels.deck import TWO_DECKS, Deck
from rummy_env.kernels.jit import Struct, each, inlined, kernel, popcount
from rummy_env.kernels.rng import seed_rng, shuffle

LIVE, WENT_OUT, BLOCKED, TRUNCATED = range(4)


def shared_fields(seats: int, cards: int) -> list[tuple[Any, ...]]:
    """The fields of a game's state that the kernels of this folder use."""
    return [
        ("seed", "i8"),
        ("rng_state", "u8"),  # The state of the game's own random generator.
        ("turn", "i4"),  # Turns completed.
        ("max_rounds", "i2"),
        ("players", "i1"),
        ("jokers", "i1"),
        ("opening_points", "i1"),
        ("reward_is_score", "?"),
        ("status", "i1"),
        ("player", "i1"),
        ("has_drawn", "?"),  # From the stock or the discards, this turn.
        ("hands", BAG, seats),
        ("opened", "i1", seats),
        ("opening_turn", "i2", seats),
        ("stock", "i1", cards),  # Bottom first. Cards that were drawn stay behind the top.
        ("stock_size", "i1"),
        ("refill_size", "i1"),  # The stock's size when last refilled from the discards, or 0.
        ("drawn_by", "i1", cards),  # Who drew the card at each place of `stock`.
        ("discards", "i1", cards),  # Bottom first.
        ("discards_size", "i1"),
    ]


@kernel
def deal(game: Struct, hand_size: int, discard_pile: bool) -> None:
    """`deal_from` for the default deck: two copies of all 52 cards."""
    deal_from(game, TWO_DECKS, hand_size, discard_pile)


@inlined
def deal_from(game: Struct, deck: Deck, hand_size: int, discard_pile: bool) -> None:
    """Rule 1 of each game: shuffle the deck and the jokers, deal, perhaps turn up a card."""
    seed_rng(game, game.seed)
    game.status = LIVE
    game.turn = game.player = game.refill_size = game.discards_size = 0
    game.has_drawn = False
    size = 0
    for card in each(deck.once):
        copies = 1 + (deck.twice >> card & 1)
        game.stock[size] = game.stock[size + copies - 1] = card
        size += copies
    game.stock_size = size + game.jokers
    for place in range(size, game.stock_size):
        game.stock[place] = JOKER
    shuffle(game, game.stock, game.stock_size)
    for seat in range(game.players):
        game.opened[seat] = False
        game.opening_turn[seat] = 0
        empty(game.hands[seat])
        for _ in range(hand_size):
            game.stock_size -= 1
            put(game.hands[seat], game.stock[game.stock_size])
    if discard_pile:
        game.stock_size -= 1
        game.discards[0] = game.stock[game.stock_size]
        game.discards_size = 1


@kernel
def draw(game: Struct) -> None:
    """Draw the top of the stock. An empty one is first refilled from all discards but the top."""
    if game.stock_size == 0:
        game.stock_size = game.refill_size = game.discards_size - 1
        for place in range(game.stock_size):
            game.stock[place] = game.discards[place]
        shuffle(game, game.stock, game.stock_size)
        game.discards[0] = game.discards[game.stock_size]
        game.discards_size = 1
    game.stock_size -= 1
    game.drawn_by[game.stock_size] = game.player
    put(game.hands[game.player], game.stock[game.stock_size])
    game.has_drawn = True


@inlined
def take_top_discard(game: Struct) -> Any:
    game.discards_size -= 1
    game.has_drawn = True
    return np.int64(game.discards[game.discards_size])


@inlined
def discard(game: Struct, card: int) -> None:
    remove(game.hands[game.player], card)
    game.discards[game.discards_size] = card
    game.discards_size += 1


@inlined
def mark_opened(game: Struct) -> None:
    if not game.opened[game.player]:
        game.opened[game.player] = True
        game.opening_turn[game.player] = game.turn // game.players + 1


@inlined
def go_out(game: Struct) -> None:
    """The player on turn has no cards left, wins, and stays `game.player`."""
    game.status = WENT_OUT
    game.turn += 1


@inlined
def pass_turn(game: Struct) -> None:
    game.turn += 1
    game.player = game.player + 1 if game.player + 1 < game.players else 0
    game.has_drawn = False
    if game.status == LIVE and game.turn >= game.max_rounds * game.players:
        game.status = TRUNCATED


@inlined
def reward_of(game: Struct, score: float, winners: int, seat: int) -> float:
    """A seat's scaled score; or its part of the +1 that the winners share, or of the others' -1."""
    sharers = popcount(winners)
    if game.reward_is_score:
        return score
    if sharers == 0 or sharers == game.players:
        return 0.0
    return float(1 / sharers if winners >> seat & 1 else -1 / (game.players - sharers))
