"""Where output goes: folders with one writer at a time, and files that replace nothing of value."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import filelock

from rummy_env._util.files import StrPath, is_draft, is_litter, printable, user_path

LOCK = ".lock"
_SPELLINGS = {".htm": ".html"}


def is_begun(folder: Path, marker: str, resume: bool) -> bool:
    """Whether the folder holds work to continue, which the file `marker` shows.

    Such a folder is refused without `resume`. Any other must be empty, or not exist yet.
    """
    if (folder / marker).is_file():
        if not resume:
            raise ValueError(
                f"{printable(folder)} already holds a {marker}: resume it, or choose another folder"
            )
        return True
    if folder.exists() and not (folder.is_dir() and all(map(is_litter, folder.iterdir()))):
        lack = f", and has no {marker} to resume from" if resume else ""
        raise ValueError(f"{printable(folder)} is not an empty folder{lack}: choose another")
    return False


@contextmanager
def claim(folder: Path, marker: str, resume: bool) -> Iterator[bool]:
    """Make a folder and keep other processes out of it meanwhile. Gives `is_begun`."""
    is_begun(folder, marker, resume)  # The lock would leave a file in a stranger's folder.
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(
            f"another process is writing to {printable(folder)}: choose another folder"
        ) from None
    with held:
        begun = is_begun(folder, marker, resume)
        if begun:
            for draft in filter(is_draft, list(folder.rglob(".*.tmp"))):
                draft.unlink(missing_ok=True)
        yield begun


@contextmanager
def new_folder(stem: str) -> Iterator[Path]:
    """runs/STEM or runs/STEM-2 and so on, which no other process gets. If left empty, it goes."""
    while True:
        folder = unused(Path("runs", stem))
        folder.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError, FileNotFoundError):  # Another process came between.
            folder.mkdir()
            break
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()
            folder.parent.rmdir()


def unused(path: Path) -> Path:
    """For a name that the user did not type: `a.json`, or if that exists `a-2.json` and so on."""
    numbers, found = count(2), path
    while os.path.lexists(found):
        found = path.with_stem(f"{path.stem}-{next(numbers)}")
    return found


def check_unchanged(
    folder: Path,
    before: Mapping[str, Any],
    now: Mapping[str, Any],
    may_change: Collection[str] = (),
) -> None:
    """Refuse to resume a folder with other settings than it was started with."""
    for name in {**before, **now}:
        if name not in may_change and before.get(name) != now.get(name):
            allowed = f"; only {', '.join(may_change)} may change" if may_change else ""
            raise ValueError(
                f"cannot resume {printable(folder)}: it was started with {printable(name)} = "
                f"{printable(before.get(name))}, not {printable(now.get(name))}{allowed}"
            )


def check_outputs(
    outputs: Mapping[str, StrPath | None], inputs: Iterable[StrPath | None] = ()
) -> None:
    """Before any work, refuse the files that a command was told to write and must not.

    `outputs` has each file under the suffix of its format, as in `{".html": args.html}`.
    An output may replace only a file with that suffix, since a shell pattern or a forgotten word
    easily puts the name of other work behind a flag.
    """
    read = [user_path(path) for path in inputs if path]
    written: list[Path] = []
    for suffix, name in outputs.items():
        if name is None:
            continue
        path, shown = user_path(name), printable(name)
        if path.is_dir():
            raise ValueError(f"{shown} is a folder: give the name of a file to write")
        if any(_is_same(path, other) for other in read):
            raise ValueError(f"{shown} is an input, and would be overwritten: name another file")
        if any(_is_same(path, other) for other in written):
            raise ValueError(f"{shown} is named for two outputs: they must be different files")
        found = path.suffix.lower()
        if path.is_file() and path.stat().st_size and _SPELLINGS.get(found, found) != suffix:
            raise ValueError(
                f"{shown} exists and is no {suffix} file, so it is not overwritten: "
                "name another file"
            )
        written.append(path)


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
