"""Replies kept on disk as they arrive, so that games which are played again need no new ones."""

import contextlib
import hashlib
import json
import threading
from collections import Counter
from pathlib import Path

from rummy_env._util.files import printable

VERSION = 1

_WRITING = threading.Lock()


class Journal:
    """A file of JSON Lines. Without a path, it keeps nothing."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self._asked: Counter[str] = Counter()
        self.replies = _read(path) if path and path.exists() else {}

    def next_key(self, prompt: str) -> str:
        """A model may answer one prompt in several ways, so each repetition has its own key."""
        if self.path is None:
            return ""
        digest = hashlib.sha256(prompt.encode()).hexdigest()[:32]
        self._asked[digest] += 1
        return f"{digest}-{self._asked[digest]}"

    def add(self, key: str, reply: str) -> None:
        if self.path is None:
            return
        line = json.dumps({"version": VERSION, "key": key, "reply": reply})
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with _WRITING, self.path.open("a", encoding="ascii") as file:
            file.write(f"\n{line}")  # The newline comes first, in case a kill cut the last line.


def _read(path: Path) -> dict[str, str]:
    replies = {}
    with path.open("rb") as lines:
        for line in lines:
            with contextlib.suppress(json.JSONDecodeError, UnicodeError):
                entry = json.loads(line)
                if not isinstance(entry, dict) or entry.get("version") != VERSION:
                    raise ValueError(f"{printable(path)} is no reply journal of version {VERSION}")
                replies[entry["key"]] = entry["reply"]
    return replies
