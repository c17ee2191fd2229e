"""Text in and out as Java's tools have it: UTF-8 in any locale, with U+FFFD for a bad byte."""

import io
import os
import select
import sys
import time
from functools import cache
from typing import Any, TextIO

from capscore.errors import InputError

_SECONDS_AWAKE = 0.0005


class UnansweredError(InputError):
    """A fault in a line of METEOR's input, whose caller is still waiting for the answer."""

    def __init__(self, problem: str, question: str) -> None:
        super().__init__(problem)
        self.question = question


def read(path: str) -> str:
    """A file's text, with its ends of lines as they are."""
    try:
        with open(path, encoding="utf-8", errors="replace", newline="") as file:
            return file.read()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None


def write(stream: TextIO, text: str) -> None:
    stream.buffer.write(text.encode(errors="replace"))
    stream.buffer.flush()


class _Awake(io.FileIO):
    """Stays awake for a moment before it waits for input.

    A caller asks its next question at once, and waking an idle core takes longer than answering.
    """

    def readinto(self, buffer: Any, /) -> int | None:
        until = time.perf_counter() + _SECONDS_AWAKE
        while not select.select([self], [], [], 0)[0] and time.perf_counter() < until:
            os.sched_yield()
        return super().readinto(buffer)


@cache
def questions() -> TextIO:
    """Standard input, in which CR ends a line too."""
    kind = _Awake if os.name == "posix" else io.FileIO
    raw = kind(sys.stdin.fileno(), closefd=False)
    return io.TextIOWrapper(io.BufferedReader(raw), "utf-8", "replace")
