"""Files whose rows each hold an item, read a batch at a time.

A row is taken to be an item, as it nearly always is. Afterwards, the few rows that share an id are
read again and judged, and their batches are corrected.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any

from capscore.batch import Batch
from capscore.errors import InputError, collecting
from capscore.readers import columns as sizes
from capscore.readers.files import File, find_files
from capscore.readers.ids import keys
from capscore.readers.inputs import check_applied, name_of, read_file
from capscore.readers.options import ReadOptions
from capscore.readers.pairing import distinct, repeated, to_batch
from capscore.readers.rows import POSITION, Rows, join
from capscore.readers.table import Side

_BATCH_BYTES = 1 << 24


@dataclass
class Shard:
    """One of the files that make the input called `name`.

    Attributes:
        changes: By row, the item among `items` that takes its place, or None if it is dropped.
        size: The number of its rows, once that is known.
    """

    file: File
    number: int
    name: str
    options: ReadOptions
    columns: Sequence[str]
    need_references: bool
    changes: dict[int, int | None] = field(default_factory=dict)
    items: Rows | None = None
    size: int | None = None
    _seen: list[Rows] = field(default_factory=list, init=False)

    def read(self, *, only_changed: bool = False) -> Iterator[Batch]:
        """Its batches."""
        self._seen, changed = [], sorted(self.changes)
        source = self.file.name if self.file.name != self.name else ""
        for number, (start, rows) in enumerate(self.runs()):
            hashes: dict[str, Any] = {field: keys(ids).hashes() for field, ids in rows.ids.items()}
            self._seen.append(replace(rows, ids=hashes, values={}))
            span = range(start, start + rows.size)
            if self.items and _within(changed, span):
                items = (self.changes.get(row, row - span.stop) for row in span)
                order = [rows.size + item for item in items if item is not None]
                rows = join([rows, self.items]).take(order)
            elif only_changed or not rows.size:
                continue
            batch = to_batch(rows, None, self.columns)
            ids = batch.ids if rows.ids or (POSITION in rows.values and not source) else span
            yield replace(batch, ids=ids, source=source, place=(self.number, number))

    def census(self) -> Rows:
        """After reading, what `settle` needs to know: little more than a hash of each id."""
        census, self._seen = join(self._seen), []
        return census

    def runs(self) -> Iterator[tuple[int, Rows]]:
        """The rows of each batch, after the number of the rows before them."""
        side: Side = "both" if self.need_references else "alone"
        start = 0
        for rows in _evened(read_file(self.file, side, self.options, self.columns)):
            yield start, rows
            start += rows.size
        if self.size not in (None, start):
            raise InputError(
                f"{self.file.name} changed while it was being read. Score it once it is complete."
            )


def _evened(parts: Iterable[Rows]) -> Iterator[Rows]:
    """Runs of any length, joined and cut to about a batch."""
    held: list[Rows] = []
    size = weight = 0
    for part in parts:
        if size > sizes.BATCH_ITEMS * 7 // 8 or weight >= _BATCH_BYTES:
            yield from _cut(join(held))
            held, size, weight = [], 0, 0
        held.append(part)
        size, weight = size + part.size, weight + sum(map(sizes.weight, part.values.values()))
    yield from _cut(join(held))


def _cut(rows: Rows) -> Iterator[Rows]:
    count = max(rows.size // sizes.BATCH_ITEMS, 1)
    for start, stop in pairwise(rows.size * part // count for part in range(count + 1)):
        yield rows.take(range(start, stop))
        rows.skipped = (0, "")


def _within(rows: list[int], span: range) -> list[int]:
    """Those of the ordered `rows` that are in `span`, counted from its start."""
    found = rows[bisect_left(rows, span.start) : bisect_left(rows, span.stop)]
    return [row - span.start for row in found]


def find_shards(
    source: Any, options: ReadOptions, *, columns: Sequence[str] = (), need_references: bool = True
) -> list[Shard]:
    """A shard for each file of a path, pattern, folder or URL, or of a list of those."""
    files = find_files(source)
    name = name_of(source, [file.name for file in files])
    return [Shard(file, n, name, options, columns, need_references) for n, file in enumerate(files)]


def settle(
    shards: Sequence[Shard], censuses: Sequence[Rows], map: Callable[..., Iterable[Any]] = map
) -> dict[int, Shard]:
    """By number, the shards that repeated ids change, corrected, which must be read again."""
    options = shards[0].options
    everything = join(censuses, shards[0].name)
    everything.report(options.split)
    check_applied(options, everything)
    for census in censuses:  # Or else a shard without the field would add all its rows.
        check_applied(options, census, among=["split"])
    indexes = [everything.index(field) for field in everything.ids]
    again = sorted({row for one in indexes if len(one) < everything.size for row in repeated(one)})
    spans = pairwise(accumulate((census.size for census in censuses), initial=0))
    doubtful = [
        (replace(shard, size=stop - start), own)
        for shard, (start, stop) in zip(shards, spans, strict=True)
        if (own := _within(again, range(start, stop)))
    ]
    if not doubtful:
        return {}
    picked = replace(join(map(_pick, doubtful), everything.name), whole=everything.whole)
    items = distinct(picked, options.duplicates, others=everything.size - picked.size)
    numbers = {row: item for item, row in enumerate(picked.index().groups()[0])}
    rows = iter(range(picked.size))
    for shard, own in doubtful:
        found = {row: numbers.get(next(rows)) for row in own}
        kept = [item for item in found.values() if item is not None]
        shard.items = items.take(kept)
        shard.changes = {row: None if n is None else n - kept[0] for row, n in found.items()}
    return {shard.number: shard for shard, _ in doubtful}


def _pick(task: tuple[Shard, list[int]]) -> Rows:
    shard, wanted = task
    with collecting():  # The first reading gave the warnings.
        runs = shard.runs()
        return join(rows.take(_within(wanted, range(at, at + rows.size))) for at, rows in runs)
