"""The lines on stderr that say what capscore did, each once among all of a program's processes.

The processes share a file of notes. From it a launcher such as torchrun, which imports no scorer
itself, learns what its workers did; and our `java`, whose stderr nobody sees, gets a voice.
"""

import atexit
import os
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Literal

# The variable that names the file.
RECORD = "CAPSCORE_NOTICES"

# A line that was said, or is to be; a copy that was found; a name after --replace that matched one;
# a tool that our `java` stood in for.
Kind = Literal["said", "at exit", "copy", "replaced", "tool"]

# This process's notes, in case the file cannot be written.
_own: list[str] = []


def begin(replaced: Collection[str]) -> None:
    """Report at exit, unless a process that started this one will."""
    if RECORD not in os.environ:
        folder = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
        path = os.path.abspath(os.path.join(folder, f"capscore-{os.urandom(12).hex()}"))
        os.environ[RECORD] = path
        with suppress(OSError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        atexit.register(_report, os.getpid(), path, replaced)


def note(kind: Kind, text: str) -> bool:
    """Keep a note. Returns whether it is new."""
    text = " ".join(text.splitlines())
    if text in _notes(kind):
        return False
    _own.append(f"{kind}\t{text}")
    # Only `begin` makes the file, so a process that outlives the report leaves none behind.
    with (
        suppress(OSError, KeyError),
        open(os.open(os.environ[RECORD], os.O_WRONLY | os.O_APPEND), "wb") as file,
    ):
        file.write(os.fsencode(f"{_own[-1]}\n"))
    return True


def _notes(kind: Kind) -> list[str]:
    lines = _own.copy()
    with suppress(OSError, KeyError), open(os.environ[RECORD], "rb") as file:
        lines += os.fsdecode(file.read()).splitlines()
    prefix = f"{kind}\t"
    return [line.removeprefix(prefix) for line in dict.fromkeys(lines) if line.startswith(prefix)]


def say(notice: str) -> None:
    if note("said", notice) and sys.stderr is not None:
        sys.stderr.write(f"capscore: {notice}\n")


def say_at_exit(notice: str) -> None:
    """Leave a line for the first of the program's Pythons to say."""
    note("at exit", notice)


def _report(process: int, path: str, replaced: Collection[str]) -> None:
    if process != os.getpid():
        return
    if _notes("tool") and not _notes("copy"):
        say(f"stood in for Java's {', '.join(_notes('tool'))}, and replaced no Python.")
    for notice in _notes("at exit"):
        say(notice)
    for name in sorted(set(replaced) - set(_notes("replaced"))):
        say(f"nothing was replaced in {name}: no scorer was imported from such a package.")
    if not _notes("said"):
        say(
            f"nothing was replaced: {sys.argv[0] or 'python'} imported no copy of pycocoevalcap "
            "and started none of its Java tools. Name an unusual copy with --replace PACKAGE."
        )
    with suppress(OSError):
        os.remove(path)
