import io
import itertools
import re
import sys
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest

from rummy_env import Game, Record
from rummy_env.cards import CARD_NAMES
from rummy_env.render import layout, to_gif, to_html, to_rgb, to_svg, to_text
from rummy_env.render.art import CARD_HEIGHT, CARD_WIDTH, INDEX_HEIGHT, INDEX_WIDTH, Stamp
from rummy_env.render.view import view_of

SVG = "{http://www.w3.org/2000/svg}"
DECK = CARD_NAMES[:52]


def drawn(svg):
    """The names of the cards in a picture, in drawing order."""
    cards = ElementTree.fromstring(svg).find(f"{SVG}g[@class='cards']")
    return [use.get("href").removeprefix("#rummy-") for use in cards.iter(f"{SVG}use")]


def tinted(game):
    return [name.removesuffix("-fresh") for name in drawn(to_svg(game)) if "fresh" in name]


def example():
    hands = ["9C 2D 8S", "KS KH 4D", "3C 3D", "7H"]
    table = ["9S 9D JK 9H", "5S JK=6S 7S", "8C 8H 8S"]
    return Game.from_position("american", hands=hands, table=table, stock="5D", discards="QD")


def crowded_games(played):
    short_melds = [" ".join(r + s for s in "CDH") for r in "A23456789TJQK"]
    short_melds += [" ".join(DECK[first : first + 3]) for first in range(39, 51, 3)]
    yield Game("robbers", seed=0, players=9, hand_size=11)
    yield Game.from_position("robbers", hands=[DECK[:50], DECK[2:]])
    yield Game.from_position("robbers", hands=["KS", [*DECK[:-1], *DECK]] + ["JK"] * 6, jokers=6)
    yield Game.from_position("robbers", hands=[DECK + DECK[:50], "JK"])
    yield Game.from_position(
        "robbers", hands=["KS"] * 2 + ["JK"] * 6, table=short_melds * 2, jokers=6
    )
    yield Game.from_position(
        "american", hands=["KS", "JK"], table=short_melds * 2, short_table=True
    )
    for actions in (0, 60, 200, 600):
        yield played("american", actions, players=8)
        yield played("robbers", actions, players=2, jokers=6)


def test_text_shows_the_table_in_typing_notation():
    game = example()
    for action in ("take", "swap 9C", "discard 2D"):
        game.step(action)
    assert to_text(game, 1).splitlines() == [
        "Double Rummy: turn 2, seat 1 to move",
        "last      seat 0: take, swap 9C, discard 2D",
        "stock     86",
        "discards  2D",
        "table     [9C 9D 9H 9S] [5S JK=6S 7S] [8C 8H 8S]",
        "  seat 0  known: QD JK (3 cards, opened)",
        "> seat 1  4D KS KH (3 cards, opened)",
        "  seat 2  (2 cards, opened)",
        "  seat 3  (1 card, opened)",
    ]


def test_a_game_draws_itself_with_the_meaning_of_each_joker():
    game = example()
    assert Counter(drawn(game._repr_svg_())) == Counter(
        "9C 2D 8S KS KH 4D 3C 3D 7H 9S 9D JK-9 9H 5S JK-6S 7S 8C 8H 8S QD back back back".split()  # noqa: SIM905
    )


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_a_seats_view_does_not_depend_on_hidden_cards(played, variant):
    for actions in range(0, 50, 7):
        game = played(variant, actions)
        for seat in range(4):
            one, other = (game.resample_hidden(seat, seed) for seed in (1, 2))
            assert to_svg(one) != to_svg(other)
            assert to_svg(one, seat) == to_svg(other, seat)
            assert to_text(one, seat) == to_text(game, seat)
            plain = [re.sub("-fresh|-moved", "", to_svg(each, seat)) for each in (one, game)]
            assert Counter(drawn(plain[0])) == Counter(drawn(plain[1]))


def test_the_cards_of_the_latest_turn_are_tinted():
    game = example()
    assert tinted(game) == []
    for action in ("draw", "add 8S", "discard 2D"):
        game.step(action)
    assert sorted(tinted(game)) == ["2D", "5D", "8S"]
    assert "7S 8S-fresh 8C 8H 8S" in " ".join(drawn(to_svg(game)))
    game.step("take")
    assert tinted(game) == ["2D"]


@pytest.mark.parametrize(
    ("table", "moves", "marked"),
    [
        (["5C 6C 7C 8C 9C"], "7C", "7C-fresh 8C-moved 9C-moved"),
        (["5C 6C 7C 8C", "9D 9H 9S"], "8D 8H", "8C-moved 8D-fresh 8H-fresh"),
        (["5C 6C JK", "9D 9H 9S"], "7C", "7C-fresh JK-8C-moved"),
        (
            ["5D 6D 7D", "5S 6S JK"],
            "5C 6H 9D",
            "5C-fresh 6H-fresh 9D-fresh 5D-moved 6D-moved 7D-moved 5S-moved 6S-moved JK-8D-moved",
        ),
    ],
)
def test_cards_that_changed_their_meld_have_a_tint_of_their_own(table, moves, marked):
    game = Game.from_position("robbers", hands=[f"{moves} KH", "3H"], table=table)
    for card in moves.split():
        game.step(f"play {card}")
    tints = [name for name in drawn(to_svg(game)) if name.endswith(("-fresh", "-moved"))]
    assert sorted(tints) == sorted(marked.split())


def test_probabilities_add_up_on_the_cards_that_moves_use():
    game = example()
    game.step("draw")
    chances = np.zeros(len(game.action_mask()))
    for name, chance in {"swap 9C": 0.5, "discard 9C": 0.2, "add 8S": 0.3}.items():
        chances[game.action_index(name)] = chance
    hand = view_of(game, 0, before=None, probabilities=chances).seats[0].cards
    assert {card.face: card.chance for card in hand} == {"9C": 0.7, "2D": 0, "5D": 0, "8S": 0.3}
    svg = to_svg(game, probabilities=chances)
    assert ">70%<" in svg and "swap 9C 50%" in svg
    for seat, wrong, message in [
        (1, chances, "seat to move"),
        (0, chances[1:], "shape"),
        (0, chances * np.nan, "between 0 and 1"),
        (4, None, "from 0 to 3"),
    ]:
        with pytest.raises(ValueError, match=message):
            to_svg(game, seat, probabilities=wrong)


def test_every_card_can_be_read_and_lies_on_the_felt(played):
    for game in crowded_games(played):
        uniform = None if game.is_over else game.action_mask() / game.action_mask().sum()
        views = [view_of(game, seat, before=None) for seat in (None, 1)]
        for view in [*views, view_of(game, None, before=None, probabilities=uniform)]:
            cards = [shape for shape in layout.lay_out(view) if isinstance(shape, Stamp)]
            assert sum(card.name.removesuffix("+") != "back" for card in cards) >= sum(
                map(len, game.table)
            ) + len(game.hand(1))
            for card in cards:
                assert card.scale >= 0.45
                assert layout.LEFT <= card.x <= layout.RIGHT - CARD_WIDTH * card.scale
                assert layout.TOP <= card.y <= layout.BOTTOM - CARD_HEIGHT * card.scale
            for below, above in itertools.combinations(cards, 2):
                across = (above.x - below.x, INDEX_WIDTH, CARD_WIDTH)
                down = (above.y - below.y, INDEX_HEIGHT, CARD_HEIGHT)
                assert below.name == "back" or not all(
                    -size * above.scale < offset < index * below.scale - 0.01
                    for offset, index, size in (across, down)
                ), (game, below, above)


def test_names_stay_text():
    names = ["<script>alert(1)</script>", "a&b\x1b[2J", "x" * 150, "\ud800"]
    texts = [node.text for node in ElementTree.fromstring(to_svg(example(), names=names)).iter()]
    assert r"a&b\x1b[2J (1)" in texts
    assert any(text and text.startswith("<script>") for text in texts)
    assert "\x1b" not in to_text(example(), names=names)


def test_the_array_has_the_cards_where_the_layout_puts_them():
    pytest.importorskip("PIL")
    game = Game.from_position("robbers", hands=["7H 7S", "2C"])
    pixels = to_rgb(game)
    assert (pixels.shape, pixels.dtype) == ((672, 1024, 3), np.uint8)
    stamps = {
        s.name: s for s in layout.lay_out(view_of(game, None, before=None)) if type(s) is Stamp
    }
    for name, colour in {"7H": [0xC8, 0x26, 0x2F], "7S": [0x1D, 0x23, 0x30]}.items():
        _, x, y, scale = stamps[name]
        assert pixels[round(y + 57 * scale), round(x + 37.5 * scale)].tolist() == colour


def test_a_gif_has_a_frame_for_each_turn(played):
    image = pytest.importorskip("PIL.Image")
    game = played("american", 9)
    gif = image.open(io.BytesIO(to_gif(Record.of(game), seconds=0.5)))
    assert (game.turn, gif.n_frames, gif.info["duration"]) == (4, 6, 500)
    gif.seek(5)
    assert np.abs(np.array(gif.convert("RGB"), int) - to_rgb(game)).mean() < 4


def test_without_pillow_the_message_names_the_extra(monkeypatch):
    for module in ("PIL", "PIL.Image", "PIL.ImageDraw"):
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "rummy_env.render._pillow", raising=False)
    with pytest.raises(ImportError, match=r"\.\[render\]"):
        to_rgb(example())


def test_records_too_long_to_show_are_refused():
    game = Game("american", seed=0, max_rounds=2000)
    while len(game.history) <= 10_000:
        game.step("draw")
        game.step(game.legal_actions()[0])
    with pytest.raises(ValueError, match="at most 10,000 actions"):
        to_html(Record.of(game))
    with pytest.raises(ValueError, match="at most 1,000 turns"):
        to_gif(Record.of(game))
