"""What a value means, whichever format it came in."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from capscore.readers import names
from capscore.readers.ids import id_problem, show, tidy
from capscore.readers.jsontext import DECODER, Repeating, pairs_of

# A pattern for how the name of a picture, video or sound ends.
MEDIA_ENDING = r"\.(?i:jpe?g|png|gif|bmp|tiff?|webp|mp[34]|avi|mkv|webm|mov|wav|flac)"

_LITERAL = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_STARTS_A_LIST = re.compile(r"""\s*(?:\[\s*(?:[{[(]|\]\Z)|[\[{(]\s*(?:u|np\.str_\()?["'])""")
_PIECE = re.compile(rf"(?s)(?:np\.str_\(({_LITERAL})\)|({_LITERAL}|\}}))(\s*(?=['\"{{]))?")
# A list or record that is cut short, or holds what only a program could read.
_UNREADABLE = re.compile(r"""(?s)\s*(?:\[\{?u?(['"]).*\1[,:]|[\[{].*\barray\(\[)""")
# Scripts from Thai onwards in Unicode are mostly written without spaces.
_FIRST_UNSPACED = "\u0e00"


class Fault(Exception):
    """What is wrong with a value, and the remedy."""


def _listed(value: Any) -> Any:
    """An array or a tuple as a list."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, tuple) else value


def unspelled(value: Any) -> Any:
    """Arrays as lists, and the list or record that text spells as JSON, Python or NumPy would."""
    if not isinstance(value, str):
        return _listed(value)
    if not _STARTS_A_LIST.match(value) or value.rstrip()[-1] not in "]})":
        return value
    with suppress(ValueError, RecursionError):
        return DECODER.decode(value)
    import ast

    # Python would run together the strings of a list without commas, as NumPy prints one.
    with_commas = _PIECE.sub(_with_comma, value.strip())
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        found = ast.literal_eval(with_commas)
        if isinstance(found, list | dict | tuple):
            return _listed(found)
        if isinstance(found, set):
            return sorted(found)
    return value


def _with_comma(found: re.Match[str]) -> str:
    piece = found[1] or found[2]
    return piece if found[3] is None else piece + ","


def spells_a_list(text: str) -> bool:
    """Whether this text is a list or record that is spelled out, or was meant to be one."""
    return not isinstance(unspelled(text), str) or bool(_UNREADABLE.match(text))


def dig(value: Any, path: Sequence[Any]) -> Any:
    """What `path` leads to. Each step enters a record, or each record of a list."""
    if not path:
        return value
    value = unspelled(value)
    if isinstance(value, list):
        found = (_listed(dig(entry, path)) for entry in value)
        return [one for some in found for one in (some if isinstance(some, list) else [some])]
    if isinstance(value, Repeating):
        raise Fault(f"is ambiguous: {value.problem}")
    return dig(value.get(path[0]), path[1:]) if isinstance(value, dict) else None


def unnested(value: Any, path: Sequence[Any]) -> Iterator[Any]:
    """A copy of `value` for each entry of the lists along `path`, with it in the list's place."""
    value = unspelled(value)
    if isinstance(value, list):
        for entry in value:
            yield from unnested(entry, path)
    elif path and isinstance(value, dict) and not isinstance(value, Repeating):
        for inner in unnested(value.get(path[0]), path[1:]):
            yield {**value, path[0]: inner}
    else:
        yield value


def entries(value: Any) -> list[Any]:
    """The entries of a list or of `{number: caption}`, or else the one value."""
    value = unspelled(value)
    if isinstance(value, dict) and names.are_numbered(value):
        return [entry for _, entry in pairs_of(value)]
    return value if isinstance(value, list) else [value]


class Spelling(NamedTuple):
    """Which strings of a column spell lists: whole cells, or the entries of a cell's list."""

    cells: bool = False
    entries: bool = False


def captions(value: Any, spelling: Spelling) -> list[str]:
    """The captions that a value holds."""
    if isinstance(value, str):
        if not (spelling.cells and value.strip()):
            return [value]
        value = unspelled(value)
        if isinstance(value, str):
            raise _not_a_list(value)
    found = []
    for entry in map(_listed, entries(value)):
        if isinstance(entry, str):
            found += captions(entry, Spelling(cells=spelling.entries))
        elif isinstance(entry, list) and len(entry) == 1:  # A longer one is a caption's tokens.
            found += captions(entry, spelling)
        elif entry is None:
            raise Fault('is missing or null. Give each caption as text ("" if it is empty).')
        else:
            raise Fault(
                f"holds {'NaN' if is_blank(entry) else show(entry)} where text belongs. Give each "
                'caption as one string ("" if it is empty).'
            )
    return found


def _not_a_list(text: str) -> Fault:
    if _UNREADABLE.match(text):
        return Fault("looks like a list, but is not one of strings alone. Save it as JSON.")
    return Fault(
        f"is the text {show(text)}, where other rows spell a list. Put every row's captions in a "
        "list, such as a JSON file holds."
    )


def first_texts(values: Iterable[Any]) -> list[str]:
    """The text that each value starts with, be it a caption, a list or a record with a caption."""
    found = []
    for value in values:
        for first in entries(value)[:1]:
            if isinstance(first, dict):
                inner = (one for key, one in first.items() if names.names_captions(key))
                found += first_texts(inner)
            elif isinstance(first, str):
                found.append(first)
    return found


def is_sentence(text: str) -> bool:
    """Whether this is long enough that it could only be prose."""
    return len(text.split()) > 2 or (len(text) > 5 and min(text) > _FIRST_UNSPACED)


def most(flags: Iterable[object]) -> bool:
    """Whether more than half are true."""
    counted = list(map(bool, flags))
    return 2 * sum(counted) > len(counted)


def is_blank(value: Any) -> bool:
    """Whether this is None, NaN or pandas' NA."""
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>"))


def is_true(value: Any) -> bool:
    """Whether a flag is set, in any format's spelling."""
    return str(value).lower() in ("true", "1", "1.0")


def as_id(value: Any) -> Any:
    """The id that a value stands for. The entries of a list are joined with `_`."""
    value = unspelled(value)
    if isinstance(value, dict):
        value = value.get("path") or value  # An image or a sound, as `datasets` stores it
    elif isinstance(value, list) and value:
        parts = list(map(as_id, value))
        return parts[0] if len(parts) == 1 else "_".join(map(str, parts))
    elif isinstance(value, bytes):
        with suppress(UnicodeError):
            value = value.decode()
    value = tidy(value)
    problem = id_problem(value)
    if problem:
        raise Fault(problem)
    return value
