"""Reading users' files within limits, and writing files so that a crash loses nothing."""

import contextlib
import io
import json
import os
import re
import secrets
import stat
import tomllib
from pathlib import Path
from typing import Any

MAX_BYTES = 4 * 2**20
MAX_DEPTH = 20

_LITTER = ("thumbs.db", "desktop.ini", "icon\r", "__macosx", "lost+found", "$recycle.bin")

StrPath = str | os.PathLike[str]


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
    """The text of a UTF-8 or UTF-16 file, without its byte order mark and with plain newlines."""
    with open(user_path(path), "rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise ValueError(f"{printable(path)} is larger than the limit of {max_bytes:,} bytes")
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeError:
        raise ValueError(f"{printable(path)} is not UTF-8 or UTF-16 text") from None


def read_json(path: StrPath, max_bytes: int = MAX_BYTES) -> Any:
    """The data of a JSON file. A key given twice is refused."""
    return _parse(path, max_bytes, "JSON")


def read_toml(path: StrPath, max_bytes: int = 2**16) -> dict[str, Any]:
    """The data of a TOML file."""
    data: dict[str, Any] = _parse(path, max_bytes, "TOML")
    return data


def _parse(path: StrPath, max_bytes: int, language: str) -> Any:
    text = read_text(path, max_bytes)
    too_deep = ValueError(f"{printable(path)} is nested deeper than the limit of {MAX_DEPTH}")
    try:
        if language == "JSON":
            data = json.loads(text, object_pairs_hook=_unique_keys)
        else:
            data = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise ValueError(f"{printable(path)} is not valid {language}: {printable(error)}") from None
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        groups = (item for item in level if isinstance(item, dict | list))
        level = [
            x for group in groups for x in (group.values() if isinstance(group, dict) else group)
        ]
    if level:
        raise too_deep
    return data


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key {key!r} is given twice")
        data[key] = value
    return data
