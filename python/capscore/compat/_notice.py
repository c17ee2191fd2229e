"""The lines on stderr that say what was replaced, and what was not."""

import atexit
import os
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Any

# Names a file of the notices given so far. A launcher, such as torchrun, imports no scorer itself,
# and learns from this file whether its workers did.
RECORD = "CAPSCORE_NOTICES"
_JAVA = r"(?i)\bjava\b.*(meteor|spice|stanford)"

_said: set[str] = set()


def begin(renamed: Collection[str]) -> None:
    """Report at exit, unless a process that started this one will."""
    if RECORD not in os.environ:
        folder = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
        os.environ[RECORD] = path = os.path.join(folder, f"capscore-{os.urandom(12).hex()}")
        atexit.register(_report, os.getpid(), path, renamed)


def announce(copy: str, folder: str | None) -> None:
    """Say that capscore stands in for the package `copy`, unless that has been said."""
    notice = f"replacing {copy} ({folder})." if folder else f"replacing {copy}."
    if not _said:
        sys.addaudithook(_watch_for_java)
    earlier = _earlier()
    if notice not in earlier and (folder or f"replacing {copy} (" not in earlier):
        _say(notice)
    _said.add(notice)


def _earlier() -> str:
    with suppress(OSError, KeyError), open(os.environ[RECORD], "rb") as file:
        return os.fsdecode(file.read())
    return "\n".join(_said)


def _say(notice: str) -> None:
    _said.add(notice)
    with suppress(OSError, KeyError), open(os.environ[RECORD], "ab") as file:
        file.write(os.fsencode(f"{notice}\n"))
    if sys.stderr is not None:
        sys.stderr.write(f"capscore: {notice}\n")


def _watch_for_java(event: str, arguments: tuple[Any, ...]) -> None:
    """Whoever has read that we replace the scorers must not be left to think that all are ours."""
    if event == "subprocess.Popen" and re.search(_JAVA, str(arguments[1])):
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") == "subprocess":
            frame = frame.f_back
        notice = f"{frame.f_code.co_filename} is not replaced, and starts Java."
        if notice not in _earlier():
            _say(f"{notice} If it is in a renamed copy of pycocoevalcap, add --replace PACKAGE.")


def _report(process: int, path: str, renamed: Collection[str]) -> None:
    if process != os.getpid():
        return
    copies = [f".{copy}." for copy in re.findall(r"replacing (\S+)", _earlier())]
    for name in sorted(renamed):
        if not any(f".{name}." in copy for copy in copies):
            _say(f"nothing was replaced in {name}: no scorer was imported from such a package.")
    if not copies and not renamed:
        _say(
            f"nothing was replaced: {sys.argv[0] or 'python'} imported no copy of pycocoevalcap "
            "that capscore knows. If its copy has another name, add --replace PACKAGE."
        )
    with suppress(OSError):
        os.remove(path)
