"""A game of your own: draw a card, discard one, and the lowest hand wins after a few rounds.

It has a deck of 32 cards, its own wording and a `greedy` agent.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

import rummy_agents
import rummy_env
from rummy_env.kernels import layout, piles
from rummy_env.kernels.bitboards import FACE_VALUES, NATURALS, RANKS, face_value
from rummy_env.kernels.jit import Array, Struct, kernel, row_viewer
from rummy_env.variant import REWARD, Action, Deck, Group, Kernels, Option, Variant, Wording

DECK = Deck.of(card for card in range(NATURALS) if card % RANKS < 8)  # Ace to 8, one of each.
SEATS, HAND_SIZE = 4, 3
DRAW, DISCARD = range(2)
FIELDS = [
    *layout.shared_card_fields(jokers=0, deck=DECK),
    *layout.shared_number_fields(SEATS, DECK.size),
]
as_observation = row_viewer(layout.record_type(FIELDS))


@kernel
def start(game: Struct) -> None:
    piles.deal_from(game, DECK, HAND_SIZE, True)


@kernel
def find_legal(game: Struct, scratch: Struct) -> None:
    """Set a bit for each legal action of each group."""
    live = game.status == piles.LIVE
    game.legal[DRAW] = live and not game.has_drawn
    game.legal[DISCARD] = game.hands[game.player].once if live and game.has_drawn else 0


@kernel
def apply(game: Struct, action: int, scratch: Struct) -> None:
    if action == 0:
        piles.draw(game)
        return
    piles.discard(game, action - 1)
    piles.pass_turn(game)
    if game.turn == game.rounds * game.players:
        game.status = piles.BLOCKED  # The game is over, although nobody has gone out.


@kernel
def observe(game: Struct, seat: int, row: Array) -> None:
    layout.observe_shared(game, seat, as_observation(row))


@kernel
def score(game: Struct, scores: Array) -> int:
    if game.status != piles.BLOCKED:
        return 0
    best, winners = -np.inf, 0
    for seat in range(game.players):
        scores[seat] = -face_value(game.hands[seat].once)
        best = max(best, scores[seat])
    for seat in range(game.players):
        winners |= (scores[seat] == best) << seat
    return winners


class LowballWording(Wording):
    examples = "draw or discard 8C"

    def explain(self, options: Mapping[str, Any]) -> str:
        return (
            f"Draw a card and discard one. After {options['rounds']} rounds the lowest hand wins."
        )


class Lowball(Variant):
    name, title = "lowball", "Lowball"
    options = {  # noqa: RUF012
        "players": Option(2, range(2, SEATS + 1), "Players."),
        "rounds": Option(3, range(1, 10), "Turns that each player gets."),
        "reward": REWARD._replace(default="win"),
    }
    deck, jokers = DECK, 0
    most_loss = 8 * HAND_SIZE
    record = np.dtype(
        [*piles.shared_fields(SEATS, DECK.size), ("rounds", "i1"), ("legal", "i8", 2)]
    )
    scratch = np.dtype([("unused", "i1")])
    kernels = Kernels(start, find_legal, apply, observe, score, score_scale=10.0)
    fields = FIELDS
    groups = (
        Group("draw", [Action.of("draw")], "Draw from the stock."),
        Group("discard", Action.for_each("discard", range(NATURALS)), "End the turn."),
    )
    wording = LowballWording()


class DiscardsHighest(rummy_agents.Agent):
    def choose_actions(self, observation: Array, action_mask: Array) -> Array:
        return np.argmax(action_mask * np.array([1, *FACE_VALUES]), axis=1)


rummy_env.register(Lowball())
rummy_agents.register("lowball", agents={"greedy": DiscardsHighest})

if __name__ == "__main__":
    game, agent = (
        rummy_env.Game("lowball", seed=0, players=3),
        rummy_agents.make("greedy", "lowball"),
    )
    while not game.is_over:
        game.step(agent.act(game.observation(), game.action_mask()))
    print(game)
