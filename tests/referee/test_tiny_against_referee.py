"""Every state of Tiny Rummy at two turns, and random games at more, in the engine and referee."""

import random
from itertools import permutations

import numpy as np
import pytest

from referee import tiny
from rummy_env import BatchEnv, Card, Game, spec

SPEC = spec("tiny")
INDEX = {name: int(Card.parse(name)) for name in tiny.DECK}
ACTION = {name: action for action, name in enumerate(SPEC.action_names)}


def counts(groups):
    rows = np.zeros((len(groups), 53), np.int8)
    rows[
        [row for row, cards in enumerate(groups) for _ in cards],
        [INDEX[card] for cards in groups for card in cards],
    ] = 1
    return rows


def compare(batch, states, observed):
    """`observed` pairs what a seat knows with its observation, over all calls."""
    step, outcomes = batch.current(), batch.outcomes()
    over = np.array([state.is_over for state in states])
    masks = np.zeros_like(step.action_mask)
    for row, state in enumerate(states):
        masks[row, [ACTION[move] for move in state.legal_moves()]] = 1
    assert np.array_equal(step.action_mask, masks) and np.array_equal(step.terminated, over)
    assert not step.truncated.any()
    assert step.player[~over].tolist() == [state.seat for state in states if not state.is_over]
    scores = np.array([state.scores() if state.is_over else [0, 0] for state in states])
    assert np.array_equal(outcomes.scores, scores) and np.array_equal(step.rewards * 4, scores)
    assert np.array_equal(outcomes.winners, (scores >= 0) & over[:, None])
    for seat in range(2):
        rows = batch.observe(seat)
        seen = SPEC.view(rows)
        assert np.array_equal(seen["hand"], counts([state.hands[seat] for state in states]))
        assert np.array_equal(seen["discards"], counts([state.discards for state in states]))
        assert np.array_equal(seen["top_discard"], counts([s.discards[:1] for s in states]))
        assert seen["stock_size"].tolist() == [len(state.stock) for state in states]
        observed.update(zip((s.knowledge[seat] for s in states), map(bytes, rows), strict=True))


def walk(roots, choose):
    """Compare the positions after the moves that `choose` picks, and return their number."""
    total, observed = 0, set()
    for first in range(0, len(roots), 100):
        paths = [(root, root, ()) for root in roots[first : first + 100]]
        while paths:
            batch = played(paths)
            compare(batch, [state for _, state, _ in paths], observed)
            total += len(paths)
            paths = [
                (root, after, (*drawn, card) if card else drawn)
                for root, state, drawn in paths
                for card, after in choose([x for m in state.legal_moves() for x in state.after(m)])
            ]
    # An observation tells all that the seat knows, and nothing else.
    assert len(observed) == len(dict(observed)) == len({row for _, row in observed})
    return total


STARTS = {}


def played(paths):
    """The engine's games after the same moves, with the drawn cards on top of the stock."""
    for root, _, drawn in paths:
        if (root, drawn) not in STARTS:
            piles = {"discards": root.discards, "stock": drawn}
            STARTS[root, drawn] = Game.from_position("tiny", root.hands, **piles, turns=root.turns)
    batch = BatchEnv.from_games([STARTS[root, drawn] for root, _, drawn in paths])
    for moves in zip(*(state.moves for _, state, _ in paths), strict=True):
        batch.step([ACTION[move] for move in moves])
    return batch


@pytest.fixture(autouse=True)
def forget_starts():
    yield
    STARTS.clear()


@pytest.mark.slow
def test_every_state_at_two_turns():
    """A deal has 1, 5, 14, 58 and 160 states at its five depths, besides those after a meld."""
    melds = 3780 * (5 + 58) * 6 // 84  # Of the 84 hands of three cards, 6 are melds.
    assert walk(list(tiny.deals(2)), list) == 3780 * 238 + melds


def test_every_state_of_some_deals():
    assert walk(random.Random(0).sample(list(tiny.deals(2)), 40), list) > 9000


@pytest.mark.parametrize("turns", [3, 4])
def test_random_games_at_more_turns(turns):
    rng = random.Random(turns)
    roots = rng.sample(list(tiny.deals(turns)), 400)
    assert walk(roots, lambda children: rng.sample(children, min(len(children), 1))) > 2000


def test_seeds_deal_every_order_of_the_cards_evenly():
    batch = BatchEnv("tiny", 200_000, seed=0)
    batch.reset()
    state = SPEC.view_state(batch.state())
    cards = state["hands"].sum(axis=1) + state["discards"]
    np.add.at(cards, (np.arange(len(cards))[:, None], state["stock"][:, :4] - 1), 1)
    assert (cards == counts([tiny.DECK])).all()
    pairs = np.unique(state["stock"][:, :2], axis=0, return_counts=True)[1]
    assert len(pairs) == len(list(permutations(tiny.DECK, 2)))
    assert np.abs(pairs / pairs.mean() - 1).max() < 0.08
