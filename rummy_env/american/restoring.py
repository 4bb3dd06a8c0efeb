"""A whole game of Double Rummy from any seat's observation, which is checked on the way."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from rummy_env.american.actions import ADD, ADD_JOKER_TO_SET, FIRST_ACTION, SWAP
from rummy_env.american.state import HAND_SIZE, NO_CARD, cards_of, room_in, shown_by
from rummy_env.cards import bag_of, cards_on
from rummy_env.kernels.bitboards import (
    JOKER,
    NATURALS,
    RANKS,
    SUITS,
    meld_value,
    other_suits,
    run_ends,
    run_of,
)
from rummy_env.kernels.jit import Array, Struct
from rummy_env.kernels.piles import WENT_OUT
from rummy_env.variant.restoring import Seen, counted, expect, listed, place_cards

_MOST_NEW_MELDS = (HAND_SIZE + 1) // 3
_THREES = [run_of(card, 3) for card in range(NATURALS)]
_THREES += [sum(1 << other for other in other_suits(card)) for card in range(NATURALS)]


def restore(game: Struct, seen: Seen) -> None:
    held, mover = seen["known"].copy(), seen["to_move"]
    game.pending, waiting = _pending(seen)
    if game.pending:
        held[mover, waiting] = max(held[mover, waiting], 1)
    place_cards(game.raw, seen, True, held)
    for offset in range(game.players):
        seat = (seen["seat"] + offset) % game.players
        most = HAND_SIZE + (offset == mover and game.has_drawn)
        expect(seen["hand_sizes"][offset] <= most, f"seat {seat} holds more than {most} cards")
        game.raw["known"][seat] = bag_of(listed(seen["known"][offset]))
    _restore_turn(game, seen)
    melds = _read_melds(seen)
    game.melds.raw[: len(melds)], game.meld_count = melds, len(melds)
    new = _new_melds(game, seen)
    order = [index for index in range(len(melds)) if index not in new] + list(new)
    game.melds.raw[: len(melds)] = [melds[index] for index in order]
    game.old_melds = len(melds) - len(new)


def _pending(seen: Seen) -> tuple[int, int]:
    """The action that awaits the choice of a meld, or 0, and the card that it plays."""
    moves, cards = np.flatnonzero(seen["pending_move"]), np.flatnonzero(seen["pending_card"])
    expect(len(moves) == len(cards) <= 1, "pending_move and pending_card name no one move")
    if not len(moves):
        return 0, NO_CARD
    group, card = SWAP + moves[0], cards[0]
    expect(group != ADD_JOKER_TO_SET or card < RANKS, "pending_card names no rank")
    expect(group != SWAP or seen["opened"][seen["to_move"]], "a seat swaps before it has opened")
    return int(FIRST_ACTION[group] + card), int(card if group <= ADD else JOKER)


def _restore_turn(game: Struct, seen: Seen) -> None:
    taken, opened = np.flatnonzero(seen["taken"]), game.opened[game.player]
    game.taken = taken[0] if len(taken) else NO_CARD
    game.was_opened, game.must_go_out = seen["was_opened"], seen["must_go_out"]
    begun = len(taken) or game.pending or game.must_go_out or seen["opening_cards"].any()
    expect(game.has_drawn or not (begun or opened > game.was_opened), "play precedes the draw")
    expect(opened >= game.was_opened, "a seat that had opened no longer has")
    if game.status == WENT_OUT:
        expect(opened, "a seat has gone out without having opened")
    else:
        expect(not (opened and game.must_go_out), "a seat that has opened must go out")
        enough = seen["points_laid"] >= max(game.opening_points, 1)
        expect(game.must_go_out or not enough, "an opening is complete, but not counted")


def _read_melds(seen: Seen) -> list[tuple[int, int, int, int]]:
    """Which of two overlapping runs holds a joker is not observed, and bars no move."""
    melds, cards, wilds = [], [], seen["run_jokers"].copy()
    for plane, first in np.argwhere(seen["runs"]).tolist():
        size, wild = int(seen["runs"][plane, first]), 0
        for card in cards_on(run_of(first, size)):
            cards.append(JOKER if wilds[card] else card)
            if wilds[card]:
                wilds[card], wild = wilds[card] - 1, wild | 1 << card % RANKS
        melds.append((first, size, 0, wild))
    sets = seen["sets"].reshape(-1, SUITS, RANKS)
    for plane, rank in np.argwhere(sets.any(axis=1)).tolist():
        suits, jokers = np.flatnonzero(sets[plane, :, rank]), int(seen["set_jokers"][plane, rank])
        expect(len(suits) + jokers <= SUITS, "a set has more than four cards")
        cards += [*(suits * RANKS + rank), *[JOKER] * jokers]
        melds.append((rank, len(suits) + jokers, int((1 << suits).sum()), 0))
    expect(all(size >= 3 for _, size, _, _ in melds), "a meld has fewer than three cards")
    expect(np.array_equal(counted(cards), seen["table"]), "the melds are not the table's cards")
    return melds


def _new_melds(game: Struct, seen: Seen) -> tuple[int, ...]:
    """Melds with the cards and the points of the unfinished opening."""
    wanted: Array = np.append(seen["opening_cards"], 0)
    if not wanted.any():
        return ()
    melds = [game.melds[index] for index in range(game.meld_count)]
    shown = [counted(list(cards_on(shown_by(meld)))) for meld in melds]
    suspects = [index for index, counts in enumerate(shown) if (counts <= wanted).all()]
    for size in range(1, _MOST_NEW_MELDS + 1):
        for new in combinations(suspects, size):
            if np.array_equal(sum(shown[index] for index in new), wanted):
                values = [meld_value(cards_of(melds[index])) for index in new]
                points = max(values) if game.single_meld_opening else sum(values)
                if min(points, 100) == seen["points_laid"]:
                    return new
    expect(False, "opening_cards and points_laid fit no melds of the table")
    return ()


def propose_cards(
    game: Struct, held: list[int], pool: list[int], room: int, finishes: Callable[[list[int]], bool]
) -> list[int]:
    """Play on with whatever fits, in the pool's order, but first with the cards that are held."""
    melds = [game.melds[index] for index in range(game.meld_count)]
    rooms = [(cards_of(meld), room_in(meld)[2], not meld.suits) for meld in melds]
    runs = [board for board, _, is_run in rooms if is_run]
    gaps = [gap for _, gap, _ in rooms if gap]
    own, spare = Counter(held), Counter(pool)
    luck = {card: place for place, card in enumerate(pool)}
    chosen: list[int] = []

    def plays() -> Iterator[tuple[int, list[int], int]]:
        """The cards meant, and the list and place of the meld that they join; -1 for a new one."""
        for index, run in enumerate(runs):
            yield from ((end, runs, index) for end in run_ends(run) if end)
        for index, gap in enumerate(gaps):
            yield from ((1 << card, gaps, index) for card in cards_on(gap))
        yield from ((three, runs if n < NATURALS else gaps, -1) for n, three in enumerate(_THREES))

    while True:
        best = None
        for board, kind, index in plays():
            cards = Counter(c if own[c] or spare[c] else JOKER for c in cards_on(board))
            more = cards - own
            if more <= spare and len(chosen) + more.total() <= room:
                order = (luck.get(min(cards), 0) + 17 * board.bit_length()) % (len(pool) + 1)
                rank = cards.total() == more.total(), order
                if best is None or rank < best[0]:
                    best = rank, board, kind, index, cards, more
        if best is None:
            return chosen
        _, board, kind, index, cards, more = best
        own, spare = own - cards, spare - more
        chosen += more.elements()
        if index >= 0:
            kind[index] = kind[index] | board if kind is runs else 0
        elif kind is runs:
            runs.append(board)
        else:
            gaps.append(sum(1 << c for c in other_suits(cards_on(board)[0])) & ~board)
