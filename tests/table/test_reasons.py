"""The words for hints and for scores."""

import numpy as np
import pytest

from rummy_env import Game
from rummy_training.coach.moves import after_actions
from rummy_training.coach.reasons import contrast
from rummy_training.table.sitting import Sitting


class Scripted:
    def __init__(self, game, moves):
        self.actions = iter(map(game.action_index, moves.split(", ")))

    def act(self, observation, action_mask):
        return np.array([next(self.actions)])


def hint(game, moves):
    sitting = Sitting(game, game.current_player, hints=Scripted(game, moves))
    return [f"{advice.move}: {advice.reason}" for advice in sitting.hint()]


def american(hand, **position):
    position = {"stock": "KC", "discards": "7S", **position}
    return Game.from_position("american", [hand, "2D 3H", "3D 9S", "4D 9S"], **position)


def test_a_hint_stops_at_the_draw_and_counts_what_would_help():
    assert hint(american("5S 6S 9D"), "draw") == [
        "draw: 5 of the 102 unseen cards would meld in your hand; "
        "but it leaves 7S, which melds with 5S 6S"
    ]


def test_an_opening_a_swap_and_a_risky_discard():
    game = american("5S 6S KH KD KS 9C 8H 2C", table=["9D 9H JK", "5H 6H 7H"], opened=[False] * 4)
    assert hint(game, "take, meld KD KH KS, meld 5S 6S 7S, swap 9C, discard 8H") == [
        "take: 7S melds with 5S 6S; but everybody sees what you take",
        "meld KD KH KS: melds a set worth 30; does not open yet",
        "meld 5S 6S 7S: melds a run worth 18; opens",
        "swap 9C: frees the joker of [9D 9H JK] for your hand",
        "discard 8H: sheds 8 points; but it gives up 8H, which fits [5H 6H 7H], "
        "and the next player may take 8H for [5H 6H 7H]",
    ]


def test_a_discard_that_suits_what_the_next_player_took():
    game = american("QD QH QS AH 9H", stock="2C 4C 5C 6C 8C JC 2S 4S TS", discards="7S")
    rest = "draw, discard 3D, draw, discard 4D"
    moves = f"draw, discard QD, take, discard 2D, {rest}, draw, discard QH, take, discard 3H"
    game = after_actions(game, f"{moves}, draw, discard 9S, draw, discard 9S, draw".split(", "))
    assert hint(game, "discard QS")[0].endswith("the next player may take QS, having taken QD QH")
    assert "next player" not in hint(game, "discard 9H")[0]


def test_a_rearrangement_and_holding_back():
    game = Game.from_position("robbers", ["5C 6H 9D KH", "2C"], table=["5D 6D 7D", "5S 6S JK"])
    assert hint(game, "play 5C, play 6H, play 9D, end") == [
        "play 5C 6H 9D: frees the joker of [5S 6S JK=7S]; breaks up [5D 6D 7D]; "
        "makes [7D JK=8D 9D], [5C 5D 5S] and [6D 6H 6S]",
        "end: nothing more can be laid",
    ]
    assert hint(game, "draw")[0].startswith("draw: holds back 5C 9D 6H, which others could build")


def test_a_hint_names_the_points_that_an_opening_lacks():
    game = Game.from_position("robbers", ["5C 6C 7C 2D 2H 2S KD", "2C"], opening_points=40)
    assert hint(game, "draw")[0].startswith(
        "draw: your best laying is worth 24 of the 40 points needed to open; "
    )


def test_a_taken_discard_and_the_cards_that_it_needs_are_one_move():
    game = Game.from_position("robbers", ["5C 6C 2H KD", "2C"], discards="7C", discard_pile=True)
    assert hint(game, "take, play 5C, play 6C, discard KD")[0] == "take, play 5C 6C: melds a run"


def test_going_out_tells_nothing_of_the_scores():
    game = after_actions(american("8S", table=["5S 6S 7S", "8C 8D 8H"]), ["draw"])
    assert hint(game, "add 8S, onto set C D H, discard KC") == [
        "add 8S: makes [8C 8D 8H 8S]",
        "discard KC: goes out",
    ]


@pytest.mark.parametrize(
    ("variant", "hands", "moves", "reasons"),
    [
        (
            "american",
            ["2S 3S 4S", "AD KH JK", "3D", "4D"],
            "draw, meld 2S 3S 4S, discard KC",
            [
                (96, "went out with a rummy, and gets what the others lose"),
                (-82, "is left with 11 + 10 + 20 = 41 points, doubled by the rummy"),
                (-6, "is left with 3 points, doubled by the rummy"),
            ],
        ),
        (
            "robbers",
            ["2S 3S 4S", "AD KH JK"],
            "play 2S, play 3S, play 4S",
            [
                (3, "went out, and gets what the others lose"),
                (-3, "loses a point for each card left"),
            ],
        ),
    ],
)
def test_each_score_has_its_reason(variant, hands, moves, reasons):
    game = after_actions(Game.from_position(variant, hands, stock="KC"), moves.split(", "))
    results = Sitting(game, 0).results()
    assert [(result.score, result.reason) for result in results[: len(reasons)]] == reasons


def test_a_discard_that_only_a_rearrangement_can_use_is_a_risk():
    table = ["3C 4C 5C 6C 7C"]
    game = Game.from_position("robbers", ["5C KH", "2D"], table=table, discard_pile=True)
    assert hint(after_actions(game, ["draw"]), "discard 5C") == [
        "discard 5C: although it gives up 5C, which can be laid with the help of the table, "
        "and the next player may take 5C, as it fits the table"
    ]


@pytest.mark.parametrize(
    ("played", "other", "against", "in_favour"),
    [
        (
            "discard JK",
            "discard 2C",
            "it throws away a joker, which stands for any card; "
            "the next player may take JK for any meld",
            "2C is in no meld of your hand",
        ),
        ("discard 2C", "discard JH", "it leaves 8 more points in your hand", ""),
        (
            "discard 2C",
            "meld KD KH KS, meld 5S 6S 7S, add 8S, discard 2C",
            "it leaves 56 more points in your hand",
            "opens with 7 cards",
        ),
    ],
)
def test_two_moves_are_told_apart_by_what_differs(played, other, against, in_favour):
    game = american("KD KH KS 5S 6S 7S 8S 2C JH JK", has_drawn=True)
    plans = (tuple(map(game.action_index, moves.split(", "))) for moves in (played, other))
    assert contrast(game, *plans) == (against, in_favour)
