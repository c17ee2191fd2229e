"""What a value means, whichever format it came in."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from capscore.readers import names
from capscore.readers.ids import id_problem, show, tidy
from capscore.readers.jsontext import DECODER
from capscore.readers.table import Repeating, pairs_of

_LITERAL = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""

SPELLED = re.compile(r"""\s*(?:\[\s*(?:[{[(]|\]\Z)|[\[{(]\s*(?:u|np\.str_\()?["'])""")
_PIECE = re.compile(rf"(?s)(?:np\.str_\(({_LITERAL})\)|({_LITERAL}|\}}))(\s*(?=['\"{{]))?")


class Fault(Exception):
    """What is wrong with a value, and the remedy."""


def unspelled(value: Any) -> Any:
    """Arrays as lists, and the list or record that text spells as JSON, Python or NumPy would."""
    if not isinstance(value, str):
        value = value.tolist() if hasattr(value, "tolist") else value
        return list(value) if isinstance(value, tuple) else value
    if not SPELLED.match(value) or value.rstrip()[-1] not in "]})":
        return value
    with suppress(ValueError, RecursionError):
        return DECODER.decode(value)
    import ast

    # Python would run together the strings of a list without commas, as NumPy prints one.
    spelled = _PIECE.sub(_with_comma, value.strip())
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if isinstance(found := ast.literal_eval(spelled), list | dict):
            return found
        if isinstance(found, tuple | set):
            return sorted(found) if isinstance(found, set) else list(found)
    return value


def _with_comma(found: re.Match[str]) -> str:
    return (found[1] or found[2]) + "," * (found[3] is not None)


def dig(value: Any, path: Sequence[Any]) -> Any:
    """What `path` leads to. Each step enters a record, or each record of a list."""
    if not path:
        return value
    if isinstance(value := unspelled(value), list):
        found = (unspelled(dig(entry, path)) for entry in value)
        return [one for some in found for one in (some if isinstance(some, list) else [some])]
    if isinstance(value, Repeating):
        raise Fault(f"is ambiguous: {value.problem}")
    return dig(value.get(path[0]), path[1:]) if isinstance(value, dict) else None


def unnested(value: Any, path: Sequence[Any]) -> Iterator[Any]:
    """A copy of `value` for each entry of the lists along `path`, with it in the list's place."""
    if isinstance(value := unspelled(value), list):
        for entry in value:
            yield from unnested(entry, path)
    elif path and isinstance(value, dict) and not isinstance(value, Repeating):
        for inner in unnested(value.get(path[0]), path[1:]):
            yield {**value, path[0]: inner}
    else:
        yield value


def entries(value: Any) -> list[Any]:
    """The entries of a list or of `{number: caption}`, or else the one value."""
    if isinstance(value := unspelled(value), dict) and names.are_numbered(value):
        return [entry for _, entry in pairs_of(value)]
    return value if isinstance(value, list) else [value]


def captions(value: Any) -> list[str]:
    """The captions that a value holds."""
    found = []
    for entry in entries(value):
        # A list in a list is a caption's tokens, unless it is spelled out or has only one entry.
        inner = unspelled(entry)
        if isinstance(inner, list) and (isinstance(entry, str) or len(inner) == 1):
            found += captions(inner)
        elif isinstance(entry, str):
            found.append(entry)
        elif isinstance(value, str):  # A model may write a record that is not meant as one.
            return [value]
        elif entry is None:
            raise Fault('is missing or null. Give each caption as text ("" if it is empty).')
        else:
            raise Fault(
                f"holds {'NaN' if is_blank(entry) else show(entry)} where text belongs. Give each "
                'caption as one string ("" if it is empty).'
            )
    return found


def is_blank(value: Any) -> bool:
    """Whether this is None, NaN or pandas' NA."""
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>"))


def as_id(value: Any) -> Any:
    """The id that a value stands for. The entries of a list are joined with `_`."""
    if isinstance(value := unspelled(value), dict):
        value = value.get("path") or value  # An image or a sound, as `datasets` stores it
    elif isinstance(value, list) and value:
        parts = list(map(as_id, value))
        return parts[0] if len(parts) == 1 else "_".join(map(str, parts))
    elif isinstance(value, bytes):
        with suppress(UnicodeError):
            value = value.decode()
    if problem := id_problem(value := tidy(value)):
        raise Fault(problem)
    return value
