"""The state and the rules of Tiny Rummy, numbered as in its page of the manual."""

import numpy as np

from rummy_env.kernels import bitboards as bits
from rummy_env.kernels import piles
from rummy_env.kernels.jit import Array, Struct, inlined, kernel, lsb, popcount
from rummy_env.kernels.rng import random_below
from rummy_env.tiny.actions import (
    CARDS,
    DECK,
    DISCARD,
    DRAW,
    DRAW_OR_TAKE,
    FIRST_ACTION,
    GROUP_OF,
    GROUPS,
    MELD,
    MELDS,
    TAKE,
)

SEATS, HAND_SIZE, MOST_TURNS = 2, 2, 4
SCALE = 4.0

GAME = np.dtype(
    [
        *piles.shared_fields(SEATS, DECK.size),
        ("turns", "i1"),
        # The history, as boards. Each is 0 until it has happened.
        ("dealt", "i8", SEATS),
        ("upcard", "i8"),
        ("drawn", "i8", MOST_TURNS),
        ("taken", "i8", MOST_TURNS),
        ("discarded", "i8", MOST_TURNS),
        ("melded", "i8"),
        ("legal", "i8", len(GROUPS)),
    ],
    align=True,
)
WORK = np.dtype([("unused", "i1")])


@kernel
def start(game: Struct) -> None:
    """Rule 1."""
    piles.deal_from(game, DECK, HAND_SIZE, True)
    begin_history(game)


@kernel
def begin_history(game: Struct) -> None:
    for seat in range(SEATS):
        game.dealt[seat] = game.hands[seat].once
    game.upcard, game.melded = 1 << game.discards[0], 0
    for turn in range(MOST_TURNS):
        game.drawn[turn] = game.taken[turn] = game.discarded[turn] = 0


@inlined
def places_of(board: int) -> int:
    """The nine cards of a board as the lowest nine bits, in the order of `CARDS`."""
    return board & 7 | (board >> bits.RANKS & 7) << 3 | (board >> 2 * bits.RANKS & 7) << 6


@kernel
def find_legal(game: Struct, work: Struct) -> None:
    """Rules 2 and 3."""
    game.legal[DRAW_OR_TAKE] = game.legal[DISCARD] = game.legal[MELD] = 0
    if game.status != piles.LIVE:
        return
    if not game.has_drawn:
        game.legal[DRAW_OR_TAKE] = 1 << DRAW | 1 << TAKE
        return
    hand = game.hands[game.player].once
    game.legal[DISCARD] = places_of(hand & ~game.taken[game.turn])
    for meld in range(len(MELDS)):
        if hand == MELDS[meld]:
            game.legal[MELD] = 1 << meld


@kernel
def apply(game: Struct, action: int, work: Struct) -> None:
    hand = game.hands[game.player]
    if action == DRAW:
        piles.draw(game)
        game.drawn[game.turn] = 1 << game.stock[game.stock_size]
    elif action == TAKE:
        game.taken[game.turn] = 1 << piles.take_top_discard(game)
        hand.once |= game.taken[game.turn]
    elif GROUP_OF[action] == MELD:
        game.melded, hand.once = hand.once, 0
        piles.mark_opened(game)
        piles.go_out(game)
    else:
        card = int(CARDS[action - FIRST_ACTION[DISCARD]])
        game.discarded[game.turn] = 1 << card
        piles.discard(game, card)
        piles.pass_turn(game)
        if game.turn == game.turns:
            game.status = piles.BLOCKED


@kernel
def score(game: Struct, scores: Array) -> int:
    """Rules 3 and 4 in one: a seat that has gone out holds nothing."""
    if game.status == piles.LIVE:
        return 0
    lead = bits.face_value(game.hands[1].once) - bits.face_value(game.hands[0].once)
    scores[0], scores[1] = lead, -lead
    return (lead >= 0) | (lead <= 0) << 1


@kernel
def redealt(game: Struct, seat: int) -> None:
    """Give the other seat deals and draws that lead to its new hand, all with the same chance.

    Going back through its turns, a draw was any card of the three that it had not taken before.
    """
    other = 1 - seat
    hand = game.hands[other].once | (game.melded if game.player == other else 0)
    for turn in range(MOST_TURNS - SEATS + other, -1, -SEATS):
        hand |= game.discarded[turn]
        if game.drawn[turn]:
            cards = hand & ~game.taken[turn - SEATS] if turn >= SEATS else hand
            for _ in range(random_below(game, popcount(cards))):
                cards &= cards - 1
            game.drawn[turn] = 1 << lsb(cards)
        hand &= ~(game.drawn[turn] | game.taken[turn])
    game.dealt[other] = hand
