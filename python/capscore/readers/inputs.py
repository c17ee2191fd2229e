"""Whatever a caller passes for one side, as `Items` in which an id may still stand several times.

The files of a folder or pattern are shards, which follow each other. Files of references that are
named one by one stand side by side.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from capscore.errors import InputError, warn
from capscore.readers import mixups
from capscore.readers.chunks import PAIRED, RawInput, Role
from capscore.readers.columns import Store, side_by_side
from capscore.readers.files import File, Upload, find_files, is_upload
from capscore.readers.ids import show
from capscore.readers.items import (
    CANDIDATES,
    POSITION,
    REFERENCES,
    SHARD,
    THE_CANDIDATES,
    THE_REFERENCES,
    Items,
    join,
)
from capscore.readers.memory import read_memory
from capscore.readers.options import DEFAULTS, ReadOptions, field_names

_LISTS = (list, tuple)
_PATH = re.compile(r"\S*[./\\]\S*|.*\.\w+")
# The options that must apply to some input. The first four name fields.
OPTIONS = (
    "id_field", "caption_field", "reference_field", "split", "id_pattern", "reference_separator",
    "reference_groups", "sheet",
)  # fmt: skip


class Request(NamedTuple):
    """How to read an input.

    Attributes:
        columns: Other fields to carry.
        several: Whether a row may keep a list of candidates.
        store: Where to keep the captions, if they need not all be in memory.
    """

    role: Role
    options: ReadOptions
    columns: Sequence[str] = ()
    several: bool = False
    store: Store | None = None


def are_files(given: Any, *, captions: bool = False, paths: bool = True) -> bool:
    """Whether this is a path or a list of paths.

    `captions` says that a list of strings may well be those, and without `paths` it always is.
    """
    if not isinstance(given, _LISTS):
        return isinstance(given, str | os.PathLike)
    if not given:
        return False
    first = given[0]
    if not (paths and isinstance(first, str)):
        return all(isinstance(one, os.PathLike) for one in (given[:1] if paths else given))
    if captions and not ((" " not in first or "." in first[-8:-1]) and _PATH.fullmatch(first)):
        return False
    if not (
        os.path.exists(os.path.expanduser(first))
        or re.fullmatch(r"\w+://\S+|[^ ]*[*?[].*\.\w+", first)
    ):
        return False
    return all(
        isinstance(one, os.PathLike)
        or (isinstance(one, str) and (not captions or _PATH.fullmatch(one)))
        for one in given
    )


def read_side(given: Any, request: Request, *, paths: bool = True) -> Items:
    """All the rows of an input. `paths` is as in `are_files`."""
    role = request.role
    name = THE_REFERENCES if role == "references" else THE_CANDIDATES
    if are_files(given, captions=role != "references", paths=paths):
        items = _read_files(given, request)
    elif is_upload(given):
        items = _read_whole(Upload(given, name), request)
    else:
        found = read_memory(given, name, role, request.options, request.several)
        if isinstance(found, Items):
            return found
        items = _read_whole(found, request)
    check_usable(items, request.options)
    if role != "candidates" and items.padding:
        items = replace(items.take(range(items.size - items.padding)), padding=0)
    return items


def read_file(file: File | RawInput, request: Request) -> Iterator[Items]:
    """The rows of one file or frame, a chunk at a time."""
    from capscore.readers.extraction import extract
    from capscore.readers.formats import read_raw

    role, options, columns, several, _ = request
    is_empty = True
    try:
        raw = file if isinstance(file, RawInput) else read_raw(file, role, options)
        for items in extract(raw, role, options, columns, several):
            is_empty = False
            yield items
    except MemoryError:
        raise InputError(f"{file.name} does not fit in memory. Use JSON Lines.") from None
    except RecursionError:
        raise InputError(f"{file.name} nests too deeply. Captions need few levels.") from None
    if is_empty:
        if not (isinstance(file, File) and file.is_part):
            raise no_captions(file.name)
        yield Items(file.name, 0, {}, {})


def _read_whole(file: File | RawInput, request: Request) -> Items:
    return join(items.kept_in(request.store) for items in read_file(file, request))


def _read_files(given: Any, request: Request) -> Items:
    sources = given if isinstance(given, _LISTS) else [given]
    by_number = request.role in PAIRED
    groups = [
        [_read_whole(file, request) for file in find_files(source, by_number=by_number)]
        for source in sources
    ]
    files = [file for group in groups for file in group]
    name = name_of(given, [file.name for file in files])
    if request.role != "references":
        return _as_shards(files, name, request)
    mixups.check_reference_files([file for file in files if file.size])
    sets = [
        _as_shards(group, name_of(source, [file.name for file in group]), request)
        for source, group in zip(sources, groups, strict=True)
    ]
    return _side_by_side(sets, name)


def name_of(given: Any, names: list[str]) -> str:
    """What messages call some files together."""
    if len(names) > 1 and not isinstance(given, _LISTS):
        return str(os.fspath(given))
    return ", ".join(names[:3]) + (" and others" if len(names) > 3 else "")


def _as_shards(shards: list[Items], name: str, request: Request) -> Items:
    if len(shards) == 1:
        return shards[0]
    for number, shard in enumerate(shards):
        shard.drop(POSITION)
        if request.store and request.role != "references":
            shard.values[SHARD] = [number] * shard.size
    items = join(shards, name)
    check_shards_agree(shards, request.options)
    filled = [shard for shard in shards if shard.size]
    if request.role == "references" and len(filled) > 1 and _have_no_ids(items):
        mixups.check_not_parallel(filled, name)
    items.notes = items.notes._replace(shards=tuple(shard.name for shard in filled))
    return items


def _have_no_ids(items: Items) -> bool:
    return not (items.ids or items.notes.id_doubt)


def check_shards_agree(shards: Sequence[Items], options: ReadOptions) -> None:
    """Refuse shards that are each read in a way of their own, where one file would not be."""
    if any("split" in shard.notes.applied for shard in shards):
        for shard in shards:
            if shard.size > shard.padding and "split" not in shard.notes.applied:
                raise _not_applied("split", options.split, [shard])
    names = {note: shard.name for shard in shards for note in shard.notes.spelled}
    for field, spells_lists in names:
        if spells_lists and (field, False) in names:
            raise InputError(
                f"the text in {show(field)} spells lists in {names[field, True]}, but not in "
                f"{names[field, False]}. Write all shards alike, or join them in one file."
            )


def _side_by_side(sets: list[Items], name: str) -> Items:
    """Several sets of references, whose rows add up by id, or else line by line."""
    items = join(sets, name)
    sets = [one for one in sets if one.size]
    if len(sets) < 2 or not _have_no_ids(items):
        return items
    if mixups.are_named_as_shards([one.name for one in sets]):
        raise InputError(
            f"{name} are named one by one, as files that each hold a reference for every item, "
            "but their names are those of shards. Give their folder, or a pattern in quotes. If "
            "they are not shards, rename them."
        )
    longest = max(sets, key=lambda one: one.size - one.padding)
    size = longest.size - longest.padding
    for short in sets:
        if short.size < size:
            raise InputError(
                f"{short.name} has {short.size - short.padding:,} captions but {longest.name} has "
                f"{size:,}. Give each file a line for every item, blank where a reference is "
                "missing. If they are shards, give their folder, or a pattern in quotes."
            )
    lists = side_by_side([one.values[REFERENCES] for one in sets], size, one=True)
    holes = sorted({row for one in sets for row in one.holes})
    return replace(items.take(range(size), {REFERENCES: lists}), padding=0, holes=holes)


def no_captions(name: str) -> InputError:
    return InputError(f"{name}: there are no captions in it. Give at least one item.")


def check_usable(items: Items, options: ReadOptions) -> None:
    """Tell of the rows that were skipped, and refuse an input that has none left."""
    count, first = items.notes.skipped, items.notes.first_skipped
    if count and items.size == len(items.holes):
        raise InputError(f"every row is bad, so there is nothing to score. The first: {first}")
    if count:
        warn(f"skipped {count:,} bad {'row' if count == 1 else 'rows'}. The first: {first}")
    if items.notes.splits and not items.size:
        raise _no_split(options.split, [items])
    # Blank lines may be empty candidates, but never all of the references.
    if items.size <= (0 if CANDIDATES in items.values else items.padding):
        raise no_captions(items.name)


def check_applied(options: ReadOptions, *inputs: Items, among: Sequence[str] = OPTIONS) -> None:
    """Refuse an option that changed nothing, which is probably misspelled."""
    if options is DEFAULTS:
        return
    applied = frozenset().union(*(items.notes.applied for items in inputs))
    for option in among:
        value = getattr(options, option)
        # Each reference field adds references, and each split adds rows.
        names = field_names(value) if option in ("reference_field", "split") else []
        unused = [name for name in names if f"{option}={name}" not in applied]
        if option == "split" and unused and option in applied:
            raise _no_split(unused[0], inputs)
        if unused or (value and option not in applied):
            raise _not_applied(option, unused[0] if unused else value, inputs)


def _names(inputs: Sequence[Items]) -> str:
    return " or ".join(dict.fromkeys(items.name for items in inputs))


def _no_split(split: Any, inputs: Sequence[Items]) -> InputError:
    having = [items for items in inputs if items.notes.splits] or inputs
    splits = dict.fromkeys(one for items in having for one in items.notes.splits)
    return InputError(
        f"{_names(having)} has no split {split!r}. Choose from {', '.join(map(show, splits))}."
    )


def _not_applied(option: str, value: Any, inputs: Sequence[Items]) -> InputError:
    lack = "there is no such field" if option in OPTIONS[:4] else "it matches nothing"
    return InputError(
        f"--{option.replace('_', '-')} is {value!r}, but {lack} in {_names(inputs)}. Correct it "
        "or leave it out."
    )
