"""Checking, in the Python that starts it, a call of `java` that is about to be made.

An exit status is no refusal. When Java fails, pycocoevalcap's tokenizer returns one empty caption,
and its METEOR hangs at exit. An exception from `Popen` ends the program cleanly, with the reason.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from capscore.compat import _notice
from capscore.compat._java import calls, launcher, program
from capscore.errors import ResourceError

# The modules between a program's own code and `check`.
_PLUMBING = (__name__, "capscore.compat._hook", "subprocess")


class NoJavaError(ResourceError, FileNotFoundError):
    """Without capscore, a `java` that is not installed is a `FileNotFoundError`."""


def check(command: Any, folder: Any = None, environment: Mapping[Any, Any] | None = None) -> None:
    """Raise if our `java` would refuse `command`, and say so if it names another `java`."""
    name, *arguments = _words(command) or [""]
    if os.path.basename(name).lower().removesuffix(".exe") not in ("java", launcher.VERSION_8):
        return
    path = os.pathsep.join(os.get_exec_path(environment))
    java = shutil.which(name, path=path)
    if java is None or not launcher.is_ours(os.path.dirname(java)):
        if calls.is_for_a_tool(arguments):
            _tell_of_other_java(java or name)
    elif arguments != ["-version"] and not program.real_java(path):
        try:
            _try(calls.read_call(arguments, os.fsdecode(folder or "")))
        except (calls.NeedsJavaError, ResourceError) as reason:
            raise NoJavaError(f"capscore {program.refusal(reason)}") from None


def _try(call: calls.Call) -> None:
    """SPICE's callers heed its status, and the tokenizer needs no data."""
    if call.jar.tool == "METEOR":
        # A Python that only borrows capscore may lack what loading takes. Our `java` has it.
        with suppress(ImportError):
            from capscore.compat._java import data

            data.load(call)


def _words(command: Any) -> list[str]:
    """A command's words. Of a shell's line, those of its first command, if they are literal."""
    if isinstance(command, str | bytes | os.PathLike):
        line = os.fsdecode(command)
    else:
        words = list(map(os.fsdecode, command))
        if len(words) < 3 or words[1] != "-c" or not words[0].endswith("sh"):
            return words
        line = words[2]
    line = re.split(r"\d?[<>]|[|;&\n]", line, maxsplit=1)[0]
    if re.search(r"[$`*?~%]", line):
        return []
    try:
        return [word.strip('"') for word in shlex.split(line, posix=os.name == "posix")]
    except ValueError:
        return []


def _tell_of_other_java(java: str) -> None:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__") in _PLUMBING:
        frame = frame.f_back
    # On Windows our own `java` starts the real one with `subprocess`.
    if frame.f_globals.get("__name__") != "capscore.compat._process":
        _notice.say(
            f"{frame.f_code.co_filename} starts {java}, so capscore does not stand in for it. "
            "Let it start plain `java`, and leave the front of PATH alone."
        )
