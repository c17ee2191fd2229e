"""Candidates and references, read and paired, as batches."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, filterfalse, islice, pairwise
from typing import Any

from capscore._native import Column
from capscore.batch import Batch
from capscore.errors import InputError, collecting, warn
from capscore.readers import columns as sizes
from capscore.readers.columns import Store, concat
from capscore.readers.ids import canonical
from capscore.readers.inputs import (
    OPTIONS,
    are_files,
    check_applied,
    narrowed,
    plain_candidates,
    read_side,
    without_repeating_index,
)
from capscore.readers.options import DEFAULTS, Candidates, ReadOptions, References
from capscore.readers.pairing import check_references, locate, to_batch
from capscore.readers.rows import REFERENCES, SHARD, Rows
from capscore.readers.shards import find_shards, settle
from capscore.readers.table import Side


@dataclass(slots=True)
class Stream:
    """Batches in the candidates' order, to be taken once.

    Attributes:
        single: Whether there will be just one.
        unused: The number of items that have references but no candidate.
    """

    batches: Iterable[Batch]
    single: bool = True
    unused: int = 0
    _unused_ids: Callable[[], Iterable[Any]] = tuple

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.batches)

    @property
    def unused_ids(self) -> list[Any]:
        """The first few of those items' ids."""
        return list(islice(self._unused_ids(), 4)) if self.unused else []


class ReferenceSet:
    """References by item: `captions[n]` is the list that belongs to `ids[n]`."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.name, self.ids = rows, rows.name, rows.main_ids
        self.other_ids, self.columns = rows.ids, dict(rows.values)
        self.captions: Sequence[Sequence[str]] = self.columns.pop(REFERENCES)
        check_references(self.captions, self.ids, self.name)

    @cached_property
    def positions(self) -> dict[Any, int]:
        """Each id's position, if an item has one id."""
        ids = self.ids if len(self.other_ids) == 1 else ()
        return dict(zip(ids, range(len(ids)), strict=True))


def read_items(
    candidates: Candidates,
    references: References | None,
    options: ReadOptions | None = None,
    *,
    columns: Sequence[str] = (),
    need_references: bool = True,
) -> Stream:
    """Read both sides and pair them. Without `references`, `candidates` holds both.

    `columns` are other fields to carry. Without `need_references`, candidates may come alone.
    """
    if not (options or columns) and (batch := _plain(candidates, references)):
        sides: Any = candidates, references
        others = partial(filterfalse, sides[0].__contains__, sides[1])
        return Stream([batch], True, len(sides[1]) - len(batch), others)
    options = options or DEFAULTS
    if not are_files(candidates, captions=True):
        return _whole(candidates, references, options, columns, need_references, None)
    if references is None and need_references:
        return _streamed(candidates, options, columns)
    return _whole(candidates, references, options, columns, need_references, Store())


def load_items(
    candidates: Candidates,
    references: References | None,
    options: ReadOptions | None = None,
    *,
    columns: Sequence[str] = (),
    need_references: bool = True,
) -> tuple[Batch, int]:
    """All the items of `read_items` at once, and the number of unused references."""
    if not (options or columns) and (batch := _plain(candidates, references)):
        return batch, len(references) - len(batch)  # type: ignore[arg-type]
    stream = _whole(candidates, references, options or DEFAULTS, columns, need_references, None)
    return next(iter(stream)), stream.unused


def _whole(
    candidates: Any,
    references: Any,
    options: ReadOptions,
    columns: Sequence[str],
    need_references: bool,
    store: Store | None,
) -> Stream:
    """Read all, and then pair. With a `store`, only the ids need to fit in memory."""
    if references is None:
        side: Side = "both" if need_references else "alone"
        check_applied(options, ours := read_side(candidates, side, options, columns, store=store))
        return _cut(ours, None, columns, store)
    if hasattr(candidates, "iloc"):
        candidates, references = without_repeating_index(candidates, references)
    ours = read_side(candidates, "candidates", options, columns, store=store)
    known = getattr(references, "imgToAnns", references)  # pycocotools' COCO
    by_key = len(ours.ids) == 1 and not any(getattr(options, option) for option in OPTIONS)
    by_key &= isinstance(known, Mapping) and all(name in ours.values for name in columns)
    some = narrowed(known, ours.main_ids) if by_key and len(known) > 8 * ours.size else None
    theirs = _read_references(some or references, options, columns, store, ours.size - ours.padding)
    check_applied(options, ours, theirs)
    ours, positions = _pair(ours, theirs, options, repeats=False)
    stream = _cut(ours, theirs.take(positions), columns, store)
    all_ids = known if some else theirs.main_ids
    stream.unused = len(all_ids) - ours.size
    stream._unused_ids = _others(all_ids, theirs.main_ids, sizes.compact(positions))
    return stream


def _plain(candidates: Any, references: Any) -> Batch | None:
    """The commonest calls, on lists or dicts of strings, at the least cost; None for any other."""
    if type(candidates) is not type(references) or not (found := plain_candidates(candidates)):
        return None
    ids, captions = found
    lists = references if isinstance(ids, range) else list(map(references.get, ids))
    if len(ids) != len(lists) or set(map(type, lists)) != {list}:
        return None
    return Batch(ids, captions, lists) if lists[0] and type(lists[0][0]) is str else None


def _others(every: Iterable[Any], ids: Sequence[Any], used: Sequence[int]) -> Callable[[], Any]:
    def find() -> Iterator[Any]:
        taken = set(used)
        if every is ids:
            return (id_ for row, id_ in enumerate(ids) if row not in taken)
        matched = set(map(canonical, ids))
        return (id_ for id_ in every if canonical(id_) not in matched)

    return find


def _read_references(
    given: Any, options: ReadOptions, columns: Sequence[str], store: Store | None, count: int | None
) -> Rows:
    if isinstance(given, ReferenceSet):
        return given.rows
    return read_side(given, "references", options, columns, store=store, count=count)


def _pair(ours: Rows, theirs: Rows, options: ReadOptions, repeats: bool) -> tuple[Rows, Any]:
    """The candidates that are scored, and the position of each one's references."""
    skip = options.on_error == "skip"
    positions = locate(ours, theirs, repeats=repeats, skip=skip)
    if skip:
        bad, lacking = set(ours.holes), {-1, *theirs.holes}
        kept = [row for row, at in enumerate(positions) if row not in bad and at not in lacking]
        if len(kept) < len(positions):
            ours.ids = ours.ids or {"": range(ours.size)}
            return ours.take(kept), sizes.take(positions, kept)
    return (ours.take(range(len(positions))) if ours.padding else ours), positions


def _cut(ours: Rows, theirs: Rows | None, columns: Sequence[str], store: Store | None) -> Stream:
    if not ours.size:
        raise InputError(f"{ours.name}: there are no captions in it. Give at least one item.")
    if store is None:
        return Stream([to_batch(ours, theirs, columns)])

    def batch(place: tuple[int, int], cut: slice) -> Batch:
        found = to_batch(ours[cut], theirs and theirs[cut], columns)
        return replace(found, ids=ours.main_ids[cut], place=place)

    cuts: dict[tuple[int, int], slice] = {}
    stop = 0
    for shard, size in Counter(ours.values.pop(SHARD, {0: ours.size})).items():
        starts = range(stop, stop := stop + size, sizes.BATCH_ITEMS)
        cuts |= {(shard, n): slice(*ends) for n, ends in enumerate(pairwise([*starts, stop]))}
    return Stream((batch(*cut) for cut in cuts.items()), len(cuts) == 1)


def _streamed(source: Any, options: ReadOptions, columns: Sequence[str]) -> Stream:
    """Files whose rows hold both sides, of which each batch is given as soon as it is read."""
    shards = find_shards(source, options, columns=columns)

    def corrections() -> Iterator[Batch]:
        for shard in settle(shards, [shard.census() for shard in shards]).values():
            yield from shard.read(only_changed=True)

    batches = chain.from_iterable(shard.read() for shard in shards)
    with collecting() as messages:
        first = list(islice(batches, 2))
    piped = any(shard.file.piped for shard in shards)
    if len(first) > 1 and not piped and 2 * len(set(first[0].ids)) <= len(first[0]):
        return _whole(source, None, options, columns, True, Store())  # An item takes several rows.
    for message in messages:
        warn(message)
    if len(first) < 2:
        return Stream([*first, *corrections()][-1:])
    every = chain(first, batches, corrections())
    return Stream(every if piped else _ahead(every), False)  # A wait on a pipe cannot be ended.


def _ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """The same batches, each read by another thread while the one before is in use."""
    from concurrent.futures import ThreadPoolExecutor

    def read() -> tuple[Batch | None, list[str]]:
        with collecting() as messages:
            return next(batches, None), messages

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(read)
        while True:
            batch, messages = coming.result()
            for message in messages:
                warn(message)
            if batch is None:
                return
            coming = reader.submit(read)
            yield batch


def join_ids(parts: Sequence[Sequence[Any]]) -> Sequence[Any]:
    """The ids of batches, in one sequence. Items that have none are numbered throughout."""
    if all(isinstance(part, range) for part in parts):
        return range(sum(map(len, parts)))
    joined = concat([part for part in parts if len(part)])
    return joined if isinstance(joined, Column) else tuple(joined)


def load_references(
    references: References,
    options: ReadOptions | None = None,
    *,
    columns: Sequence[str] = (),
    alone: bool = False,
) -> ReferenceSet:
    """Read references, to be matched with any number of sets of candidates, unless `alone`."""
    return ReferenceSet(_references(references, options or DEFAULTS, columns, alone, None))


def read_references(references: References, options: ReadOptions | None = None) -> Iterator[Batch]:
    """The items' ids and references, some at a time."""
    rows = _references(references, options or DEFAULTS, (), True, Store())
    for start in range(0, rows.size, sizes.BATCH_ITEMS):
        cut = slice(start, start + sizes.BATCH_ITEMS)
        yield Batch(rows.main_ids[cut], (), ReferenceSet(rows[cut]).captions)


def _references(
    given: Any, options: ReadOptions, columns: Sequence[str], alone: bool, store: Store | None
) -> Rows:
    rows = _read_references(given, options, columns, store, None)
    if rows.holes:
        raise InputError(f"{rows.name} has no ids, so no row can be skipped. {rows.skipped[1]}")
    own = ("reference_field", "split", "reference_separator", "reference_groups")
    check_applied(options, rows, among=OPTIONS if alone else own)
    return rows


def match_candidates(
    candidates: Candidates,
    reference_set: ReferenceSet,
    options: ReadOptions | None = None,
    repeats: bool = False,
    *,
    columns: Sequence[str] = (),
    among: list[Rows] | None = None,
    every_row: bool = False,
) -> tuple[Batch, Sequence[int]]:
    """The items, and where in `reference_set` each one's references are.

    With `repeats`, an id may have several candidates, each of which becomes an item. Several
    systems are gathered in `among`, for `check_applied`: an option need apply to only one.
    """
    options, theirs = options or DEFAULTS, reference_set.rows
    if options is DEFAULTS and not columns and (found := plain_candidates(candidates)):
        ids, captions = found
        at: Any = ids if isinstance(ids, range) else list(map(reference_set.positions.get, ids))
        if (ids == reference_set.ids) if at is ids else (None not in at):
            return Batch(ids, captions, sizes.take(reference_set.captions, at)), at
    ours = read_side(
        candidates, "candidates", options, columns, repeats=repeats, every_row=every_row
    )
    if among is None:
        check_applied(options, ours, theirs)
    else:
        among += [ours, theirs]
    ours, positions = _pair(ours, theirs, options, repeats)
    return to_batch(ours, theirs.take(positions), columns), positions
