"""JSON and JSON Lines: natively where all is plain, or else by the parser that words the errors."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from capscore._native import JsonRecords
from capscore.readers import names
from capscore.readers.chunks import SAMPLE, Chunk, RawInput, of_records
from capscore.readers.jsontext import DECODER, parse, parse_objects, problem


def has_lines(start: str, named: bool) -> bool:
    """Whether each line is an item. `named` says that the file's name ends in `.jsonl`.

    A line that lists records is a whole document. So is a file's only line, unless the file is
    named so and the line has a caption.
    """
    line, _, rest = start.lstrip().partition("\n" if "\n" in start else "\r")
    if re.match(r"\[\s*\{", line) or not (named or rest.strip()):
        return False
    try:
        first = DECODER.decode(line)
    except (ValueError, RecursionError):  # The first line may be the one that is damaged.
        return named and rest.startswith("{")
    if rest.strip() or not isinstance(first, dict):
        return True
    return any(names.names_captions(key) and isinstance(first[key], str) for key in first)


def _of_native(records: JsonRecords, name: str, first: int = 1) -> Chunk:
    def column(field: str) -> Sequence[Any]:
        plain = records.column(field)
        return parse(records.spelled(field), name) if plain is None else plain

    def sample(field: str) -> Any:
        return parse(records.spelled(field, SAMPLE), name)

    return Chunk(records.fields, records.places(first), column, sample)


def parse_document(text: str, name: str) -> Any:
    """As `parse_objects`, but the lists in which documents keep their records may be `Chunk`s."""
    outer = JsonRecords.scan(text, False)
    if outer is None:
        return parse_objects(text, name)
    if text[: text.find("{")].strip():
        return _of_native(outer, name)
    document = {}
    for key in outer.fields:
        inner = outer.listed(key) if key in names.PARTS else None
        if inner and inner.fields:
            document[key] = _of_native(inner, name)
        else:
            document[key] = parse(outer.spelled(key)[1:-1], name)
    return document


def read_lines(runs: Iterable[tuple[int, str]], name: str) -> RawInput:
    """JSON Lines, from runs of lines that each come after the number of their first."""
    return RawInput(name, "line", (_parse_lines(first, text, name) for first, text in runs))


def _parse_lines(first: int, text: str, name: str) -> Chunk:
    records = JsonRecords.scan(text, True)
    if records:
        return _of_native(records, name, first)
    lines = {place: line for place, line in enumerate(text.split("\n"), first) if line.strip()}
    values, faults = [], {}
    for row, line in enumerate(lines.values()):
        try:
            values.append(DECODER.decode(line))
        except (ValueError, RecursionError) as error:
            values.append({})
            faults[row] = problem(error)
    chunk = of_records(values, list(lines))
    return chunk._replace(faults={**chunk.faults, **faults})
