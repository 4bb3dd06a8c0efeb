"""A game of your own: draw a card, discard one, and the lowest hand wins after a few rounds."""

import numpy as np

import rummy_env
from rummy_env import Card, Variant
from rummy_env.kernels import layout, piles
from rummy_env.kernels.bitboards import CARDS, face_value, kinds_in
from rummy_env.kernels.jit import Array, Struct, kernel, row_viewer
from rummy_env.variant import MAX_ROUNDS, REWARD, Group, Kernels, Option

SEATS, DECK_SIZE, HAND_SIZE = 4, 106, 3
DRAW, DISCARD = range(2)
FIELDS = [*layout.shared_card_fields(jokers=2), *layout.shared_number_fields(SEATS, DECK_SIZE)]
as_observation = row_viewer(layout.record_type(FIELDS))


@kernel
def start(game: Struct) -> None:
    piles.deal(game, HAND_SIZE, True)


@kernel
def find_legal(game: Struct, scratch: Struct) -> None:
    live = game.status == piles.LIVE
    game.legal[DRAW] = live and not game.has_drawn
    game.legal[DISCARD] = kinds_in(game.hands[game.player]) if live and game.has_drawn else 0


@kernel
def apply(game: Struct, action: int, scratch: Struct) -> None:
    if action == 0:
        piles.draw(game)
        return
    piles.discard(game, action - 1)
    piles.pass_turn(game)
    if game.turn == game.rounds * game.players:
        game.status = piles.BLOCKED


@kernel
def observe(game: Struct, seat: int, row: Array) -> None:
    layout.observe_shared(game, seat, as_observation(row))


@kernel
def score(game: Struct, scores: Array) -> int:
    if game.status != piles.BLOCKED:
        return 0
    best, winners = -np.inf, 0
    for seat in range(game.players):
        scores[seat] = -face_value(game.hands[seat].once) - face_value(game.hands[seat].twice)
        best = max(best, scores[seat])
    for seat in range(game.players):
        winners |= (scores[seat] == best) << seat
    return winners


class Lowball(Variant):
    name, title = "lowball", "Lowball"
    options = {  # noqa: RUF012
        "players": Option(2, range(2, SEATS + 1), "Players."),
        "rounds": Option(3, range(1, 10), "Turns that each player gets."),
        "max_rounds": MAX_ROUNDS,
        "reward": REWARD._replace(default="win"),
    }
    record = np.dtype(
        [*piles.shared_fields(SEATS, DECK_SIZE), ("rounds", "i1"), ("legal", "i8", 2)]
    )
    scratch = np.dtype([("unused", "i1")])
    kernels = Kernels(start, find_legal, apply, observe, score, score_scale=10.0)
    fields = FIELDS
    groups = (
        Group("draw", ["draw"], "Draw from the stock."),
        Group("discard", [f"discard {Card(card)}" for card in range(CARDS)], "End the turn."),
    )


rummy_env.register(Lowball())

if __name__ == "__main__":
    game = rummy_env.Game("lowball", seed=0, players=3)
    while not game.is_over:
        game.step(game.legal_actions()[0])
    print(game)
