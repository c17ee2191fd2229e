"""Candidates and references, read and paired, as batches."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from capscore.batch import Batch
from capscore.errors import InputError, warn
from capscore.readers import items, memory
from capscore.readers.ids import canonical, examples, show
from capscore.readers.options import DEFAULTS, Candidates, Duplicates, ReadOptions, References
from capscore.readers.sources import ReferenceSet

BATCH_ITEMS = 16_384


class Stream:
    """Batches in the candidates' order, to be taken once.

    Attributes:
        single: Whether there will be just one.
        unused: Afterwards, the number of items with references but no candidate.
    """

    def __init__(self, batches: list[Batch], unused: int) -> None:
        self._batches, self.single, self.unused = batches, len(batches) == 1, unused

    def __iter__(self) -> Iterator[Batch]:
        return iter(self._batches)


def read_items(
    candidates: Candidates,
    references: References | None,
    options: ReadOptions | None = None,
    *,
    columns: Sequence[str] = (),
    need_references: bool = True,
) -> Stream:
    """Read both sides and pair them. Without `references`, `candidates` holds both."""
    batch, unused = load_items(
        candidates, references, options, columns=columns, need_references=need_references
    )
    if not isinstance(candidates, str | os.PathLike):
        return Stream([batch], unused)
    cuts = [slice(start, start + BATCH_ITEMS) for start in range(0, len(batch), BATCH_ITEMS)]
    batches = [
        Batch(
            batch.ids[cut],
            batch.candidates[cut],
            batch.references[cut],
            {name: column[cut] for name, column in batch.columns.items()},
            place=(0, number),
        )
        for number, cut in enumerate(cuts)
    ]
    return Stream(batches, unused)


def load_items(
    candidates: Candidates,
    references: References | None,
    options: ReadOptions | None = None,
    *,
    columns: Sequence[str] = (),
    need_references: bool = True,
) -> tuple[Batch, int]:
    """All the items of `read_items` at once, and the number of unused references."""
    options = options or DEFAULTS
    if references is None and not need_references:
        ours = memory.read_candidates(candidates, options, repeats=False)
        batch, unused = Batch(ours.ids, ours.captions, [()] * len(ours.ids)), 0
    elif references is None and isinstance(candidates, str) and len(_paths(candidates)) > 1:
        batch, unused = _of_shards(_paths(candidates), options), 0
    else:
        found = items.load_items(candidates, references, options)
        batch, unused = Batch(found.ids, found.candidates, found.references), found.unused
    if columns:
        batch = replace(batch, columns=_columns(candidates, options, columns, batch.ids))
    return batch, unused


def match_candidates(
    candidates: Candidates,
    reference_set: ReferenceSet,
    options: ReadOptions | None = None,
    repeats: bool = False,
    *,
    columns: Sequence[str] = (),
) -> tuple[Batch, Sequence[int]]:
    """The items, and where in `reference_set` each one's references are."""
    ids, captions, positions = items.match_candidates(candidates, reference_set, options, repeats)
    references = [reference_set.captions[position] for position in positions]
    extra = _columns(candidates, options or DEFAULTS, columns, ids) if columns else {}
    return Batch(ids, captions, references, extra), positions


def read_references(
    references: References, options: ReadOptions | None = None
) -> Iterator[Sequence[Sequence[str]]]:
    """The items' references, some at a time."""
    found = items.load_references(references, options)
    items.check_applied(options or DEFAULTS, found)
    for start in range(0, len(found.ids), BATCH_ITEMS):
        yield found.captions[start : start + BATCH_ITEMS]


def drop_repeats(
    ids: Sequence[Any], same: Callable[[int, int], bool], duplicates: Duplicates
) -> list[int]:
    """For each id, in the order of first appearance, the position of the item that is kept."""
    kept: dict[str, int] = {}
    identical = []
    for position, id_ in enumerate(ids):
        earlier = kept.setdefault(key := canonical(id_), position)
        if earlier == position:
            continue
        if same(earlier, position):
            identical.append(id_)
        elif duplicates == "last":
            kept[key] = position
        elif duplicates == "error":
            raise InputError(
                f"item {show(id_)} was given twice, with different captions. Give each id once, "
                "or keep one with --duplicates first or --duplicates last."
            )
    if identical:
        warn(
            f"dropped {len(identical):,} identical repeated items (ids {examples(identical)}), "
            "such as distributed samplers add. Each item counts once."
        )
    return list(kept.values())


@dataclass
class Shard:
    """One file of items that hold both sides."""

    path: str
    number: int
    options: ReadOptions
    columns: Sequence[str] = ()
    need_references: bool = True
    corrected: Batch | None = None
    _ids: Sequence[str] = ()

    def read(self) -> Iterator[Batch]:
        """Its batches."""
        batch = self.corrected
        if batch is None:
            batch, _ = load_items(
                self.path,
                None,
                self.options,
                columns=self.columns,
                need_references=self.need_references,
            )
        self._ids = () if isinstance(batch.ids, range) else list(map(canonical, batch.ids))
        yield replace(batch, source=self.path, place=(self.number, 0))

    def census(self) -> Sequence[str]:
        """After reading, what `settle` needs to know of its ids."""
        return self._ids


def find_shards(
    source: Any, options: ReadOptions, *, columns: Sequence[str] = (), need_references: bool = True
) -> list[Shard]:
    """The files that `source` names."""
    paths = _paths(os.fspath(source))
    return [Shard(path, n, options, columns, need_references) for n, path in enumerate(paths)]


def settle(
    shards: Sequence[Shard], censuses: Sequence[Any], map: Callable[..., Iterable[Any]] = map
) -> dict[int, Shard]:
    """By number, the shards that repeated ids change, which must be read again."""
    if len(set(chain.from_iterable(censuses))) == sum(len(census) for census in censuses):
        return {}
    whole = _of_shards([shard.path for shard in shards], shards[0].options)
    left = {canonical(id_): row for row, id_ in enumerate(whole.ids)}
    again = {}
    for shard, census in zip(shards, censuses, strict=True):
        rows = [left.pop(id_) for id_ in census if id_ in left]
        kept = ([one[row] for row in rows] for one in (whole.ids, whole.candidates))
        batch = Batch(next(kept), next(kept), [whole.references[row] for row in rows])
        again[shard.number] = replace(shard, corrected=batch)
    return again


def _paths(name: str) -> list[str]:
    if os.path.lexists(name) or not set(name) & set("*?["):
        return [name]
    from glob import glob

    if not (found := sorted(filter(os.path.isfile, glob(name, recursive=True)))):
        raise InputError(f"no file matches {name[:300]}. Check the pattern and the folder.")
    return found


def _of_shards(paths: list[str], options: ReadOptions) -> Batch:
    from capscore.readers.assembly import both_of
    from capscore.readers.rows import read_rows

    parts = chain.from_iterable(read_rows(path, "both", options) for path in paths)
    ours, theirs = both_of(parts, options)
    return Batch(ours.ids, ours.captions, theirs.captions)


def _columns(
    given: Any, options: ReadOptions, names: Sequence[str], ids: Sequence[Any]
) -> dict[str, Sequence[Any]]:
    from capscore.readers.rows import _table

    sources = _paths(given) if isinstance(given, str) else [given]
    tables = (_table(one, "the records", "both", options) for one in sources)
    records = [record for table in tables for chunk in table.chunks for record in chunk.records]
    for name in names:
        if len(records) != len(ids) or name not in records[0]:
            raise InputError(f"there is no field {name!r}; there are {examples(records[0], 12)}.")
    return {name: [record.get(name) for record in records] for name in names}
