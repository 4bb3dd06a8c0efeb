"""Reading users' files within limits, and writing files so that a crash loses nothing."""

import contextlib
import io
import json
import os
import re
import secrets
import stat
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

MAX_BYTES = 4 * 2**20

_LITTER = ("thumbs.db", "desktop.ini", "icon\r", "__macosx", "lost+found", "$recycle.bin")

StrPath = str | os.PathLike[str]
Parsed = TypeVar("Parsed")


def printable(text: object, limit: int = 200) -> str:
    """A user's text, shortened and with control characters spelled out, fit for a terminal."""
    whole = str(text)
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in whole[:limit])
    return shown + "..." * (len(whole) > limit)


def user_path(path: StrPath) -> Path:
    """The path with a leading `~` as the home folder, as a shell would give it."""
    return Path(os.path.expanduser(path))


def write_atomic(path: StrPath, data: str | bytes) -> Path:
    """Replace the file at `path` by `data` in one step, or leave it as it was.

    A link stays a link, and the file keeps its permissions. A pipe or a device is written to.
    """
    path, content = user_path(path), data.encode() if isinstance(data, str) else data
    try:
        try:
            old = path.stat()
        except FileNotFoundError:
            old = None
        if old and not stat.S_ISREG(old.st_mode):
            path.write_bytes(content)
        else:
            _replace(Path(os.path.realpath(path)), content, old)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    return path


def is_draft(path: Path) -> bool:
    """Whether this is what `write_atomic` leaves behind if its process is killed."""
    return re.fullmatch(r"\..+\.[0-9a-f]{8}\.tmp", path.name) is not None


def is_litter(path: Path) -> bool:
    """Whether a folder that holds this still counts as empty.

    That goes for hidden files, such as locks, drafts and `.DS_Store`, and for the others that
    file managers and office programs leave behind.
    """
    return path.name.startswith((".", "~$")) or path.name.lower() in _LITTER


def _replace(path: Path, content: bytes, old: os.stat_result | None) -> None:
    draft = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("xb") as file:
            if old and os.name == "posix":
                with contextlib.suppress(OSError):  # Only root may give a file away.
                    os.chown(draft, -1, old.st_gid)
                    os.chown(draft, old.st_uid, -1)
                with contextlib.suppress(PermissionError):  # FAT, for one, has no permissions.
                    draft.chmod(stat.S_IMODE(old.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        try:
            draft.replace(path)
        except PermissionError as error:  # Windows does not replace a file that Excel has open.
            advice = f"{error.strerror} (is it open in another program?)"
            raise PermissionError(error.errno, advice) from error
    finally:
        draft.unlink(missing_ok=True)


def read_text(path: StrPath, max_bytes: int = MAX_BYTES) -> str:
    """The text of a UTF-8 file, without its byte order mark and with plain newlines."""
    return _read(path, max_bytes, "text", _as_text)


def read_json(path: StrPath, max_bytes: int = MAX_BYTES) -> Any:
    """The data of a JSON file. A key given twice is refused."""
    return _read(path, max_bytes, "JSON", partial(json.loads, object_pairs_hook=_unique_keys))


def read_toml(path: StrPath, max_bytes: int = 2**16) -> dict[str, Any]:
    """The data of a TOML file."""
    return _read(path, max_bytes, "TOML", lambda data: tomllib.loads(_as_text(data)))


def _as_text(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()


def _read(path: StrPath, max_bytes: int, kind: str, parse: Callable[[bytes], Parsed]) -> Parsed:
    name = printable(path)
    with open(user_path(path), "rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise ValueError(f"{name} is larger than the limit of {max_bytes:,} bytes")
    try:
        return parse(data)
    except UnicodeError:
        raise ValueError(f"{name} is not UTF-8 text: save it as UTF-8") from None
    except RecursionError:
        raise ValueError(f"{name} is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"{name} is not valid {kind}: {printable(error)}") from None


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key {key!r} is given twice")
        data[key] = value
    return data
