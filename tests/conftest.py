"""Settings for the whole suite."""

import os

# The tests run in one worker a core. Libraries that spin on more threads slow each other down.
for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
os.environ.setdefault("MPLBACKEND", "Agg")
