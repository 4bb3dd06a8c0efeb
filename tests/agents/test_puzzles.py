"""Puzzles, and their rewards against the referee's."""

import json
import pickle
import random
from collections import Counter
from pathlib import Path

import pytest

from referee.melds import NATURALS, all_melds, group
from referee.program import most_cards
from rummy_agents.text import Puzzle, load_puzzles, puzzles, save_puzzles

SAMPLE = Path(__file__).parents[1] / "samples" / "puzzles-v1.jsonl"
LEVELS = {"easy": range(1, 25), "medium": range(25, 46), "hard": range(46, 107)}


@pytest.fixture(scope="module")
def example():
    return Puzzle("[5D 6D 7D] [5S 6S JK]", "5C 6H 9D KH")


def melds_of(text):
    """As lists of cards, without the jokers' meanings."""
    parts = text.removeprefix("Answer: ").strip("[]").split("] [")
    return [[word[:2] for word in part.split()] for part in parts if part]


def is_meld(cards):
    return any(len(meld.cards) == len(cards) for meld in all_melds(group(cards)))


def laid_by_the_referee(table, hand, melds):
    after, before = Counter(card for meld in melds for card in meld), Counter(table)
    is_legal = all(map(is_meld, melds)) and before <= after <= before + Counter(hand)
    return after.total() - before.total() if is_legal else 0


def changed(melds, hand, rng):
    melds = [rng.sample(meld, len(meld)) for meld in rng.sample(melds, len(melds))]
    meld, other = rng.choice(melds), rng.choice(melds)
    match rng.randrange(8):
        case 0 | 1:
            spare = [(m, card) for m in melds if len(m) > 3 for card in m if card in hand]
            meld, card = rng.choice(spare or [(meld, meld[0])])
            meld.remove(card)
        case 2:
            other.append(meld.pop())
        case 3:
            meld.append(rng.choice(hand))
        case 4:
            meld[0] = rng.choice(NATURALS)
        case 5:
            melds.append(meld)
        case 6 if len(melds) > 1:
            melds.remove(meld)
    return melds


@pytest.mark.parametrize("difficulty", LEVELS)
def test_the_referee_gives_the_same_rewards(difficulty):
    rng, kinds = random.Random(0), Counter()
    for puzzle in puzzles(20, seed=0, difficulty=difficulty):
        table = group(card for meld in melds_of(puzzle.table) for card in meld)
        hand = group(puzzle.hand)
        assert len(table + hand) in LEVELS[difficulty]
        optimum = most_cards(table, (), hand)
        assert (puzzle.optimum, puzzle.reward(puzzle.solution)) == (optimum, 1)
        assert puzzle.reward(puzzle.prompt) == puzzle.reward(f"Answer: {puzzle.table}") == 0
        for _ in range(35):
            melds = changed(melds_of(puzzle.solution), hand, rng)
            reward = puzzle.reward("Answer: " + " ".join(f"[{' '.join(m)}]" for m in melds))
            assert reward == laid_by_the_referee(table, hand, melds) / optimum, reward.reason
            kinds["part" if 0 < reward < 1 else reward] += 1
    assert min(kinds[0], kinds["part"], kinds[1]) > 20


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: [5D 5S 5C] [6D 6H 6S] [7D JK=8D 9D]",
        "Not [7D JK 9D].\r\n**Final answer:** (5♦ 5♠ 5♣), (6d, 6h, 6s), (9D 7D joker).",
        "<think>Answer: [5D 6D 7D]</think>5D 5S 5C, 6D 6H 6S, 7D JK 9D",
        "Answer:\n1. 5D 5S 5C\n2. 6D 6H 6S\n3. 7D JK 9D\n\nThat leaves only KH.",
        '<answer>[["5D", "5S", "5C"], ["6D", "6H", "6S"], ["7D", "JK", "9D"]]</answer>',
        "```\n5D 5S 5C | 6D 6H 6S | 7D JK 9D\n```<|im_end|>",
    ],
)
def test_a_best_arrangement_earns_one_however_it_is_written(example, reply):
    assert example.reward(reply) == 1


BEST = "[5D 5S 5C] [6D 6H 6S] [7D JK 9D]"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "no"),
        (None, "must be text"),
        (f"Answer: [5D 6D 7D] [5S 6S JK]\nAnswer: {BEST}", "several answers"),
        (f"Answer: {BEST}\nor [5D 6D 7D] [5S 6S JK]", "more melds"),
        (f"Answer: {BEST} or [5D 6D 7D] [5S 6S JK]", "nothing but melds"),
        (f"Answer: {BEST} {BEST}", "the hand lacks"),
        (f"<think>Answer: {BEST}", "inside its reasoning"),
        ("Answer: [5D 5S 5C] [6D 6H 6S]", "leaves out 7D JK"),
        ("Answer: [5D 5S 5C] [6D 6H 6S] [7D JK=8H 9D]", "not a meld"),
        ("Answer: [5D 5S 5C 6D 6H 6S] [7D JK 9D]", "not a meld"),
        ("Answer: [5D 6D 7D 8D 9D] [5S 6S JK]", "the hand lacks 8D"),
        pytest.param("[5D " * 200_000, "no answer", id="huge"),
    ],
)
def test_a_wrong_answer_earns_nothing_and_is_told_why(example, reply, reason):
    reward = example.reward(reply)
    assert reward == 0 and reason in reward.reason


def test_a_lesser_laying_earns_its_share():
    reward = Puzzle("[5C 6C 7C]", "8C 9C TC 2H").reward("Answer: [5C 6C 7C 8C]")
    assert reward == 1 / 3
    assert pickle.loads(pickle.dumps(reward)).reason == "it lays 1 of at most 3"


def test_a_seed_names_its_puzzles():
    first = list(puzzles(600, seed=0))
    assert len(set(first)) == 600 and list(puzzles(5, seed=0)) == first[:5]
    assert not set(first) & set(puzzles(300, seed=1))


@pytest.mark.parametrize("options", [{"n": -1}, {"n": 1, "difficulty": "harder"}])
def test_a_wrong_argument_is_refused_at_once(options):
    with pytest.raises(ValueError, match=list(options)[-1]):
        puzzles(**options)


def test_puzzles_are_saved_with_their_solutions_and_loaded(tmp_path):
    stored = load_puzzles(SAMPLE)
    assert [puzzle.optimum for puzzle in stored] == [3, 3]
    save_puzzles(stored, path := tmp_path / "puzzles.jsonl")
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    assert [Puzzle(row["table"], row["hand"]).reward(row["solution"]) for row in rows] == [1, 1]
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert load_puzzles(path) == stored
    path.write_text('{"version": 2}')
    with pytest.raises(ValueError, match="line 1: it has version 2"):
        load_puzzles(path)


def test_chat_messages_in_place_of_a_reply_are_an_error():
    puzzle = Puzzle("", "5C 6C 7C")
    with pytest.raises(TypeError, match="a message's content"):
        puzzle.reward([{"role": "assistant", "content": puzzle.solution}])
