"""What a user meets when installing torch."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_pins_name_no_build_that_only_linux_has():
    pins = [x for x in (ROOT / "constraints.txt").read_text().splitlines() if "==" in x]
    assert [x for x in pins if "+" in x or re.match("nvidia|cuda|triton", x)] == []
    assert re.search(r"(?m)^TORCH := (.*)", (ROOT / "Makefile").read_text())[1] in pins
