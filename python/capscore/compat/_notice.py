"""Saying once what was replaced, however many processes a run has."""

import os
import sys
import zlib
from contextlib import suppress

# Set by `capscore run`: its process id, a colon, and a folder that does not exist yet. A process
# that creates a notice's entry in that folder is the one to print the notice.
RUN_VARIABLE = "CAPSCORE_RUN"
KEEP_VARIABLE = "CAPSCORE_KEEP"

_said: set[str] = set()


def announce(copy: str, folder: str | None) -> None:
    """Say that capscore stands in for the package `copy`, unless that has been said."""
    if not _is_first(f"{copy}-{zlib.crc32(os.fsencode(folder or ''))}"):
        return
    notice = f"capscore: replacing {copy}{f' ({folder})' if folder else ''}."
    if "pycocoevalcap" in copy and _is_first("SPICE caveat"):
        notice += " Our SPICE is close to the Java tool's, not identical."
    if sys.stderr is not None:
        sys.stderr.write(f"{notice}\n")


def _is_first(subject: str) -> bool:
    if subject in _said:
        return False
    _said.add(subject)
    if folder := os.environ.get(RUN_VARIABLE, "").partition(":")[2]:
        try:
            os.makedirs(folder, 0o700, exist_ok=True)
            os.mkdir(os.path.join(folder, subject))
        except OSError as error:
            return not isinstance(error, FileExistsError)
    return True


def tidy(run: str) -> None:
    """Remove the folder of `run`, a value of `RUN_VARIABLE`, if this process is its first."""
    process, _, folder = run.partition(":")
    if process == str(os.getpid()):
        with suppress(OSError):
            for subject in os.listdir(folder):
                os.rmdir(os.path.join(folder, subject))
            os.rmdir(folder)
