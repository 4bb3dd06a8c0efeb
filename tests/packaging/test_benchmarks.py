"""That the benchmarks measure what they say. How fast things are is no matter for a test."""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT))

from benchmarks import against, figures, hard_cases, slow_inputs  # noqa: E402
from benchmarks.players import pick  # noqa: E402


@pytest.mark.parametrize("size", [3, 8, 21, 64])
def test_the_chooser_gives_every_legal_action_an_equal_share(size):
    mask = (np.random.default_rng(size).random(size) < 0.2).astype(np.int8)
    mask[-1] = 1
    legal = np.flatnonzero(mask).tolist()
    assert [pick(mask, (i + 0.5) / len(legal)) for i in range(len(legal))] == legal


def test_writing_replaces_the_table_and_nothing_else(tmp_path):
    page = tmp_path / "page.md"
    page.write_bytes((ROOT / "docs/performance.md").read_bytes())
    around = figures.around_markers(page)
    for value in (1234, 5678):
        figures.write_table(page, [figures.Figure("a measure", "", value)])
    text = page.read_text("utf-8")
    assert "5,680 x" in text and text.count("a measure") == 1
    assert figures.around_markers(page) == around


@pytest.mark.slow
def test_the_quick_run_prints_every_row():
    command = [sys.executable, "-m", "benchmarks", "--quick"]
    lines = subprocess.check_output(command, cwd=ROOT, encoding="utf-8").splitlines()
    rows = [line.split(" | ") for line in lines[2:] if line.startswith("|")]
    assert len(rows) == 32
    assert all(float(row[2].split()[0].replace(",", "")) > 0 for row in rows)


def test_a_climb_is_seeded_and_finds_more_work():
    def work(case):
        return max(slow_inputs.costs(case, slow_inputs.work_so_far))

    start = hard_cases.random_case("mask", random.Random(1))
    first, second = (slow_inputs.climb(start, random.Random(0), 5e7) for _ in range(2))
    assert first == second and work(first[1]) == first[0] > 2 * work(start)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs the history")
def test_a_revision_is_measured_with_its_own_packages_and_an_empty_cache():
    with against.checked_out("HEAD") as other:
        other.first_run(
            "import os, rummy_agents, rummy_env\n"
            "assert not os.listdir(os.environ['NUMBA_CACHE_DIR'])\n"
            f"assert all({str(other.root)!r} in p.__file__ for p in (rummy_agents, rummy_env))"
        )
        assert "env.agent_iter()" in other.first_example()
    with pytest.raises(ValueError, match="cannot check out"), against.checked_out("no such"):
        pass


def test_a_contender_plays_in_another_process():
    decisions, seconds = next(against.TODAY.contender("batch('american', 7, 0)"))
    assert decisions % 7 == 0 and seconds > 0
