"""Files whose rows each hold an item, read a batch at a time.

A row is taken to be an item, as it nearly always is. Afterwards, the few rows that share an id are
read again and judged, and their batches are corrected.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from capscore.batch import Batch
from capscore.errors import InputError, collecting
from capscore.readers import columns as sizes
from capscore.readers.batches import to_batch
from capscore.readers.chunks import ROLE_BY_NEED, NeedReferences
from capscore.readers.files import File, find_files
from capscore.readers.ids import comparable
from capscore.readers.inputs import (
    Request,
    check_applied,
    check_shards_agree,
    check_usable,
    name_of,
    read_file,
)
from capscore.readers.items import POSITION, Items, join
from capscore.readers.options import ReadOptions
from capscore.readers.repeats import one_for_each_id, repeated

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
    request: Request
    changes: dict[int, int | None] = field(default_factory=dict)
    items: Items | None = None
    size: int | None = None
    _seen: list[Items] = field(default_factory=list, init=False)

    def read(self, *, only_changed: bool = False) -> Iterator[Batch]:
        """Its batches."""
        self._seen, changed = [], sorted(self.changes)
        columns = self.request.columns
        source = self.file.name if self.file.name != self.name else ""
        for number, (start, rows) in enumerate(self.runs()):
            hashes: dict[str, Any] = {
                field: comparable(ids).hashes() for field, ids in rows.ids.items()
            }
            self._seen.append(replace(rows, ids=hashes, values={}))
            span = range(start, start + rows.size)
            if self.items and _within(changed, span):
                rows = self._corrected(rows, self.items, start)
            elif only_changed or not rows.size:
                continue
            if not all(name in rows.values for name in columns):
                late = self._late_columns
                rows.values = {name: [None] * rows.size for name in late} | rows.values
            batch = to_batch(rows, None, columns)
            ids = batch.ids if rows.ids or (POSITION in rows.values and not source) else span
            yield replace(batch, ids=ids, source=source, place=(self.number, number))

    def _corrected(self, rows: Items, items: Items, start: int) -> Items:
        order = []
        for row in range(rows.size):
            if start + row not in self.changes:
                order.append(row)
                continue
            item = self.changes[start + row]
            if item is not None:
                order.append(rows.size + item)
        return join([rows, items]).take(order)

    @cached_property
    def _late_columns(self) -> list[str]:
        """The fields that were asked for and that some row has, if the first batch lacks one."""
        found: set[str] = set()
        for _, rows in () if self.file.piped else self.runs():
            found.update(rows.values)
            if found.issuperset(self.request.columns):
                break
        return [name for name in self.request.columns if name in found]

    def census(self) -> Items:
        """After reading, what `settle` needs to know: little more than a hash of each id."""
        census, self._seen = join(self._seen), []
        return census

    def runs(self) -> Iterator[tuple[int, Items]]:
        """The rows of each batch, after the number of the rows before them."""
        start = 0
        for rows in _evened(read_file(self.file, self.request)):
            yield start, rows
            start += rows.size
        if self.size not in (None, start):
            raise InputError(
                f"{self.file.name} changed while it was being read. Score it once it is complete."
            )


def _evened(parts: Iterable[Items]) -> Iterator[Items]:
    """Runs of any length, joined and cut to about a batch."""
    held: list[Items] = []
    size = weight = 0
    for part in parts:
        if size > sizes.BATCH_ITEMS * 7 // 8 or weight >= _BATCH_BYTES:
            yield from _cut(join(held))
            held, size, weight = [], 0, 0
        held.append(part)
        size, weight = size + part.size, weight + sum(map(sizes.weight, part.values.values()))
    yield from _cut(join(held))


def _cut(rows: Items) -> Iterator[Items]:
    count = max(rows.size // sizes.BATCH_ITEMS, 1)
    for start, stop in pairwise(rows.size * part // count for part in range(count + 1)):
        yield rows.take(range(start, stop))
        rows.notes = rows.notes._replace(skipped=0)


def _within(rows: list[int], span: range) -> list[int]:
    """Those of the ordered `rows` that are in `span`, counted from its start."""
    found = rows[bisect_left(rows, span.start) : bisect_left(rows, span.stop)]
    return [row - span.start for row in found]


def find_shards(
    source: Any,
    options: ReadOptions,
    *,
    columns: Sequence[str] = (),
    need_references: NeedReferences = True,
) -> list[Shard]:
    """A shard for each file of a path, pattern, folder or URL, or of a list of those."""
    files = find_files(source)
    name = name_of(source, [file.name for file in files])
    request = Request(ROLE_BY_NEED[need_references], options, columns)
    return [Shard(file, number, name, request) for number, file in enumerate(files)]


def settle(
    shards: Sequence[Shard], censuses: Sequence[Items], map: Callable[..., Iterable[Any]] = map
) -> dict[int, Shard]:
    """By number, the shards that repeated ids change, corrected, which must be read again."""
    options = shards[0].request.options
    everything = join(censuses, shards[0].name)
    check_shards_agree(censuses, options)
    check_usable(everything, options)
    check_applied(options, everything)
    indexes = [everything.index(field) for field in everything.ids]
    again = sorted({row for one in indexes if len(one) < everything.size for row in repeated(one)})
    spans = pairwise(accumulate((census.size for census in censuses), initial=0))
    doubtful = []
    for shard, (start, stop) in zip(shards, spans, strict=True):
        own = _within(again, range(start, stop))
        if own:
            doubtful.append((replace(shard, size=stop - start), own))
    if not doubtful:
        return {}
    picked = replace(join(map(_pick, doubtful), everything.name), notes=everything.notes)
    items = one_for_each_id(picked, options.duplicates, everything.size - picked.size)
    numbers = {row: item for item, row in enumerate(picked.index().groups()[0])}
    rows = iter(range(picked.size))
    for shard, own in doubtful:
        found = {row: numbers.get(next(rows)) for row in own}
        kept = [item for item in found.values() if item is not None]
        shard.items = items.take(kept)
        shard.changes = {row: None if n is None else n - kept[0] for row, n in found.items()}
    return {shard.number: shard for shard, _ in doubtful}


def _pick(task: tuple[Shard, list[int]]) -> Items:
    shard, wanted = task
    with collecting():  # The first reading gave the warnings.
        runs = shard.runs()
        return join(rows.take(_within(wanted, range(at, at + rows.size))) for at, rows in runs)
