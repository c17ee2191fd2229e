"""Candidates and references, read and paired, as batches."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, filterfalse, islice, pairwise
from typing import Any

from capscore._native import all_are
from capscore.batch import Batch
from capscore.errors import InputError, collecting, warn
from capscore.readers import columns as sizes
from capscore.readers.batches import check_references, to_batch
from capscore.readers.chunks import KEY, ROLE_BY_NEED, NeedReferences
from capscore.readers.columns import Store, compact, take
from capscore.readers.ids import canonical, tidy_column
from capscore.readers.inputs import (
    OPTIONS,
    Request,
    are_files,
    check_applied,
    no_captions,
    read_side,
)
from capscore.readers.items import CANDIDATES, OWN_KEYS, REFERENCES, SHARD, SPARE_ID, Items
from capscore.readers.memory import computed, narrowed, without_repeating_index
from capscore.readers.mixups import check_not_a_shard
from capscore.readers.options import DEFAULTS, Candidates, ReadOptions, References
from capscore.readers.pairing import Link, choose_link, identified_by, locate
from capscore.readers.repeats import FOR_REPEATS, SPARE_TWO_KEYS, one_for_each_id
from capscore.readers.shards import find_shards, settle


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

    def __init__(self, items: Items) -> None:
        self.items, self.name = items, items.name
        self.ids, self.other_ids = items.main_ids, items.ids
        self.captions: Sequence[Sequence[str]] = items.values[REFERENCES]
        self.columns = {k: one for k, one in items.values.items() if not k.startswith(OWN_KEYS)}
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
    need_references: NeedReferences = True,
) -> Stream:
    """Read both sides and pair them. Without `references`, `candidates` holds both.

    `columns` are other fields to carry. Without `need_references`, candidates may come alone.
    """
    batch = None if options or columns else _plain_batch(candidates, references)
    if batch:
        sides: Any = candidates, references
        others = partial(filterfalse, sides[0].__contains__, sides[1])
        return Stream([batch], True, len(sides[1]) - len(batch), others)
    role = ROLE_BY_NEED[need_references]
    request = Request(role, options or DEFAULTS, columns)
    if not are_files(candidates, captions=True):
        return _whole(candidates, references, request)
    if references is None and role == "both":
        return _streamed(candidates, request)
    return _whole(candidates, references, request._replace(store=Store()))


def load_items(
    candidates: Candidates,
    references: References | None,
    options: ReadOptions | None = None,
    *,
    columns: Sequence[str] = (),
    need_references: NeedReferences = True,
) -> tuple[Batch, int]:
    """All the items of `read_items` at once, and the number of unused references."""
    batch = None if options or columns else _plain_batch(candidates, references)
    if batch:
        return batch, len(references) - len(batch)  # type: ignore[arg-type]
    role = ROLE_BY_NEED[need_references]
    stream = _whole(candidates, references, Request(role, options or DEFAULTS, columns))
    return next(iter(stream)), stream.unused


def _plain_candidates(given: Any, paths: bool = True) -> tuple[Any, Sequence[str]] | None:
    """The ids and captions of a list or dict of strings, or of lists of one string."""
    ids: Sequence[Any]
    if type(given) is dict:
        ids, captions = list(given), list(given.values())
    elif type(given) in (list, tuple) and not (paths and are_files(given, captions=True)):
        ids, captions = range(len(given)), given
    else:
        return None
    if not captions:
        return None
    if type(captions[0]) is list and all_are(captions, list) and set(map(len, captions)) == {1}:
        captions = [caption for (caption,) in captions]
    return (ids, captions) if all_are(captions, str) else None


def _plain_batch(candidates: Any, references: Any) -> Batch | None:
    """The commonest calls, on lists or dicts of strings, at the least cost; None for any other."""
    found = _plain_candidates(candidates) if type(candidates) is type(references) else None
    if not found:
        return None
    ids, captions = found
    lists = references
    if not isinstance(ids, range):
        # Tidy ids of one type are each in one spelling, so a dict's look-up pairs them rightly.
        known = narrowed(references, ids) or references
        if not tidy_column(list(known)):
            return None
        lists = list(map(known.get, ids))
    if len(ids) != len(lists) or not all_are(lists, list):
        return None
    return Batch(ids, captions, lists) if lists[0] and type(lists[0][0]) is str else None


def _whole(given: Any, given_references: Any, request: Request) -> Stream:
    """Read all, and then pair. With a store, only the ids need to fit in memory."""
    options = request.options
    if given_references is None:
        items = one_for_each_id(read_side(given, request), options.duplicates)
        check_applied(options, items)
        return _in_batches(items, None, request)
    given, given_references = computed(given), computed(given_references)
    if hasattr(given, "iloc"):
        given, given_references = without_repeating_index(given, given_references)
    candidates = read_side(given, request._replace(role="candidates"))
    by_id = getattr(given_references, "imgToAnns", given_references)  # pycocotools' COCO
    needed = (
        narrowed(by_id, candidates.main_ids) if _may_narrow(candidates, by_id, request) else None
    )
    references = _read_references(needed or given_references, request)
    check_applied(options, candidates, references)
    link = choose_link(candidates, references)
    candidates = one_for_each_id(identified_by(candidates, link.candidates), options.duplicates)
    if not isinstance(given_references, ReferenceSet):
        references = identified_by(references, link.references).drop(SPARE_ID)
        references = one_for_each_id(references, "error")
    candidates, paired, positions = _pair(candidates, references, link, options)
    stream = _in_batches(candidates, paired, request)
    if needed:
        stream.unused = len(by_id) - candidates.size
        stream._unused_ids = partial(_ids_not_among, by_id, references.main_ids)
    else:
        stream.unused = references.size - candidates.size
        stream._unused_ids = partial(_ids_not_at, references.main_ids, compact(positions))
    return stream


def _may_narrow(candidates: Items, references: Any, request: Request) -> bool:
    """Whether the candidates' ids are all that is needed to look their references up."""
    return (
        isinstance(references, Mapping)
        and len(candidates.ids) == 1
        and not any(getattr(request.options, option) for option in OPTIONS)
        and all(name in candidates.values for name in request.columns)
    )


def _ids_not_among(ids: Iterable[Any], used: Iterable[Any]) -> Iterator[Any]:
    spellings = set(map(canonical, used))
    return (id_ for id_ in ids if canonical(id_) not in spellings)


def _ids_not_at(ids: Sequence[Any], positions: Sequence[int]) -> Iterator[Any]:
    used = set(positions)
    return (id_ for position, id_ in enumerate(ids) if position not in used)


def _read_references(given: Any, request: Request) -> Items:
    if isinstance(given, ReferenceSet):
        return given.items
    return read_side(given, request._replace(role="references"))


def _pair(
    candidates: Items, references: Items, link: Link, options: ReadOptions
) -> tuple[Items, Items, Sequence[int]]:
    """The candidates that are scored, each one's references, and the positions of those."""
    skip = options.on_error == "skip"
    positions = locate(candidates, references, link, skip=skip)
    candidates.drop(SPARE_ID)
    if skip or -1 in positions:
        bad, lacking = set(candidates.holes), {-1, *references.holes}
        kept = [row for row, at in enumerate(positions) if row not in bad and at not in lacking]
        if len(kept) < len(positions):
            candidates.ids = candidates.ids or {"": range(candidates.size)}
            candidates, positions = candidates.take(kept), take(positions, kept)
    if candidates.size > len(positions):  # Its last lines were padding.
        candidates = candidates.take(range(len(positions)))
    if not candidates.size:
        raise no_captions(candidates.name)
    paired = replace(references).drop(SPARE_ID).take(positions)
    check_not_a_shard(candidates, paired)
    return candidates, paired, positions


def _in_batches(candidates: Items, references: Items | None, request: Request) -> Stream:
    if request.store is None:
        return Stream([to_batch(candidates, references, request.columns)])

    def batch(place: tuple[int, int], cut: slice) -> Batch:
        found = to_batch(candidates[cut], references and references[cut], request.columns)
        return replace(found, ids=candidates.main_ids[cut], place=place)

    cuts: dict[tuple[int, int], slice] = {}
    start = 0
    for shard, size in Counter(candidates.values.pop(SHARD, {0: candidates.size})).items():
        bounds = [*range(start, start + size, sizes.BATCH_ITEMS), start + size]
        cuts |= {(shard, number): slice(*ends) for number, ends in enumerate(pairwise(bounds))}
        start += size
    return Stream((batch(*cut) for cut in cuts.items()), len(cuts) == 1)


def _streamed(source: Any, request: Request) -> Stream:
    """Files whose rows hold both sides, of which each batch is given as soon as it is read."""
    shards = find_shards(source, request.options, columns=request.columns)

    def corrections() -> Iterator[Batch]:
        for shard in settle(shards, [shard.census() for shard in shards]).values():
            yield from shard.read(only_changed=True)

    batches = chain.from_iterable(shard.read() for shard in shards)
    with collecting() as messages:
        first = list(islice(batches, 2))
    piped = any(shard.file.piped for shard in shards)
    if len(first) > 1 and not piped and 2 * len(set(first[0].ids)) <= len(first[0]):
        # An item takes several rows, so nearly every batch would have to be corrected.
        return _whole(source, None, request._replace(store=Store()))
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


def load_references(
    references: References,
    options: ReadOptions | None = None,
    *,
    columns: Sequence[str] = (),
    alone: bool = False,
) -> ReferenceSet:
    """Read references, to be matched with any number of sets of candidates, unless `alone`."""
    request = Request("references", options or DEFAULTS, columns)
    return ReferenceSet(_references_by_item(references, request, alone))


def read_references(references: References, options: ReadOptions | None = None) -> Iterator[Batch]:
    """The items' ids and references, some at a time."""
    request = Request("references", options or DEFAULTS, store=Store())
    items = _references_by_item(references, request, alone=True)
    for start in range(0, items.size, sizes.BATCH_ITEMS):
        cut = slice(start, start + sizes.BATCH_ITEMS)
        yield Batch(items.main_ids[cut], (), ReferenceSet(items[cut]).captions)


def _references_by_item(given: Any, request: Request, alone: bool) -> Items:
    """References for which there are no candidates yet, to settle what their ids are."""
    items = _read_references(given, request)
    if items.notes.id_doubt:
        raise InputError(items.notes.id_doubt)
    if items.holes:
        raise InputError(
            f"{items.name} has no ids, so no row can be skipped. {items.notes.first_skipped}"
        )
    own = ("reference_field", "split", "reference_separator", "reference_groups")
    check_applied(request.options, items, among=OPTIONS if alone else own)
    return one_for_each_id(replace(items).drop(SPARE_ID) if alone else items, "error")


def match_candidates(
    candidates: Candidates,
    reference_set: ReferenceSet,
    options: ReadOptions | None = None,
    repeats: bool = False,
    *,
    columns: Sequence[str] = (),
    among: list[Items] | None = None,
    every_row: bool = False,
    paths: bool = True,
) -> tuple[Batch, Sequence[int]]:
    """The items, and where in `reference_set` each one's references are.

    With `repeats`, an id may have a list of candidates, each of which becomes an item; with
    `every_row`, so do rows that repeat an id. Several systems are gathered in `among`, for
    `check_applied`: an option need apply to only one. Without `paths`, no string inside
    `candidates` is ever taken for a file.
    """
    options = options or DEFAULTS
    found = _plain_candidates(candidates, paths) if options is DEFAULTS and not columns else None
    if found:
        ids, captions = found
        if type(ids) is not range:
            # The references' ids are distinct in every spelling, so those that equal them are too.
            at: Any = list(map(reference_set.positions.get, ids))
            if None not in at:
                return Batch(ids, captions, take(reference_set.captions, at)), at
        elif ids == reference_set.ids:
            return Batch(ids, captions, reference_set.captions), ids
    references = reference_set.items
    items = read_side(candidates, Request("candidates", options, columns, repeats), paths=paths)
    if among is None:
        check_applied(options, items, references)
    else:
        among += [items, references]
    lists = items.values[CANDIDATES]
    has_lists = repeats and isinstance(lists[0], list | tuple)
    if has_lists:
        references = _numbered_alike(items, references)
        items = _one_candidate_a_row(items)
    link = choose_link(items, references)
    items = identified_by(items, link.candidates)
    # The inner keys of `{id: {number: caption}}` list an item's candidates.
    if every_row or has_lists or (repeats and SPARE_TWO_KEYS in items.values):
        items.drop(*FOR_REPEATS)
    else:
        items = one_for_each_id(items, options.duplicates)
    items, paired, positions = _pair(items, references, link, options)
    return to_batch(items, paired, columns), positions


def _numbered_alike(candidates: Items, references: Items) -> Items:
    """Listed candidates are numbered to hold them together, and so are a file's references."""
    if candidates.ids or references.ids or not (candidates.from_file or references.from_file):
        return references
    locate(candidates, references, Link("", ""), skip=False)  # It refuses counts that differ.
    return replace(references, ids={KEY: range(references.size)})


def _one_candidate_a_row(items: Items) -> Items:
    lists = items.values[CANDIDATES]
    owners = [row for row, captions in enumerate(lists) for _ in captions]
    items.ids = items.ids or {KEY: range(items.size)}
    return items.take(owners, {CANDIDATES: list(chain.from_iterable(lists))})
