"""Ids and captions, checked, a chunk at a time. Streaming and whole reading both start here."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

from capscore.errors import InputError
from capscore.readers import documents
from capscore.readers.files import read_table
from capscore.readers.ids import canonical, examples, id_problem, show, tidy
from capscore.readers.jsontext import pairs_of
from capscore.readers.layouts import Fields, Layout, choose_layout, inner_field, numbered_like
from capscore.readers.names import plain, stem
from capscore.readers.options import ReadOptions
from capscore.readers.table import KEY, VALUE, Chunk, Record, Side, Table, one_chunk


class Rows(NamedTuple):
    """Consecutive rows of one file. An id may stand in several.

    Attributes:
        table: The file.
        layout: The fields that were read.
        places: Each row's number in the file.
        ids: For each of `layout.ids`, each row's id.
        candidates: Each row's caption, or a list if it has several; empty if none were asked for.
        references: Each row's caption or list of captions; empty if none were asked for.
        partitions: For each of `layout.partitions`, each row's value.
    """

    table: Table
    layout: Layout
    places: Sequence[int]
    ids: list[list[Any]]
    candidates: list[Any]
    references: list[Any]
    partitions: list[list[Any]]

    def where(self, row: int) -> str:
        """The file, place and id of a row, for a message."""
        place = f"{self.table.name}, {self.table.unit} {self.places[row]}"
        return f"{place} (id {show(self.ids[0][row])})" if self.ids else place


def read_rows(
    given: Any, side: Side, options: ReadOptions, name: str = "the records"
) -> Iterator[Rows]:
    """The rows of a file, or of records in memory, which messages call `name`.

    JSON Lines, tables, text and Parquet are read as the chunks are taken. No chunk is empty.
    """
    layout = None
    seen: dict[str, None] = {}
    kept = False
    try:
        table = _table(given, name, side, options)
        name = table.name
        for chunk in table.chunks:
            if not chunk.records:
                continue
            layout = layout or choose_layout(table, chunk.records, side, options)
            rows = extract(table, chunk, layout, options)
            if rows.places:
                kept = True
                yield rows
            elif not kept and len(seen) < 100:
                values = (record.get(f) for f in layout.partitions for record in chunk.records)
                seen.update(dict.fromkeys(map(canonical, values)))
    except MemoryError:
        raise InputError(f"{name} does not fit in memory. Split it, or use JSON Lines.") from None
    if seen and not kept:
        raise InputError(
            f"{name} has no split {options.split!r}. Choose from {examples(seen, 12)}."
        )
    if not kept:
        raise InputError(f"{name}: there are no captions in it. Give at least one item.")


def _table(given: Any, name: str, side: Side, options: ReadOptions) -> Table:
    if isinstance(given, str | os.PathLike):
        return read_table(given, side, options)
    if hasattr(given, "imgToAnns"):  # pycocotools' COCO
        return documents.to_table(given.dataset, name, side, options)
    if hasattr(given, "iloc"):  # pandas
        indexed = any(given.index.names) and not set(given.index.names) & set(given.columns)
        records = (given.reset_index() if indexed else given).to_dict("records")
    elif hasattr(given, "to_pylist"):  # Arrow
        records = given.to_pylist()
    elif hasattr(given, "to_dicts"):  # Polars
        records = given.to_dicts()
    else:
        return documents.to_table(given, name, side, options)
    return Table(name, "row", one_chunk(records))


def extract(table: Table, chunk: Chunk, layout: Layout, options: ReadOptions) -> Rows:
    """The rows of one chunk of `table`."""
    records, places = chunk
    if "split" in layout.options_used:
        wanted = str(options.split).casefold()
        keep = [
            any(canonical(record.get(field)).casefold() == wanted for field in layout.partitions)
            for record in records
        ]
        records, places = list(compress(records, keep)), list(compress(places, keep))
    rows = Rows(table, layout, places, [], [], [], [])
    rows.ids.extend([_ids(rows, records, fields) for fields in layout.ids])
    rows.partitions.extend(list(map(canonical, _column(records, f))) for f in layout.partitions)
    reader = _Captions(rows, records, options)
    if layout.candidate is not None:
        rows.candidates.extend(reader.candidates(layout.candidate))
    if layout.references:
        rows.references.extend(reader.references(layout.references))
    return rows


def _column(records: Sequence[Record], field: Any) -> list[Any]:
    return list(map(dict.get, records, repeat(field)))


def _ids(rows: Rows, records: Sequence[Record], fields: Fields) -> list[Any]:
    columns = []
    for field in fields:
        column = _column(records, field)
        if set(map(type, column)) != {int}:
            column = list(map(tidy, column))
            for row, value in enumerate(column):
                if problem := id_problem(value):
                    label = "the id" if field == KEY else show(field)
                    raise InputError(f"{rows.where(row)}: {label} {problem}")
        columns.append(column)
    if len(columns) == 1:
        return columns[0]
    return ["_".join(map(str, parts)) for parts in zip(*columns, strict=True)]


class _Captions:
    """Takes the text out of fields, which may hold lists, records or maps of captions."""

    def __init__(self, rows: Rows, records: Sequence[Record], options: ReadOptions) -> None:
        self.rows, self.records, self.options = rows, records, options
        self.inner: dict[Fields, Any] = {}

    def candidates(self, field: Any) -> list[Any]:
        values = self._values(field)
        if set(map(type, values)) != {str}:
            for row, value in enumerate(values):
                if not value and value != "":
                    raise InputError(f"{self.rows.where(row)} has no candidate. Give it one.")
            values = [v[0] if isinstance(v, list) and len(v) == 1 else v for v in values]
        return values

    def references(self, fields: Fields) -> list[Any]:
        named = self.rows.layout.options_used & {"caption_field", "reference_field"}
        if not named and fields[0] != VALUE and plain(fields[-1]) != stem(fields[-1]):
            # A later record may have more numbered fields than the first ones had.
            present = dict.fromkeys(chain(fields, chain.from_iterable(self.records)))
            fields = numbered_like(fields[0], present)
        if len(fields) == 1:
            values = self._values(fields[0])
        else:
            columns = [self._values(field, optional=True) for field in fields]
            values = [
                [
                    text
                    for cell in cells
                    for text in ([cell] if isinstance(cell, str) else cell)
                    if text
                ]
                for cells in zip(*columns, strict=True)
            ]
        if [] in values:
            raise InputError(
                f"{self.rows.where(values.index([]))} has no references. Give at least one, or "
                "remove the item."
            )
        return values

    def _values(self, field: Any, *, optional: bool = False) -> list[Any]:
        """Each row's caption, or its list of captions."""
        values = _column(self.records, field)
        kinds = set(map(type, values))
        if self.rows.table.cells and any(v and v[0] == "[" for v in values):
            from capscore.readers.cells import spelled_list

            lists = (spelled_list(v) if v and v[0] == "[" else None for v in values)
            values = [v if found is None else found for v, found in zip(values, lists, strict=True)]
        elif kinds == {str} or (
            kinds == {list} and set(map(type, chain.from_iterable(values))) == {str}
        ):
            return values
        return [self._value(row, field, value, optional) for row, value in enumerate(values)]

    def _value(self, row: int, field: Any, value: Any, optional: bool) -> str | list[str]:
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, list | tuple):
            return [self._text(row, field, entry) for entry in value]
        if isinstance(value, dict) and all(plain(key) != stem(key) for key in value):
            return [self._text(row, field, entry) for _, entry in pairs_of(value)]
        if optional and (value is None or (isinstance(value, float) and value != value)):
            return []
        return self._text(row, field, value)

    def _text(self, row: int, field: Any, value: Any) -> str:
        if isinstance(value, dict):
            keys = tuple(value)
            if keys not in self.inner:
                self.inner[keys] = inner_field(value, self.options)
            if self.inner[keys] is None:
                raise InputError(
                    f"{self.rows.where(row)}: it is not clear which of {examples(keys, 12)} holds "
                    "the caption. Name it with --caption-field."
                )
            value = value[self.inner[keys]]
        if isinstance(value, str):
            return value
        label = "the caption" if field == VALUE else show(field)
        if value is None and field not in self.records[row]:
            raise InputError(f"{self.rows.where(row)}: {label} is missing. Add it, even if empty.")
        found = "null" if value is None else "NaN" if value != value else show(value)
        raise InputError(
            f"{self.rows.where(row)}: {label} holds {found} where text belongs. "
            'Give each caption as one string ("" if it is empty).'
        )
