"""From an input's raw chunks to checked ids and captions."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any

from capscore._native import Column, Index
from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.chunks import KEY, PAIRED, VALUE, Chunk, RawInput, Role
from capscore.readers.columns import compact, side_by_side, take
from capscore.readers.fields import Choice, Filter, choose_fields
from capscore.readers.ids import by_pattern, canonical, comparable, examples, show, tidy_column
from capscore.readers.items import (
    CANDIDATES,
    ORIGIN,
    PARTITION,
    PLACE,
    POSITION,
    REFERENCES,
    SPARE_ID,
    Items,
    Notes,
)
from capscore.readers.options import ReadOptions
from capscore.readers.repeats import miscounted
from capscore.readers.samples import Path, Samples, label
from capscore.readers.values import (
    Fault,
    Spelling,
    as_id,
    captions,
    dig,
    entries,
    is_blank,
    is_sentence,
    is_true,
    spells_a_list,
    unnested,
    unspelled,
)

# From this share of spelled lists on, a column's text is taken to spell lists. A model writes a
# list now and then, and people hardly ever do.
_SHARE_OF_LISTS = {CANDIDATES: 0.5, REFERENCES: 0.25}
_CELLS_TO_JUDGE = 8192
_ROWS_TO_COMPARE = 20
# How R, pandas, spreadsheets and databases write an empty cell.
_GAPS = comparable(["NA", "N/A", "#N/A", "<NA>", "nan", "NaN", "None", "null", "NULL", r"\N"])


def extract(
    raw: RawInput, role: Role, options: ReadOptions, columns: Sequence[str], several: bool
) -> Iterator[Items]:
    """The items of each chunk. With `several`, a row may keep a list of candidates."""
    samples, choice, start = Samples(), None, 0
    spellings = _Spellings()
    for chunk in raw.chunks:
        if chunk.faults and not samples and (options.on_error == "stop" or not chunk.fields):
            row = min(chunk.faults)  # This says more than the fields of a damaged file would.
            raise InputError(f"{raw.name}, {raw.unit} {chunk.places[row]}{chunk.faults[row]}")
        # A field that starts late, or is blank at first, counts as it would at the top.
        unseen = {field: chunk.sample(field) for field in chunk.fields if not samples.get(field)}
        late = [field for field in unseen if unseen[field] or field not in samples]
        if late:
            samples.update(unseen)
            before, choice = choice, choose_fields(raw, samples, role, options, columns)
            if before and not choice.extends(before):
                raise InputError(
                    f"{raw.name}: {examples(late)} first stands after {raw.unit} "
                    f"{chunk.places[0] - 1}, and changes what the rows mean. Give it in every "
                    "row, or name the fields with --id-field and --caption-field."
                )
            raw.needed = choice.needed
        if choice:
            extractor = _Extractor(raw, chunk, choice, options, spellings)
            items = extractor.items(several, role in PAIRED, start)
            if role == "optional":  # Other chunks or shards may have some.
                items.values.setdefault(REFERENCES, [[] for _ in range(items.size)])
            start += len(extractor.places)
            if columns:
                items.notes = items.notes._replace(fields=samples.listed())
            yield items


class _Spellings:
    """How each column of captions spells its lists. Its first chunk with any text decides.

    Attributes:
        of_strings: As `Notes.spelled`.
    """

    def __init__(self) -> None:
        self._known: dict[Path, Spelling] = {}
        self.of_strings: set[tuple[str, bool]] = set()

    def of(self, path: Path, values: Sequence[Any], side: str) -> Spelling:
        if path in self._known:
            return self._known[path]
        filled = filter(_may_hold_text, values)
        is_plain = isinstance(values, Column) and not values.any_starts("[{( \t\r\n")
        cells = list(islice(filled, 1 if is_plain else _CELLS_TO_JUDGE))
        strings = [cell for cell in cells if isinstance(cell, str)]
        in_cells = _are_lists(strings, side)
        # lmms-eval puts a spelled list inside a real one.
        lists = map(unspelled, cells) if in_cells else cells
        firsts = [one[0] for one in lists if isinstance(one, list) and one]
        spelling = Spelling(in_cells, _are_lists([t for t in firsts if isinstance(t, str)], side))
        if cells:
            self._known[path] = spelling
        if strings:
            self.of_strings.add((label(path), spelling.cells))
        if firsts:
            self.of_strings.add((label(path) + "[0]", spelling.entries))
        return spelling


def _may_hold_text(cell: Any) -> bool:
    return bool(cell) if isinstance(cell, str | list) else not is_blank(cell)


def _are_lists(texts: list[str], side: str) -> bool:
    return bool(texts) and sum(map(spells_a_list, texts)) >= _SHARE_OF_LISTS[side] * len(texts)


class _Extractor:
    """Reads a chunk. A column is checked whole, and only if it is not plain, value by value."""

    def __init__(
        self,
        raw: RawInput,
        chunk: Chunk,
        choice: Choice,
        options: ReadOptions,
        spellings: _Spellings,
    ) -> None:
        self.raw, self.choice, self.options, self.spellings = raw, choice, options, spellings
        self.places, self.faults = chunk.places, dict(chunk.faults)
        self.applied = set(choice.applied)
        self._field: Callable[[Any], Sequence[Any]] = cache(
            lambda field: chunk.column(field) if chunk.places else []
        )

    def items(self, several: bool, paired: bool, start: int) -> Items:
        """`start` counts the rows of the earlier chunks."""
        self._unnest_ids()
        splits = [split for one in self.choice.filters for split in self._keep_split(one)]
        flagged_ids = self._drop_flagged()
        size, chosen = len(self.places), self.choice.captions
        ids = self._ways()
        values = self._other_values()
        if self.options.on_error == "skip" and not (ids or paired):
            values[POSITION] = range(start, start + size)
        if chosen.candidate:
            values[CANDIDATES] = self._candidates(chosen.candidate, several)
        if chosen.references:
            values[REFERENCES] = self._references(chosen.references)
        items = Items(self.raw.name, size, ids, values)
        items.notes = self._notes(items)._replace(splits=tuple(splits), flagged_ids=flagged_ids)
        if self.raw.one_a_line:
            texts = values[REFERENCES if chosen.references else CANDIDATES]
            while items.padding < size and texts[-1 - items.padding] in ("", [""]):
                items.padding += 1
        return self._without_faults(items, paired) if self.faults else items

    def _select(self, rows: list[int], replaced: dict[Any, list[Any]]) -> None:
        """Go on with just these rows, for which the `replaced` fields have other values."""
        field = self._field
        self._field = cache(lambda f: replaced[f] if f in replaced else take(field(f), rows))
        self.faults = {new: self.faults[old] for new, old in enumerate(rows) if old in self.faults}
        self.places = take(self.places, rows)

    def _column(self, path: Path) -> Sequence[Any]:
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

    def _unnest_ids(self) -> None:
        """Where the id is inside the records of a list, each of those is a row."""
        for outer, *inner in chain(*self.choice.ids.ways.values()):
            if inner:
                nested = enumerate(self._field(outer))
                pairs = [(row, one) for row, value in nested for one in unnested(value, inner[:-1])]
                self._select([row for row, _ in pairs], {outer: [one for _, one in pairs]})

    def _keep_split(self, wanted: Filter) -> list[str]:
        """Keep the rows that pass, and the bad ones. Gives the splits that the rows have."""
        kept, splits, matching = set(self.faults), [], set()
        for path in wanted.fields:
            values = list(map(canonical, self._column(path)))
            distinct = list(dict.fromkeys(values))
            passing = {value for value in distinct if value.casefold() in wanted.values}
            kept.update(row for row, value in enumerate(values) if value in passing)
            splits += distinct[:12]
            if passing:
                matching.add(frozenset(wanted.values[value.casefold()] for value in passing))
        if len(matching) > 1:
            fields = examples(map(label, wanted.fields))
            raise InputError(
                f"{self.raw.name}: the splits that were asked for are values of different fields "
                f"({fields}). Give each as --split FIELD=VALUE."
            )
        self.applied.update(f"split={name}" for name in chain(*matching))
        self._select(sorted(kept), {})
        return splits

    def _drop_flagged(self) -> frozenset[str]:
        """Leave out the references that are flagged. Gives the ids of the rows that go."""
        flags = self.choice.flags
        if not flags:
            return frozenset()
        replaced = {}
        if len(flags[0]) == 1:
            gone = [any(map(is_true, row)) for row in zip(*map(self._column, flags), strict=True)]
        else:
            lists = list(map(entries, self._field(flags[0][0])))
            left = [[record for record in own if not _is_flagged(record)] for own in lists]
            gone = [bool(own) and not kept for own, kept in zip(lists, left, strict=True)]
            replaced[flags[0][0]] = [
                kept for kept, goes in zip(left, gone, strict=True) if not goes
            ]
        columns = chain(self._ways().values(), map(self._column, self.choice.ids.spare))
        rows = [row for row, goes in enumerate(gone) if goes]
        ids = frozenset(canonical(id_) for column in columns for id_ in take(column, rows))
        self._select([row for row, goes in enumerate(gone) if not goes], replaced)
        return ids

    def _ways(self) -> dict[str, Sequence[Any]]:
        ways = dict(self.choice.ids.ways)
        for name in list(ways)[1:]:  # Beside an id, a `clip` with gaps is CLIP's score.
            if names.plain(name) == "clip" and any(
                is_blank(value) or value == "" for value in self._column(ways[name][0])
            ):
                del ways[name]
        return {name: self._ids(paths) for name, paths in ways.items()}

    def _ids(self, paths: list[Path]) -> Sequence[Any]:
        columns = [(path, self._column(path)) for path in paths]
        parts = [tidy_column(own) or self._each(path, own, as_id, "") for path, own in columns]
        ids = parts[0]
        if len(parts) > 1:
            ids = ["_".join(map(str, row)) for row in zip(*parts, strict=True)]
        if self.options.id_pattern:
            pattern = re.compile(self.options.id_pattern)
            if any(pattern.search(str(id_)) for id_ in ids):
                self.applied.add("id_pattern")
            ids = [by_pattern(pattern, id_) for id_ in ids]
        return compact(ids)

    def _other_values(self) -> dict[str, Any]:
        choice = self.choice
        return {
            **{name: self._column(path) for name, path in choice.carried.items()},
            **{PARTITION + label(path): self._column(path) for path in choice.partitions},
            **{SPARE_ID + label(path): compact(self._column(path)) for path in choice.ids.spare},
            ORIGIN: [f"{self.raw.name}, {self.raw.unit}"] * len(self.places),
            PLACE: self.places,
        }

    def _candidates(self, path: Path, several: bool) -> Any:
        duplicates = self.options.duplicates
        values = compact(self._column(path))
        spelling = self.spellings.of(path, values, CANDIDATES)

        def read(value: Any) -> Any:
            found = captions(value, spelling)
            if not found or (len(found) > 1 and not several and duplicates == "error"):
                raise Fault(miscounted(found))
            return found if several else found[-1 if duplicates == "last" else 0]

        column: Any = values
        if any(spelling) or not _is_text(column) or column.extremes != (1, 1):
            column = compact(self._each(path, values, read, ""))
        return column.flat() if column.kind == "lists" and column.extremes == (1, 1) else column

    def _references(self, paths: list[Path]) -> Any:
        size, is_wide = len(self.places), len(paths) > 1
        columns = [self._reference_column(path, is_wide) for path in paths]
        lists = columns[0]
        if is_wide:
            lists = _without_gaps(side_by_side(columns, size, one=False))
        elif lists.kind != "lists":
            lists = lists.take(range(size), [1] * size)
        for row, found in enumerate(lists if not lists.extremes[0] else ()):
            if not found:
                self.faults.setdefault(row, " has no references. Give one, or remove the item.")
        return lists

    def _reference_column(self, path: Path, may_have_gaps: bool) -> Any:
        separator = self.options.reference_separator
        values = compact(self._column(path))
        spelling = self.spellings.of(path, values, REFERENCES)

        def read(value: Any) -> list[str]:
            found = [] if may_have_gaps and is_blank(value) else captions(value, spelling)
            if separator and any(separator in text for text in found):
                self.applied.add("reference_separator")
                return [part for text in found for part in _separated(text, separator)]
            return found

        if any(spelling) or separator or not _is_text(values):
            return compact(self._each(path, values, read, ""))
        return values

    def _notes(self, items: Items) -> Notes:
        both_sides, references = self.choice.both_sides, items.values.get(REFERENCES)
        return Notes(
            applied=frozenset(self.applied),
            lists_references=references is not None and references.extremes[1] > 1,
            spelled=frozenset(self.spellings.of_strings),
            naming=self.choice.captions.naming,
            id_doubt=self.choice.ids.doubt,
            both_sides=tuple(both_sides.paths) if both_sides else (),
            own_references=self._own_references(items),
            may_pair_in_order=self.raw.may_pair_in_order and list(items.ids) == ["key"],
        )

    def _own_references(self, items: Items) -> dict[str, list[str]]:
        """By candidate, the references beside the first few, which are not otherwise read."""
        both_sides = self.choice.both_sides
        if not both_sides or REFERENCES in items.values:
            return {}
        count = min(items.size, _ROWS_TO_COMPARE)
        columns = {path[0]: self._field(path[0])[:count] for path in both_sides.references}
        first = Chunk(list(columns), self.places[:count], columns.__getitem__)
        extractor = _Extractor(self.raw, first, self.choice, self.options, _Spellings())
        found: dict[str, list[str]] = {}
        lists = extractor._references(both_sides.references)
        for row, candidate in enumerate(items.values[CANDIDATES][:count]):
            if isinstance(candidate, str) and row not in extractor.faults:
                found.setdefault(candidate, []).extend(lists[row])
        return found

    def _without_faults(self, items: Items, paired: bool) -> Items:
        row = min(self.faults)
        id_ = items.main_ids[row] if items.ids else ""
        message = items.where(row) + ("" if id_ == "" else f" (id {show(id_)})") + self.faults[row]
        if self.options.on_error == "stop":
            raise InputError(message)
        items.notes = items.notes._replace(skipped=len(self.faults), first_skipped=message)
        if paired and not items.ids:
            items.holes = sorted(self.faults)
            return items
        items = items.take([row for row in range(items.size) if row not in self.faults])
        items.ids = {name: compact(column) for name, column in items.ids.items()}
        return items


def _is_text(values: Sequence[Any]) -> bool:
    return isinstance(values, Column) and values.kind != "numbers"


def _without_gaps(lists: Any) -> Any:
    """A wide table's references, less the words that stand for empty cells beside a sentence."""
    if max(Index(_GAPS).find(lists.flat()), default=-1) < 0:
        return lists
    gaps = set(_GAPS)
    return compact(
        [
            [text for text in own if text not in gaps] if any(map(is_sentence, own)) else own
            for own in lists
        ]
    )


def _is_flagged(record: Any) -> bool:
    return isinstance(record, dict) and any(is_true(record.get(flag)) for flag in names.FLAGS)


def _separated(text: str, separator: str) -> list[str]:
    """An empty reference between two separators counts, but one at either end closes the text."""
    parts = [part.strip() for part in text.split(separator)]
    filled = [place for place, part in enumerate(parts) if part]
    return parts[filled[0] : filled[-1] + 1] if filled else []
