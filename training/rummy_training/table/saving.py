"""Saving a game again and again, without ever replacing what somebody else has written."""

import os
import re
from itertools import count
from pathlib import Path

from rummy_env import Record


class SavedGame:
    """The file of one game. `path` must be new, or hold the game that is being continued."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._content = _content(path)

    @classmethod
    def numbered(cls, model: Path, first: int = 1) -> "SavedGame":
        """In the first file that does not exist among `model-1.json`, `model-2.json` and so on."""
        stem = re.sub(r"-\d+$", "", model.stem)
        paths = (model.with_stem(f"{stem}-{number}") for number in count(first))
        return cls(next(path for path in paths if not os.path.lexists(path)))

    def save(self, record: Record) -> Path:
        """If another program has changed the file meanwhile, the game moves to a new one."""
        if _content(self.path) not in (None, self._content):
            self.path = self.numbered(self.path, 2).path
        record.save(self.path)
        self._content = _content(self.path)
        return self.path


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
