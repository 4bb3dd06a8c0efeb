"""The public history says what happened, tells no hidden card, and is the same everywhere."""

import copy
import pickle

import numpy as np
import pytest
from game_strategies import examples, games_in_progress, play_out, random_play, rules, seeds
from hypothesis import given
from hypothesis import strategies as st

from rummy_env import BatchEnv, Context, Game, history_planes, spec
from rummy_env.context import ask, history_length
from rummy_env.history import KINDS, history_high


def test_the_rows_and_planes_of_a_known_game():
    hands = ["5S 6S JK KC KD KH 2C 3D", "4D 8S 9H"]
    game = Game.from_position("american", hands, stock="QD", discards="9C", short_table=True)
    for action in ("take", "meld 5S 6S JK=7S", "meld KC KD KH", "discard 2C", "draw"):
        game.step(action)
    assert game.public_history(1)[:, :6].tolist() == [
        [1, KINDS.index("take"), 9, 0, 0, 9],
        [1, KINDS.index("meld"), 44, 45, 53, 0],
        [1, KINDS.index("meld"), 13, 26, 39, 0],
        [1, KINDS.index("discard"), 2, 0, 0, 0],
        [0, KINDS.index("draw"), 0, 0, 0, 2],
    ]
    planes = history_planes(game.public_history(0), 2).reshape(8, 52)
    cards = [np.flatnonzero(plane).tolist() for plane in planes]
    assert cards == [[8], [1], [], [12, 25, 38, 43, 44], [], [], [1], []]


@examples(40)
@given(rules(), seeds, st.sampled_from([1, 7, 256]))
def test_a_game_and_a_batch_tell_what_was_seen(game_rules, seed, length):
    variant, options = game_rules
    game, spaces, seen = Game(variant, seed, **options), spec(variant), []
    batch = BatchEnv(variant, 1, seed, auto_reset=False, history=length, **options)
    batch.reset()
    for action in random_play(game, seed):
        assert np.array_equal(batch.public_history()[0], game.public_history(length=length))
        verb = game.action_name(action).split()[0]
        verb = "refill" if verb == "draw" and not game.stock else verb
        seen.append((game.current_player, verb, game.discards[0] + 1 if game.discards else 0))
        batch.step([action])
    rows = game.public_history(0)
    assert [(row[0], KINDS[row[1]], row[5]) for row in rows] == seen
    assert (rows <= history_high(spaces, len(rows))).all()
    assert np.array_equal(play_out(Game(variant, seed, **options), seed).public_history(0), rows)
    assert np.array_equal(batch.public_history(1)[0], game.public_history(1, length=length))
    if len(rows) <= length:
        assert batch.game(0).history == game.history
        assert np.array_equal(batch.game(0).public_history(0), rows)
    else:
        with pytest.raises(ValueError, match="did not keep them all"):
            batch.game(0).public_history()


@examples(40)
@given(games_in_progress(), seeds)
def test_hidden_cards_change_no_history_and_no_parent(game, seed):
    seat = seed % game.players
    key = game.context(seat).key
    other = pickle.loads(pickle.dumps(game.resample_hidden(seat, seed)))
    assert other.context(seat).parent == key
    if shared := sorted(set(game.legal_actions()) & set(other.legal_actions())):
        game.step(shared[0])
        other.step(shared[0])
    assert np.array_equal(other.public_history(seat), game.public_history(seat))


def test_a_new_game_has_new_keys_and_no_events():
    batch = BatchEnv("american", 2, history=8, max_rounds=1)
    step = batch.reset(seed=[5, 5])
    keys = batch.seat_keys()
    while not step.truncated[0]:
        assert np.array_equal(batch.seat_keys(), keys)
        assert batch.context(envs=[0]).key == keys[0, step.player[0]]
        step = batch.step(step.action_mask[:1].argmax(axis=1), envs=[0])
    assert not batch.public_history().any()
    assert np.array_equal(batch.seat_keys()[1], keys[1])
    assert len(np.unique([keys, batch.seat_keys()])) == 12


def test_a_batch_without_history_says_so():
    batch = BatchEnv("robbers", 1, 0)
    batch.reset()
    for read in (batch.public_history, batch.context, lambda: batch.game(0).history):
        with pytest.raises(ValueError, match="history="):
            read()
    assert str(batch.game(0).resample_hidden(0, 1))


@pytest.mark.parametrize("row", [[4, 1] + [0] * 6, [0, 3, 54] + [0] * 5, [0, 257] + [0] * 6, [1]])
def test_what_is_no_history_makes_no_planes(row):
    with pytest.raises(ValueError, match="history"):
        history_planes([row], 4)


def test_only_an_agent_that_names_the_context_gets_it():
    class Plain:
        def act(self, observation, action_mask, **anything):
            return anything

    class Remembering:
        history_length = 3

        def act(self, observation, action_mask, context):
            return context

    game = Game("american", 0)
    game.step("draw")
    assert (history_length(Plain()), history_length(Plain(), Remembering())) == (0, 3)
    assert ask(Plain(), None, None, game.context) == {}
    for source in (game.context, game.context()):
        context = ask(Remembering(), None, None, source)
        assert isinstance(context, Context)
        assert np.array_equal(context.history, game.public_history(length=3))


COPIES = {
    "clone": Game.clone,
    "deepcopy": copy.deepcopy,
    "pickle": lambda game: pickle.loads(pickle.dumps(game)),
    "resample_hidden": lambda game: game.resample_hidden(0, seed=1),
    "a copy of a copy": lambda game: game.clone().clone(),
    "a batch": lambda game: BatchEnv.from_games([game], history=8).copies([0]).game(0),
}


@pytest.mark.parametrize("make_copy", COPIES.values(), ids=COPIES)
def test_a_copy_has_a_new_key_and_names_the_original_as_its_parent(make_copy):
    game = Game("american", 0)
    game.step("draw")
    real, other = game.context(), make_copy(game)
    other.step(other.legal_actions()[0])
    copied = other.context(0)
    assert (real.parent, copied.parent) == (0, real.key)
    assert (real.time, copied.parent_time, copied.time) == (1, 1, 2)
    assert copied.key != real.key == game.context().key


def test_only_a_clone_that_replaces_its_game_keeps_the_keys():
    game = Game("american", 0)
    assert game.clone(same_keys=True).context(2).key == game.context(2).key
    assert game.resample_hidden(0, seed=1).context(2).parent == 0  # That memory knows true cards.


def test_the_copies_of_a_batch_have_keys_of_their_own():
    batch = BatchEnv("american", 2, 0, history=8)
    batch.reset()
    keys = batch.context().key
    for copied in (batch.copies([0, 1]), copy.deepcopy(batch)):
        assert copied.context().parent.tolist() == keys.tolist()
        assert not np.isin(copied.seat_keys(), keys).any()
    assert batch.game(0).context().key != keys[0]
    copied.reset()
    assert not copied.context().parent.any()
    sampled = BatchEnv.from_observations("american", batch.current().observation, history=8)
    sampled.descend_from(batch.seat_keys())
    assert sampled.copies([1]).context().parent == keys[1]
