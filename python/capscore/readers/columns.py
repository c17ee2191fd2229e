"""Taking and joining columns, which may be lists, native or on disk."""

import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any

from capscore._native import Column
from capscore._spool import Held, Spool

# Each batch has its own vocabulary to tokenize and look up, which larger ones share out better.
BATCH_ITEMS = 16_384
_PASS_BYTES = 1 << 26
_MOST_PASSES = 16


def compact(values: Sequence[Any]) -> Sequence[Any]:
    """The values as a native column, if they are all whole numbers or all text."""
    column = Column.of(values) if isinstance(values, list) else None
    return values if column is None else column


def take(column: Any, rows: Sequence[int], counts: Sequence[int] | None = None) -> Any:
    """Some rows or, with `counts`, one list of the captions of each run of that many of them."""
    if counts is None and isinstance(rows, range) and rows == range(len(column)):
        return column
    if isinstance(column, Column | Stored):
        return column.take(rows, counts)
    return list(map(column.__getitem__, rows))


def concat(parts: Sequence[Any]) -> Any:
    """The rows of all the parts."""
    if len(parts) == 1:
        return parts[0]
    stored = [part for part in parts if isinstance(part, Stored)]
    if stored:
        return Stored(stored[0].store, chain.from_iterable(map(_pieces, parts)))
    joined = Column.concat(parts) if all(isinstance(part, Column) for part in parts) else None
    return list(chain.from_iterable(parts)) if joined is None else joined


def side_by_side(columns: Sequence[Any], size: int, *, one: bool) -> Any:
    """Each row's captions in all the columns, but for empty ones. With `one`, at least one."""
    starts = [0, *accumulate(map(len, columns[:-1]))]
    rows = compact([start + row for row in range(size) for start in starts])
    merged = take(concat(columns), rows, [len(columns)] * size)
    if isinstance(merged, Stored):
        return concat([merged.store.keep(load().filled(one)) for *_, load in merged.pieces])
    return merged.filled(one)


def weight(column: Sequence[Any]) -> int:
    """About how many bytes a column holds."""
    return 8 * len(column) + (column.text_bytes if isinstance(column, Column) else 0)


# A number of rows, their weight, and how to get them.
_Piece = tuple[int, int, Callable[[], Any]]


def _pieces(column: Any) -> list[_Piece]:
    if isinstance(column, Stored):
        return column.pieces
    return [(len(column), weight(column), lambda: column)]


class Store:
    """Holds the first columns that it is given, and puts the rest on disk while it lives."""

    def __init__(self) -> None:
        self._spool = Spool()
        weakref.finalize(self, self._spool.__exit__)

    def keep(self, column: Sequence[Any], size: int = 0) -> Sequence[Any]:
        size = size or weight(column)
        kept = self._spool.keep(column, size)
        return column if isinstance(kept, Held) else Stored(self, [(len(column), size, kept.get)])


class Stored(Sequence[Any]):
    """A column in pieces, of which few are in memory at a time."""

    def __init__(self, store: Store, pieces: Iterable[_Piece]) -> None:
        self.store, self.pieces = store, list(pieces)
        self._starts = [0, *accumulate(size for size, *_ in self.pieces)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(load() for *_, load in self.pieces)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return self[key : key + 1][0]
        start, stop, _ = key.indices(len(self))
        first, last = (bisect_right(self._starts, row) - 1 for row in (start, stop - 1))
        spans = zip(self._starts[first : last + 1], self.pieces[first:], strict=False)
        return concat([load()[max(start - at, 0) : stop - at] for at, (*_, load) in spans])

    def take(self, rows: Sequence[int], counts: Sequence[int] | None) -> Any:
        """As `take`, in a few passes over the pieces, each for a part of the result."""
        import numpy as np

        wanted = np.fromiter(rows, np.int64, len(rows))
        ends = np.arange(len(rows) + 1) if counts is None else np.cumsum([0, *counts])
        passes = min(sum(size for _, size, _ in self.pieces) // _PASS_BYTES + 1, _MOST_PASSES)
        size, done = len(ends) - 1, []
        step = BATCH_ITEMS * (size // (passes * BATCH_ITEMS) + 1)
        for start in range(0, size, step):
            stop = min(start + step, size)
            needed, places = np.unique(wanted[ends[start] : ends[stop]], return_inverse=True)
            shares = np.split(needed, np.searchsorted(needed, self._starts[1:-1]))
            pieces = zip(self._starts, shares, self.pieces, strict=False)
            held = concat([take(p[2](), (own - at).tolist()) for at, own, p in pieces if len(own)])
            for low in range(start, stop, BATCH_ITEMS):
                high = min(low + BATCH_ITEMS, stop)
                some = places[ends[low] - ends[start] : ends[high] - ends[start]].tolist()
                done.append(self.store.keep(take(held, some, counts and counts[low:high])))
        return concat(done)
