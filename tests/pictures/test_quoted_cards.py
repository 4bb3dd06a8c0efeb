import pytest

from rummy_env import Card, Game, Meld, best_play
from rummy_training.table.typed import after_typing

READERS = {
    "card": Card.parse,
    "meld": lambda word: Meld.parse(f"5s, 6s, {word}"),
    "hand": lambda word: best_play("", f"10h {word}"),
    "position": lambda word: Game.from_position("robbers", [word, "2D"]),
    "action": lambda word: Game("robbers").step(f"play {word}"),
    "meld action": lambda word: Game("american").step(f"meld 5s 6s {word}"),
    "typed play": lambda word: after_typing(Game("robbers"), f"play 5c {word}"),
    "typed meld": lambda word: after_typing(Game("american"), f"meld 5c 6c {word}"),
    "typed discard": lambda word: after_typing(Game("american"), f"discard {word}"),
}


@pytest.mark.parametrize("reader", READERS)
def test_an_unreadable_card_is_quoted_as_it_was_typed(reader):
    for word in ("r10", "11♥", "jokers", "100h"):
        with pytest.raises(ValueError, match=f"^'{word}' is not a card"):
            READERS[reader](word)


@pytest.mark.parametrize("reader", READERS)
def test_a_letter_that_only_looks_latin_is_refused_by_its_alphabet(reader):
    for word, alphabet in (
        ("\u041a♠", "Cyrillic"),
        ("\u0422\u0441", "Cyrillic"),
        ("\u0391h", "Greek"),
    ):
        with pytest.raises(ValueError, match=f"its {word[0]} is a {alphabet} letter"):
            READERS[reader](word)


def test_a_verb_with_such_a_letter_is_refused_by_its_alphabet():
    with pytest.raises(ValueError, match="is a Cyrillic letter"):
        Game("american").step("dr\u0430w")


@pytest.mark.parametrize(
    "form", ["({}) ({})", "[{}][{}]", "{{{}}}, {{{}}}", "{}, {}", "{}; {}", "{} / {}", "{}\r\n{}\n"]
)
def test_a_table_may_be_written_in_one_piece(form):
    melds = ["JC QC KC", "5H 6H 7H"]
    game = Game.from_position("american", ["2C", 7, 7, 10], table=form.format(*melds))
    assert list(map(str, game.table)) == melds
