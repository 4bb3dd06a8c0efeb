"""Runs the ```python blocks of each page, top to bottom, in an empty folder."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n)?```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"""(?:\]\(|<img src=")([^)"#:]*)(?:#([^)]*))?[)"]""")


def script(text):
    """The blocks of a page as one program, with every line at its number on the page."""
    program = ""
    for block in BLOCK.finditer(text):
        if not block[1]:
            program += "\n" * (text.count("\n", 0, block.start(2)) - program.count("\n")) + block[2]
    return program


def test_a_script_keeps_line_numbers_and_leaves_out_marked_blocks():
    page = "a\n```python\nx\n```\n<!-- not run -->\n```python\ny\n```\n```python\nz\n```\n"
    assert script(page).splitlines() == ["", "", "x", "", "", "", "", "", "", "z"]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if script(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    program = tmp_path / f"{page.stem}_md.py"
    program.write_text(script(page.read_text("utf-8")), "utf-8")
    run = subprocess.run([sys.executable, program], cwd=tmp_path, capture_output=True, timeout=300)
    assert run.returncode == 0, run.stderr.decode()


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
