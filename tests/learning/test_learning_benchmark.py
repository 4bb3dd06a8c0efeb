import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import sys
from pathlib import Path
from benchmarks import learning

learning.SEEDS, learning.STOCK_ROLLOUT, folder = [0], 128, Path(sys.argv[1])
learning.stock = lambda variant, seconds, real=learning.stock: real(variant, 0.01)
games = dict.fromkeys(learning.GAMES, 8)
learning.curves(folder, folder / "picture.png", games, steps=1, num_envs=8, eval_games=8)
"""


@pytest.mark.slow
def test_the_benchmark_gets_to_its_picture(tmp_path):
    command, root = [sys.executable, "-c", SCRIPT, tmp_path], Path(__file__).parents[2]
    shown = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout
    assert shown.count("| seed 0 |") == shown.count("| stock |") == 2
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")
