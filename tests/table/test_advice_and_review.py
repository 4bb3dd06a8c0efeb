"""`advise` and `review`, their commands, and the table's review."""

import json
import re

import numpy as np
import pytest

import rummy_agents
from rummy_env import Game, Record
from rummy_training import advise, review
from search_kit.positions import TABLES, after
from table_kit.hosting import host_of, reviewed, send

MARKUP = "<script>alert(1)</script>"
WITH_JOKER = "7C 8C 9C 4D 4H TH JH KS QD 2S JK"
POSITION = "american --hand 7C 8C 9C 4D 4H TH JH KS QD 2S --others 2 10 10 --samples 32 --json"
TABLE = "--table JC QC KC AC, 2H 3H 4H 5H"


def blunder(seed=0):
    """Seat 0 discards its joker."""
    hands = [WITH_JOKER, 10, 10, 10]
    game = Game.from_position("american", hands, discards="3D", has_drawn=True, seed=seed)
    game.step("discard JK")
    return game


@pytest.mark.parametrize(("variant", "options"), [*TABLES, ("tiny", {"turns": 4})])
def test_advice_is_legal_and_stays_when_the_hidden_cards_are_dealt_anew(variant, options):
    game = after(variant, 4, 3 if variant == "tiny" else 9, **options)
    advice = advise(game, samples=32)
    assert advice == advise(game.resample_hidden(game.current_player, seed=1), samples=32)
    assert len(advice) > 1 and advice[0].lead == 0
    for option in advice:
        on = game.clone()
        for action in option.actions:
            on.step(action)
        assert on.turn > game.turn or action == "draw"
        assert option.low <= option.expected <= option.high


def test_a_review_stays_when_the_hidden_cards_are_dealt_anew_and_finds_a_thrown_joker():
    first, second = blunder(1), blunder(2)
    found = review(first, samples=200)
    assert (
        first.hand(1) != second.hand(1) and found.verdicts == review(second, samples=200).verdicts
    )
    (mistake,) = found.mistakes.itertuples()
    assert mistake.played == "discard JK" and mistake.better.startswith("discard")
    assert 2 < mistake.loss_low < mistake.loss < mistake.loss_high
    assert found.result is None and found.luck == pytest.approx(0)


@pytest.mark.parametrize(
    ("variant", "hands", "table", "move"),
    [
        (
            "american",
            ["7S 8S 9S 2D", 3, 10, 10],
            ["JC QC KC AC", "2H 3H 4H 5H 6H 7H 8H 9H TH JH"],
            "discard 8S",
        ),
        ("robbers", ["7S 8S 9S", 2, 2, 2], ["2H 3H 4H 5H 6H", "9C 9D 9H"], "end"),
    ],
)
def test_not_going_out_is_a_mistake(variant, hands, table, move):
    game = Game.from_position(variant, hands, table=table, has_drawn=True)
    game.step(move)
    (mistake,) = review(game, samples=200).mistakes.itertuples()
    assert "7S 8S 9S" in mistake.better and "goes out" in mistake.reason


def test_a_whole_game_adds_up_and_a_good_player_is_not_blamed():
    game = after("american", 21, 1000, "selfplay")
    found = review(game, 1, samples=64)
    assert found.result == pytest.approx(game.scores[1])
    assert found.start + found.play + found.luck == pytest.approx(found.result)
    assert len(found.decisions) >= 6 and len(found.mistakes) == 0
    for step in found.decisions["step"]:
        assert found.before(step).replay().current_player == 1


def test_an_endgame_is_played_out_instead_of_being_left_to_the_critic():
    game = after("robbers", 2, 1000, "heuristic")
    late = next(x for x in Record.of(game).steps() if not x.stock and len(x.legal_actions()) > 1)
    for option in advise(late, samples=32):  # Twelfths are the shares of a win among four.
        twelfths = option.expected / 100 * 32 * 12
        assert twelfths == pytest.approx(round(twelfths), abs=0.01)


def test_a_win_is_shown_as_a_chance_whatever_the_reward():
    game = Game.from_position("robbers", ["7S 8S 9S", 13], reward="score")
    for card in ("7S", "8S", "9S"):
        game.step(f"play {card}")
    found = review(game, samples=32)
    assert (found.unit, found.result, found.verdicts[0].expected) == ("win %", 100, 100)


def test_the_review_command_writes_a_page_and_a_game_to_play_on(rummy, tmp_path):
    Record.of(blunder(), names=[MARKUP, "b", "c", "d"]).save("game.json")
    status, output = rummy("review game.json --html --retry 1 --samples 200")
    assert status == 0 and "1. Turn 1: discard JK" in output and "throws away a joker" in output
    page = (tmp_path / "game-review.html").read_text("utf-8")
    assert "discard JK" in page and "<script" not in page and page.count("<img") == 2
    assert Record.load("game-retry-1.json").actions == ()
    for flags, message in [
        ("--retry 0", "--retry must be"),
        ("--retry 2 --samples 32", "no mistake 2"),
        ("--html game.json", "is an input"),
        ("--seat 4", "seat"),
        ("--seat 1", "no decision"),
    ]:
        status, output = rummy(f"review game.json {flags}")
        assert status == 2 and message in output


def test_a_review_replaces_no_file_that_it_was_not_asked_to(rummy, tmp_path):
    for name in ("game1.json", "game2.json"):
        Record.of(after("tiny", 1, 4)).save(name)
    assert rummy("review --html game1.json game2.json")[0] == 2
    assert Record.load("game1.json") == Record.load("game2.json")
    for seat in (0, 1):
        assert rummy(f"review game1.json --seat {seat} --html --samples 32")[0] == 0
    assert "Review of seat 0" in (tmp_path / "game1-review.html").read_text("utf-8")
    assert "Review of seat 1" in (tmp_path / "game1-review-2.html").read_text("utf-8")


def first_decision(variant, seed, opponent):
    """A game of `heuristic`, up to the first draw that seat 0 chose."""
    game, agent = Game(variant, seed=seed), rummy_agents.make("heuristic", variant)
    while game.current_player or len(game.legal_actions()) == 1 or "draw" not in legal(game):
        game.step(agent.act(game.observation(), game.action_mask()))
    game.step("draw")
    return Record.of(game, names=["you", *[opponent] * 3])


def legal(game):
    return list(map(game.action_name, game.legal_actions()))


@pytest.mark.parametrize(
    ("variant", "opponent", "truth", "tolerance"),
    [("robbers", "heuristic", 28, 10), ("american", "greedy", 90, 35)],
)
def test_a_review_starts_at_what_is_to_be_expected_against_the_records_opponents(
    variant, opponent, truth, tolerance
):
    starts = [review(first_decision(variant, n, opponent), samples=32).start for n in range(8)]
    assert np.mean(starts) == pytest.approx(truth, abs=tolerance)


def test_each_seat_is_played_like_the_agent_that_the_record_names():
    names = ["greedy B", "you", "random, then expert", "best.safetensors"]
    record = Record.of(after("american", 1, 4, "greedy"), names=names)
    found = review(record, samples=32)
    assert found.assumed_opponents == ("selfplay", "heuristic", "greedy")
    named = review(record, samples=32, opponents=list(found.assumed_opponents))
    assert (
        named.verdicts == found.verdicts != review(record, samples=32, opponents="greedy").verdicts
    )


def test_the_summary_says_who_won_and_in_what_unit():
    game = Game.from_position("robbers", ["7S 8S 9S", "2C"], table=["3C 4C 5C"], has_drawn=True)
    game.step("end"), game.step("play 2C")
    text = str(review(Record.of(game, names=["you", "Ann"]), samples=32))
    assert "Won by Ann." in text and "Against it: you could have gone out." in text
    assert re.search(r"cost [\d.]+ percentage points.\nLuck .* [\d.]+ percentage points.", text)


@pytest.mark.parametrize(
    "typed",
    [
        "--table 'jc qc kc ac' '2♥ 3♥ 4♥ 5♥' --discards 9s,3d --known '1: kd' --known 2:10d",
        "--table 'JC,QC,KC,AC; 2H,3H,4H,5H' --discards '9S 3D' --known 1:KD, 2:TD",
        "--table [JC QC KC AC] [2H 3H 4H 5H] --discards 9S 3D --known 1:KD 2:TD --opened 1",
        "--table '(JC QC KC AC) (2H 3H 4H 5H)' --discards 9S 3D --known 1:KD 2:TD",
        "--table JC QC KC AC / 2H 3H 4H 5H --discards 9S 3D --known 2:TD 1:KD",
        "--table JC QC KC AC --table 2H 3H 4H 5H --discards 9S 3D --known 2:TD 1:KD",
    ],
)
def test_advise_reads_cards_as_people_type_them(rummy, typed):
    clean = rummy(f"advise {POSITION} {TABLE} --discards 9S 3D --known 1:KD 2:TD")
    assert rummy(f"advise {POSITION} {typed}") == clean
    assert json.loads(clean[1])["options"][0]["move"] == "draw"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (TABLE, "--discards"),
        (f"{TABLE} --discards 7C 7C", "too many copies of 7C"),
        (f"{TABLE} --discards 1X", "'1X' is not a card"),
        ("--table JC QC KC AC --discards 9S", "laid 8 cards, but the table has 4"),
        (f"{TABLE} --discards 9S --opened 1 2", "seat 2 has 10 cards"),
        (f"{TABLE} --discards 9S --hand AD", "add --drawn"),
        (f"{TABLE} --discards 9S --known KD", "needs a seat"),
        (f"{TABLE} --discards 9S --known :KD", "seats from 0"),
        (f"{TABLE} --discards 9S --known 4:KD", "to 3"),
        (f"{TABLE} --discards 9S --others ten", "not 'ten'"),
    ],
)
def test_advise_names_what_is_impossible(rummy, flags, message):
    status, output = rummy(f"advise {POSITION} {flags}")
    assert status == 2 and message in output


def test_at_the_table_one_plays_on_from_a_mistake_and_the_first_result_counts():
    hands = [WITH_JOKER, "5D 6D", "2C", "3C"]
    game = Game.from_position("american", hands, opened=[True] * 4, has_drawn=True)
    for action in ("discard JK", "take", "meld 5D 6D JK"):
        game.step(action)
    host = host_of(game, {"Ann": "greedy"})
    scene = reviewed(host)
    worst = scene["review"]["moves"][0]
    assert (worst["played"], worst["clear"], scene["step"]) == ("discard JK", True, 0)
    assert "play like greedy" in scene["review"]["method"]
    assert {card for seat in scene["seats"][1:] for card in seat["cards"]} == {"back"}
    scene = send(host, "retry", "0")
    assert scene["mine"] and host.sitting.game.history == []
    assert scene["totals"] == game.scores.tolist()
    assert [record.actions for record in host.sitting.records] == [Record.of(game).actions]


def test_following_the_tables_hints_is_never_a_mistake():
    host = host_of(Game("american", seed=3), None)
    while not host.sitting.game.is_over:
        send(host, "hint"), send(host, "follow"), send(host, "skip")
    found = review(host.sitting.record, samples=32)
    assert len(found.verdicts) > 5 and all(one.is_hint for one in found.verdicts)
    assert found.play == 0


def test_the_guesses_follow_the_cards_that_a_seat_was_seen_to_take():
    known = ["", "5S 6S", "", ""]
    game = Game.from_position("american", [WITH_JOKER[:-3], 10, 10, 10], known=known, discards="3D")
    guess = send(host_of(game), "guess")["guesses"][0]
    assert {card for card, _ in guess["holds"][:2]} == {"4S", "7S"}
    assert len(guess["wants"]) == 6 and all(0 < chance < 1 for _, chance in guess["wants"])
    assert not {"5S", "6S"} & dict(guess["holds"]).keys()


def test_under_the_opening_rule_advise_asks_who_has_opened(rummy):
    command = "advise robbers --hand 5C 6C 7C KH --others 3 --table 9C 9D 9H --samples 32 --json"
    status, output = rummy(f"{command} --opening-points 40")
    assert status == 2 and "--opened" in output
    for opened, can_lay in (("1", False), ("0 1", True)):
        _, output = rummy(f"{command} --opening-points 40 --opened {opened}")
        assert ("play 5C" in output) == can_lay


def test_a_shared_win_gives_each_seat_its_share():
    game = Game("robbers", seed=0)
    while not game.is_over:
        game.step("draw" if game.action_mask()[53] else "end")
    assert game.winners == (2, 3)
    found = [review(game, seat, samples=32, progress=False).result for seat in (0, 2)]
    assert found == [0, 50]


def test_no_move_loses_more_than_there_was_left_to_win():
    game = Game("robbers", seed=3, players=2)
    for move in ("play 4S", "play 5S", "play JK", "end"):
        game.step(move)
    (one,) = review(Record.of(game, names=["you", "greedy"]), progress=False).verdicts
    assert one.expected > 95 and one.expected + one.loss <= 100
