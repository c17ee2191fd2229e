"""The exceptions and the warning that capscore raises."""

import os
import sys
import warnings
from contextvars import ContextVar

_PACKAGE = os.path.dirname(__file__) + os.sep

# Where a cluster's worker gathers warnings for its client. `catch_warnings` is not thread-safe.
collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class CapscoreError(Exception):
    """Base of every error that capscore raises."""


class InputError(CapscoreError, ValueError):
    """Captions, files or options that cannot be scored as given."""


class ItemError(InputError):
    """A fault in the item at `index`, from code that knows positions but not ids."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(index, problem)
        self.index = index
        self.problem = problem

    def __str__(self) -> str:
        return f"item {self.index}: {self.problem}"


class ResourceError(CapscoreError):
    """Lexical data, a model or an optional package is missing or unusable."""


class CapscoreWarning(UserWarning):
    """Legal input that probably does not mean what was intended."""


def warn(message: str) -> None:
    """Issue a `CapscoreWarning` that points at the first caller outside capscore."""
    if (messages := collected.get()) is not None:
        messages.append(message)
        return
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CapscoreWarning, stacklevel=level)
