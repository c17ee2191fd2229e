"""Files whose rows each hold a candidate and its references, as chunks.

A row is taken to be an item, as it nearly always is. Afterwards, the few rows that share an id are
read again and judged by the readers' own rules, and their chunks are corrected.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from capscore.errors import InputError
from capscore.readers import Items, ReadOptions, ReferenceSet
from capscore.readers.assembly import both_of, listed, only_candidate, within_limit
from capscore.readers.ids import canonical
from capscore.readers.items import check_applied
from capscore.readers.rows import Rows, read_rows
from capscore.streaming.pieces import Chunk

# Each chunk has its own vocabulary to tokenize and look up, which larger chunks share out better.
CHUNK_ITEMS = 16_384
_MOST_READS = 8

# By a row's number among its file's rows: the item that it becomes, or None if it is dropped.
Corrections = Mapping[int, tuple[str, Sequence[str]] | None]


def read(path: str, options: ReadOptions) -> Iterator[tuple[int, Rows]]:
    """The rows of each chunk of a file, after the number of the rows before them."""
    first = 0
    for rows in _enlarged(read_rows(path, "both", options)):
        yield first, rows
        first += len(rows.places)


def _enlarged(parts: Iterable[Rows]) -> Iterator[Rows]:
    """The readers' runs of rows, joined or cut to chunks."""
    pending: list[Rows] = []
    for rows in parts:
        for start in range(0, len(rows.places), CHUNK_ITEMS):
            more = len(rows.places[start : start + CHUNK_ITEMS])
            held = sum(len(part.places) for part in pending)
            if len(pending) == _MOST_READS or held + more > CHUNK_ITEMS:
                yield _joined(pending)
                pending = []
            whole = more == len(rows.places)
            pending.append(rows if whole else taken(rows, range(start, start + more)))
    if pending:
        yield _joined(pending)


def _joined(parts: Sequence[Rows]) -> Rows:
    def flat(columns: Iterable[Iterable[Any]]) -> list[Any]:
        return list(chain.from_iterable(columns))

    def stacked(tables: Iterable[list[list[Any]]]) -> list[list[Any]]:
        return list(map(flat, zip(*tables, strict=True)))

    return parts[0]._replace(
        table=parts[0].table._replace(chunks=()),  # Without the open file, the rows pickle.
        places=flat(part.places for part in parts),
        ids=stacked(part.ids for part in parts),
        candidates=flat(part.candidates for part in parts),
        references=flat(part.references for part in parts),
        partitions=stacked(part.partitions for part in parts),
    )


def taken(rows: Rows, wanted: Sequence[int]) -> Rows:
    """Some of the rows."""

    def some(column: Sequence[Any]) -> list[Any]:
        return [column[row] for row in wanted]

    return rows._replace(
        places=some(rows.places),
        ids=list(map(some, rows.ids)),
        candidates=some(rows.candidates),
        references=some(rows.references),
        partitions=list(map(some, rows.partitions)),
    )


def one_candidate_each(rows: Rows, options: ReadOptions) -> list[str]:
    if list not in set(map(type, rows.candidates)):
        return rows.candidates
    return [only_candidate(rows, row, options) for row in range(len(rows.candidates))]


def to_chunk(
    rows: Rows, first: int, options: ReadOptions, corrections: Corrections, *, sharded: bool
) -> Chunk:
    """The items of some rows, of which the first has the number `first` among its file's."""
    name = rows.table.name
    ids = rows.ids[0] if rows.ids else range(first, first + len(rows.places))
    candidates, references = one_candidate_each(rows, options), rows.references
    if str in set(map(type, references)):
        references = list(map(listed, references))
    checked = within_limit(ReferenceSet(name, ids, references))
    checked.options_used = rows.layout.options_used
    check_applied(options, checked)
    if corrections:
        given = enumerate(zip(candidates, references, strict=True), first)
        items = [corrections.get(row, item) for row, item in given]
        ids = [id_ for id_, item in zip(ids, items, strict=True) if item]
        candidates = [item[0] for item in items if item]
        references = [item[1] for item in items if item]
    return Chunk(ids, candidates, references, name if sharded else "")


class Census(NamedTuple):
    """What `Repeats` needs to know of some rows.

    Attributes:
        name: Their file's.
        ids: As in `Rows`.
        size: The number of rows.
        several: A row that lists more than one reference, if any does.
    """

    name: str
    ids: list[list[Any]]
    size: int
    several: int | None


def census(rows: Rows) -> Census:
    several = (row for row, given in enumerate(rows.references) if len(listed(given)) > 1)
    return Census(rows.table.name, rows.ids, len(rows.places), next(several, None))


class Repeats:
    """Finds the rows that share an id, holding eight bytes for each."""

    def __init__(self) -> None:
        self.rows = 0
        self._first: tuple[str, int] | None = None
        self._hashes: list[NDArray[np.int64]] = []
        self._several: int | None = None

    def add(self, part: Census) -> None:
        name, fields = self._first = self._first or (part.name, len(part.ids))
        if len(part.ids) != fields:
            raise InputError(
                f"{name} and {part.name} do not have the same id fields. Give all the shards one "
                "layout, or choose the id with --id-field."
            )
        # Ids from files are tidy already, so `str` is `canonical`, and five times as fast.
        hashes = [list(map(hash, map(str, column))) for column in part.ids]
        self._hashes.append(np.array(hashes, np.int64).reshape(fields, part.size))
        if self._several is None and part.several is not None:
            self._several = self.rows + part.several
        self.rows += part.size

    def doubtful(self) -> NDArray[np.intp]:
        """The numbers of the rows that the readers must judge, in order."""
        repeated, distinct = np.zeros(self.rows, bool), set()
        hashes, self._hashes = np.concatenate(self._hashes, axis=1), []
        for column in hashes:
            ordered = np.sort(column)
            again = ordered[1:][ordered[1:] == ordered[:-1]]
            distinct.add(len(again))
            if len(again):
                repeated |= np.isin(column, again)
        if len(distinct) > 1:
            # The id fields disagree, and the error says how many items each would make.
            repeated[:] = True
        elif repeated.any():
            # These two tell the readers whether a row is a whole item or one of its references.
            repeated[[0, self._several or 0]] = True
        return np.flatnonzero(repeated)


def among(rows: NDArray[np.intp], start: int, size: int) -> list[int]:
    """Those of the ordered `rows` that are in a run of `size` from `start`, counted from there."""
    low, high = np.searchsorted(rows, [start, start + size])
    found: list[int] = (rows[low:high] - start).tolist()
    return found


def judge(name: str, parts: Sequence[Rows], options: ReadOptions) -> Items:
    """The items that the readers make of these rows, which may come from several shards."""
    if any(part.table.name != parts[0].table.name for part in parts):
        parts = [
            part._replace(
                table=part.table._replace(name=name),
                places=[f"{place} of {part.table.name}" for place in part.places],  # type: ignore[misc]
            )
            for part in parts
        ]
    candidates, references = both_of([_joined(parts)], options)
    check_applied(options, candidates, references)
    return Items(candidates.ids, candidates.captions, references.captions)


def corrections_for(
    name: str, numbers: Sequence[int], parts: Sequence[Rows], options: ReadOptions
) -> Corrections:
    """What must change in the rows of these `numbers`. An item stands where its id first does."""
    items = judge(name, parts, options)
    settled = {
        canonical(id_): (candidate, references)
        for id_, candidate, references in zip(
            items.ids, items.candidates, items.references, strict=True
        )
    }
    rows = _joined(parts)
    corrections = {}
    for number, id_, candidate, references in zip(
        numbers, rows.ids[0], rows.candidates, rows.references, strict=True
    ):
        item = settled.pop(canonical(id_), None)
        if item != (candidate, listed(references)):
            corrections[number] = item
    return corrections


def within(corrections: Corrections, start: int, size: int, first: int = 0) -> Corrections:
    """The corrections of a run of `size` rows from `start`, renumbered from `first`."""
    rows = range(start, start + size)
    few = corrections if len(corrections) < size else rows
    return {
        row - start + first: corrections[row] for row in few if row in rows and row in corrections
    }


def expect_rows(name: str, found: int, before: int) -> None:
    """Refuse a file that has another number of rows than when it was first read."""
    if found != before:
        raise InputError(f"{name} changed while it was being read. Score it once it is complete.")
