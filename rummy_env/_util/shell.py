"""Command lines that a user can paste into their own shell."""

import re
import shlex
import sys


def command_line(*words: object) -> str:
    """The words as one command, quoted for cmd.exe on Windows and for a POSIX shell elsewhere."""
    texts = map(str, words)
    return " ".join(map(_for_cmd, texts)) if sys.platform == "win32" else shlex.join(texts)


def _for_cmd(word: str) -> str:
    """`subprocess.list2cmdline` would leave `&`, `^` and `%` for cmd.exe to act on."""
    if "%" in word:  # Quotes do not stop %NAME% from being expanded, but a caret outside them does.
        return "^%".join(part and _for_cmd(part) for part in word.split("%"))
    if re.fullmatch(r"[\w./\\:+=-]+", word) and not word.endswith("\\"):
        return word
    # Backslashes count double before a quote. A doubled quote keeps cmd.exe inside the string.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
