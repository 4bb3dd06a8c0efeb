"""Runs each ```python block of the manual alone in an empty folder, and follows every link."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n)?```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"""(?:\]\(|<img src=")([^)"#:]*)(?:#([^)]*))?[)"]""")


def blocks(text):
    """The blocks that are to be run, by the number of their first line."""
    found = (block for block in BLOCK.finditer(text) if not block[1])
    return {text.count("\n", 0, block.start(2)) + 1: block[2] for block in found}


def test_blocks_keep_their_line_numbers_and_marked_ones_are_left_out():
    page = "a\n```python\nx\n```\n<!-- not run -->\n```python\ny\n```\n```python\nz\n```\n"
    assert blocks(page) == {3: "x\n", 10: "z\n"}


@pytest.fixture(scope="module")
def run():
    command = [sys.executable, Path(__file__).with_name("block_runner.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as one:

        def run(code, folder):
            script = folder / "example.py"
            script.write_text(code, "utf-8")
            print(script, file=one.stdin, flush=True)
            return int(one.stdout.readline()), script.with_suffix(".log").read_text("utf-8")

        yield run


def test_a_block_sees_nothing_of_an_earlier_one(run, tmp_path):
    assert run("first = 1", tmp_path)[0] == 0
    status, output = run("print(first)", tmp_path)
    assert status == 1 and "NameError" in output


@pytest.mark.parametrize(
    "code",
    [
        pytest.param("\n" * (line - 1) + code, id=f"{page.name}:{line}")
        for page in PAGES
        for line, code in blocks(page.read_text("utf-8")).items()
    ],
)
def test_an_example_runs_alone(code, run, tmp_path):
    status, output = run(code, tmp_path)
    assert status == 0, output


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_their_headings(page):
    for path, anchor in LINK.findall(prose(page)):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target), path
