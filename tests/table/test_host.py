"""The table's Python side, given the messages that a page would send."""

import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

import rummy_agents
import rummy_training
from rummy_env import Game, Record
from rummy_env.render.view import Snapshot
from table_kit.claims import stepped
from table_kit.gestures import next_gesture
from table_kit.hosting import host_of, reviewed, send

RULES = [
    ("american", {"opening_points": 20, "max_rounds": 12}),
    ("american", {"players": 8, "single_meld_opening": True, "max_rounds": 4}),
    ("robbers", {"players": 3, "jokers": 6}),
    ("robbers", {"discard_pile": True, "opening_points": 40, "max_rounds": 8}),
]


def american(hand, table=(), opened=True, drawn=True):
    hands = [hand, "2D", "3D", "4D"]
    piles = {"stock": "KC", "discards": "QH"}
    host = host_of(Game.from_position("american", hands, table=table, opened=[opened] * 4, **piles))
    if drawn:
        send(host, "verb", "draw")
    return host


def table_of(host):
    return [str(meld) for meld in host.sitting.game.table]


@pytest.mark.parametrize(("variant", "options"), [*RULES, ("tiny", {"turns": 4})])
def test_any_legal_move_can_be_made_by_clicks_and_looking_changes_nothing(variant, options):
    for seed in range(3):
        game, agent = Game(variant, seed=seed, **options), rummy_agents.make("random", variant)
        host = host_of(game.clone(), seat=1)
        while not game.is_over:
            if game.current_player != 1:
                send(host, "skip")
                game = host.sitting.game.clone()
                continue
            before = host.sitting.game.state()
            cards, do, what, answer = next_gesture(game, agent)
            send(host, "hint", cards=" ".join(cards))
            assert np.array_equal(host.sitting.game.state(), before)
            scene = send(host, do, what, " ".join(cards))
            if scene.get("mine", {}).get("choices"):
                scene = send(host, "choose", answer)
            assert scene["notice"] == "" and host.sitting.game.history == game.history


@pytest.mark.parametrize(("variant", "options"), RULES)
def test_the_page_is_sent_the_same_whatever_the_hidden_cards_are(variant, options):
    def sent(game):
        host = host_of(game, inspect=["selfplay", "heuristic"], seat=1)
        host.sitting.before, host.sitting._earlier = Snapshot.of(earlier), []  # from its record
        picks = " ".join(map(str, game.hand(1)[:2]))
        verbs = [("verb", verb) for verb in ("swap", "add", "meld", "discard")]
        clicks = [
            ("pick", None),
            ("hint", None),
            ("guess", None),
            ("replay", None),
            ("review", None),
            ("deal", None),
            *verbs,
        ]
        scenes = [send(host, do, what, picks) for do, what in clicks]
        return [json.dumps(scene) for scene in scenes if not scene["over"]]

    game, agent = Game(variant, seed=2, **options), rummy_agents.make("greedy", variant)
    earlier, hinted = game.clone(), 0
    while not game.is_over:
        if game.current_player == 1 or len(game.history) % 7 == 0:
            scenes = sent(game.clone())
            assert scenes == sent(game.resample_hidden(1, seed=0))
            hinted += '"reason"' in scenes[1]
        earlier = game.clone()
        game.step(agent.act(game.observation(), game.action_mask()))
    assert hinted > 3


def test_a_joker_with_several_readings_is_asked_about():
    host = american("7S JK JK 2C")
    choices = send(host, "verb", "meld", "7S JK JK")["mine"]["choices"]
    assert choices == ["JK=5S JK=6S 7S", "JK=6S 7S JK=8S", "7S JK=8S JK=9S", "7S JK JK"]
    assert table_of(host) == []
    send(host, "choose", choices[1])
    assert table_of(host) == [choices[1]]


def test_the_melds_that_can_take_the_picked_cards_are_marked():
    host = american("8S 9S 9C JK", ["5S 6S 7S", "8C 8D 8H", "9D 9H JK"])
    marked = {c: send(host, "pick", cards=c)["mine"]["targets"] for c in ("8S", "9S 8S", "9C")}
    assert marked == {"8S": [0, 1], "9S 8S": [0], "9C": [2]}
    assert host.scene()["mine"]["usable"] == ["8S", "9C", "9S", "JK"]
    choices = send(host, "meld", 2, "9C")["mine"]["choices"]
    assert choices == ["9C 9D 9H JK", "9C 9D 9H, and you get the joker"]
    send(host, "meld", 0, "9S 8S")
    assert table_of(host)[0] == "5S 6S 7S 8S 9S"


def test_in_robbers_the_marks_follow_the_picked_cards():
    host = host_of(Game.from_position("robbers", ["5C 6C 7C 5D 5H KH", "2C"]))
    assert host.scene()["mine"]["usable"] == ["5C", "5D", "5H", "6C", "7C"]
    assert send(host, "pick", cards="6C")["mine"]["usable"] == ["5C", "7C"]


@pytest.mark.parametrize(
    ("state", "click", "rule"),
    [
        ({"drawn": False}, ("verb", "discard", "2C"), "a turn begins with draw or take"),
        ({"drawn": False}, ("meld", 0, "JK"), "a turn begins with draw or take"),
        ({}, ("verb", "take"), "a turn has one draw or take"),
        ({}, ("verb", "meld", "2C 8S 9D"), "is not a meld: a set is 3 or 4"),
        ({}, ("verb", "meld", "JK"), "is not a meld"),
        ({}, ("verb", "meld"), "first pick what to meld"),
        ({}, ("verb", "discard", "2C 8S"), "pick only one card"),
        ({}, ("verb", "discard", "2D"), "first pick"),
        ({}, ("verb", "swap", "2C"), "no joker on the table stands for 2C"),
        ({}, ("verb", "swap", "JK"), "cannot swap JK: a joker is swapped for the card"),
        ({}, ("meld", 0, "2C"), "no meld on the table has a place for 2C"),
        ({}, ("meld", 1, "8S"), "its place is [5S 6S 7S]"),
        ({}, ("meld", 0, "8S 2C"), "cannot all go to one meld"),
        ({}, ("undo",), "a draw and a finished turn cannot be taken back"),
        ({}, ("deal",), "not over yet"),
        ({"opened": False}, ("verb", "meld", "2C 3C JK"), "an opening takes new melds worth 40"),
        ({"opened": False}, ("meld", 0, "JK"), "older melds only after opening"),
        ({"opened": False}, ("meld", 1, "JH"), "swapped only after opening"),
    ],
)
def test_a_refused_click_names_the_rule_and_changes_nothing(state, click, rule):
    host = american("2C 3C 8S 9D JH JK", ["5S 6S 7S", "TH JK QH"], **state)
    before = host.sitting.record
    assert rule in send(host, *click)["notice"] and host.sitting.record == before


def test_a_click_on_a_set_with_a_joker_before_opening_says_to_open():
    host = american("9C 2C", ["9S 9D JK 9H"], opened=False)
    assert "swapped only after opening" in send(host, "meld", 0, "9C")["notice"]


def shown(scene):
    return [" ".join(scene["melds"][index]) for index in scene["order"]]


@pytest.mark.parametrize("clicked", [0, 2])
def test_of_two_equal_runs_the_clicked_one_gets_the_cards(clicked):
    host = american("TS JS 2C", ["7S 8S 9S", "2D 2H 2S", "7S 8S 9S"])
    send(host, "meld", clicked, "TS")
    scene = send(host, "meld", host.scene()["order"][clicked], "JS")
    assert shown(scene)[clicked] == "7S 8S 9S TS+ JS+" and shown(scene)[2 - clicked] == "7S 8S 9S"
    assert scene["news"] is None


@pytest.mark.parametrize(
    ("table", "card", "first"),
    [
        (["7S 8S 9S", "7S JK 9S"], "TS", "7S JK=8S 9S TS+"),
        (["6S 7S JK", "JK 9S TS"], "8S", "6S 7S JK=8S"),
    ],
)
def test_runs_that_the_game_does_not_tell_apart_both_take_the_card(table, card, first):
    host = american(f"{card} 2C", table)
    assert send(host, "pick", cards=card)["mine"]["targets"] == [0, 1]
    scene = send(host, "meld", 0, card)
    assert (scene["notice"], shown(scene)[0]) == ("", first)
    assert "as the same run" in scene["news"]["text"] and card not in scene["seats"][0]["cards"]


@pytest.mark.parametrize(
    ("more", "picked", "prompt"),
    [
        ("", "", "Pick marked cards to lay, or draw from the stock."),
        ("", "5C 6H 9D", "Lay these cards to go out."),
        ("KH", "5C 6H 9D", "Lay these cards."),
        ("KH", "6H", "Pick more of the marked cards, as this card cannot be laid alone."),
        ("KH", "KH 5C", "What you have picked cannot be played. Pick marked cards to lay, or dr"),
    ],
)
def test_the_prompt_of_robbers_follows_the_picked_cards(more, picked, prompt):
    hands, table = [f"5C 6H 9D {more}", "KS 2H"], ["5D 6D 7D", "5S 6S JK=7S"]
    host = host_of(Game.from_position("robbers", hands, table=table))
    assert send(host, "pick", cards=picked)["mine"]["prompt"].startswith(prompt)


@pytest.mark.parametrize(
    ("drawn", "picked", "prompt"),
    [
        (False, "8S", "No card can be played yet. Draw from the stock, or take the top discard."),
        (True, "8S", "Click a marked meld, or discard this card."),
        (True, "9H", "Discard this card."),
        (True, "2C 3C", "Pick more cards to make a meld."),
        (True, "2C 3C 4C", "Meld these cards."),
        (True, "2C 9H", "What you have picked cannot be played. Pick marked cards to lay, or pi"),
    ],
)
def test_the_prompt_of_double_rummy_follows_the_picked_cards(drawn, picked, prompt):
    host = american("2C 3C 4C 8S 9H", ["5S 6S 7S"], drawn=drawn)
    assert send(host, "pick", cards=picked)["mine"]["prompt"].startswith(prompt)


@pytest.mark.parametrize(
    ("hand", "picked", "remark"),
    [
        ("5C 6C 7C 2H", "", "Your best laying is worth 18 of the 40 points needed to open."),
        ("5C 6C 7C KC KD KH 2H", "", "You need 40 points to open."),
        ("5C 6C 7C KC KD KH 2H", "KC KD KH", "This laying is worth 30 of the 40 points needed to"),
    ],
)
def test_the_prompt_names_the_points_that_an_opening_lacks(hand, picked, remark):
    host = host_of(Game.from_position("robbers", [hand, "2C"], opening_points=40))
    assert send(host, "pick", cards=picked)["mine"]["remarks"][-1].startswith(remark)


def test_each_opponents_rearrangement_is_told_until_the_person_moves():
    hands, table = ["KH QS", "7C 2H", "2D QD", "5D 5H 2S"], ["4C 5C 6C 7C 8C 9C"]
    host = host_of(Game.from_position("robbers", hands, table=[*table, "5S 6S 7S 8S"], stock="KD"))
    send(host, "verb", "draw"), send(host, "verb", "end")
    changes = send(host, "skip")["changes"]
    assert [change["name"] for change in changes] == ["greedy A", "greedy C"]
    assert changes[0]["text"].startswith("breaks up [4C 5C 6C 7C 8C 9C]; makes [")
    assert send(host, "verb", "draw")["changes"] == []


def test_opponents_are_chosen_among_the_built_in_and_the_given_ones():
    host = host_of(Game("robbers", seed=0, players=3), {"Ann": Cheat, "Bo": "greedy"})
    offered = dict(host.scene()["opponents"]["offered"])
    assert list(offered)[:2] == ["random", "greedy"] and "Ann" in offered
    for place, name in [(0, "greedy"), (3, "greedy"), (1, "test_host:Cheat")]:
        assert "cannot take" in send(host, "seat", name, place=place)["notice"]
    send(host, "seat", "greedy", place=1), send(host, "seat", "Ann", place=2)
    send(host, "verb", "draw"), send(host, "verb", "end")
    assert send(host, "skip")["fault"] == "Ann chose an illegal move"
    assert host.sitting.record.names == ("you", "greedy", "Ann")
    send(host, "seat", "random", place=1), send(host, "seat", "random", place=2)
    assert host.sitting.record.names == ("you", "greedy", "random A")
    send(host, "skip"), send(host, "verb", "draw"), send(host, "verb", "end"), send(host, "skip")
    assert host.sitting.record.names == ("you", "greedy, then random", "random A")


def test_a_game_is_saved_at_any_time_under_the_names_that_the_table_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "american-1.json").write_text("another game")
    host = host_of(Game("american", seed=987654321))
    send(host, "save"), send(host, "verb", "draw")
    scene = send(host, "save")
    assert scene["news"] == {"file": str(tmp_path / "american-2.json")}
    assert "987654321" not in json.dumps(scene) and len(list(tmp_path.iterdir())) == 2
    record = Record.load(tmp_path / "american-2.json")
    assert record.actions == ("draw",)
    assert list(record.names) == [seat["name"] for seat in scene["seats"]]


def test_undo_goes_back_to_the_draw_and_nobody_moves_for_another():
    host = american("5S 6S 7S 8S 2C", drawn=False)
    send(host, "step"), send(host, "verb", "take"), send(host, "undo"), send(host, "verb", "draw")
    send(host, "verb", "meld", "5S 6S 7S"), send(host, "meld", 0, "8S")
    for _ in range(3):
        send(host, "undo")
    send(host, "verb", "discard", "2C"), send(host, "undo")
    assert send(host, "verb", "draw")["notice"] == "it is the turn of greedy A"
    assert host.sitting.record.actions == ("draw", "discard 2C")


def test_not_even_the_only_card_of_a_refilled_stock_can_be_put_back():
    hands = [list(range(52))] * 2
    host = host_of(Game.from_position("robbers", hands, discards="JK JK", discard_pile=True))
    assert send(host, "verb", "draw")["mine"]["undo"] is False


def test_a_message_for_an_earlier_position_is_dropped():
    host = host_of(Game("american", seed=0), seat=3)
    message = {"do": "step", "at": host.scene()["at"]}
    host.receive(message), host.receive(message)
    assert len(host.sitting.game.history) == 1


class Cheat:
    def act(self, observation, action_mask):
        return action_mask.argmin(axis=1)


def test_a_failing_agent_is_named_and_the_table_stays_usable():
    host = host_of(Game("american", seed=0), Cheat, seat=1)
    assert send(host, "skip")["fault"] == "Cheat A chose an illegal move"
    assert send(host, "random")["fault"] == "" and len(host.sitting.game.history) == 1
    host = host_of(Game("american", seed=0), inspect=Cheat, hints=Cheat)
    scene = host.scene()
    assert scene["notice"].startswith("Cheat raised AnswerError") and not scene["looking"]
    assert send(host, "hint")["notice"].startswith("Cheat raised AnswerError")
    assert send(host, "verb", "draw")["step"] == 1


def test_the_running_score_follows_the_players_round_the_table():
    pytest.importorskip("anywidget")
    table = rummy_training.play("robbers", {"Ann": "greedy", "Bo": "random"}, players=3, seed=4)
    host = table._host
    while len(table.records) < 3:
        for do in ("deal", "skip", "hint", "follow"):
            send(host, do)
    assert [record.names[0] for record in table.records] == ["you", "Ann", "Bo"]
    assert len({record.seed for record in table.records}) == 3
    for name, total in table.scores.items():
        assert total == sum(r.replay().scores[r.names.index(name)] for r in table.records) != 0
    assert Record.from_dict(json.loads(host.scene()["record"])) == table.record
    assert (
        rummy_training.play(table.records[1]).scores["you"] == table.records[1].replay().scores[2]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"opponents": ["greedy"] * 2}, r"one for each other seat \(3\), not 2"),
        ({"opponents": []}, "not 0"),
        ({"opponents": "gredy"}, "did you mean 'greedy'"),
        ({"seat": 4}, "from 0 to 3"),
        ({"pace": "fast"}, "pace must be"),
        ({"inspect": ["random"] * 3}, "room for 2"),
        ({"variant": Game("robbers"), "seed": 1}, "its own seed"),
        ({"variant": Game("robbers").resample_hidden(0)}, "has no record"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    pytest.importorskip("anywidget")
    with pytest.raises(ValueError, match=message):
        rummy_training.play(**{"variant": "robbers", **arguments})


def test_without_the_extra_the_message_says_how_to_install_it():
    code = """import sys, rummy_training
sys.modules["anywidget"] = None
rummy_training.play("robbers")"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[table]"' in done.stderr


def test_the_table_needs_no_torch():
    pytest.importorskip("anywidget")
    code = """import sys, rummy_training
sys.modules["torch"] = None
print(rummy_training.play("robbers", "selfplay", inspect="selfplay").scene["inside"]["agents"])"""
    assert "'value': " in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_the_status_counts_the_top_discard_towards_the_opening():
    host = host_of(Game("robbers", seed=4, opening_points=40, discard_pile=True), hints="greedy")
    mine = send(host, "hint")["mine"]
    assert "take" in map(host.sitting.game.action_name, host.sitting.game.legal_actions())
    assert "is worth" not in json.dumps(mine)


def test_a_resumed_game_keeps_its_opponents_and_its_file(tmp_path):
    pytest.importorskip("anywidget")
    first = rummy_training.play("robbers", ["greedy", "random", "greedy"], seed=4, seat=1)
    send(first._host, "skip")
    path = first.record.save(tmp_path / "robbers-4.json")
    for source in (path, str(path), Record.load(path)):
        table = rummy_training.play(source)
        assert table.scene["opponents"]["seated"] == ["greedy", "you", "random", "greedy"]
        assert table.record == first.record
    assert rummy_training.play(path, "random").scene["opponents"]["seated"][0] == "random"
    with pytest.raises(FileNotFoundError):
        rummy_training.play("robbers-5.json")


def test_an_own_agent_is_not_replaced_without_a_word():
    pytest.importorskip("anywidget")
    namesake = type("greedy", (Cheat,), {})
    with pytest.raises(ValueError, match=r"'my greedy A' is not a built-in agent.*opponents="):
        rummy_training.play(rummy_training.play("robbers", namesake).record)


def test_opponents_can_be_drawn_by_shares_and_given_options():
    game = Game("robbers", seed=0, players=9, hand_size=11)
    assert set(host_of(game, {"greedy": 1, "random": 1}).sitting.names[1:]) == {"greedy", "random"}
    warm = host_of(game, {"agent": "selfplay", "temperature": 1})
    assert warm.sitting.names[1] == "selfplay temperature=1"


def test_saving_again_spares_a_file_that_was_played_on_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    host = host_of(Game("american", seed=1))
    send(host, "save")
    further = Record("american", {}, 1, ["take"])
    further.save("american-1.json")
    assert send(host, "save")["news"] == {"file": str(tmp_path / "american-2.json")}
    assert Record.load("american-1.json") == further


def test_guesses_follow_the_others_moves_and_the_melds_on_the_table():
    hands, table = ["8S 2C 2D", "KH", "3D 9C", "4D 9C"], ["5S 6S 7S"]
    host = host_of(Game.from_position("american", hands, table=table, stock="KC QC JD 5D"))
    wants = send(host, "guess")["guesses"][0]["wants"]
    assert wants == [("8S", 1), ("4S", 1)]
    send(host, "guess"), send(host, "verb", "draw"), send(host, "verb", "discard", "2C")
    send(host, "step"), send(host, "step")
    anew = host_of(host.sitting.game.clone())
    assert send(host, "guess")["guesses"] == send(anew, "guess")["guesses"]


class Counting:
    """Plays like `greedy`, and remembers how often it has moved under each key."""

    def __init__(self):
        self.greedy, self.moves = rummy_agents.make("greedy", "american"), Counter()

    def act(self, observation, action_mask, context):
        self.moves.update(context.key.tolist())
        return self.greedy.act(observation, action_mask)


def test_only_its_real_moves_reach_an_agents_memory_of_the_game():
    agent, game = Counting(), Game("american", seed=5, opening_points=0)
    keys = [int(game.context(seat).key) for seat in range(4)]
    host, undone = host_of(game, agent, inspect=agent, hints=agent), 0
    while not host.sitting.game.is_over:
        send(host, "hint"), send(host, "guess")
        if len(host._advice) > 1 and host._advice[0].move.startswith("meld"):
            host.sitting.move_to(stepped(host.sitting.game, host._advice[0].move))
            undone += send(host, "undo")["notice"] == ""
        send(host, "hint"), send(host, "follow"), send(host, "skip")
    game = host.sitting.game
    rummy_training.review(game, policy=agent, opponents=agent, samples=32)
    send(host, "replay")
    made = Counter(seat for seat, _ in game.history)
    assert undone and [agent.moves[key] for key in keys] == [0, made[1], made[2], made[3]]


def test_practice_is_marked_to_its_end_and_leads_back_to_the_real_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = Game.from_position("robbers", ["7S 8S 9S", "2C"], stock="3D 4D", has_drawn=True)
    real = stepped(game, "end", "draw", "end", "play 7S", "play 8S", "play 9S")
    host = host_of(real, earlier_names=["you", "greedy"])
    ended = send(host, "save")
    reviewed(host)
    assert send(host, "retry", "0")["practice"] and send(host, "pick", cards="7S")["practice"]
    scene = send(host, "verb", "play", "7S 8S 9S")
    assert scene["over"] and scene["practice"] and scene["file"] == "robbers-practice-1.json"
    assert send(host, "save")["news"]["file"].endswith("robbers-practice-1.json")
    assert reviewed(host)["practice"] and scene["totals"] == real.scores.tolist()
    send(host, "return")
    scene = send(host, "real")
    assert all(scene[key] == ended[key] for key in ("record", "file", "results", "practice"))
    assert "1 clear mistake" in reviewed(host)["review"]["summary"]
    assert host.sitting.records == [Record.load("robbers-1.json")]


def test_tiny_rummy_is_explained_by_its_own_rules():
    game = Game.from_position("tiny", ["AC 3D", "2D 2H"], stock="3H 3C", discards="AH")
    host = host_of(game)
    assert "nine cards" in host.sitting.rules()
    send(host, "verb", "draw")
    assert "the three cards of one rank" in send(host, "verb", "meld", "AC 3D 3H")["notice"]
    send(host, "verb", "discard", "3H")
    assert send(host, "skip")["outcome"] == "The game is a tie."
