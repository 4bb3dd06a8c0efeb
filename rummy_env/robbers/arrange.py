"""Melds to show for a table whose state is only its cards, and the best play on such a table."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rummy_env._util.checks import whole_number
from rummy_env.cards import (
    Card,
    Cards,
    bag_of,
    cards_in,
    cards_on,
    cards_text,
    check_copies,
    parse_cards,
)
from rummy_env.kernels.bitboards import (
    JOKER,
    MAX_JOKERS,
    RANKS,
    empty,
    kinds_in,
    size_of,
    step_from,
)
from rummy_env.kernels.jit import Array, Struct, entry, inlined, popcount, thread_scratch
from rummy_env.melds import Meld, make_run, make_set
from rummy_env.robbers.solver import laying
from rummy_env.robbers.solver.answers import forget, hurry
from rummy_env.robbers.solver.guide import drop_guide
from rummy_env.robbers.solver.program import ANY_NUMBER, solve_program
from rummy_env.robbers.solver.scratch import MAX_MELDS, WORK
from rummy_env.robbers.state import MOST_POINTS

Bag = tuple[int, int, int]
_Answer = tuple[int, int, Bag]  # The number of melds or -1, the spare jokers, and the cards laid.
_NEXT: dict[int | None, int] = {card: step_from(card, 1) for card in range(JOKER)}


@dataclass(frozen=True)
class Play:
    """The cards that a hand lays, and the whole table afterwards."""

    cards: list[Card]
    melds: list[Meld]


def best_play(table: Cards | Sequence[Meld], hand: Cards, *, opening_points: int = 0) -> Play:
    """The most cards of `hand` that can be laid in Robbers' Rummy, rearranging `table` freely.

    They must be worth `opening_points` together, as a first laying under that option; if no laying
    is, none are laid. Raises ValueError if the table's cards fit no arrangement.
    """
    on_table, in_hand = table_cards(table), parse_cards(hand)
    check_copies(on_table + in_hand, MAX_JOKERS)
    points = whole_number("opening_points", opening_points, 0, MOST_POINTS)
    fixed, held = bag_of(on_table), bag_of(in_hand)
    play = _play(_solve_best, fixed, (0, 0, 0) if points else held)
    if play is None:
        raise ValueError(f"the table's cards fit no arrangement of melds: {cards_text(on_table)}")
    return (points and _play(_solve_opening, fixed, held, points)) or play


def table_cards(table: Cards | Sequence[Meld]) -> list[Card]:
    if isinstance(table, list | tuple):
        parts = (
            p.cards if isinstance(p, Meld) else p if isinstance(p, list) else [p] for p in table
        )
        return parse_cards(card for part in parts for card in part)
    return parse_cards(table)  # type: ignore[arg-type]


def arrange(cards: Sequence[Card]) -> list[Meld] | None:
    """Melds that hold exactly these cards, if there are any."""
    play = _play(_solve_best, bag_of(cards), (0, 0, 0))
    return None if play is None else play.melds


def rearrange(melds: list[Meld], loose: list[Card]) -> list[Meld] | None:
    """Melds that hold `loose` too and leave as many of `melds` in place as they easily can."""
    rebuilt = arrange(loose + [card for meld in melds for card in meld.cards])
    if rebuilt is None:
        return None
    broken = set(range(len(melds)))
    for index in range(len(melds)):
        rest = arrange(loose + [card for i in broken - {index} for card in melds[i].cards])
        if rest is not None:
            broken.remove(index)
            rebuilt = rest
    table: list[Meld] = []
    for index, meld in enumerate(melds):
        if index not in broken:
            table.append(meld)
        elif rebuilt:  # The new meld most like the old one takes its place.
            heir = max(rebuilt, key=lambda new: len(set(new.cards) & set(meld.cards)))
            rebuilt.remove(heir)
            table.append(heir)
    return table + rebuilt


@inlined
def _fill(bag: Struct, cards: Bag) -> Struct:
    bag.once, bag.twice, bag.jokers = cards
    return bag


@inlined
def _report(work: Struct, hand: Struct, kinds: int, cards: int, melds: Array) -> _Answer:
    for index in range(work.meld_count):
        melds[index, 0], melds[index, 1] = work.melds[index], work.wilds[index]
    once, twice = laying.naturals_laid(work, hand, kinds)
    return (
        work.meld_count,
        work.spare_jokers,
        (once, twice, cards - popcount(once) - popcount(twice)),
    )


@entry
def _solve_best(works: Array, melds: Array, on_table: Bag, in_hand: Bag) -> _Answer:
    work = works[0]
    table, hand = _fill(work.given[0], on_table), _fill(work.given[1], in_hand)
    hurry(work)  # No choice depends on how it is found that there is none.
    if not laying.table_fits(work, table, 0, work.gaps):
        return -1, 0, (0, 0, 0)
    forget(work)
    laying.table_fits(work, table, 0, work.gaps)
    proven = laying.easily_laid(hand.once, hand.jokers, work.gaps)
    playable = laying.playable_cards(work, table, hand, hand, 0, kinds_in(hand), proven)
    drop_guide(work.guide)  # Its runs may be too long for spare jokers.
    return _report(work, hand, playable, laying.lay_most(work, table, hand, playable), melds)


@entry
def _solve_opening(works: Array, melds: Array, on_table: Bag, in_hand: Bag, points: int) -> _Answer:
    work = works[0]
    table, hand = _fill(work.given[0], on_table), _fill(work.given[1], in_hand)
    forget(work)
    empty(work.laying)
    laying.ask(work, table, hand, -1)
    if not solve_program(work, work.question, work.laying, points, ANY_NUMBER):
        return -1, 0, (0, 0, 0)
    kept = 0
    while not solve_program(work, work.question, work.laying, points, kept):
        kept += 1
    return _report(work, hand, -1, size_of(hand) - kept, melds)


def _play(solver: Callable[..., _Answer], *question: Bag | int) -> Play | None:
    boards = np.empty((MAX_MELDS, 2), np.int64)
    found, spare_jokers, laid = solver(thread_scratch(WORK), boards, *question)
    if found < 0:
        return None
    melds = [_meld(board, wild) for board, wild in boards[:found].tolist()]
    return Play(cards_in(*laid), _joined(_with_jokers(melds, spare_jokers)))


@functools.cache  # There are a few thousand windows with jokers.
def _meld(board: int, wild: int) -> Meld:
    cards = cards_on(board)
    if cards[0].rank == cards[1].rank:
        return make_set(cards_on(board & ~wild), wild.bit_count())
    first = next(card for card in cards if not board >> step_from(card, -1) & 1)
    return make_run(first, len(cards), wild)


def _with_jokers(melds: list[Meld], jokers: int) -> list[Meld]:
    """Place the spare jokers, for which the solver has made sure that there is room."""
    if jokers == 0:
        return melds
    runs = [meld for meld in melds if meld.kind == "run"]
    threes = [meld for meld in melds if len(meld) == 3]
    fours = [meld for meld in melds if len(meld) == 4]
    if runs:
        old, new = runs[:1], [str(runs[0]) + " JK" * jokers]
    elif jokers >= 3:
        old, new = [], ["JK " * jokers]
    elif len(threes) >= jokers:
        old, new = threes[:jokers], [f"{meld} JK" for meld in threes[:jokers]]
    elif jokers == 2:
        old, new = fours[:1], [cards_text([*fours[0].cards[half::2], JOKER]) for half in (0, 1)]
    else:
        old, new = next(_robberies(fours))
    kept = list(melds)
    for meld in old:
        kept.remove(meld)
    return kept + [Meld.parse(text) for text in new]


def _robberies(fours: list[Meld]) -> Iterator[tuple[list[Meld], list[str]]]:
    """Two sets of four give a card each to a meld with a joker."""
    for sets in itertools.permutations(fours, 2):
        for low, high in itertools.product(sets[0].cards, sets[1].cards):
            same_rank = low != high and low.rank == high.rank
            if same_rank or high in (step_from(low, 1), step_from(low, 2)):
                new = [low, JOKER, high] if high == step_from(low, 2) else [low, high, JOKER]
                rests = [set(sets[0].cards) - {low}, set(sets[1].cards) - {high}]
                yield list(sets), [cards_text(cards) for cards in (*rests, new)]


def _joined(melds: list[Meld]) -> list[Meld]:
    """Join runs that meet end to end, as people would."""
    runs = [meld for meld in melds if meld.kind == "run"]
    done = []
    while runs:
        run = runs.pop()
        for other in runs:
            low, high = (run, other) if _meet(run, other) else (other, run)
            if _meet(low, high):
                runs.remove(other)
                runs.append(Meld("run", low.cards + high.cards, low.stands_for + high.stands_for))
                break
        else:
            done.append(run)
    return done[::-1] + [meld for meld in melds if meld.kind == "set"]


def _meet(low: Meld, high: Meld) -> bool:
    adjacent = _NEXT[low.stands_for[-1]] == high.stands_for[0]
    return adjacent and len(low.cards) + len(high.cards) <= RANKS
