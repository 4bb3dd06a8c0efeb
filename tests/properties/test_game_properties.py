"""What holds at every decision of every game."""

import copy
import pickle

import numpy as np
import pytest
from game_strategies import (
    everything,
    examples,
    games_in_progress,
    play_out,
    random_play,
    rules,
    seeds,
)
from hypothesis import given
from hypothesis import strategies as st

from referee.melds import full_deck, group
from referee.watching import names
from rummy_env import Game, IllegalAction, spec


def all_cards(game):
    cards = game.stock + game.discards + game.loose
    cards += [card for seat in range(game.players) for card in game.hand(seat)]
    return group(names(cards + [card for meld in game.table for card in meld.cards]))


@examples(40)
@given(rules(), seeds)
def test_cards_are_conserved_and_only_the_seat_on_turn_has_moves(rules, seed):
    variant, options = rules
    game, deck = Game(variant, seed=seed, **options), full_deck(options.get("jokers", 2))
    for _ in random_play(game, seed):
        assert all_cards(game) == deck
        movers = [seat for seat in range(game.players) if game.action_mask(seat).any()]
        assert movers == [game.current_player]
        assert list(np.flatnonzero(game.action_mask())) == game.legal_actions()
        assert not game.rewards.any() and not game.scores.any()
    assert all_cards(game) == deck
    assert not any(game.action_mask(seat).any() for seat in range(game.players))


@examples(60)
@given(rules(max_rounds=(1, 25, 100)), seeds)
def test_every_game_ends_within_its_spaces_and_sums_to_zero(rules, seed):
    variant, options = rules
    game, space = Game(variant, seed=seed, **options), spec(variant)
    turns = options["max_rounds"] * options["players"]
    for step, _ in enumerate(random_play(game, seed)):
        assert step < 3 * turns + 2 * 110  # A card goes to the table once, in two steps at most.
        observation, state = game.observation(step % game.players), game.state()
        assert ((observation >= 0) & (observation <= space.observation_high)).all()
        assert ((state >= 0) & (state <= space.state_high)).all()
    assert game.turn <= turns
    assert bool(game.winners) != game.truncated
    assert (game.scores.sum(), game.rewards.sum()) == pytest.approx((0, 0), abs=1e-4)


@examples(40)
@given(games_in_progress())
def test_every_action_outside_the_mask_is_refused_and_changes_nothing(game):
    before, mask = (everything(game), list(game.history)), game.action_mask()
    for action in np.flatnonzero(mask == 0):
        with pytest.raises(IllegalAction):
            game.step(action)
    for malformed in (-1, len(mask), 2**70, "", "discard", "discard 1X", "fold"):
        with pytest.raises(ValueError):
            game.step(malformed)
    for wrong_type in (None, 0.5, [0, 1]):
        with pytest.raises((TypeError, ValueError)):
            game.step(wrong_type)
    assert (everything(game), game.history) == before


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_action_names_and_indices_correspond(variant):
    game, actions = Game(variant, seed=0), list(range(spec(variant).num_actions))
    assert [game.action_index(game.action_name(action)) for action in actions] == actions


@examples(60)
@given(
    games_in_progress(),
    st.sampled_from([Game.clone, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]),
    seeds,
)
def test_a_copy_is_independent_and_has_the_same_future(game, duplicate, seed):
    before, history = everything(game), list(game.history)
    twin = duplicate(game)
    assert (everything(twin), twin.history, twin.start) == (before, history, game.start)
    assert list(map(str, twin.table)) == list(map(str, game.table))
    play_out(twin, seed)
    assert (everything(game), game.history) == (before, history)
    assert everything(play_out(game, seed)) == everything(twin)


@examples(20)
@given(games_in_progress())
def test_writing_to_what_a_game_returns_does_not_change_it(game):
    before = everything(game)
    for array in (game.observation(), game.action_mask(), game.state(), game.scores, game.rewards):
        if array.flags.writeable:
            array.fill(1)
    for cards in (game.hand(0), game.stock, game.discards, game.table, game.legal_actions()):
        cards.clear()
    assert everything(game) == before
