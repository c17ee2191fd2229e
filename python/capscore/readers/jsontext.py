"""Parsing JSON and JSON Lines, with errors that name the line."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from capscore.errors import InputError
from capscore.readers.table import VALUE, Chunk

# Strings are matched so as to be passed over. The rest is what editing by hand leaves in JSON.
_BLEMISH = r'(?m)("[^"\\]*(?:\\.[^"\\]*)*"?)|//[^\r\n]*|^```\w*|,(?=\s*(?:[\]}]|\Z))'


class Repeating(dict[str, Any]):
    """A JSON object in which a key stands twice. `pairs` keeps what a dict would lose."""

    pairs: list[tuple[str, Any]]


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        members = Repeating(members)
        members.pairs = pairs
    return members


def pairs_of(members: dict[Any, Any]) -> Iterable[tuple[Any, Any]]:
    """An object's keys and values, repeated keys included."""
    return members.pairs if isinstance(members, Repeating) else members.items()


_QUICK = json.JSONDecoder(strict=False)
_CAREFUL = json.JSONDecoder(strict=False, object_pairs_hook=_keep_repeats)


def parse(text: str, name: str, *, line: int = 1, repeats: bool = False) -> Any:
    """The value of `text`, which starts at `line`. Values that follow each other make a list.

    With `repeats`, which is slower, objects that repeat a key come back as `Repeating`.
    """
    decoder = _CAREFUL if repeats else _QUICK
    try:
        try:
            return decoder.decode(text)
        except json.JSONDecodeError:
            return _parse_leniently(text, decoder)
    except json.JSONDecodeError as error:
        at_end = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        raise InputError(
            f"{name}, line {line + error.lineno - 1}, column {error.colno}: not valid JSON "
            f"({error.msg.removesuffix(' at').removesuffix(' starting').lower()}). "
            + ("It seems to be cut short: write it again." if at_end else "Correct it there.")
        ) from None
    except RecursionError:
        raise InputError(
            f"{name} nests lists or objects past the limit of about 1,000 levels. "
            "Caption files need only a few."
        ) from None
    except ValueError as error:
        raise InputError(
            f"{name} holds a number with too many digits. Put it in quotes."
        ) from error


def _parse_leniently(text: str, decoder: json.JSONDecoder) -> Any:
    text = re.sub(_BLEMISH, lambda found: found[1] or " " * len(found[0]), text)
    gap = re.compile(r"[\s\ufeff\x1a]*")
    values: list[Any] = []
    position = 0
    while True:
        position = gap.match(text, position).end()  # type: ignore[union-attr]
        if values and position == len(text):
            break
        value, position = decoder.raw_decode(text, position)
        values.append(value)
    if len(values) == 1:
        return values[0]
    if all(isinstance(value, list) for value in values):  # The joined outputs of several workers
        return [entry for value in values for entry in value]
    return values


def is_value(line: str) -> bool:
    """Whether this line is a whole JSON value."""
    try:
        _QUICK.decode(line.rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        return False
    return True


def parse_lines(lines: Sequence[str], name: str, first: int = 1) -> Chunk:
    """The records of some JSON Lines, of which the first has the number `first`."""
    places: Sequence[int] = range(first, first + len(lines))
    try:
        values = list(map(_QUICK.decode, lines))
    except (ValueError, RecursionError):
        kept = [
            (place, line)
            for place, line in zip(places, lines, strict=True)
            if line.strip() and not line.lstrip().startswith(("//", "```"))
        ]
        places = [place for place, _ in kept]
        values = [parse(line, name, line=place) for place, line in kept]
    if set(map(type, values)) - {dict}:
        values = [value if isinstance(value, dict) else {VALUE: value} for value in values]
    return Chunk(values, places)


def read_lines(blocks: Iterable[list[str]], name: str) -> Iterator[Chunk]:
    """The records of a JSON Lines file."""
    first = 1
    for lines in blocks:
        yield parse_lines(lines, name, first)
        first += len(lines)
