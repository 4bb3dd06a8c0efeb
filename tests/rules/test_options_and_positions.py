"""Defaults, and the refusal of bad options, impossible positions and illegal actions."""

import pytest
from rule_helpers import american, play, robbers

from rummy_env import BatchEnv, Game, IllegalAction, best_play, env


def test_default_options():
    assert dict(Game("american").options) == {
        "players": 4,
        "short_table": False,
        "opening_points": 40,
        "single_meld_opening": False,
        "max_rounds": 100,
        "reward": "score",
    }
    assert dict(Game("robbers").options) == {
        "players": 4,
        "jokers": 2,
        "hand_size": 13,
        "opening_points": 0,
        "discard_pile": False,
        "max_rounds": 100,
        "reward": "win",
    }


@pytest.mark.parametrize("make", [Game, env, lambda variant, **o: BatchEnv(variant, 2, **o)])
@pytest.mark.parametrize(
    ("variant", "options", "named"),
    [
        ("american", {"players": 3}, "short_table"),
        ("american", {"players": 9}, "8"),
        ("american", {"players": 1, "short_table": True}, "players"),
        ("american", {"players": 4.5}, "players"),
        ("american", {"opening_points": -1}, "0 to 100"),
        ("american", {"opening_points": 101}, "0 to 100"),
        ("american", {"single_meld_opening": "no"}, "single_meld_opening"),
        ("american", {"max_rounds": 0}, "max_rounds"),
        ("american", {"max_rounds": 10**30}, "max_rounds"),
        ("american", {"jokers": 4}, "jokers"),
        ("american", {"reward": "points"}, "score"),
        ("american", {"player": 4}, "players"),
        ("robbers", {"players": 1}, "players"),
        ("robbers", {"players": 9}, "stock"),
        ("robbers", {"players": 9, "hand_size": 12, "jokers": 4}, "stock"),
        ("robbers", {"players": 10, "hand_size": 11, "jokers": 6}, "players"),
        ("robbers", {"jokers": 1}, "2 to 6"),
        ("robbers", {"jokers": 7}, "2 to 6"),
        ("robbers", {"hand_size": 10}, "11 to 13"),
        ("robbers", {"hand_size": 14}, "11 to 13"),
        ("robbers", {"opening_points": 101}, "0 to 100"),
        ("gin", {}, "robbers"),
    ],
)
def test_a_bad_option_is_refused_by_name(make, variant, options, named):
    with pytest.raises(ValueError, match=named):
        make(variant, **options)


@pytest.mark.parametrize(
    ("build", "named"),
    [
        (lambda: american("9C 9C", ["9C 9D 9H"]), "9C"),
        (lambda: american("KD KD"), "KD"),
        (lambda: american("JK JK JK"), "JK|joker"),
        (lambda: american("9X"), "9X"),
        (lambda: american(""), "no cards"),
        (lambda: american("9C", others=["2D"]), "short_table"),
        (lambda: american("9C", players=5), "players|hands"),
        (lambda: robbers("JK JK JK"), "JK|joker"),
        (lambda: robbers("9C", ["5C 6C"]), "5C|table"),
        (lambda: robbers("9C", discards="5C"), "discard"),
        (lambda: robbers("9C", opened=[True]), "opened"),
        (lambda: best_play(table="5C 6C 8C", hand="7C"), "table"),
        (lambda: best_play(table="5C 6C 7C", hand="5C 5C"), "5C"),
        (lambda: best_play(table="", hand="JK " * 7), "JK|joker"),
    ],
)
def test_an_impossible_position_is_refused_by_name(build, named):
    with pytest.raises(ValueError, match=named):
        build()


@pytest.mark.parametrize(
    ("game", "action", "reason"),
    [
        (lambda: american("5C 9H"), "discard 5C", "draw"),
        (lambda: play(american("5C 9H"), "draw"), "discard 6C", "6C"),
        (lambda: play(american("5C 9H"), "take"), "discard QS", "QS|taken"),
        (lambda: play(american("5C 6C 7C 9H"), "draw"), "meld 5C 6C 7C", "40"),
        (lambda: play(american("9C 2H", ["9S 9D JK"]), "draw"), "swap 9C", "open"),
        (lambda: robbers("5C 9H"), "end", "draw"),
        (lambda: robbers("5C 9H"), "play 5C", "5C"),
        (lambda: play(robbers("5C 9H"), "draw"), "draw", "draw"),
        (lambda: play(robbers("5C 6C 7C 9H"), "play 5C"), "end", "meld"),
        (lambda: robbers("5C 6C 7C", opening_points=40, opened=[False] * 2), "play 5C", "40"),
    ],
)
def test_an_illegal_action_is_refused_with_its_reason(game, action, reason):
    with pytest.raises(IllegalAction, match=reason):
        game().step(action)
