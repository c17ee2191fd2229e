"""JSON text as values, with errors that name the line and without losing a repeated key."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from capscore.errors import InputError

_NEXT_OBJECT = re.compile(r"[\s\ufeff]*(?=\{)")


class Repeating(dict[str, Any]):
    """A JSON object in which a key stands twice. `pairs` keeps what a dict would lose."""

    pairs: list[tuple[str, Any]]

    @property
    def problem(self) -> str:
        [(key, _)] = Counter(key for key, _ in self.pairs).most_common(1)
        return f"the key {key[:60]!r} stands twice. Give it once."


def pairs_of(members: dict[Any, Any]) -> Iterable[tuple[Any, Any]]:
    """An object's keys and values, repeated keys included."""
    return members.pairs if isinstance(members, Repeating) else members.items()


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        members = Repeating(members)
        members.pairs = pairs
    return members


DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_keep_repeats)


def problem(error: Exception) -> str:
    """What the decoder found wrong, worded to follow the name of a line."""
    if isinstance(error, RecursionError):
        return ": lists or objects nest past the limit of about 1,000 levels. Captions need few."
    if not isinstance(error, json.JSONDecodeError):
        return ": a number has too many digits. Put it in quotes."
    cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
    reason = error.msg.removesuffix(" at").removesuffix(" starting").lower()
    advice = "It seems to be cut short: write it again." if cut else "Correct it there."
    if error.doc[error.pos : error.pos + 1] in ("]", "}", "/", "#"):
        advice = "Remove any comment, or comma after the last entry."
    return f", column {error.colno}: not valid JSON ({reason}). {advice}"


def _invalid(name: str, error: Exception) -> InputError:
    line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
    return InputError(f"{name}{line}{problem(error)}")


def parse(text: str, name: str) -> Any:
    """The value of `text`, in which objects that repeat a key are `Repeating`."""
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise _invalid(name, error) from None


def parse_objects(text: str, name: str) -> Any:
    """As `parse`, but objects that follow each other, as jq writes them, become a list."""
    objects, end = [], 0
    try:
        start = _NEXT_OBJECT.match(text)
        while start:
            value, end = DECODER.raw_decode(text, start.end())
            objects.append(value)
            start = _NEXT_OBJECT.match(text, end)
        if not objects:
            return DECODER.decode(text)
        rest = text[end:].lstrip()
        if rest:
            raise json.JSONDecodeError("Extra data", text, len(text) - len(rest))
    except (ValueError, RecursionError) as error:
        raise _invalid(name, error) from None
    return objects if len(objects) > 1 else objects[0]
