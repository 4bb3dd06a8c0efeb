"""The short run, chosen hard positions, and proof that the comparison can fail."""

import random
from collections import Counter

import pytest

from referee import double, endings, judge_double, judge_robbers, melds, positions, program, robbers
from referee.__main__ import main
from referee.run import DOUBLE, ROBBERS, player, run_double, run_robbers
from referee.watching import Disagreement, checked_meld
from rummy_env import Game

HEARTS = "AH 2H 3H 4H 5H 6H 7H 8H 9H TH JH QH KH"
BUILT_DOUBLE = judge_double, positions.built_double
BUILT_ROBBERS = judge_robbers, positions.small_robbers


def test_short_run_of_double_rummy():
    tally = run_double(2000, seed=1)
    assert tally[DOUBLE] >= 2000
    assert all(tally[f"Double Rummy games {end}"] for end in ["won", "won by rummy", "truncated"])


def test_short_run_of_robbers_rummy():
    tally = run_robbers(600, seed=1)
    assert tally[ROBBERS] >= 600
    assert tally["Robbers' whole turns"]
    assert tally["Robbers' decisions with 30 cards or more"]


def judge_one_turn(judge, game, **limits):
    tally = Counter()
    judge.judge_game(game, player("random", game, random.Random(0)), tally, turns=1, **limits)
    return tally


@pytest.mark.parametrize("opened", [False, True])
@pytest.mark.parametrize(
    ("table", "hand"),
    [
        (["5C 6C 7C", "5C 6C 7C"], "4C 8C 8C 9C"),
        (["3C 4C 5C", "7C 8C 9C", "6D 6H 6S"], "6C 6C 7C JK"),
        (["2C 3C 4C 5C", "3C 4C 5C"], "6C 7C AC"),
        (["9C 9D JK", "9C 9H JK"], "9S 9S 9D 9H"),
        (["9S JK JK", "6C 7C 8C"], "9C 9D 9H"),
        (["5S 6S JK=7S", "JK=7S 8S 9S", "7C 7D 7H"], "7S 7S TS"),
        ([HEARTS], "AH KH QH JK"),
        ([HEARTS[:-3]], "KH KH JK"),
        ([HEARTS[:-6], HEARTS[6:]], "QH KH AH 2H"),
        (["7H 8H JK=9H"], "9H 9C TC JC QC 4D"),
        (["7H 8H JK=9H"], "9H TC JC QC KC 4D"),
        ([], "JH QH KH AH 2H 3H 7C"),
        ([], "QH AH 2H 3H 4H JK 7C"),
        (["4D 5D 6D"], "7D 8D 3D JK"),
    ],
)
def test_hard_double_rummy_turns(table, hand, opened):
    game = Game.from_position(
        "american",
        hands=[hand, "2D", "3S", "4S"],
        table=table,
        stock="KD",
        discards="QS",
        opened=[opened, True, True, True],
    )
    assert judge_one_turn(judge_double, game, limit=20_000)[DOUBLE] == 1


@pytest.mark.parametrize("discard_pile", [False, True])
@pytest.mark.parametrize(
    ("table", "hand"),
    [
        ([], "JH QH KH AH 2H 3H"),
        (["JH QH KH"], "AH 2H 3H"),
        (["QH KH AH"], "AH 2H 3H"),
        (["AH 2H 3H"], "JK QH"),
        (["JH QH KH", "AC AD AH"], "AH JK"),
        (["2C 3C JK=4C", "JD QD KD"], "JK 4C"),
        (["9C 9D 9H 9S", "4C 4D 4H 4S"], "JK JK"),
        (["9C 9D 9H JK", "9C 9D 9S JK"], "JK 9H"),
        (["AC AD AH AS"], "JK JK JK"),
        (["AD AH AS", "AC AD JK JK"], "3S AC AS"),
        (["AD AH AS JK", "AC AH AS"], "AC AD JK JK"),
        ([], "JK JK JK JK JK JK"),
    ],
)
def test_hard_robbers_openings_on_both_sides_of_the_limit(table, hand, discard_pile):
    on_table = melds.group(card.split("=")[0] for card in " ".join(table).split())
    best = positions.best_opening(on_table, melds.group(hand))
    for points in (0, best, best + 1):
        game = Game.from_position(
            "robbers",
            hands=[hand, "5S"],
            table=table,
            stock="7D",
            discards="KH" if discard_pile else "",
            opened=[False, True],
            jokers=6,
            opening_points=points,
            discard_pile=discard_pile,
        )
        assert judge_one_turn(judge_robbers, game)["Robbers' whole turns"] == 1


@pytest.fixture
def patch(monkeypatch):
    """Change a rule of the referee, which remembers answers, and put it back afterwards."""
    caches = melds.all_melds, robbers.can_lay, checked_meld
    for cache in caches:
        cache.cache_clear()
    yield monkeypatch
    for cache in caches:
        cache.cache_clear()


def low_aces(ranks):
    return [melds.FACE_VALUES[rank] for rank in ranks]


@pytest.mark.parametrize(
    ("built", "module", "name", "broken"),
    [
        (BUILT_DOUBLE, double, "swaps", lambda meld, hand: ()),
        (BUILT_DOUBLE, double, "could_go_out", lambda hand, table: False),
        (BUILT_DOUBLE, double, "allowed_discards", lambda hand, taken: frozenset(hand)),
        (BUILT_DOUBLE, melds, "place_values", low_aces),
        (BUILT_DOUBLE, endings, "penalty", len),
        (BUILT_ROBBERS, robbers, "place_values", low_aces),
        (BUILT_ROBBERS, program, "RUNS", [run for run in program.RUNS if "KA" not in run]),
        (BUILT_ROBBERS, judge_robbers, "stops_if_settled", lambda turn, pile: {"draw", "end"}),
    ],
    ids=[
        "no swaps",
        "no rummy",
        "any discard",
        "low aces in melds",
        "scores count cards",
        "low aces in a laying",
        "no run round the corner",
        "a free pass",
    ],
)
def test_a_broken_rule_in_the_referee_is_found(patch, built, module, name, broken):
    patch.setattr(module, name, broken)
    (judge, begin), rng = built, random.Random(0)
    with pytest.raises(Disagreement):
        for _ in range(300):
            judge_one_turn(judge, begin(rng))


@pytest.mark.parametrize("error", [-1, 1])
@pytest.mark.parametrize(
    ("judge", "begin"),
    [BUILT_DOUBLE, BUILT_ROBBERS],
    ids=["american", "robbers"],
)
def test_an_engine_whose_opening_is_one_point_out_is_found(judge, begin, error):
    rng = random.Random(0)
    with pytest.raises(Disagreement, match=r"turn results|wrongly refused|short of points"):
        for _ in range(100):
            game = begin(rng)
            if game.options["opening_points"] > 1:
                judge_one_turn(judge, Misreporting(game, error))


class Misreporting:
    """A game that plays by other opening points than it declares."""

    def __init__(self, game, error):
        self.game = game
        self.options = {**game.options, "opening_points": game.options["opening_points"] + error}

    def __getattr__(self, name):
        return getattr(self.game, name)


def test_the_command_fails_and_shows_the_position(patch, capsys):
    patch.setattr(double, "allowed_discards", lambda hand, taken: frozenset(hand))
    assert main(["--turns", "50", "--decisions", "0"]) == 1
    assert "only the referee allows" in capsys.readouterr().err
