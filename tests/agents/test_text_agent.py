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
