"""Gathering a file's rows into items."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from capscore.errors import InputError, warn
from capscore.readers import limits
from capscore.readers.ids import canonical, examples, show
from capscore.readers.names import plain
from capscore.readers.options import ReadOptions
from capscore.readers.rows import Rows, read_rows
from capscore.readers.sources import CANDIDATES, REFERENCES, ReferenceSet, Source
from capscore.readers.streams import STDIN


def read_candidates(given: Any, options: ReadOptions, *, repeats: bool) -> Source:
    """One caption for each id or, with `repeats`, as many as were given."""
    rows, padding = _all_rows(read_rows(given, "candidates", options, CANDIDATES))
    source = _candidates(rows, options, repeats=repeats, notice=True)
    source.padding = padding
    return source


def read_references(given: Sequence[Any], options: ReadOptions) -> ReferenceSet:
    """The references in one or more files, which are joined by id or else line by line."""
    if len(given) > 1 and list(map(str, given)).count(STDIN) > 1:
        raise InputError("standard input can be read only once. Put the others in files.")
    parts = []
    for one in given:
        rows, padding = _all_rows(read_rows(one, "references", options, REFERENCES))
        parts.append(_references(rows, notice=True))
        parts[-1].padding = padding
    return within_limit(parts[0] if len(parts) == 1 else join_references(parts))


def read_both(given: Any, options: ReadOptions) -> tuple[Source, ReferenceSet]:
    """The two sides of a file whose rows hold a candidate and references."""
    return both_of(read_rows(given, "both", options), options)


def both_of(parts: Iterable[Rows], options: ReadOptions) -> tuple[Source, ReferenceSet]:
    """The two sides of rows that hold both."""
    rows, _ = _all_rows(parts)
    # With one reference to a row, the candidate is meant to be repeated.
    long = isinstance(rows.references[0], str)
    candidates = _candidates(rows, options, repeats=False, notice=not long)
    references = within_limit(_references(rows, notice=False))
    candidates.other_ids = references.other_ids = {}
    return candidates, references


def _all_rows(parts: Iterable[Rows]) -> tuple[Rows, int]:
    """Every row, and how many blank lines were left off the end."""
    rows, *more = parts
    if more:
        rows = rows._replace(places=list(chain(rows.places, *(part.places for part in more))))
    for part in more:
        rows.candidates.extend(part.candidates)
        rows.references.extend(part.references)
        for ours, theirs in zip(
            rows.ids + rows.partitions, part.ids + part.partitions, strict=True
        ):
            ours.extend(theirs)
    for column in rows.ids:
        if len(set(map(type, column))) > 1:
            spellings: dict[str, Any] = {}
            column[:] = [spellings.setdefault(canonical(value), value) for value in column]
    _check_ids_agree(rows)
    captions = rows.candidates or rows.references
    padding = 0
    while rows.table.lines and captions and captions[-1] == "":
        captions.pop()
        padding += 1
    if not captions and rows.layout.references:
        raise InputError(f"{rows.table.name}: there are no captions in it. Give at least one item.")
    return rows, padding


def _label(fields: Sequence[Any]) -> str:
    return "+".join(field if isinstance(field, str) else field[0] for field in fields)


def _check_ids_agree(rows: Rows) -> None:
    """Refuse fields that could each be the id but would make different items."""
    if len(rows.ids) > 1:
        counts = [len(set(column)) for column in rows.ids]
        if set(counts) != {len(set(zip(*rows.ids, strict=True)))}:
            choices = " or ".join(
                f"{_label(fields)!r} ({count:,} items)"
                for fields, count in zip(rows.layout.ids, counts, strict=True)
            )
            raise InputError(
                f"{rows.table.name}: an item could be identified by {choices}. "
                "Choose with --id-field."
            )
    for field, values in zip(rows.layout.partitions, rows.partitions, strict=True):
        if rows.ids and len(set(values)) > 1:
            first: dict[Any, str] = {}
            for row, (id_, value) in enumerate(zip(rows.ids[0], values, strict=True)):
                if first.setdefault(id_, value) != value:
                    raise InputError(
                        f"{rows.where(row)}: {show(field)} is {show(value)}, but was "
                        f"{show(first[id_])} for the same id. Choose one with --split."
                    )


def _describe(source: Source, rows: Rows) -> None:
    source.from_file = source.name not in (CANDIDATES, REFERENCES)
    source.options_used = rows.layout.options_used
    if rows.ids:
        source.id_field = plain(_label(rows.layout.ids[0]))
    if len(rows.ids) > 1:
        spellings = (dict(zip(rows.ids[0], column, strict=True)) for column in rows.ids)
        source.other_ids = {
            _label(fields): list(map(spelling.__getitem__, source.ids))
            for fields, spelling in zip(rows.layout.ids, spellings, strict=True)
        }


def _candidates(rows: Rows, options: ReadOptions, *, repeats: bool, notice: bool) -> Source:
    ids, captions = rows.ids[0] if rows.ids else None, rows.candidates
    several = list in set(map(type, captions))
    if repeats and several:
        counts = [1 if isinstance(caption, str) else len(caption) for caption in captions]
        keys = ids or range(len(captions))
        ids = [key for key, count in zip(keys, counts, strict=True) for _ in range(count)]
        captions = list(chain.from_iterable(map(listed, captions)))
    elif several:
        captions = [only_candidate(rows, row, options) for row in range(len(captions))]
    # Even where an id may have several candidates, repeated records are a sampler's padding.
    if ids and not (repeats and several) and len(set(ids)) < len(ids):
        kept = _without_repeats(rows, captions, options, notice=notice)
        ids, captions = list(kept), list(kept.values())
    source = Source(rows.table.name, ids, captions)
    _describe(source, rows)
    return source


def listed(value: str | list[str]) -> list[str]:
    """A row's captions as a list."""
    return [value] if isinstance(value, str) else value


def only_candidate(rows: Rows, row: int, options: ReadOptions) -> str:
    """The one candidate of a row that may list several."""
    captions = listed(rows.candidates[row])
    if len(captions) > 1 and options.duplicates == "error":
        raise InputError(
            f"{rows.where(row)} has {len(captions)} candidates. Check that the candidates come "
            "before the references, or keep one with --duplicates first or --duplicates last."
        )
    return captions[-1 if options.duplicates == "last" else 0]


def _without_repeats(
    rows: Rows, captions: list[str], options: ReadOptions, *, notice: bool
) -> dict[Any, str]:
    kept: dict[Any, str] = {}
    identical = []
    for row, (id_, caption) in enumerate(zip(rows.ids[0], captions, strict=True)):
        if id_ not in kept:
            kept[id_] = caption
        elif kept[id_].strip() == caption.strip():
            identical.append(id_)
        elif options.duplicates == "last":
            kept[id_] = caption
        elif options.duplicates == "error":
            first = rows.places[rows.ids[0].index(id_)]
            raise InputError(
                f"{rows.where(row)} repeats the id of {rows.table.unit} {first} with another "
                f"candidate: {show(caption)} after {show(kept[id_])}. Check that the candidates "
                "come before the references, or keep one with --duplicates first or "
                "--duplicates last."
            )
    if identical and notice:
        _notice_repeats(rows, identical, "candidates")
    return kept


def _notice_repeats(rows: Rows, ids: list[Any], what: str) -> None:
    warn(
        f"{rows.table.name}: dropped {len(ids):,} identical repeated {what} (ids "
        f"{examples(dict.fromkeys(ids))}), such as distributed samplers add. Each item counts once."
    )


def _references(rows: Rows, *, notice: bool) -> ReferenceSet:
    values = rows.references
    if not rows.ids:
        references = ReferenceSet(rows.table.name, None, list(map(listed, values)))
    else:
        groups: dict[Any, list[str]] = defaultdict(list)
        if not rows.table.unique and set(map(type, values)) == {str}:
            # Appends each caption to its id's list, without a Python step for each.
            deque(map(list.append, map(groups.__getitem__, rows.ids[0]), values), maxlen=0)
        else:
            groups = _group_lists(rows, notice=notice)
        references = ReferenceSet(rows.table.name, list(groups), list(groups.values()))
    _describe(references, rows)
    return references


def _group_lists(rows: Rows, *, notice: bool) -> dict[Any, list[str]]:
    """Group rows that may each hold an item's whole list, and so should not share an id."""
    lists = list(map(listed, rows.references))
    whole = rows.table.unique or max(map(len, lists)) > 1
    groups: dict[Any, list[str]] = {}
    identical = []
    for row, (id_, captions) in enumerate(zip(rows.ids[0], lists, strict=True)):
        if id_ not in groups:
            groups[id_] = captions if whole else list(captions)
        elif not whole:
            groups[id_] += captions
        elif groups[id_] == captions:
            identical.append(id_)
        else:
            first = rows.places[rows.ids[0].index(id_)]
            raise InputError(
                f"{rows.where(row)} repeats the id of {rows.table.unit} {first} with other "
                "references. Merge the two, or tell the items apart with --id-field."
            )
    if identical and notice:
        _notice_repeats(rows, identical, "lists of references")
    return groups


def join_references(parts: list[ReferenceSet]) -> ReferenceSet:
    """The references of several files as one set."""
    name = ", ".join(part.name for part in parts[:3]) + (" and others" if len(parts) > 3 else "")
    if len({part.keyed for part in parts}) > 1:
        keyed, without = (next(p for p in parts if p.keyed is wanted) for wanted in (True, False))
        raise InputError(
            f"{keyed.name} has ids but {without.name} has none, so their references cannot be "
            "joined. Give ids in all the files or in none."
        )
    if parts[0].keyed:
        joined = _by_id(name, parts)
    else:
        joined = ReferenceSet(name, None, _side_by_side(parts))
    joined.from_file = True
    joined.options_used = frozenset().union(*(part.options_used for part in parts))
    return joined


def _by_id(name: str, parts: list[ReferenceSet]) -> ReferenceSet:
    """Files joined by the ids that they all have, which must agree on what is one item."""
    columns = {"": [id_ for part in parts for id_ in part.ids]}
    if several := next((part for part in parts if part.other_ids), None):
        own = [
            {plain(field): ids for field, ids in part.other_ids.items()}
            or {part.id_field: part.ids}
            for part in parts
        ]
        columns = {
            field: [id_ for fields in own for id_ in fields[plain(field)]]
            for field in several.other_ids
            if all(plain(field) in fields for fields in own)
        }
    groupings = set(map(_first_places, columns.values()))
    if several and len(groupings) != 1:
        raise InputError(
            f"{name} could be joined by {' or '.join(map(repr, several.other_ids))}. Choose with "
            "--id-field."
        )
    groups: dict[int, list[str]] = defaultdict(list)
    lists = chain.from_iterable(part.captions for part in parts)
    for first, captions in zip(groupings.pop(), lists, strict=True):
        groups[first] += captions
    ids = {field: list(map(column.__getitem__, groups)) for field, column in columns.items()}
    joined = ReferenceSet(name, next(iter(ids.values())), list(groups.values()))
    if several:
        joined.other_ids = ids
    return joined


def _first_places(ids: list[Any]) -> tuple[int, ...]:
    """For each id, where it first stands."""
    first: dict[str, int] = {}
    return tuple(first.setdefault(canonical(id_), place) for place, id_ in enumerate(ids))


def _side_by_side(parts: list[ReferenceSet]) -> list[list[str]]:
    """Parallel files, in which a blank line says that an item has one reference fewer."""
    longest = max(parts, key=lambda part: len(part.ids))
    count = len(longest.ids)
    for part in parts:
        if len(part.ids) + part.padding < count:
            raise InputError(
                f"{part.name} has {len(part.ids):,} captions but {longest.name} has {count:,}. "
                "Give each file a line for every item, blank where a reference is missing."
            )
    lists: list[list[str]] = [[] for _ in range(count)]
    for part in parts:
        for captions, more in zip(lists, part.captions, strict=False):
            captions += filter(None, more)
    return [captions or [""] for captions in lists]


def within_limit(references: ReferenceSet) -> ReferenceSet:
    """The same references, unless an item has too many."""
    counts = list(map(len, references.captions))
    if (most := max(counts)) > limits.REFERENCES_PER_ITEM:
        raise InputError(
            f"{references.name}: item {show(references.ids[counts.index(most)])} has {most:,} "
            f"references, over the limit of {limits.REFERENCES_PER_ITEM:,}. Check --id-field."
        )
    return references
