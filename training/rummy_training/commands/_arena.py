"""What the commands that play tournaments share."""

import argparse
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rummy_agents.reference import CLASS_PATH
from rummy_env._util.files import printable
from rummy_training.arena.entrants import is_built_in
from rummy_training.arena.runner import AgentError
from rummy_training.commands._options import add_worker_options
from rummy_training.learning.folder import unused_folder


def add_play_options(parser: argparse.ArgumentParser, *, cluster: bool = True) -> None:
    """Add the flags that say how games are played and reported.

    With `cluster`, those for Ray and `--cost` are among them.
    """
    add = parser.add_argument
    summary = "rank by score or by win (default: the reward option)"
    add("--measure", metavar="NAME", help=summary)
    add_worker_options(parser, ray=cluster)
    if cluster:
        summary = "the fraction of a GPU that each Ray task reserves (default 0)"
        add("--ray-gpus", type=float, metavar="SHARE", help=summary)
    summary = "stop with an error if one call of an agent's act takes longer"
    add("--time-limit", type=float, metavar="SECONDS", help=summary)
    add("--json", action="store_true", help="print the results as JSON")
    if cluster:
        add("--cost", action="store_true", help="include the time per decision in the JSON")
    add("--quiet", action="store_true", help="hide the progress bar")


def check_not_folders(*paths: str | None) -> None:
    """Refuse, before any game is played, an output that could not be written afterwards."""
    for path in filter(None, paths):
        if os.path.isdir(path):
            raise ValueError(f"{printable(path)} is a folder: give the name of a file to write")


def entry(word: str) -> Any:
    """AGENT, LABEL=AGENT or a JSON object. A label or an agent may itself hold an equals sign."""
    if os.path.exists(word.rpartition(":")[0]) or os.path.exists(word):
        return word
    if word.startswith('{"'):
        try:
            return json.loads(word)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{printable(word)} is not valid JSON: {error}") from None
    splits = [(word[:i], word[i + 1 :]) for i, letter in enumerate(word) if letter == "=" and i]
    for label, agent in splits:
        if is_built_in(agent) or os.path.exists(agent) or CLASS_PATH.fullmatch(agent):
            return {"agent": agent, "label": label}
    return word


@contextmanager
def new_folder(stem: str) -> Iterator[Path]:
    """A folder under runs/ that no other process is given. Left empty, it is removed again."""
    while True:
        folder = unused_folder(stem)
        folder.parent.mkdir(exist_ok=True)
        try:
            folder.mkdir()
            break
        except (FileExistsError, FileNotFoundError):  # another process came between
            if folder.is_symlink():  # or a link that leads nowhere, and would for ever
                raise
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()
            folder.parent.rmdir()


@contextmanager
def saving_a_failed_game(stem: str) -> Iterator[None]:
    try:
        yield
    except AgentError as error:
        with new_folder(stem) as folder:
            error.save(folder)
        raise
