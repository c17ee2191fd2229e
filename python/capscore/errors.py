"""The exceptions and the warning that capscore raises, and checks of numeric options."""

import math
import os
import re
import sys
import warnings
from collections.abc import Sequence
from contextvars import ContextVar
from numbers import Integral, Real
from typing import Literal, NamedTuple, TypeAlias

_PACKAGE = os.path.dirname(__file__) + os.sep

# The kinds of stop that `allow=` lifts.
Allow: TypeAlias = Literal["script", "language", "markers", "references", "table", "times", "boxes"]


def without_secrets(text: str) -> str:
    """The text without the passwords and tokens that its URLs hold."""
    if "://" in text:
        # A library's message may repeat a part of the URL, without its scheme.
        for login in re.findall(r"(?<=://)(?:[^\s/:@]*:\S*|[^\s/]+)@", text):
            text = text.replace(login, "***@")
        bare_query = r"""(https?://[^\s?'"]+\?)[^\s='"]*[^\s='".,:;)](?![^\s'"]*=)"""
        text = re.sub(bare_query, r"\1***", text)
    if "=" in text:
        text = re.sub(r"""([?&][\w.%-]+=)[^\s&'"]*[^\s&'".,:;)]""", r"\1***", text)
    return text


class CapscoreError(Exception):
    """Base of every error that capscore raises."""

    def __init__(self, *details: object) -> None:
        super().__init__(*(without_secrets(x) if isinstance(x, str) else x for x in details))


class InputError(CapscoreError, ValueError):
    """Captions, files or options that cannot be scored as given."""


class ItemError(InputError):
    """A fault in the item at `index`, from code that knows positions but not ids."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(index, problem)
        self.index = index
        self.problem = without_secrets(problem)

    def __str__(self) -> str:
        return f"item {self.index}: {self.problem}"

    def naming(self, ids: Sequence[object], source: str = "") -> InputError:
        """The same error, about the id at `index`."""
        where = f" of {source}" if source else ""
        return InputError(f"item {ids[self.index]!r}{where}: {self.problem}")


class ResourceError(CapscoreError):
    """Lexical data, a model or an optional package is missing or unusable."""


class CapscoreWarning(UserWarning):
    """A remark: the number is right for these captions, but something about them is surprising."""


class NamingItems:
    """A block in which an error about a position becomes one about the id at that position."""

    __slots__ = ("_ids", "_source")

    def __init__(self, ids: Sequence[object], source: str = "") -> None:
        self._ids = ids
        self._source = source

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, ItemError):
            raise error.naming(self._ids, self._source) from error.__cause__


class Doubt(NamedTuple):
    """Something found in the input. `engine.doubts` decides what becomes of it.

    Attributes:
        kind: Tells it from other doubts, whatever the numbers and ids in the message.
        message: The cause, some items that show it, and a remedy.
        allow: For a stop, the word that lifts it. Without one, the doubt is a remark.
    """

    kind: str
    message: str
    allow: Allow | None = None


class _Listener:
    """A block that hears the warnings given inside it. `catch_warnings` is not thread-safe."""

    __slots__ = ("_token", "issuing", "messages", "outer")

    def __init__(self, issuing: bool) -> None:
        self.issuing = issuing
        self.messages: list[str] = []

    def __enter__(self) -> list[str]:
        self.outer = _listener.get()
        self._token = _listener.set(self)
        return self.messages

    def __exit__(self, *_: object) -> None:
        _listener.reset(self._token)


_listener: ContextVar[_Listener | None] = ContextVar("listener", default=None)


def collecting() -> _Listener:
    """A block whose warnings are not issued, but kept in the list that it gives."""
    return _Listener(issuing=False)


def recording() -> _Listener:
    """A block whose warnings are issued as usual, and kept too, as the remarks of a result."""
    return _Listener(issuing=True)


def warn(message: str) -> None:
    """Issue a `CapscoreWarning` that points at the first caller outside capscore."""
    message = without_secrets(message)
    listener = _listener.get()
    while listener is not None:
        listener.messages.append(message)
        if not listener.issuing:
            return
        listener = listener.outer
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
