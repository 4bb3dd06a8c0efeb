"""Between the record of Double Rummy and the cards and melds that people write and see."""

from rummy_env.american.actions import ADD, FIRST_ACTION, GROUP_OF
from rummy_env.american.moves import begin_turn
from rummy_env.american.state import HAND_SIZE
from rummy_env.cards import ALL_CARDS, Card, cards_in, cards_on
from rummy_env.kernels.bitboards import JOKER, RANKS, size_of
from rummy_env.kernels.jit import Struct
from rummy_env.melds import Meld, make_run, make_set
from rummy_env.variant import Table


def set_position(game: Struct, melds: list[Meld]) -> None:
    for seat in range(game.players):
        if (size := size_of(game.hands[seat])) > HAND_SIZE:
            raise ValueError(
                f"seat {seat} has {size} cards; between turns a hand holds 1 to {HAND_SIZE}"
            )
    game.melds.raw[: len(melds)], game.meld_count = [_packed(meld) for meld in melds], len(melds)
    begin_turn(game)


def table(game: Struct, before: Table) -> Table:
    melds = game.melds.raw[: game.meld_count].tolist()
    return [_unpacked(*meld) for meld in melds], in_transit(game)


def in_transit(game: Struct) -> list[Card]:
    group = GROUP_OF[game.pending]
    card = game.pending - FIRST_ACTION[group] if group <= ADD else JOKER
    return [ALL_CARDS[card]] if game.pending else []


def known_cards(game: Struct, seat: int) -> list[Card]:
    return cards_in(*game.known[seat].raw.tolist())


def _packed(meld: Meld) -> tuple[int, int, int, int]:
    meant = [card for card in meld.stands_for if card is not None]
    if meld.kind == "set":
        return meant[0] % RANKS, len(meld), sum(1 << card // RANKS for card in meant), 0
    wild = sum(1 << c % RANKS for c, card in zip(meant, meld.cards, strict=True) if card == JOKER)
    return meant[0], len(meld), 0, wild


def _unpacked(first: int, size: int, suits: int, wild: int) -> Meld:
    if suits == 0:
        return make_run(first, size, wild << first - first % RANKS)
    naturals = [Card(suit * RANKS + first) for suit in cards_on(suits)]
    return make_set(naturals, size - len(naturals))
