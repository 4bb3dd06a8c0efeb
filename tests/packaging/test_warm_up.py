"""`rummy warm-up` reaches all that is compiled, or only what it is asked for."""

import subprocess
import sys

import pytest

from rummy_training.cli import main

PROGRAM = """
import gc, sys
from rummy_env.kernels.cache import CachedEntry
from rummy_training.cli import main
assert main(["warm-up", *sys.argv[1:]]) == 0 and "torch" not in sys.modules
for entry in gc.get_objects():
    if type(entry) is CachedEntry:
        print("used" if entry.overloads else "idle", f"{entry.__module__}.{entry.__name__}")
"""


def entries(kind, *arguments):
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM, *arguments], text=True)
    return {line.split()[1] for line in printed.splitlines() if line.startswith(kind)}


def test_it_leaves_out_only_what_tunes_the_heuristic():
    assert entries("idle") == {"rummy_agents.american.playouts.play_deals"}


def test_it_takes_only_the_game_and_agent_named():
    used = entries("used", "american", "--agents", "greedy")
    shared = "rummy_env.kernels", "rummy_agents.checks"
    assert {name for name in used if not name.startswith(shared)} == {
        "rummy_agents.american.greedy._choose_all"
    }


@pytest.mark.parametrize("words", ["robers", "--agents gredy"])
def test_a_wrong_name_is_refused_before_any_work(words, capsys):
    assert main(["warm-up", *words.split()]) == 2
    said = capsys.readouterr()
    assert "did you mean" in said.err and not said.out
