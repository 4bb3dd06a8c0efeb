import re

import pytest
from spec_tables import DOCS, PAGES, current_page

from rummy_env import Game


@pytest.mark.parametrize("page", PAGES)
def test_the_generated_tables_are_current(page):
    assert (DOCS / f"{page}.md").read_text("utf-8") == current_page(page), "run: make docs"


def test_the_readme_counts_the_computed_inputs_of_cards():
    counts = re.findall(r"There are (\d+) computed", current_page("networks"))
    claim = "{} computed inputs in Double Rummy and {} in Robbers'".format(*counts)
    assert claim in (DOCS.parent / "README.md").read_text("utf-8")


@pytest.mark.parametrize("variant", ["american", "robbers"])
def test_the_documented_score_scale_is_the_engines(variant):
    game = Game.from_position(
        variant, ["5S", "KS KH", "3C", "4C"], table=["2S 3S 4S"], stock="6S", reward="score"
    )
    verb = "add" if variant == "american" else "play"
    for move in ("draw", f"{verb} 5S", f"{verb} 6S"):
        game.step(move)
    scale = round(game.scores[1] / game.rewards[1])
    assert f"its score divided by {scale} |" in (DOCS / f"{variant}.md").read_text("utf-8")


def test_the_documented_score_scale_of_tiny_rummy_is_the_engines():
    game = Game.from_position("tiny", ["AC 2C", "3D 3H"], discards="3C")
    for move in ("take", "meld AC 2C 3C"):
        game.step(move)
    scale = round(game.scores[0] / game.rewards[0])
    assert f"its score divided by {scale}." in (DOCS / "tiny.md").read_text("utf-8")
