"""The reference algorithms run from their command line with actor processes."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.slow
def test_an_algorithm_whose_policy_keeps_state_learns_with_an_actor():
    command = [sys.executable, EXAMPLES / "nfsp.py", "tiny", "--steps=61440", "--actors=1"]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    before, after = (float(line.split()[-1]) for line in (lines[0], lines[-1]))
    assert before > 2 and after < 1.5
