"""Text files: tables with or without a header, and one caption a line."""

import re
from collections.abc import Iterator
from itertools import chain, groupby, islice, zip_longest
from typing import Any

from capscore.errors import InputError
from capscore.readers import limits
from capscore.readers.chunks import KEY, VALUE, Chunk, RawInput, Role, of_columns
from capscore.readers.formats.cells import NUMBERED_NAME, SAMPLE_LINES, Row, cut
from capscore.readers.formats.tables import Shape, shape_of_text
from capscore.readers.names import stem
from capscore.readers.options import ReadOptions

_CHUNK_ROWS = 8192
_CHUNK_CELLS = 32 * _CHUNK_ROWS
# The apostrophe that capscore's outputs put before text that a spreadsheet would run.
_GUARD = re.compile(r"'(?='*(?:[\t\r]|\s*[=+\-@＝＋－＠]))")


def read_text(
    lines: Iterator[str], name: str, named_as: str, role: Role, options: ReadOptions
) -> RawInput:
    """The rows of a text file. `named_as` is "csv" or "tsv" if its name or the user says so."""
    if options.reference_groups and role == "references":
        runs = groupby(enumerate(map(str.strip, lines), 1), lambda line: bool(line[1]))
        groups = (list(zip(*run, strict=True)) for filled, run in runs if filled)
        chunks = _in_chunks((places[0], list(texts)) for places, texts in groups)
        return RawInput(name, "line", chunks, applied=["reference_groups"])
    sample = list(islice(lines, SAMPLE_LINES))
    shape = None
    if options.format != "text":
        separators = {"tsv": "\t", "csv": ",;|"}.get(options.format or "", "\t,;|")
        declared = re.fullmatch(r'"?sep=([\t,;|:])"?[\t,;]*', "".join(sample[:1]))
        if declared:
            separators, sample[0] = declared[1], ""
        shape = shape_of_text(sample, separators, name, named_as, options)
    if shape is None:
        chunks = _in_chunks(enumerate(map(str.strip, chain(sample, lines)), 1))
        return RawInput(name, "line", chunks, one_a_line=True)
    rows = cut(chain(sample[shape.start - 1 :], lines), shape.separator, name, shape.start)
    return read_rows(rows, shape, name, "line")


def _in_chunks(values: Iterator[tuple[int, Any]]) -> Iterator[Chunk]:
    for some in iter(lambda: dict(islice(values, _CHUNK_ROWS)), {}):
        yield of_columns({VALUE: list(some.values())}, list(some))


def read_rows(rows: Iterator[Row], shape: Shape, name: str, unit: str) -> RawInput:
    """The data of a table or a sheet."""
    width = len(shape.fields)
    if width > limits.COLUMNS:
        raise InputError(f"{name} has over {limits.COLUMNS:,} columns, the limit. Use more rows.")
    # In one column, spreadsheets write an empty cell as a blank line.
    data = (row for row in rows if row.cells != shape.header and (width == 1 or any(row.cells)))
    size = min(_CHUNK_ROWS, _CHUNK_CELLS // width)

    def chunks() -> Iterator[Chunk]:
        for some in iter(lambda: list(islice(data, size)), []):
            yield _chunk(some, shape, f"{name}, {unit}")
        if shape.header:
            yield of_columns({field: [] for field in shape.fields if stem(field)})

    return RawInput(name, unit, chunks(), one_a_line=width == 1)


def _chunk(rows: list[Row], shape: Shape, origin: str) -> Chunk:
    fields = shape.fields
    if shape.may_grow:
        widest = min(max(len(row.cells) for row in rows), _CHUNK_CELLS * 8 // len(rows))
        fields = [*fields, *(f"caption {n}" for n in range(len(fields), widest))]
    cut_cells = (row.cells[: len(fields)] for row in rows)
    cells: list[list[Any]] = list(map(list, zip_longest(*cut_cells)))
    cells += [[None] * len(rows)] * (len(fields) - len(cells))
    # A column without a name or a value is only a margin.
    columns: dict[Any, list[Any]] = {
        field: column
        for n, (field, column) in enumerate(zip(fields, cells, strict=True))
        if any(column) or (n < len(shape.fields) and (stem(field) or field.isdecimal()))
    }
    if KEY in columns:  # Flickr's files number an image's captions after its name.
        found = ((NUMBERED_NAME.fullmatch(id_ or ""), id_) for id_ in columns[KEY])
        columns[KEY] = [match[1] if match else id_ for match, id_ in found]
    if shape.is_own_output:
        columns = {_unguarded(f): list(map(_unguarded, own)) for f, own in columns.items()}
    chunk = of_columns(columns, [row.line for row in rows])
    return chunk._replace(faults=_faults(rows, shape, len(fields), origin))


def _unguarded(cell: Any) -> Any:
    return cell[1:] if cell and _GUARD.match(cell) else cell


def _faults(rows: list[Row], shape: Shape, width: int, origin: str) -> dict[int, str]:
    header, faults = set(shape.header or ()), {}
    for place, (line, cells) in enumerate(rows):
        if cells[0] in header and width > 1 and set(cells) == header:
            raise InputError(
                f"{origin} {line} repeats the header in another order. Give all rows the same "
                "order of columns."
            )
        if len(cells) > width and any(cells[width:]):
            faults[place] = (
                f" has more cells than the table has columns ({width}). Put captions that hold "
                f"{shape.separator!r} in quotes, or name every column."
            )
    return faults
