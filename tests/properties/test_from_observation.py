"""Games built from observations: the seat sees the same, and nothing impossible gets through."""

import random
from collections import Counter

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
    sight,
)
from hypothesis import given

import rummy_agents
from rummy_env import BatchEnv, Game, spec
from rummy_env.game import from_observation


def assert_whole_pack(game):
    cards = [card for seat in range(game.players) for card in game.hand(seat)]
    cards += game.stock + game.discards + game.loose + [c for m in game.table for c in m.cards]
    assert Counter(cards) == dict.fromkeys(range(52), 2) | {52: game.options.get("jokers", 2)}


def assert_rebuilds(game, seat, seed):
    built = Game.from_observation(game.variant, game.observation(seat), seed)
    assert sight(built, seat) == sight(game, seat)
    assert (built.is_over, built.truncated) == (game.is_over, game.truncated)
    assert_whole_pack(built)
    return built


def must_go_on(game):
    verbs = {game.action_name(action).split()[0] for action in game.legal_actions()}
    return not verbs & {"draw", "discard", "end"}


@examples(50)
@given(rules(max_rounds=(2, 25, 40)), seeds)
def test_every_phase_is_rebuilt_for_any_seat(game_rules, seed):
    game, rng = Game(game_rules[0], seed, **game_rules[1]), random.Random(seed)
    for _ in random_play(game, seed):
        if rng.random() < (0.1 if must_go_on(game) else 0.01):
            assert_rebuilds(game, game.current_player, seed)
            assert_rebuilds(game, rng.randrange(game.players), seed)
    assert assert_rebuilds(game, rng.randrange(game.players), seed).winners == game.winners


@examples(40)
@given(games_in_progress(), seeds)
def test_a_rebuilt_game_plays_out_and_is_the_batchs(game, seed):
    seat = (game.current_player + seed % 2) % game.players
    built = assert_rebuilds(game, seat, seed)
    batch = BatchEnv.from_observations(game.variant, [game.observation(seat)] * 2, [1, seed])
    assert everything(batch.game(1)) == everything(built)
    assert_whole_pack(play_out(built, seed))
    assert len(built.public_history()) == len(built.history) > 0


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_a_hand_that_finishes_the_turn_is_found_without_luck(variant, monkeypatch):
    monkeypatch.setattr(from_observation, "FAIR_DEALS", 0)
    agent, found = rummy_agents.make("heuristic", variant), 0
    for seed in range(4):
        game = Game(variant, seed, opening_points=90)
        while not game.is_over:
            if must_go_on(game):
                found += 1
                assert assert_rebuilds(game, (game.current_player + 1) % 4, seed).legal_actions()
            game.step(agent.act(game.observation(), game.action_mask()))
    assert found >= 4


@examples(40)
@given(games_in_progress(), seeds)
def test_a_spoiled_observation_is_refused_or_is_a_real_one(game, seed):
    rng, spaces = np.random.default_rng(seed), spec(game.variant)
    for _ in range(12):
        row = game.observation()
        for field in rng.choice(spaces.fields, rng.integers(1, 3)):
            place = field.start + rng.integers(field.size)
            row[place] = rng.integers(int(spaces.observation_high[place]) + 1)
        try:
            built = Game.from_observation(game.variant, row)
        except ValueError as error:
            assert str(error).startswith("no game gives this observation: ")
        else:
            assert np.array_equal(built.observation(int(spaces.view(row)["seat"])), row)
            assert built.is_over or built.legal_actions()
            assert_whole_pack(built)


def test_refusals_name_the_cause():
    row, robbers = Game("american", 0).observation(), Game("robbers", 0).observation()
    for wrong in (robbers, row[:-1], row[None], "text", None):
        with pytest.raises(ValueError, match="as american_v0 observes"):
            Game.from_observation("american", wrong)
    for wrong in (row.astype(int) + 256, row / 2, row * np.nan):
        with pytest.raises(ValueError, match="hand holds a value out of range"):
            Game.from_observation("american", wrong)
    spoiled = row.copy()
    spec("american").view(spoiled)["stock_size"] -= 1
    with pytest.raises(ValueError, match=r"row 1: .* do not add up"):
        BatchEnv.from_observations("american", [row, spoiled])
    others = [Game("american", 0), Game("american", 0, players=5)]
    with pytest.raises(ValueError, match="same options"):
        BatchEnv.from_observations("american", [game.observation() for game in others])
    with pytest.raises(ValueError, match="other rules or options"):
        BatchEnv.from_games(others)
    stocks = [Game.from_observation("american", row / 1, seed).stock for seed in (0, 0, 1)]
    assert stocks[0] == stocks[1] != stocks[2]


@examples(30)
@given(games_in_progress())
def test_a_rollout_plays_as_the_agent_would(game):
    agent, before = rummy_agents.make("heuristic", game.variant), everything(game)
    games = [game, game.resample_hidden(game.current_player, 0), play_out(game.clone(), 0)]
    compiled, stepped = BatchEnv.from_games(games), BatchEnv.from_games(games, history=5)
    assert np.array_equal(stepped.public_history()[0], game.public_history(length=5))
    rewards = [rummy_agents.rollout(batch, agent) for batch in (compiled, stepped)]
    assert np.array_equal(*rewards)
    assert np.array_equal(compiled.state(), stepped.state())
    assert everything(game) == before
    while not game.is_over:
        game.step(agent.act(game.observation(), game.action_mask()))
    assert np.allclose(rewards[0][[0, 2]], [game.rewards, games[2].rewards])


def test_a_rollout_restarts_no_game():
    batch = BatchEnv("american", 3, seed=range(3))
    batch.reset()
    rewards = rummy_agents.rollout(batch, rummy_agents.make("greedy", "american"))
    assert np.allclose(rewards, batch.outcomes().scores / 100) and rewards.any()
    assert batch.auto_reset and batch.current().terminated.all()
    assert batch.seeds.tolist() == [0, 1, 2]
