"""The mark of tests that only `make test-long` runs."""

import os

import pytest

long = pytest.mark.skipif(not os.environ.get("RUMMY_LONG_TESTS"), reason="run by make test-long")
