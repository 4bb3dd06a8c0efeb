"""Tiny Rummy through every interface. The referee checks its rules."""

from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import rummy_agents
import rummy_env
from rummy_agents.text import prompt, read_reply
from rummy_env import BatchEnv, Game, IllegalAction, Record, render, spec
from rummy_env.variant import find_variant
from rummy_training.table.host import Host
from rummy_training.table.sitting import Sitting
from rummy_training.table.typed import after_typing


def after(moves, hands=("AC 2C", "3D 3H"), discards="3C", stock="AD 2D AH 2H", turns=4):
    game = Game.from_position("tiny", hands, discards=discards, stock=stock, turns=turns)
    for move in filter(None, moves.split(", ")):
        game.step(move)
    return game


def positions(games, turns=4):
    for seed in range(games):
        game, rng = Game("tiny", seed=seed, turns=turns), np.random.default_rng(seed)
        yield game.clone()
        while not game.is_over:
            game.step(rng.choice(game.legal_actions()))
            yield game.clone()


@pytest.mark.parametrize(
    ("moves", "move", "reason"),
    [
        ("", "discard AC", "a turn begins with draw or take"),
        ("draw", "take", "one draw or take"),
        ("take", "discard 3C", "just taken"),
        ("draw", "meld AC 2C 3C", "the hand lacks 3C"),
    ],
)
def test_a_refusal_names_the_rule(moves, move, reason):
    with pytest.raises(IllegalAction, match=reason):
        after(moves).step(move)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"hands": ["AC 2C 3C", "3D 3H"]}, "two hands of two cards"),
        ({"discards": "AD 2D"}, "one discard"),
        ({"hands": ["AC 4C", "3D 3H"]}, "deck has no 4C"),
        ({"turns": 5}, "turns must be a whole number from 2 to 4"),
    ],
)
def test_a_position_is_a_deal(given, reason):
    with pytest.raises(ValueError, match=reason):
        Game.from_position("tiny", **{"hands": ["AC 2C", "3D 3H"]} | given)


def test_hidden_cards_are_dealt_anew_with_a_history_that_fits_them():
    for number, game in enumerate(positions(25)):
        for seat in range(2):
            seen = game.observation(seat)
            resampled = game.resample_hidden(seat, seed=number)
            for twin in (resampled, Game.from_observation("tiny", seen, seed=number)):
                assert np.array_equal(twin.observation(seat), seen)
                # This replays the other seat's history, and refuses it unless it gives its hand.
                Game.from_observation("tiny", twin.observation(1 - seat))


def test_resampling_is_even_and_tells_nothing_of_the_true_cards():
    moves = "draw, discard AD, draw, discard 3H"
    drew_it, was_dealt_it = after(moves, ["AC 2C", "3D 2D"], stock="AD 3H"), after(moves)
    for seed in range(20):
        first, second = (game.resample_hidden(0, seed) for game in (drew_it, was_dealt_it))
        assert np.array_equal(first.observation(1), second.observation(1))
    batch = BatchEnv.from_observations("tiny", np.tile(drew_it.observation(0), (3600, 1)))
    histories = Counter(map(bytes, batch.observe(1)))
    assert len(histories) == 6 * 3  # two of the four unseen cards, and which of three it drew
    assert 150 < min(histories.values()) <= max(histories.values()) < 250


def test_a_damaged_observation_is_refused_or_is_another_true_one():
    refused, rng = 0, np.random.default_rng(0)
    for game in positions(30):
        seen, place = game.observation(), rng.integers(212, spec("tiny").observation_size)
        seen[place] = seen[place] == 0
        try:
            assert np.array_equal(Game.from_observation("tiny", seen).observation(seen[217]), seen)
        except ValueError as error:
            refused += "no game gives this observation" in str(error)
            assert "no game gives this observation" in str(error)
    assert refused > 200


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_envs_pass_their_libraries_checks():
    api_test(rummy_env.env("tiny", turns=4), num_cycles=50)
    check_env(gymnasium.make("rummy/tiny-v0", on_illegal="forfeit").unwrapped)
    envs, ended = gymnasium.make_vec("rummy/tiny-v0", 8, turns=3), 0
    info = envs.reset(seed=0)[1]
    for _ in range(12):
        _, _, terminated, _, info = envs.step(info["action_mask"].argmax(axis=1))
        ended += terminated.sum()
    assert ended >= 16


def test_records_and_pictures_show_the_end(tmp_path):
    game = after("draw, discard AD, draw, discard 2D, draw, discard 2C, take, discard 3H")
    record = Record.load(Record.of(game).save(tmp_path / "game.json"))
    assert np.array_equal(record.replay().state(), game.state())
    assert game.scores.tolist() == [3, -3] and "won by seat 0" in render.to_html(record)
    assert "[AC 2C 3C]" in str(after("take, meld 3c ac 2c"))
    hidden = render.to_text(after("take, discard AC"), 1)
    assert "known: 3C" in hidden and "2C" not in hidden


def test_a_prompt_holds_the_rules_and_the_whole_history():
    game = after("draw, discard AC, take, discard 3H")
    text = prompt("tiny", game.observation(), game.action_mask())
    assert "one copy of each of AC 2C 3C AD 2D 3D AH 2H 3H" in text and "joker" not in text
    assert "Turn 1 of 4, you: draw AD, discard AC." in text and "stopped" not in text
    assert "Turn 2 of 4, the other player: take, discard 3H." in text
    game = after("take")
    assert game.action_name(read_reply("tiny", "Move: meld 3C 2C AC", game.action_mask())) == (
        "meld AC 2C 3C"
    )


@pytest.mark.parametrize("seat", [0, 1])
def test_a_person_can_play_it(seat):
    assert after_typing(after(""), "take, meld 3c 2c ac").scores.tolist() == [6, -6]
    host = Host(Sitting(after("", ["AC 2D", "3D 3H"], "2C", "3C"), seat), {})
    while not (scene := host.scene())["over"]:
        for do in ("look", "hint", "follow") if "mine" in scene else ("skip",):
            host.receive({"do": do, "at": scene["at"]})
        assert host.scene()["notice"] == ""
    assert [button["verb"] for button in scene["verbs"]] == ["draw", "take", "discard", "meld"]
    assert "went out" in str(scene["results"]) and "joker" not in host.sitting.rules()


@pytest.mark.parametrize(
    ("hand", "upcard", "moves"),
    [
        ("AC 2C", "3C", ["take", "meld AC 2C 3C"]),
        ("AC 3C", "2H", ["take", "discard 3C"]),
        ("AC 2C", "2H", ["draw", "discard 2C"]),
    ],
)
def test_greedy_goes_out_or_keeps_its_lowest_cards(hand, upcard, moves):
    game, agent = after("", [hand, "3D 3H"], upcard, "AD"), rummy_agents.make("greedy", "tiny")
    for move in moves:
        assert game.action_name(agent.act(game.observation(), game.action_mask())) == move
        game.step(move)


def test_small_scores_are_printed_with_two_decimals():
    result = pytest.importorskip("rummy_training.statistics.intervals").Evaluation(
        0.5, (0.4, 0.6), 0.11, (0.08, 0.14), 0.5, 20_000
    )
    assert "mean score +0.11 [+0.08, +0.14]" in str(result)


def test_its_texts_speak_of_its_own_cards_and_rules():
    wording = find_variant("tiny").wording
    assert "nine cards" in wording.melds
    for move in ("meld AC 2D 3H", "meld AC 2C"):
        with pytest.raises(ValueError, match="a set is the three cards of one rank"):
            after("draw").step(move)
    with pytest.raises(ValueError, match="deck has no 5S"):
        after("draw").step("discard 5S")


@pytest.mark.parametrize(
    ("hands", "title", "reason"),
    [
        (("AC 2C", "3D 3H"), "won by seat 0", "= 3 points against the other's 6, and wins the"),
        (("3D 3H", "AC 2C"), "won by seat 1", "= 6 points against the other's 3, and loses the"),
        (("AC 3D", "2C 2H"), "a tie", "= 4 points, as is the other, so nobody scores"),
    ],
)
def test_a_showdown_is_explained(hands, title, reason):
    game = after("draw, discard AD, draw, discard 2D", hands, stock="AD 2D", turns=2)
    wording, held = find_variant("tiny").wording, [game.hand(0), game.hand(1)]
    assert str(game).splitlines()[0] == f"Tiny Rummy: {title}"
    assert reason in wording.why_score(0, held, game.winners, game.rummy)
