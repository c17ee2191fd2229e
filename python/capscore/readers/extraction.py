"""From a table's fields to checked ids and captions."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

from capscore._native import Column
from capscore.errors import InputError, warn
from capscore.readers import names
from capscore.readers.columns import compact, side_by_side, take
from capscore.readers.ids import are_tidy, canonical, examples, show
from capscore.readers.layouts import Chooser, Fields, Layout, Path, label
from capscore.readers.options import ReadOptions
from capscore.readers.pairing import miscounted
from capscore.readers.rows import CANDIDATES, ORIGIN, PARTITION, PLACE, POSITION, REFERENCES, Rows
from capscore.readers.table import KEY, PAIRED, SAMPLE, VALUE, Chunk, Side, Table
from capscore.readers.values import SPELLED, Fault, as_id, captions, dig, is_blank, unnested

# A list or record that is cut short, or holds what only a program could read.
_UNREAD = re.compile(r"""(?s)\s*(?:\[\{?u?(['"]).*\1[,:]|[\[{].*\barray\(\[)""")


def read_rows(
    table: Table, side: Side, options: ReadOptions, columns: Sequence[str], several: bool
) -> Iterator[Rows]:
    """The rows of each chunk. With `several`, a row may keep a list of candidates."""
    fields, layout, flagged, start = Fields(), None, 0, 0
    for chunk in table.chunks:
        if chunk.faults and not fields and (options.on_error == "stop" or not chunk.fields):
            row = min(chunk.faults)  # This says more than the fields of a damaged file would.
            raise InputError(f"{table.name}, {table.unit} {chunk.places[row]}{chunk.faults[row]}")
        # A field that starts late counts as it would at the top.
        if late := [field for field in chunk.fields if field not in fields]:
            fields.update((field, chunk.sample(field)) for field in late)
            before, layout = layout, Chooser(table, fields, side, options).layout(columns)
            if before and not layout.extends(before):
                raise InputError(
                    f"{table.name}: {examples(late)} first stands after {table.unit} "
                    f"{chunk.places[0] - 1}, and changes what the rows mean. Give it in every "
                    "row, or name the fields with --id-field and --caption-field."
                )
            table.needed = layout.needed
        if layout:
            reader = _Extractor(table, chunk, layout, options)
            marks = zip(*map(reader.column, layout.flags), strict=True)
            flagged += sum(any(str(m).lower() in ("true", "1") for m in row) for row in marks)
            rows = reader.rows(several, side in PAIRED, start)
            start += len(reader.places)
            rows.fields = fields.listed() if columns else ""
            yield rows
    if layout is None:
        raise InputError(f"{table.name}: there are no captions in it. Give at least one item.")
    if flagged:
        warn(
            f"{table.name}: {flagged:,} references are marked {' or '.join(names.FLAGS)}. VizWiz's "
            "own evaluator leaves them out, but here they count. Remove them to get its numbers."
        )


class _Extractor:
    """Reads a chunk. A column is checked whole, and only if it is not plain, value by value."""

    def __init__(self, table: Table, chunk: Chunk, layout: Layout, options: ReadOptions) -> None:
        self.table, self.layout, self.options = table, layout, options
        self.places, self.faults = chunk.places, dict(chunk.faults)
        self._field: Callable[[Any], Sequence[Any]] = cache(
            lambda field: chunk.column(field) if chunk.places else []
        )
        self.splits: list[str] = []
        # Where the id is inside the records of a list, each of those is a row.
        for outer, *inner in (path for paths in layout.ids.values() for path in paths if path[1:]):
            nested = enumerate(self._field(outer))
            pairs = [(row, one) for row, value in nested for one in unnested(value, inner[:-1])]
            self._select([row for row, _ in pairs], {outer: [one for _, one in pairs]})
        if layout.split:
            wanted = str(options.split).split("=", 1)[-1].casefold()
            own = list(zip(*(map(canonical, self.column(p)) for p in layout.split), strict=True))
            self.splits = list(islice(dict.fromkeys(sum(dict.fromkeys(own), ())), 12))
            kept = [
                r for r, o in enumerate(own) if wanted in map(str.casefold, o) or r in self.faults
            ]
            self._select(kept, {})

    def _select(self, rows: list[int], replaced: dict[Any, list[Any]]) -> None:
        field = self._field
        self._field = cache(lambda f: replaced[f] if f in replaced else take(field(f), rows))
        self.faults = {new: self.faults[old] for new, old in enumerate(rows) if old in self.faults}
        self.places = take(self.places, rows)

    def column(self, path: Path) -> Sequence[Any]:
        values = self._field(path[0])
        return self._each(path, values, lambda v: dig(v, path[1:]), None) if path[1:] else values

    def _each(self, path: Path, values: Sequence[Any], read: Callable[[Any], Any], bad: Any) -> Any:
        """What `read` makes of each value, or `bad` where it finds a fault, which is noted."""
        found = []
        for row, value in enumerate(values):
            try:
                found.append(read(value))
            except Fault as fault:
                called = {(KEY,): "the id", (VALUE,): "the caption"}.get(path) or show(label(path))
                subject = "" if str(fault).startswith("has") else f": {called}"
                self.faults.setdefault(row, f"{subject} {fault}")
                found.append(bad)
        return found

    def rows(self, several: bool, paired: bool, start: int) -> Rows:
        layout, table, size = self.layout, self.table, len(self.places)
        ways = dict(layout.ids)
        for name in list(ways)[1:]:  # Beside an id, a `clip` with gaps is CLIP's score.
            if names.plain(name) == "clip" and any(
                is_blank(value) or value == "" for value in self.column(ways[name][0])
            ):
                del ways[name]
        ids = {name: self._ids(paths) for name, paths in ways.items()}
        values: dict[str, Any] = {name: self.column(path) for name, path in layout.columns.items()}
        values |= {PARTITION + label(path): self.column(path) for path in layout.partitions}
        values |= {ORIGIN: [f"{table.name}, {table.unit}"] * size, PLACE: self.places}
        if self.options.on_error == "skip" and not (ids or paired):
            values[POSITION] = range(start, start + size)
        rows = Rows(table.name, size, ids, values, splits=self.splits)
        rows.ordered = table.ordered and list(ids) == ["key"]
        for path in layout.candidate:
            texts = values[CANDIDATES] = self._candidates(path, several)
        if layout.references:
            texts = values[REFERENCES] = self._references(layout.references)
            rows.whole = table.unique or texts.extremes[1] > 1
        rows.used = frozenset(layout.used)
        while table.lines and rows.padding < size and texts[-1 - rows.padding] in ("", [""]):
            rows.padding += 1
        if not self.faults:
            return rows
        row = min(self.faults)
        known = f" (id {show(id_)})" if ids and (id_ := rows.main_ids[row]) != "" else ""
        rows.skipped = len(self.faults), f"{rows.where(row)}{known}{self.faults[row]}"
        if self.options.on_error == "stop":
            raise InputError(rows.skipped[1])
        if paired and not ids:
            rows.holes = sorted(self.faults)
            return rows
        rows = rows.take([row for row in range(size) if row not in self.faults])
        rows.ids = {name: compact(column) for name, column in rows.ids.items()}
        return rows

    def _ids(self, paths: list[Path]) -> Sequence[Any]:
        parts = []
        for path in paths:
            column = compact(values := self.column(path))
            if not (isinstance(column, Column) and are_tidy(column)):
                column = self._each(path, values, as_id, "")
            parts.append(column)
        if len(parts) > 1:
            parts = [["_".join(map(str, row)) for row in zip(*parts, strict=True)]]
        if self.options.id_pattern:
            search = re.compile(self.options.id_pattern).search
            found = [(search(str(id_)), id_) for id_ in parts[0]]
            parts = [[(match and match[min(match.re.groups, 1)]) or id_ for match, id_ in found]]
            self.layout.used.update(["id_pattern"] if any(match for match, _ in found) else [])
        return compact(parts[0])

    def _texts(self, path: Path, read: Callable[[Any], Any], fits: Callable[[Column], bool]) -> Any:
        column = compact(values := self.column(path))
        plain = isinstance(column, Column) and column.kind != "numbers" and fits(column)
        plain = plain and not column.any_starts("[")  # type: ignore[attr-defined]
        if plain and not any(isinstance(v, str) and SPELLED.match(v) for v in column[:SAMPLE]):
            return column
        return compact(self._each(path, values, read, ""))

    def _candidates(self, path: Path, several: bool) -> Any:
        duplicates = self.options.duplicates

        def read(value: Any) -> Any:
            found = captions(value)
            if not found or (len(found) > 1 and not several and duplicates == "error"):
                raise Fault(miscounted(found))
            return found if several else found[-1 if duplicates == "last" else 0]

        column = self._texts(path, read, lambda column: column.extremes == (1, 1))
        return column.flat() if column.kind == "lists" and column.extremes == (1, 1) else column

    def _references(self, paths: list[Path]) -> Any:
        wide, separator = len(paths) > 1, self.options.reference_separator

        def read(value: Any) -> list[str]:
            found = [] if wide and is_blank(value) else captions(value)
            if any(map(_UNREAD.match, found)):
                raise Fault("looks like a list, but is not one of strings alone. Save it as JSON.")
            if separator and any(separator in text for text in found):
                self.layout.used.add("reference_separator")
                return [one for t in found for part in t.split(separator) if (one := part.strip())]
            return found

        columns = [self._texts(path, read, lambda _: not separator) for path in paths]
        size, lists = len(self.places), columns[0]
        if wide:
            lists = side_by_side(columns, size, one=False)
        elif lists.kind != "lists":
            lists = lists.take(range(size), [1] * size)
        for row, found in enumerate(lists if not lists.extremes[0] else ()):
            if not found:
                self.faults.setdefault(row, " has no references. Give one, or remove the item.")
        return lists
