"""`Game`, the AEC env and `BatchEnv` play one and the same game."""

import numpy as np
import pytest
from game_strategies import everything, examples, random_play, rules, seeds
from hypothesis import given
from hypothesis import strategies as st

from rummy_env import BatchEnv, Game, env, game_seeds
from rummy_env._util.checks import next_seed

FIELDS = ("observation", "action_mask", "player", "rewards", "terminated", "truncated")
variants = pytest.mark.parametrize("variant", ["american", "robbers"])


def random_actions(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


def assert_row_shows(out, row, game):
    assert out.player[row] == game.current_player
    assert np.array_equal(out.observation[row], game.observation())
    assert np.array_equal(out.action_mask[row], game.action_mask())


def outputs(out):
    return [getattr(out, field).tobytes() for field in FIELDS]


@examples(40)
@given(rules(), seeds)
def test_the_three_interfaces_agree_and_every_seat_gets_its_reward(rules, seed):
    variant, options = rules
    game = Game(variant, seed=seed, **options)
    aec, batch = env(variant, **options), BatchEnv(variant, 1, **options)
    aec.reset(seed=seed)
    out = batch.reset(seed=seed)
    for action in random_play(game, seed):
        assert_row_shows(out, 0, game)
        assert not (out.terminated[0] or out.truncated[0] or out.rewards.any())
        assert aec.agent_selection == aec.possible_agents[game.current_player]
        seen = aec.last()[0]
        assert np.array_equal(seen["observation"], game.observation())
        assert np.array_equal(seen["action_mask"], game.action_mask())
        aec.step(action)
        out = batch.step(np.array([action]))
    ending = (not game.truncated, game.truncated)
    assert (out.terminated[0], out.truncated[0]) == ending
    assert out.rewards[0] == pytest.approx(game.rewards, abs=1e-6)
    received = {}
    for agent in aec.agent_iter():
        _, received[agent], terminated, truncated, _ = aec.last()
        assert (terminated, truncated) == ending
        aec.step(None)
    assert [received[a] for a in aec.possible_agents] == pytest.approx(game.rewards, abs=1e-6)


@examples(25)
@given(rules(max_rounds=(1, 4)), st.integers(0, 2**62))
def test_a_restarted_slot_equals_a_fresh_game(rules, seed):
    variant, options = rules
    batch, rng = BatchEnv(variant, 3, seed=seed, **options), np.random.default_rng(seed)
    games = [Game(variant, seed=own, **options) for own in game_seeds(seed, 3)]
    out, restarts = batch.reset(), 0
    while restarts < 6:
        actions = random_actions(out.action_mask, rng)
        out = batch.step(actions)
        for slot, game in enumerate(games):
            game.step(actions[slot])
            if game.is_over:
                games[slot] = Game(variant, seed=next_seed(game.seed), **options)
                assert everything(batch.game(slot)) == everything(games[slot])
                restarts += 1
            assert_row_shows(out, slot, games[slot])


@examples(30)
@given(rules(), seeds)
def test_options_survive_a_reset_with_a_seed(rules, seed):
    variant, options = rules
    fresh = Game(variant, seed=seed, **options)
    aec, batch = env(variant, **options), BatchEnv(variant, 1, seed=1, **options)
    aec.reset(seed=1)
    aec.step(fresh.action_index("draw"))
    aec.reset(seed=seed)
    assert np.array_equal(aec.state(), fresh.state())
    batch.reset()
    batch.step(np.array([fresh.action_index("draw")]))
    batch.reset(seed=seed)
    assert everything(batch.game(0)) == everything(fresh)


@variants
@pytest.mark.parametrize("threads", [2, 5])
def test_any_number_of_threads_plays_the_same_games(variant, threads):
    one, many = (BatchEnv(variant, 131, seed=3, threads=n, max_rounds=5) for n in (1, threads))
    rng, out, ended = np.random.default_rng(0), one.reset(), 0
    assert outputs(many.reset()) == outputs(out)
    for _ in range(100):
        actions = random_actions(out.action_mask, rng)
        out = one.step(actions)
        assert outputs(many.step(actions)) == outputs(out)
        ended += (out.terminated | out.truncated).sum()
    assert ended >= 131


def with_last(actions, value, dtype=np.int64):
    return np.array([*actions[:-1], value], dtype=dtype)


BAD_CALLS = {
    "too few actions": lambda batch, ok, illegal: batch.step(ok[:-1]),
    "too many actions": lambda batch, ok, illegal: batch.step(np.tile(ok, 2)),
    "a square of actions": lambda batch, ok, illegal: batch.step(ok.reshape(2, 2)),
    "no actions": lambda batch, ok, illegal: batch.step(None),
    "fractions": lambda batch, ok, illegal: batch.step(ok + 0.5),
    "not a number": lambda batch, ok, illegal: batch.step(with_last(ok, np.nan, float)),
    "negative": lambda batch, ok, illegal: batch.step(with_last(ok, -1)),
    "too large": lambda batch, ok, illegal: batch.step(with_last(ok, 10_000)),
    "legal if cut to 32 bits": lambda batch, ok, illegal: batch.step(ok + 2**32),
    "huge unsigned": lambda batch, ok, illegal: batch.step(with_last(ok, 2**64 - 1, np.uint64)),
    "illegal in the last game": lambda batch, ok, illegal: batch.step(with_last(ok, illegal)),
    "a slot twice": lambda batch, ok, illegal: batch.step(ok[[0, 0]], envs=[0, 0]),
    "a missing slot": lambda batch, ok, illegal: batch.step(ok[:2], envs=[0, 4]),
    "a reset of a missing slot": lambda batch, ok, illegal: batch.reset(envs=[0, 4]),
    "a negative seed": lambda batch, ok, illegal: batch.reset(seed=[1, 2, 3, -4]),
    "too few seeds": lambda batch, ok, illegal: batch.reset(seed=[1, 2]),
    "a missing seat": lambda batch, ok, illegal: batch.observe([0, 0, 0, 4]),
}


@variants
@pytest.mark.parametrize("call", BAD_CALLS.values(), ids=BAD_CALLS)
def test_bad_input_is_refused_and_no_game_of_the_batch_changes(variant, call):
    batch, untouched = (BatchEnv(variant, 4, seed=0) for _ in range(2))
    masks = batch.reset().action_mask
    untouched.reset()
    legal = masks.argmax(axis=1)
    with pytest.raises((ValueError, TypeError)):
        call(batch, legal, masks[-1].argmin())
    assert outputs(batch.step(legal)) == outputs(untouched.step(legal))
    assert outputs(batch.reset()) == outputs(untouched.reset())


@variants
def test_writing_to_a_returned_mask_allows_no_illegal_action(variant):
    batch = BatchEnv(variant, 2, seed=0)
    masks = batch.reset().action_mask
    illegal = masks.argmin(axis=1)
    masks.fill(1)
    with pytest.raises(ValueError):
        batch.step(illegal)


def test_a_reset_moves_on_only_the_slots_that_were_dealt():
    batch = BatchEnv("robbers", 3, seed=[10, 11, 12])
    batch.reset(envs=[1])
    batch.reset()
    assert batch.seeds.tolist() == [10, next_seed(11), 12]


def test_different_seeds_share_no_games_and_each_repeats():
    def deals(seed, count=16):
        batch, found = BatchEnv("robbers", count, seed), []
        for _ in range(10):
            batch.reset()
            found += batch.seeds.tolist()
        return found

    assert len({*deals(0), *deals(1), *deals(2), *deals(None), *deals(None)}) == 5 * 160
    assert deals(1) == deals(1) and deals(1, 4)[:4] == deals(1)[:4]
    assert deals(5)[:16] == game_seeds(5, 16).tolist() and deals(5)[0] == 5
    assert deals(range(16))[:16] == list(range(16))


def test_samples_from_different_seeds_or_from_none_are_independent():
    rows = np.tile(Game("american", 0).observation(), (8, 1))
    batches = [BatchEnv.from_observations("american", rows, seed) for seed in (0, 1, None, None)]
    assert len(np.unique(np.vstack([batch.state() for batch in batches]), axis=0)) == 32
