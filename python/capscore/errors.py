"""The exceptions and the warning that capscore raises, and checks of numeric options."""

import math
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral, Real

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

    def naming(self, ids: Sequence[object], source: str = "") -> InputError:
        """The same error, about the id at `index`."""
        return InputError(f"item {ids[self.index]!r}{source and f' of {source}'}: {self.problem}")


class ResourceError(CapscoreError):
    """Lexical data, a model or an optional package is missing or unusable."""


class CapscoreWarning(UserWarning):
    """Legal input that probably does not mean what was intended."""


@contextmanager
def collecting() -> Iterator[list[str]]:
    """A block whose warnings are not issued, but kept in the list that it yields."""
    messages: list[str] = []
    token = collected.set(messages)
    try:
        yield messages
    finally:
        collected.reset(token)


def warn(message: str) -> None:
    """Issue a `CapscoreWarning` that points at the first caller outside capscore."""
    if (messages := collected.get()) is not None:
        messages.append(message)
        return
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CapscoreWarning, stacklevel=level)


def checked_number(option: str, value: object, *, positive: bool = False) -> float:
    """`value` as a finite float that is not negative."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf or (positive and not value):
        wanted = "a positive number" if positive else "a number, 0 or more"
        raise InputError(f"{option} must be {wanted}, not {value!r}")
    return float(value)


def checked_count(option: str, value: object) -> int:
    """`value` as an integer from 1 up."""
    if not isinstance(value, Integral) or isinstance(value, bool) or not 1 <= int(value) < 2**31:
        raise InputError(f"{option} must be a whole number from 1 up, not {value!r}")
    return int(value)
