"""Text in and out as Java's tools have it: UTF-8 in any locale, with U+FFFD for a bad byte."""

import io
import sys
from functools import cache
from typing import TextIO

from capscore.errors import InputError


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


@cache
def questions() -> TextIO:
    """Standard input, in which CR ends a line too."""
    return io.TextIOWrapper(sys.stdin.buffer, "utf-8", "replace")
