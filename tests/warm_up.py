"""Compile the kernels into numba's cache, one game a core, before the test workers start.

The tests then also show that code cached by different processes works together in one.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

from rummy_env.rules import VARIANTS
from rummy_training.cli import main

if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        sys.exit(max(pool.map(main, [["warm-up", variant] for variant in VARIANTS])))
