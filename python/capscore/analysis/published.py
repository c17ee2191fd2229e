"""Rows of numbers copied from papers."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from capscore._formatting import distinct
from capscore.errors import InputError, warn
from capscore.readers.files import File, load_document
from capscore.readers.formats import read_raw
from capscore.readers.ids import examples, show
from capscore.readers.options import FilePath, ReadOptions
from capscore.result import fold

Published: TypeAlias = FilePath | Mapping[str, Mapping[str, float | Mapping[str, float] | None]]

# A table's column: its group, or None for the whole set, and its key.
_Place = tuple[str | None, str]

_BLANKS = (None, "", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a")


def read_published(
    given: Published | None, places: Sequence[_Place]
) -> dict[str, dict[_Place, float]]:
    """Each row's numbers by their place. A group's column is headed `GROUP KEY`, or nested so."""
    if given is None:
        return {}
    headings = {
        f"{'overall' if group is None else group} {key}": (group, key) for group, key in places
    }
    headings |= {key: (group, key) for group, key in places if group is None}
    known = {fold(heading): place for heading, place in headings.items()} | headings
    source = "the published rows" if isinstance(given, Mapping) else str(given)
    rows = given if isinstance(given, Mapping) else _read(given, tuple(headings))
    if not isinstance(rows, Mapping) or not all(isinstance(row, Mapping) for row in rows.values()):
        raise InputError(f'{source}: expected {{"a system": {{"CIDEr": 113.5}}, ...}}.')
    found: dict[str, dict[_Place, float]] = {str(name): {} for name in rows}
    unused = {}
    for name, row in rows.items():
        for heading, value in _flat(row):
            place = known.get(heading) or known.get(fold(str(heading).strip()))
            if not place:
                unused[heading] = True
            elif value not in _BLANKS:
                found[str(name)][place] = _number(
                    value, f"{source}, {show(heading)} of {show(name)}"
                )
    if unused:
        warn(
            f"{source}: the table has no column for {examples(unused)}. Head a column with a key, "
            f"or with a group or set, a space and a key, such as {next(iter(headings))!r}."
        )
    return found


def _flat(row: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
    for heading, value in row.items():
        if isinstance(value, Mapping):
            yield from ((f"{heading} {key}", inner) for key, inner in value.items())
        else:
            yield heading, value


def _read(path: FilePath, headings: tuple[str, ...]) -> Any:
    """A JSON document, or a sheet whose first column holds the names."""
    if os.fspath(path).lower().endswith(".json"):
        return load_document(path, os.fspath(path))[0]
    header = ReadOptions(id_field=("system", "method", "model", "name"), caption_field=headings)
    rows: list[tuple[Any, dict[Any, Any]]] = []
    for chunk in read_raw(File(os.fspath(path)), "candidates", header).chunks:
        if chunk.faults:
            row, fault = min(chunk.faults.items())
            raise InputError(f"{path}, row {chunk.places[row]}{fault}")
        for name, *cells in zip(*map(chunk.column, chunk.fields), strict=True):
            rows.append((name, dict(zip(chunk.fields[1:], cells, strict=True))))
    if not any(own for _, own in rows):
        raise InputError(f"{path} has no numbers. Start it with a row such as System,CIDEr.")
    return dict(zip(distinct(str(name) for name, _ in rows), (own for _, own in rows), strict=True))


def _number(value: Any, where: str) -> float:
    try:
        # No score reaches 1,000 with a separator, so a comma is a spreadsheet's decimal one.
        number = float(str(value).replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{where}: {show(value)} is not a number. Give one, or leave it empty.")
    return number
