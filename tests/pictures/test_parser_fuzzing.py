"""Whatever is typed or stored is either understood or refused with a short, printable message."""

import copy
import json
import random
from collections import Counter
from pathlib import Path

import pytest

from rummy_env import Game, Meld, Record, best_play
from rummy_env.cards import CARD_NAMES, parse_cards
from rummy_env.render import to_svg, to_text
from rummy_training.table.typed import after_typing

SAMPLE = Path(__file__).parents[1] / "samples" / "record-v1-american.json"
DEBRIS = [
    *"AKQJT0123456789CDHScdhs=,;|[]-_ \t\n\0\x1b♠♡ß²٣\ufeff\ud800\u202e",
    *("JK", "JK=", "10", "joker", " 7S", " JK ", "onto ", "draw ", "9" * 5000),
]
ODD_VALUES = [
    *(None, True, -1, 0, 3, 53, 2**63, 10**400, 1.5, float("nan"), "", "x", "JK", "\x1b", "\ud800"),
    *([], {}, [[]], [None], [1.5], [[[1]]], {"hands": 1}, [{}], ["9C"] * 200, [True, False]),
]


def garbled(text, rng):
    for _ in range(rng.randrange(3)):
        place = rng.randrange(len(text) + 1)
        text = text[:place] + rng.choice(["", *DEBRIS]) + text[place + rng.randrange(3) :]
    return text


def damaged(data, rng):
    """A copy of JSON data with one part garbled, replaced, doubled or removed."""
    if isinstance(data, str) and rng.random() < 0.7:
        return garbled(data, rng)
    if not isinstance(data, list | dict) or not data or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    data = copy.copy(data)
    key = rng.choice(list(data) if isinstance(data, dict) else range(len(data)))
    if rng.random() < 0.1:
        del data[key]
    elif isinstance(data, list) and rng.random() < 0.1:
        data.append(data[key])
    else:
        data[key] = damaged(data[key], rng)
    return data


def understood(read, inputs):
    """The results for the inputs that `read` accepts. Both outcomes must be common."""
    results, refusals = [], 0
    for given in inputs:
        try:
            results.append((given, read(given)))
        except ValueError as error:
            assert str(error).isprintable() and 10 < len(str(error)) < 400, ascii(given)
            refusals += 1
    assert min(len(results), refusals) > 30
    return results


def test_cards():
    rng = random.Random(0)
    texts = (garbled(" ".join(rng.sample(CARD_NAMES, 3)), rng) for _ in range(5000))
    for _, cards in understood(parse_cards, texts):
        assert parse_cards(" ".join(map(str, cards))) == cards


def test_melds():
    rng = random.Random(1)
    melds = ["5S 6S JK=7S 8S", "9C 9D JK", "KH AH 2H", "JK JK 3C", "TD TS TH TC"]
    for text, meld in understood(
        Meld.parse, (garbled(rng.choice(melds), rng) for _ in range(5000))
    ):
        assert Counter(meld.cards) == Counter(parse_cards(text))
        assert Meld.parse(str(meld)) == meld


def test_tables_and_hands_for_the_solver():
    rng = random.Random(2)
    inputs = (
        damaged({"table": ["5D 6D 7D", "5S 6S JK"], "hand": "5C 6H 9D"}, rng) for _ in range(1500)
    )
    whole = (
        given for given in inputs if isinstance(given, dict) and set(given) == {"table", "hand"}
    )
    for given, play in understood(lambda given: best_play(**given), whole):
        assert not Counter(play.cards) - Counter(parse_cards(given["hand"]))


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_positions_and_records(variant):
    rng = random.Random(3)
    data = json.loads(SAMPLE.read_text())
    if variant == "robbers":
        data |= {"variant": variant, "options": {"players": 2, "discard_pile": True}}
        data["actions"] = ["draw", "play 8S", "discard 5S"]
    inputs = [damaged(data, rng) for _ in range(1500)]
    inputs += [
        data | {"actions": [], "position": damaged(data["position"], rng)} for _ in range(1500)
    ]
    for number, (_, record) in enumerate(understood(Record.from_dict, inputs)):
        game = record.replay()
        cards = [*game.stock, *game.discards, *game.loose, *game.hand(0), *game.hand(1)]
        assert len(cards) + sum(map(len, game.table)) == 106
        assert Record.from_dict(json.loads(json.dumps(record.to_dict()))) == record
        if number % 10 == 0:
            assert to_text(game, names=record.names).replace("\n", "").isprintable()
            assert to_svg(game, names=record.names).isprintable()


@pytest.mark.parametrize(
    ("variant", "lines"),
    [
        ("american", ["meld 5H 6H 7H JK", "add 8S 9S", "meld 5H 6H 7H, discard 9S", "add JK=8S"]),
        ("robbers", ["play 5H 6H 7H", "play 8S 9S, end", "meld 5H JK=6H 7H"]),
    ],
)
def test_typed_moves(variant, lines):
    rng = random.Random(4)
    hands = ["5H 6H 7H 8S 9S JK 2C", "2D", "3D", "4D"]
    game = Game.from_position(variant, hands=hands, table=["5S 6S 7S"])
    game.step("draw")
    typed = (garbled(rng.choice(lines), rng) for _ in range(1500))
    for _, after in understood(lambda line: after_typing(game, line), typed):
        assert len(after.history) > 1
        assert {seat for seat, _ in after.history} == {0}
    assert len(game.history) == 1
