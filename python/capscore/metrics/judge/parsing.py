"""From the text of a reply to scores. A reply that leaves any doubt gives none."""

import inspect
import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import Any, TypeAlias

from capscore.errors import InputError

Parse: TypeAlias = str | Sequence[str] | re.Pattern[str] | Callable[[str], float] | None

_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)")
_FENCE = re.compile(r"```(?:[A-Za-z]*[ \t]*\r?\n|json\b)?(.*)```", re.DOTALL)
_KEY = re.compile(r"[\w -]+")
_MORE_OF_A_NUMBER = re.compile(r"\.?[0-9]+(?:\.[0-9]+)?")
_START_OF_A_NUMBER = re.compile(r"(?:[0-9]|[0-9]\.|(?<!\S)-)\Z")


class UnreadableError(Exception):
    """A reply holds no score. The message says why."""


class Parser:
    """What `parse` and `scale` ask for.

    Attributes:
        names: The JSON keys or the named groups, one for each score. A lone score may have none.
    """

    def __init__(self, parse: Parse, scale: tuple[float, float]) -> None:
        self._scale = scale
        self._how = how = _checked(parse)
        self.names: tuple[str, ...] = ()
        if isinstance(how, tuple):
            self.names = how
        elif isinstance(how, re.Pattern):
            self.names = tuple(how.groupindex)

    @property
    def identity(self) -> Any:
        """What tells it from other parsers, in any process, as plain data."""
        if isinstance(self._how, re.Pattern):
            return {"pattern": self._how.pattern, "flags": self._how.flags}
        return _identity(self._how)

    def scores(self, reply: str) -> list[float]:
        text, how = _answer(reply), self._how
        if how is None:
            found: list[list[Any]] = [[text]]
        elif isinstance(how, tuple):
            found = _of_json(text, how)
        elif isinstance(how, re.Pattern):
            found = [_of_group(text, how, group) for group in self.names or [1]]
        else:
            try:
                found = [[how(text)]]
            except Exception as error:  # The user's function may fail in any way.
                raise UnreadableError(f"parse raised {error!r:.100}") from None
        return list(map(self._score, found))

    def _score(self, values: Sequence[Any]) -> float:
        """The number that all the values agree on."""
        numbers = set(map(self._number, values))
        if len(numbers) > 1:
            raise UnreadableError(f"it gives both {min(numbers):g} and {max(numbers):g}")
        if not numbers:
            raise UnreadableError("parse finds no score in it")
        return numbers.pop()

    def _number(self, value: Any) -> float:
        if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
            value = float(value)
        if isinstance(value, bool) or not isinstance(value, Real):
            raise UnreadableError("the score is not a number alone")
        number: Any = value
        low, high = self._scale
        if not low <= number <= high:
            raise UnreadableError(f"{number!s:.20} is outside the scale of {low:g} to {high:g}")
        return float(number)


def _checked(parse: Any) -> tuple[str, ...] | re.Pattern[str] | Callable[[str], float] | None:
    if parse is None or callable(parse):
        function: Callable[[str], float] | None = parse
        return function
    if isinstance(parse, str) and _KEY.fullmatch(parse):
        return (parse,)
    if isinstance(parse, list | tuple) and parse and all(isinstance(key, str) for key in parse):
        return tuple(dict.fromkeys(parse))
    problem = ""
    if isinstance(getattr(parse, "pattern", parse), str):
        try:
            pattern: re.Pattern[str] = re.compile(parse)
        except (re.error, TypeError) as error:
            problem = f" ({error})"
        else:
            if pattern.groupindex or pattern.groups == 1:
                return pattern
    raise InputError(
        f"parse cannot be {parse!r:.80}{problem}. Give a list of JSON keys, a regular expression "
        "with a named group for each score, or a function from the reply to a number."
    )


def _answer(reply: str) -> str:
    """The reply without its thoughts, and without a code fence around it.

    Some chat templates open the thoughts themselves, so that the reply only closes them.
    """
    before, closed, after = reply.partition("</think>")
    text = (after if closed else before).strip()
    if text.startswith("<think>"):
        raise UnreadableError("its thoughts never end")
    fenced = _FENCE.fullmatch(text)
    return fenced[1].strip() if fenced and "```" not in fenced[1] else text


def _of_json(text: str, keys: Sequence[str]) -> list[list[Any]]:
    """Each key's values. An object is read as a tuple of pairs, which keeps a repeated key."""
    try:
        pairs = json.loads(text, strict=False, object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        pairs = None
    if not isinstance(pairs, tuple):
        raise UnreadableError("it is not one JSON object")
    return [[value for key, value in pairs if key == wanted] for wanted in keys]


def _of_group(text: str, pattern: re.Pattern[str], group: str | int) -> list[str]:
    r"""The group's text in each match. `Score: (\d)` must not read 10 as 1, or 4.5 as 4."""
    values = []
    for match in pattern.finditer(text):
        if match[group] is None:
            continue
        values.append(match[group])
        start, end = match.span(group)
        rest = _MORE_OF_A_NUMBER.match(text, end)
        if rest and end == match.end():
            values.append(match[group] + rest[0])
        if start == match.start() and _START_OF_A_NUMBER.search(text, max(start - 2, 0), start):
            raise UnreadableError("parse matches only the end of a number")
    return values


def _identity(value: Any) -> Any:
    """Of a function: its compiled code, and the plain values that it was made with."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return list(map(_identity, value))
    if isinstance(value, dict):
        return _identity(list(value.items()))
    if isinstance(value, partial):
        return _identity([value.func, value.args, value.keywords])
    if inspect.iscode(value):
        return _identity([value.co_code.hex(), value.co_consts, value.co_names])
    if not inspect.isfunction(value):
        return getattr(value, "__qualname__", type(value).__qualname__)
    outer = inspect.getclosurevars(value)
    used = sorted({**outer.globals, **outer.nonlocals}.items())
    plain = [pair for pair in used if isinstance(pair[1], str | int | float | tuple)]
    return _identity([value.__code__, value.__defaults__, plain])
