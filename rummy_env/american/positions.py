"""Between the record of Double Rummy and the cards and melds that people write and see."""

from rummy_env.american.actions import ADD, FIRST_ACTION, GROUP_OF
from rummy_env.american.moves import begin_turn
from rummy_env.american.state import HAND_SIZE
from rummy_env.cards import ALL_CARDS, Card, bag_of, cards_in, cards_on
from rummy_env.kernels.bitboards import JOKER, RANKS, size_of
from rummy_env.kernels.jit import Struct
from rummy_env.melds import Meld, make_run, make_set
from rummy_env.variant import Past, Table


def set_position(game: Struct, melds: list[Meld]) -> None:
    for seat in range(game.players):
        size = size_of(game.hands[seat])
        if seat == 0 and game.has_drawn:
            if not 2 <= size <= HAND_SIZE + 1:
                raise ValueError(
                    f"after its draw seat 0 holds 2 to {HAND_SIZE + 1} cards, not {size}"
                )
        elif size > HAND_SIZE:
            raise ValueError(
                f"seat {seat} has {size} cards; between turns a hand holds 1 to {HAND_SIZE}"
            )
    game.melds.raw[: len(melds)], game.meld_count = [_packed(meld) for meld in melds], len(melds)
    begin_turn(game)


def set_past(game: Struct, past: Past) -> None:
    if past.passes:
        raise ValueError("nobody passes in Double Rummy")
    for seat, cards in enumerate(past.known):
        game.known.raw[seat] = bag_of(cards)
    if past.taken is not None:
        game.taken = past.taken


def infer_opened(sizes: list[int], melds: list[Meld]) -> list[bool]:
    """A hand shrinks only by laying cards."""
    return [size < HAND_SIZE for size in sizes]


def check_counts(game: Struct) -> None:
    laid = 0
    for seat in range(game.players):
        size, drawn = size_of(game.hands[seat]), int(seat == 0 and game.has_drawn)
        full = HAND_SIZE + drawn
        if size > full - 3 if game.opened[seat] else size != full:
            raise ValueError(
                f"seat {seat} has {size} cards, but {'after its draw ' * drawn}a hand holds "
                f"{full} until it opens, and at most {full - 3} once it has"
            )
        laid += full - size
    if (shown := sum(map(len, table(game, ([], []))[0]))) != laid:
        raise ValueError(f"the hands have laid {laid} cards, but the table has {shown}")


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
