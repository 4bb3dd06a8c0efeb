"""Tiny Rummy: this project's own game of nine cards, which is small enough to solve exactly."""

from collections.abc import Mapping
from typing import ClassVar

from rummy_env.cards import Card, cards_on
from rummy_env.kernels.bitboards import size_of
from rummy_env.kernels.jit import Struct
from rummy_env.melds import Meld
from rummy_env.tiny import moves, observation, restoring
from rummy_env.tiny.actions import DECK, GROUPS
from rummy_env.tiny.wording import TinyWording
from rummy_env.variant import REWARD, Kernels, Option, Table, Variant


class TinyRummy(Variant):
    name, title = "tiny", "Tiny Rummy"
    options: ClassVar[Mapping[str, Option]] = {
        "players": Option(2, range(2, 3), "Always two players."),
        "turns": Option(2, range(2, moves.MOST_TURNS + 1), "The turns of both players together."),
        "reward": REWARD,
    }
    deck, jokers = DECK, 0
    record, scratch, fields, groups = moves.GAME, moves.WORK, observation.FIELDS, GROUPS
    kernels = Kernels(
        moves.start,
        moves.find_legal,
        moves.apply,
        observation.observe,
        moves.score,
        moves.SCALE,
        moves.redealt,
    )
    rows_at_once, most_actions = 8192, 2 * moves.MOST_TURNS
    most_score = most_loss = 6
    perfect_recall = True
    wording = TinyWording()
    restore = staticmethod(restoring.restore)

    def set_position(self, game: Struct, melds: list[Meld]) -> None:
        sizes = [size_of(game.hands[seat]) for seat in range(moves.SEATS)]
        if melds or sizes != [2, 2] or game.discards_size != 1 or game.opened.raw.any():
            raise ValueError(
                "a position of Tiny Rummy is a deal: two hands of two cards and one discard, "
                "with no melds and nobody opened"
            )
        moves.begin_history(game)

    def table(self, game: Struct, before: Table) -> Table:
        return [Meld.parse(cards_on(game.melded))] if game.melded else [], []

    def known_cards(self, game: Struct, seat: int) -> list[Card]:
        taken = {card for board in game.taken.raw[seat :: moves.SEATS] for card in cards_on(board)}
        return [card for card in cards_on(game.hands[seat].once) if card in taken]
