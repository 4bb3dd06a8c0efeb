"""The referee against worked examples, and its two Robbers' methods against each other."""

import ast
import random
from pathlib import Path

import pytest

from referee import double, positions, robbers
from referee.melds import Meld, all_melds, cards_of, group, set_of, value
from referee.program import most_cards


@pytest.mark.parametrize("module", ["melds", "double", "robbers", "program", "endings", "tiny"])
def test_the_rules_import_nothing_from_the_engine(module):
    tree = ast.parse((Path(__file__).parent / f"{module}.py").read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports
    assert not [node for node in imports if "rummy_" in ast.unparse(node)]


def test_melds_and_values_of_a_small_hand():
    assert {str(meld): value(meld) for meld in all_melds(group("QH AH AD JK"))} == {
        "QH JK=KH AH": 31,
        "AD AH JK": 3,
    }


def test_a_swap_before_the_opening_is_no_way_to_go_out():
    def hands_left(opened):
        results = double.turn_results(
            group("9C 4D 4H"),
            [set_of("9", ["9S", "9D", "9H", "JK"])],
            opened=opened,
            taken=None,
            points=40,
            single_meld=False,
            limit=100,
        )
        return {" ".join(hand) for hand, _ in results}

    assert hands_left(opened=False) == {"4D 4H 9C"}
    assert hands_left(opened=True) == {"4D 4H 9C", "4D 4H JK", ""}


def test_outline_keeps_where_runs_end():
    def run(ranks):
        return Meld(ranks, "C", tuple(rank + "C" for rank in ranks))

    assert double.outline([run("3456"), run("789")]) != double.outline([run("345"), run("6789")])


@pytest.mark.parametrize(
    ("table", "laid", "worth"),
    [("", "JH QH KH AH 2H 3H", 46), ("2H 3H 4H", "JK", 5), ("JH QH KH AH AC AD", "AH", 11)],
)
def test_both_methods_value_an_opening(table, laid, worth):
    table, laid = group(table), group(laid)
    for points, expected in [(worth, True), (worth + 1, False)]:
        assert robbers.can_lay(table, laid, points) == expected
        assert (most_cards(table, laid, (), points=points) is not None) == expected


def test_the_integer_program_agrees_with_trying_every_arrangement():
    rng, counts = random.Random(0), set()
    for _ in range(120):
        pool = positions.crowded_pool(rng, 3)
        table = cards_of(positions.take_melds(rng, pool, 2, 8))
        hand = group(rng.sample(pool, min(len(pool), 4)))
        points = rng.choice([0, rng.randint(1, 45)])
        most = max(map(len, robbers.layings(table, hand, points)))
        assert (most_cards(table, (), hand, points=points) or 0) == most, (table, hand, points)
        counts.add(most)
    assert counts == {0, 1, 2, 3, 4}
