"""A Markov chain over the hidden cards, which favours the hands that a belief finds likely.

A hand's log-odds against a uniform deal are a weight for each of its cards, plus a weight for
each of `TERMS`. The chain swaps two hidden cards at a time, by the Metropolis rule.
"""

import math
from typing import Any

import numpy as np

from rummy_agents.networks.inputs import columns
from rummy_env.kernels import bitboards as bits
from rummy_env.kernels.jit import Array, Struct, entry, inlined, kernel, popcount, row_viewer
from rummy_env.kernels.resample import MOST_CARDS, MOST_SEATS
from rummy_env.kernels.rng import random_below, seed_rng

TERMS = np.dtype(
    columns("""
        jokers doubles melded can_open fits left_doubles left_value paired in_sequence near_run
        loose none_loose one_loose left_0 left_1 left_2 left_3 need_0 need_1 need_2 need_3 need_4
        stuck none_stuck one_stuck
    """)
)
TERM_COUNT = TERMS.itemsize // 4
_as_terms = row_viewer(TERMS)

SEAT = np.dtype(
    [
        ("table", "i8"),
        ("ends", "i8"),  # The cards that the table could take.
        ("points", "i8"),  # What an opening must be worth.
        ("cards", "f4", bits.CARDS),  # The weights.
        ("terms", "f4", TERM_COUNT),
        ("known", "i1", bits.CARDS),
    ],
    align=True,
)
"""All that the chain is told about another seat in one position."""

CHAIN = np.dtype(
    [
        ("rng_state", "u8"),
        ("scores", "f8", MOST_SEATS),
        ("terms", "f4", TERM_COUNT),
        ("counts", "i1", bits.CARDS),
        ("cards", "i1", MOST_CARDS),  # The hidden cards: those of the hands, then the stock.
        ("owners", "i1", MOST_CARDS),
    ],
    align=True,
)

_STOCK = -1
_SWEEPS, _MOST_SWAPS = 24, 720


@inlined
def _in_runs(board: int) -> int:
    middles = board & bits.up(board) & bits.down(board)
    return middles | bits.beside(middles)


@inlined
def _in_sets(board: int) -> int:
    second = bits.across(board)
    third = bits.across(second)
    return board & (second & third | (second | third) & bits.across(third))


@inlined
def _melds(once: int, twice: int) -> tuple[int, int]:
    """The cards in runs and those in sets, when either kind takes all that it can first."""
    runs, sets = _in_runs(once), _in_sets(once)
    later_sets = _in_sets(bits.without(once, twice, runs)[0])
    later_runs = _in_runs(bits.without(once, twice, sets)[0])
    if popcount(runs) + popcount(later_sets) >= popcount(sets) + popcount(later_runs):
        return runs, later_sets
    return later_runs, sets


@inlined
def _describe(hand: Struct, seat: Struct, to: Struct) -> None:
    """Quick estimates of how far a hand is from going out. `need` counts the draws to that."""
    runs, sets = _melds(hand.once, hand.twice)
    once, twice = bits.without(hand.once, hand.twice, runs)
    once, twice = bits.without(once, twice, sets)
    to.fits = popcount(once & seat.ends)
    once, twice = bits.without(once, twice, seat.ends)
    to.jokers, to.doubles, to.left_doubles = hand.jokers, popcount(hand.twice), popcount(twice)
    to.melded, to.left_value = popcount(runs) + popcount(sets), bits.high_value(once) / 10
    to.can_open = bits.face_value(runs) + bits.face_value(sets) + 20 * hand.jokers >= seat.points

    paired, loose = popcount(once & bits.partners(once)), popcount(once & ~bits.partners(hand.once))
    to.paired, to.in_sequence = paired, popcount(once & bits.beside(once))
    to.near_run = popcount(once & bits.beside(bits.beside(runs)))
    to.loose, to.none_loose, to.one_loose = loose, loose == 0, loose == 1

    left = popcount(once) + popcount(twice)
    to.left_0, to.left_1, to.left_2, to.left_3 = left == 0, left == 1, left == 2, left == 3
    pairs = min(paired // 2, (left + hand.jokers) // 3)
    places = left + hand.jokers - 3 * pairs
    need = pairs + places - places // 3 - hand.jokers
    to.need_0, to.need_1, to.need_2 = need <= 0, need == 1, need == 2
    to.need_3, to.need_4 = need == 3, need == 4

    stuck = popcount(hand.once & ~bits.completers(hand.once | seat.table))
    to.stuck, to.none_stuck, to.one_stuck = stuck, stuck == 0, stuck == 1


@kernel
def _score(hand: Struct, seat: Struct, terms: Array) -> float:
    _describe(hand, seat, _as_terms(terms))
    total, weights = 0.0, seat.terms
    for term in range(TERM_COUNT):
        total += terms[term] * weights[term]
    return total


@inlined
def _replace(hand: Struct, old: int, new: int) -> None:
    bits.remove(hand, old)
    bits.put(hand, new)


@kernel
def _gather(hands: Array, seats: Array, stock: Array, chain: Struct) -> int:
    """List the hidden cards, and leave each hand its known ones. Return how many they held."""
    held = 0
    for owner in range(len(hands)):
        for card in range(bits.CARDS):
            chain.counts[card] = -seats[owner].known[card]
        bits.write_counts(chain.counts, hands[owner])
        for card in range(bits.CARDS):
            for _ in range(chain.counts[card]):
                chain.cards[held], chain.owners[held] = card, owner
                bits.remove(hands[owner], card)
                held += 1
    for place in range(len(stock)):
        chain.cards[held + place], chain.owners[held + place] = stock[place], _STOCK
    return held


@inlined
def _shuffle(chain: Struct, start: int, stop: int) -> None:
    for last in range(stop - 1, start, -1):
        other = start + random_below(chain, last - start + 1)
        chain.cards[last], chain.cards[other] = chain.cards[other], chain.cards[last]


@inlined
def _try_swap(hands: Array, seats: Array, here: int, there: int, chain: Struct) -> None:
    one, other = chain.owners[here], chain.owners[there]
    given, taken = chain.cards[here], chain.cards[there]
    if one == other:
        return
    _replace(hands[one], given, taken)
    first, second = _score(hands[one], seats[one], chain.terms), 0.0
    gain = first - chain.scores[one] + seats[one].cards[taken] - seats[one].cards[given]
    if other != _STOCK:
        _replace(hands[other], taken, given)
        second = _score(hands[other], seats[other], chain.terms)
        gain += second - chain.scores[other] + seats[other].cards[given] - seats[other].cards[taken]
    if gain >= 0 or _chance(chain) < math.exp(gain):
        chain.cards[here], chain.cards[there], chain.scores[one] = taken, given, first
        if other != _STOCK:
            chain.scores[other] = second
    else:
        _replace(hands[one], taken, given)
        if other != _STOCK:
            _replace(hands[other], given, taken)


@inlined
def _chance(chain: Struct) -> float:
    return float((random_below(chain, 256) * 256 + random_below(chain, 256) + 0.5) / 256**2)


@entry
def deal(games: Any, positions: Array, seeds: Array, seats: Array, chains: Array) -> None:
    """Deal each game's hidden cards anew. `games` is the other hands, the stock and its size."""
    (all_hands, stocks, stock_sizes), chain = games, chains[0]
    for row in range(len(seeds)):
        hands, told = all_hands[row], seats[positions[row]]
        stock = stocks[row, : stock_sizes[row]]
        seed_rng(chain, ~seeds[row])  # The game's own generator starts from the seed itself.
        held = _gather(hands, told, stock, chain)
        hidden = held + len(stock)
        _shuffle(chain, 0, hidden)
        for place in range(held):
            bits.put(hands[chain.owners[place]], chain.cards[place])
        for owner in range(len(hands)):
            chain.scores[owner] = _score(hands[owner], told[owner], chain.terms)
        for _ in range(min(_SWEEPS, _MOST_SWAPS // max(held, 1))):
            for place in range(held):
                _try_swap(hands, told, place, random_below(chain, hidden), chain)
        _shuffle(chain, held, hidden)
        for place in range(len(stock)):
            stock[place] = chain.cards[held + place]


@entry
def describe(hands: Array, seats: Array, terms: Array) -> None:
    """Write the terms of each hand."""
    for row in range(len(hands)):
        _describe(hands[row], seats[row], _as_terms(terms[row]))
