"""Text files: tables with or without a header, and one caption a line."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice, zip_longest
from typing import Any

from capscore._native import Column
from capscore.errors import InputError
from capscore.readers import limits
from capscore.readers.chunks import KEY, VALUE, Chunk, RawInput, Role, of_columns
from capscore.readers.formats.cells import NUMBERED_NAME, SAMPLE_LINES, SPACE, Row, cut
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
    data = chain(sample[shape.start - 1 :], lines)
    return _table(_chunks_of_lines(data, shape, name), shape, name, "line")


def read_sheet(rows: Iterator[Row], shape: Shape, name: str) -> RawInput:
    return _table(_chunks_of_rows(rows, shape, f"{name}, row"), shape, name, "row")


def _in_chunks(values: Iterator[tuple[int, Any]]) -> Iterator[Chunk]:
    for some in iter(lambda: dict(islice(values, _CHUNK_ROWS)), {}):
        yield of_columns({VALUE: list(some.values())}, list(some))


def _table(chunks: Iterator[Chunk], shape: Shape, name: str, unit: str) -> RawInput:
    if len(shape.fields) > limits.COLUMNS:
        raise InputError(f"{name} has over {limits.COLUMNS:,} columns, the limit. Use more rows.")
    # A table without data still shows its fields.
    header = [of_columns({f: [] for f in shape.fields if stem(f)})] if shape.header else []
    return RawInput(name, unit, chain(chunks, header), one_a_line=len(shape.fields) == 1)


def _rows_in_a_chunk(shape: Shape) -> int:
    return min(_CHUNK_ROWS, _CHUNK_CELLS // len(shape.fields))


def _chunks_of_lines(lines: Iterator[str], shape: Shape, name: str) -> Iterator[Chunk]:
    """Natively while every line is a plain row, and from then on a row at a time."""
    number = shape.start
    while shape.separator != SPACE:
        some = list(islice(lines, _rows_in_a_chunk(shape)))
        cells = Column.of_table(some, shape.separator, len(shape.fields), shape.header or [])
        if not (some and cells):
            lines = chain(some, lines)
            break
        yield _chunk(shape.fields, cells, range(number, number + len(some)), shape)
        number += len(some)
    yield from _chunks_of_rows(cut(lines, shape.separator, name, number), shape, f"{name}, line")


def _chunks_of_rows(rows: Iterator[Row], shape: Shape, origin: str) -> Iterator[Chunk]:
    # In one column, spreadsheets write an empty cell as a blank line.
    keeps_blanks = len(shape.fields) == 1
    data = (row for row in rows if row.cells != shape.header and (keeps_blanks or any(row.cells)))
    for some in iter(lambda: list(islice(data, _rows_in_a_chunk(shape))), []):
        fields = shape.fields
        if shape.may_grow:
            widest = min(max(len(row.cells) for row in some), 8 * _CHUNK_CELLS // len(some))
            fields = [*fields, *(f"caption {n}" for n in range(len(fields), widest))]
        cells = list(map(list, zip_longest(*(row.cells[: len(fields)] for row in some))))
        cells += [[None] * len(some)] * (len(fields) - len(cells))
        chunk = _chunk(fields, cells, [row.line for row in some], shape)
        yield chunk._replace(faults=_faults(some, shape, len(fields), origin))


def _chunk(
    fields: list[Any], cells: Sequence[Sequence[Any]], lines: Sequence[int], shape: Shape
) -> Chunk:
    # A column without a name or a value is only a margin.
    columns = {
        field: column
        for n, (field, column) in enumerate(zip(fields, cells, strict=True))
        if (n < len(shape.fields) and (stem(field) or field.isdecimal())) or any(column)
    }
    if KEY in columns:  # Flickr's files number an image's captions after its name.
        columns[KEY] = list(map(_without_number, columns[KEY]))
    if shape.is_own_output:
        columns = {_unguarded(f): list(map(_unguarded, own)) for f, own in columns.items()}
    return of_columns(columns, lines)


def _without_number(id_: Any) -> Any:
    found = NUMBERED_NAME.fullmatch(id_) if id_ and "#" in id_ else None
    return found[1] if found else id_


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
