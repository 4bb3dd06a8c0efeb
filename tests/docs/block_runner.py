"""Runs each script whose path comes on standard input in a new process, and prints its status.

The processes are forked after the slowest libraries are imported, and before any of our packages.
"""

import os
import runpy
import signal
import sys
from pathlib import Path

import matplotlib.pyplot  # noqa: F401
import numba  # noqa: F401
import pandas  # noqa: F401
import sb3_contrib  # noqa: F401
import scipy.stats  # noqa: F401
import torch._dynamo  # noqa: F401

while line := sys.stdin.readline():
    script = Path(line.strip())
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    log = os.open(script.with_suffix(".log"), os.O_WRONLY | os.O_CREAT)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.chdir(script.parent)
    sys.path[0] = str(script.parent)
    signal.alarm(300)
    runpy.run_path(str(script), run_name="__main__")
    break
