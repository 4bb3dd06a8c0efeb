"""Reading replies, and an agent that plays through text."""

import threading

import numpy as np
import pytest

from rummy_agents import TextAgent
from rummy_agents.text import read_reply
from rummy_env import Game, IllegalAction, spec
from rummy_training import tournament


def read(reply, variant="american"):
    spaces = spec(variant)
    return spaces.action_names[read_reply(variant, reply, np.ones(spaces.num_actions))]


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_every_name_reads_as_itself(variant):
    names = spec(variant).action_names
    assert tuple(read(f"Move: {name}", variant) for name in names) == names


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("\ufeffDiscard 10♥.\r\n", "discard TH"),
        ("I could take, or discard 2C.\n\n**Move:** `discard 9c`\nThen I draw.", "discard 9C"),
        ('```json\n{"why": "not take", "action": "draw"}\n```', "draw"),
        ("<think>Move: take</think>I'll draw a card from the stock!", "draw"),
        ("Take the top discard (9C)", "take"),
        ("I take the discard 9C", "take"),
        ("discard the Queen of Spades", "discard QS"),
        ("discard my joker", "discard JK"),
        ("<answer>meld [7S, 5S, 6S]</answer>", "meld 5S 6S 7S"),
        ("add JK = 9", "add JK=9"),
        ("Move:\n2", "take"),
        ("(1)", "draw"),
        ("2. take\nGood luck.", "take"),
    ],
)
def test_a_dressed_up_reply_is_read(reply, move):
    assert read(reply) == move


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("", "names no move"),
        ("discard", "names no move"),
        ("draw or take", "several moves"),
        ("meld 5S 6S 7S 8S", "not one action"),
        ("discard 5S 6S", "one card at a time"),
        (None, "must be text"),
        pytest.param("x " * 10**6, "at most", id="huge"),
    ],
)
def test_an_unreadable_reply_is_refused_with_the_cause(reply, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        read(reply)
    assert not isinstance(caught.value, IllegalAction)


# The legal moves are 1. draw and 2. take. None stands for an unreadable reply.
FIRST_MOVE = {
    '{"move": 2, "reason": "a blind draw is worse"}': "take",
    '{"move": 2, "confidence": 0.9}': "take",
    '{"reason": "Move: draw is worse. Wait?", "move": "2"}': "take",
    'Here it is:\n```json\n{\n  "options": [{"move": 1}],\n  "Move": "take"\n}\n```': "take",
    '{"move": 1, "action": "take"}': None,
    '{"move": 1, "move": 2}': None,
    '{"move": 1} or {"move": 2}': None,
    '{"move": true}': None,
    '{"move": 1.5}': None,
    '{"move": [1, 2]}': None,
    '{"move": null, "reason": "draw"}': None,
    '{"move": 2, "reason": "a blind dr': None,
    "Move: 1 (safer than a take)": "draw",
    "Move: 2 (a blind draw is worse)": "take",
    "Move: 2 - draw is worse": "take",
    "Move: take, because a draw gives 1 chance in 13": "take",
    "Move: 1\nReason: to take would show my hand.": "draw",
    "Move: 2. take": "take",
    "Move: 2) Take the 9\u2663": "take",
    "Move: draw, then discard 9C": "draw",
    "1. draw is blind.\n2. take makes a pair.\n\n### __Final move__: **2**": "take",
    "The last move: take. My move is draw.": "draw",
    "So $\\boxed{\\text{take}}$": "take",
    "Move: <take>": "take",
    "I choose option 2.": "take",
    "Move: draw\nWait, the 9C fits.\nMove: take": "take",
    "Move: draw\nFinal answer: 2": "take",
    "<thinking>Move: 1</thinking>\nMove: 2": "take",
    "<think>Maybe.\nMove: take": None,
    "<think>a</think><think>I take": None,
    "<reasoning>\nMove: 1": None,
    "<think>Move: take</think>": None,
    "Move: draw\nMove: take": None,
    "Move: draw\nActually, the other one.": None,
    "Move: draw\nI think that taking is better.": None,
    "Move: 1\n2": None,
    "Move: draw, no, take": None,
    "Move: draw, but take is better": None,
    "Move: take?": None,
    "Move: take would be bad": None,
    "Move: not take": None,
    "Move: 1 (take)": None,
    "Move: take (1)": None,
    "Move: 1. take": None,
    "Move: 1 or 2": None,
    "Move: 1, 2": None,
    "Move: 1.5": None,
    "Move: -1": None,
    "Move: 2 of clubs": None,
    "Move: draw the top discard": None,
    "Move: take a card from the stock": None,
    "Move: <the move>": None,
    "I will not take.": None,
    "Don't draw": None,
    "Let me take a moment": None,
    "A bad move: take": None,
    "Take: too risky": None,
    "1. Look at my hand": None,
    "The options are\n1. draw\n2. take": None,
    "1. draw\n2. take": None,
}


@pytest.mark.parametrize("reply", FIRST_MOVE)
def test_the_stated_move_is_played_or_none(reply):
    game = Game("american", 0)
    agent = TextAgent(lambda prompt: reply, "american", retries=0)
    move = game.action_name(agent.act(game.observation(), game.action_mask()))
    assert (None if agent.counts["unreadable"] else move) == FIRST_MOVE[reply]
    assert not agent.counts["illegal"]


@pytest.mark.parametrize("piece", ["add\n", " ", "_", '{"', "Move: 1\n", "<move>", "5S, ", "{ "])
def test_a_huge_reply_is_refused_without_trying_each_word(piece, monkeypatch):
    tried = []
    monkeypatch.setattr(spec("american"), "action_index", tried.append)
    with pytest.raises(ValueError):
        read(f"x{piece * (999_000 // len(piece))}x")
    assert len(tried) < 10


def test_a_long_reply_is_read_from_its_end():
    assert read("add\n" * 20_000 + "Move: draw") == "draw"


@pytest.mark.parametrize("history", [0, 4])
def test_only_the_latest_moves_are_shown_when_it_is_called_directly(history):
    game, prompts = Game("american", 0), []
    for _ in range(16):
        game.step(game.legal_actions()[0])
    agent = TextAgent(lambda text: prompts.append(text) or "1", "american", history=history)
    agent.act(game.observation(), game.action_mask(), game.context())
    assert prompts[0].count(": draw, discard") == history // 2


def test_bad_replies_are_retried_and_counted():
    game, prompts, replies = Game("american", 0), [], iter(["eh", "discard 2C", "take", *"???"])
    agent = TextAgent(lambda prompt: prompts.append(prompt) or next(replies), "american")
    seen = game.observation(), game.action_mask()
    assert agent.act(*seen) == game.action_index("take")
    assert "refused" not in prompts[0] and "discard 2C is not among the legal" in prompts[2]
    assert agent.act(*seen) in game.legal_actions()
    assert agent.counts == {"prompts": 6, "unreadable": 4, "illegal": 1, "fallbacks": 1}


def test_it_enters_a_tournament_and_is_told_the_latest_moves():
    class Model:
        def __init__(self):
            self.lock, self.prompts = threading.Lock(), []

        def reply(self, prompt):
            self.prompts.append(prompt)
            return "Move: 1"

    model = Model()
    agent = TextAgent(model.reply, "american")
    results = tournament([agent, "greedy"], "american", games=8, workers=1, max_rounds=2)
    assert results.complete and agent.counts["prompts"] == len(model.prompts) > 8
    assert any("You: draw, discard" in prompt for prompt in model.prompts)


@pytest.mark.parametrize(
    "reply", ["draw (from the discard pile)", "take (from the stock)", "1 (Pick up the discard)"]
)
def test_a_remark_that_names_the_other_pile_is_refused(reply):
    with pytest.raises(ValueError, match="several moves"):
        read_reply("american", f"Move: {reply}", Game("american", seed=1).action_mask())
