import io
import shlex
import sys

import pytest

from rummy_training.cli import main


@pytest.fixture
def rummy(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder with lines to type; returns its status and output."""
    monkeypatch.chdir(tmp_path)

    def run(command, *lines):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return main(shlex.split(command)), "".join(capsys.readouterr())

    return run
