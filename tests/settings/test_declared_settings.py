"""One declaration gives keywords, a file's keys and flags, and loses nothing that is given."""

import pickle
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pytest
from pydantic import Field

from rummy_training.commands._flags import add_flags, given
from rummy_training.commands._parser import Parser
from rummy_training.settings import Flag, GameSettings, layered


class Example(GameSettings):
    steps: int = Field(100, ge=1, le=10**7)
    """The length of the run, 100% of it."""
    rate: float | None = Field(None, gt=0, le=1)
    mixed: bool = True
    pick: Literal["best", "last"] = "best"
    out: Annotated[str | None, Flag("FOLDER", name="--to")] = None
    seeds: tuple[int, ...] = (0, 1)
    options: dict[str, Any] = Field(default_factory=dict)
    opponents: Annotated[Any, Flag(takes="shares")] = None
    tables: tuple[dict[str, Any], ...] = ()


def parser():
    made = Parser(prog="example")
    add_flags(made, Example)
    return made


def typed(line):
    return given(parser().parse(line.split()), Example)


def test_values_are_taken_as_people_write_them():
    made = Example(
        variant="Robbers", steps=2e6, rate=np.float32(0.5), pick=" Last", out=Path("a"), players=3
    )
    assert (made.variant, made.steps, made.rate) == ("robbers", 2_000_000, 0.5)
    assert (made.pick, made.out, made.rules["players"]) == ("last", "a", 3)
    assert type(made.steps) is int
    assert pickle.loads(pickle.dumps(made)) == made


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"step": 1}, "unknown setting 'step': did you mean 'steps'"),
        ({"player": 3}, "did you mean 'players'"),
        ({"variant": None, "varient": "tiny"}, "did you mean 'variant'"),
        ({"variant": None}, "name the game"),
        ({"steps": 0}, "steps must be a whole number from 1 to 10,000,000, not 0"),
        ({"steps": 1.5}, "steps must be a whole number"),
        ({"steps": True}, "steps must be a whole number"),
        ({"rate": float("nan")}, "rate must be a number above 0 and of at most 1, not nan"),
        ({"mixed": "no"}, "mixed must be true or false"),
        ({"out": 3}, "out must be text"),
        ({"pick": "first"}, "pick must be 'best' or 'last', not 'first'"),
        ({"seeds": 3}, "seeds must be a list, not 3"),
        ({"seeds": [1, "x"]}, "each of seeds must be"),
        ({"options": [1]}, "options must be a table"),
        ({"players": 99}, "players must be"),
        ({"players": 3, "rules": {"players": 5}}, "players is given twice"),
        ({"rules": {"steps": 5}}, r"belongs above the \[rules\] line"),
    ],
)
def test_a_mistake_is_one_line_that_names_its_key(wrong, message):
    with pytest.raises(ValueError, match=message) as refusal:
        Example(**{"variant": "american", **wrong})
    assert "\n" not in str(refusal.value)


def test_later_layers_win_and_rules_add_up():
    file = {"steps": 1, "rate": 0.5, "rules": {"players": 3, "reward": "win"}}
    merged = layered(file, {"steps": 2, "rate": None, "players": 5})
    assert merged == {"steps": 2, "rate": 0.5, "rules": {"players": 5, "reward": "win"}}


def test_a_changed_copy_is_checked_and_keeps_the_rest():
    made = Example(variant="american", steps=5, players=5).replace(reward="win", rate=0.5)
    assert (made.steps, made.rules["players"], made.rules["reward"]) == (5, 5, "win")
    with pytest.raises(ValueError, match="steps must be"):
        made.replace(steps=0)


def test_flags_give_only_what_was_typed():
    assert typed("") == {}
    line = '--steps 2e6 --no-mixed --to a --players 3 --options x=1 y=b --tables {"players":5}'
    assert typed(line) == {
        "steps": 2_000_000,
        "mixed": False,
        "out": "a",
        "players": 3,
        "options": {"x": 1, "y": "b"},
        "tables": [{"players": 5}],
    }


def test_the_help_has_the_description_and_the_default():
    assert "the length of the run, 100% of it (default 100)" in parser().format_help()


def test_repeated_lists_add_up():
    assert typed("--seeds 1 2 --seeds 3 --opponents a=2 b --opponents a") == {
        "seeds": [1, 2, 3],
        "opponents": {"a": 3, "b": 1},
    }


@pytest.mark.parametrize(
    "line",
    [
        "--steps 1 --steps 2",
        "--mixed --no-mixed",
        "--players 3 --players=4",
        "--short-table --no-short-table",
        "--options x=1 --options x=2",
        '--options {"x":1,"x":2}',
    ],
)
def test_two_values_for_one_setting_are_refused(line):
    with pytest.raises(ValueError, match="is given twice"):
        typed(line)


def test_a_mistyped_flag_is_refused_with_the_nearest():
    with pytest.raises(ValueError, match="unknown option --step: did you mean '--steps'"):
        typed("--step 5")
