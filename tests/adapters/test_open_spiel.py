"""The games in OpenSpiel, and its bots in our games."""

import pytest

pytest.importorskip("pyspiel")

import pickle
import random

import numpy as np
import pyspiel
from open_spiel.python.algorithms import generate_playthrough

import rummy_agents
from rummy_env import Game, find_melds
from rummy_env.open_spiel import BotAgent, ismcts, state_from_observation
from rummy_training import tournament

GAMES = [
    "rummy_american(max_rounds=5)",
    "rummy_american(players=8,max_rounds=9,opening_points=0,reward=win)",
    "rummy_robbers(players=7)",
    "rummy_robbers(players=9,hand_size=11,discard_pile=True,opening_points=30,max_rounds=3)",
    "rummy_tiny",
    "rummy_tiny(turns=4)",
]


def walk(state, seed):
    rng = random.Random(seed)
    while not state.is_terminal():
        yield state
        state.apply_action(rng.choice(state.legal_actions()))


@pytest.mark.parametrize("name", GAMES)
def test_openspiels_own_checks_pass(name):
    game = pyspiel.load_game(name)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)
    assert str(pickle.loads(pickle.dumps(game))) == str(game)


def test_options_are_checked():
    with pytest.raises(ValueError, match="short_table"):
        pyspiel.load_game("rummy_american", {"players": 2})


def test_chance_gives_the_card_that_it_names_even_after_a_refill():
    state = pyspiel.load_game("rummy_american(players=8,max_rounds=12)").new_initial_state()
    refills, rng = 0, random.Random(0)
    while not state.is_terminal():
        game, action = state.table.game, state.legal_actions()[0]
        if game and state.is_chance_node():
            action, hand = rng.choice(state.legal_actions()), game.hand()
            refills += not game.stock
            state.apply_action(action)
            assert game.hand() == sorted([*hand, action])
            assert len(game.stock) + len(game.discards) == 25
        else:
            state.apply_action(action)
    assert refills >= 2


@pytest.mark.parametrize("name", GAMES[1::2])
def test_a_resampled_state_looks_the_same_to_its_seat_only(name):
    differences = 0
    for step, state in enumerate(walk(pyspiel.load_game(name).new_initial_state(), 0)):
        if step % 7 == 0 and state.table.game:
            other = state.resample_from_infostate(1, random.Random(step).random)
            assert other.information_state_string(1) == state.information_state_string(1)
            assert other.observation_string(1) == state.observation_string(1)
            assert other.observation_tensor(1) == state.table.game.observation(1).tolist()
            differences += other.observation_string(0) != state.observation_string(0)
    assert differences


@pytest.mark.parametrize("name", ["rummy_american(max_rounds=6)", "rummy_robbers(max_rounds=4)"])
def test_the_ismcts_bot_plays_a_whole_game(name):
    game, rng = pyspiel.load_game(name), np.random.default_rng(0)
    state, bot = game.new_initial_state(), ismcts(game, 0, 0, simulations=4)
    while not state.is_terminal():
        legal = state.legal_actions()
        action = rng.choice(legal) if state.is_chance_node() else bot.step(state)
        assert action in legal
        state.apply_action(action)
    assert sum(state.returns()) == pytest.approx(0)


def test_a_bot_enters_a_tournament():
    entrant = {"agent": "rummy_env.open_spiel:BotAgent", "simulations": 3}
    assert tournament([entrant, "greedy"], "american", games=8, workers=1, max_rounds=2).complete
    game = Game("robbers", 1)
    agent = BotAgent(
        "robbers", bot=lambda _, seat, seed: pyspiel.make_uniform_random_bot(seat, seed)
    )
    while not game.is_over and game.turn < 8:
        game.step(agent.act(game.observation(), game.action_mask()))
    assert game.turn == 8


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_openspiel_writes_a_playthrough(variant):
    text = generate_playthrough.playthrough(f"rummy_{variant}(max_rounds=1)", None, seed=0)
    assert "IsTerminal() = True" in text and "InformationStateString(0)" in text


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_a_state_from_an_observation_has_the_information_of_that_observation(variant):
    def information(table, seed=0):
        game = Game.from_position(variant, ["5S 9D", "KS", "3C", "4C"], table=[table], stock="7D")
        game.step("draw")
        state = state_from_observation(variant, game.observation(), seed)
        twin = state.resample_from_infostate(0, random.Random(seed).random)
        assert twin.information_state_string(0) == state.information_state_string(0)
        return state.information_state_string(0)

    assert information("2S 3S 4S") == information("2S 3S 4S", seed=1) != information("2H 3H 4H")


@pytest.mark.parametrize("turns", [2, 3, 4])
def test_the_longest_game_of_tiny_rummy_fits_the_stated_history(turns):
    game = pyspiel.load_game("rummy_tiny", {"turns": turns})
    state = game.new_initial_state()
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[0])  # Every turn draws, and nobody goes out.
    assert len(state.history()) == 5 + 3 * turns <= game.max_history_length()


def test_a_bot_searches_the_games_that_the_belief_deals():
    game, greedy = Game("american", 3), rummy_agents.make("greedy", "american")
    while game.turn < 16:
        game.step(greedy.act(game.observation(), game.action_mask()))

    def melds_held(**settings):
        hands = []

        class Looking:
            def step(self, state):
                for _ in range(100):
                    world = state.resample_from_infostate(0, random.Random(len(hands)).random)
                    assert world.information_state_string(0) == state.information_state_string(0)
                    hands.extend(world.table.game.hand(seat) for seat in (1, 2, 3))
                return state.legal_actions()[0]

        agent = BotAgent("american", bot=lambda *_: Looking(), **settings)
        agent.act(game.observation(), game.action_mask(), game.context())
        return (find_melds(hands).jokers == 0).sum()

    assert melds_held() > 1.5 * melds_held(belief="uniform")


def test_a_bot_plays_a_game_that_has_no_trained_belief():
    game = Game("tiny", 0)
    assert BotAgent("tiny", simulations=4).act(game.observation(), game.action_mask()) in (0, 1)
