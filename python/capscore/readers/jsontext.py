"""JSON and JSON Lines: natively where all is plain, or else with errors that name the line."""

import json
from collections.abc import Sequence
from typing import Any

from capscore._native import JsonRecords
from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.table import SAMPLE, Chunk, Repeating, of_records


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        members = Repeating(members)
        members.pairs = pairs
    return members


DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_keep_repeats)


def _problem(error: Exception) -> str:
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


def parse(text: str, name: str) -> Any:
    """The value of `text`, in which objects that repeat a key are `Repeating`."""
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{name}{line}{_problem(error)}") from None


def _of_native(records: JsonRecords, name: str, first: int = 1) -> Chunk:
    def column(field: str) -> Sequence[Any]:
        plain = records.column(field)
        return parse(records.spelled(field), name) if plain is None else plain

    def sample(field: str) -> Any:
        return parse(records.spelled(field, SAMPLE), name)

    return Chunk(records.fields, records.places(first), column, sample)


def parse_document(text: str, name: str) -> Any:
    """As `parse`, but the lists in which documents keep their records may be `Chunk`s."""
    if (outer := JsonRecords.scan(text, False)) is None:
        return parse(text, name)
    if text[: text.find("{")].strip():
        return _of_native(outer, name)
    document = {}
    for key in outer.fields:
        part = outer.spelled(key)[1:-1]
        inner = (
            JsonRecords.scan(part, False) if key in names.CONTAINERS and part[0] == "[" else None
        )
        document[key] = _of_native(inner, name) if inner and inner.fields else parse(part, name)
    return document


def parse_lines(first: int, text: str, name: str) -> Chunk:
    """Some JSON Lines, of which the first has the number `first`."""
    if records := JsonRecords.scan(text, True):
        return _of_native(records, name, first)
    lines = {place: line for place, line in enumerate(text.split("\n"), first) if line.strip()}
    values, faults = [], {}
    for row, line in enumerate(lines.values()):
        try:
            values.append(DECODER.decode(line))
        except (ValueError, RecursionError) as error:
            values.append({})
            faults[row] = _problem(error)
    chunk = of_records(values, list(lines))
    return chunk._replace(faults={**chunk.faults, **faults})
