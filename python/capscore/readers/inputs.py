"""Whatever a caller passes, as `Rows`.

Lists and mappings of captions take no Python step for each item: their kind is judged by the first
entry, and the native code that walks them refuses any later entry that is not a caption. The
readers of files and records are imported late, since those never need them.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain
from typing import Any

from capscore.errors import InputError
from capscore.readers.columns import Store, side_by_side
from capscore.readers.files import File, find_files
from capscore.readers.ids import canonical, show
from capscore.readers.options import DEFAULTS, ReadOptions, field_names
from capscore.readers.pairing import distinct, miscounted
from capscore.readers.rows import CANDIDATES, POSITION, REFERENCES, SHARD, Rows, join
from capscore.readers.table import KEY, PAIRED, VALUE, Side, Table, of_columns

_LISTS = (list, tuple)
_DOCUMENT_KEYS = ("annotations", "images", "sentences", "predictions", "results", "data")
_PATH = re.compile(r"\S*[./\\]\S*|.*\.\w+")
OPTIONS = (
    "id_field", "caption_field", "reference_field", "split", "id_pattern", "reference_separator",
    "reference_groups", "sheet",
)  # fmt: skip


def are_files(given: Any, *, captions: bool = False) -> bool:
    """Whether this is a path or a list of paths. `captions` says that a list may well be those."""
    if not isinstance(given, _LISTS):
        return isinstance(given, str | os.PathLike)
    if not given or not isinstance(first := given[0], str):
        return bool(given) and isinstance(first, os.PathLike)
    if captions and not ((" " not in first or "." in first[-8:-1]) and _PATH.fullmatch(first)):
        return False
    found = os.path.exists(first) or re.fullmatch(r"\w+://\S+|[^ ]*[*?[].*\.\w+", first)
    paths = (
        isinstance(one, os.PathLike)
        or (isinstance(one, str) and (not captions or _PATH.fullmatch(one)))
        for one in given
    )
    return bool(found) and all(paths)


def plain_candidates(given: Any) -> tuple[Sequence[Any], Sequence[str]] | None:
    """The ids and captions of a list or dict of strings, or of lists of one string."""
    if type(given) is dict:
        ids, captions = list(given), list(given.values())
    elif type(given) in _LISTS and not are_files(given, captions=True):
        ids, captions = range(len(given)), given  # type: ignore[assignment]
    else:
        return None
    if (kinds := set(map(type, captions))) == {list} and set(map(len, captions)) == {1}:
        kinds = set(map(type, captions := [caption for (caption,) in captions]))
    return (ids, captions) if kinds == {str} else None


def read_side(
    given: Any,
    side: Side,
    options: ReadOptions,
    columns: Sequence[str] = (),
    *,
    repeats: bool = False,
    every_row: bool = False,
    store: Store | None = None,
    count: int | None = None,
) -> Rows:
    """A row for each item or, with `repeats`, for each candidate. There are `count` candidates.

    With `every_row`, rows that repeat an id are candidates too, as the entries of a list are.
    """
    if are_files(given, captions=side != "references"):
        files: Sequence[File | Table] = find_files(given, by_number=side in PAIRED)
        name = name_of(given, [file.name for file in files])
    else:
        name = REFERENCES if side == "references" else CANDIDATES
        if isinstance(found := _in_memory(given, name, side, options, columns, repeats), Rows):
            return found
        files = [found]
    parts = [
        join(rows.kept_in(store) for rows in read_file(file, side, options, columns, repeats))
        for file in files
    ]
    if side == "references" and len(parts) > 1:
        rows = _joined_references(parts, name, options, count, isinstance(given, _LISTS))
    else:
        for number, part in enumerate(parts if len(parts) > 1 else ()):
            part.values.pop(POSITION, None)
            part.values |= {SHARD: [number] * part.size} if store else {}
        (rows := join(parts, name)).report(options.split)
        several = repeats and getattr(rows.values[CANDIDATES], "kind", "") == "lists"
        if several:
            rows = _one_each(rows.bare())
        else:
            rows = rows.bare() if every_row else distinct(rows, options.duplicates)
    if side != "candidates" and rows.padding:
        rows = replace(rows.take(range(rows.size - rows.padding)), padding=0)
    return rows


def read_file(
    file: File | Table,
    side: Side,
    options: ReadOptions,
    columns: Sequence[str],
    several: bool = False,
) -> Iterator[Rows]:
    """The rows of a file or table, a chunk at a time."""
    from capscore.readers.extraction import read_rows
    from capscore.readers.formats import read_table

    try:
        table = file if isinstance(file, Table) else read_table(file, side, options)
        yield from read_rows(table, side, options, columns, several)
    except MemoryError:
        raise InputError(f"{file.name} does not fit in memory. Use JSON Lines.") from None
    except RecursionError:
        raise InputError(f"{file.name} nests too deeply. Captions need few levels.") from None


def name_of(given: Any, names: list[str]) -> str:
    """What messages call some files together."""
    if len(names) > 1 and not isinstance(given, _LISTS):
        return str(os.fspath(given))
    return ", ".join(names[:3]) + (" and others" if len(names) > 3 else "")


def _joined_references(
    parts: list[Rows], name: str, options: ReadOptions, count: int | None, listed: bool
) -> Rows:
    """Files joined by id. Without ids they stand side by side, unless they are parts of one."""
    parts = [distinct(part, "error") for part in parts]
    (rows := join(parts, name)).report(options.split)
    if rows.ids:
        return distinct(rows, "error", files=True)
    parts = [part for part in parts if part.size]
    longest = max(parts, key=lambda part: part.size - part.padding)
    size = longest.size - longest.padding
    short = next((part for part in parts if part.size < size), None)
    if count == rows.size - rows.padding or (
        count is None and not listed and (short or rows.whole)
    ):
        return rows
    if short:
        raise InputError(
            f"{short.name} has {short.size - short.padding:,} captions but {longest.name} has "
            f"{size:,}. Give each file a line for every item, blank where a reference is missing."
        )
    lists = side_by_side([part.values[REFERENCES] for part in parts], size, one=True)
    holes = sorted({row for part in parts for row in part.holes})
    return replace(rows.take(range(size), **{REFERENCES: lists}), padding=0, holes=holes)


def _one_each(rows: Rows) -> Rows:
    """Rows that list several candidates, as a row for each."""
    lists = rows.values[CANDIDATES]
    owners = [row for row, captions in enumerate(lists) for _ in captions]
    rows.ids = rows.ids or {KEY: range(rows.size)}
    return rows.take(owners, **{CANDIDATES: list(chain.from_iterable(lists))})


def _in_memory(
    given: Any, name: str, side: Side, options: ReadOptions, columns: Sequence[str], repeats: bool
) -> Rows | Table:
    """The rows of plain captions, or else the table that has to be read for them."""
    ids = None
    if hasattr(given, "imgToAnns"):  # pycocotools' COCO
        given = given.dataset
    if isinstance(given, Mapping):
        ids, values = list(given), list(given.values())
    elif type(given) is not list and _is_frame(given):
        from capscore.readers.arrow import read_frame

        return read_frame(given, name, side)
    elif not isinstance(values := _as_list(given), _LISTS) or isinstance(given, Set):
        raise InputError(
            f"{name} cannot be of type {type(given).__name__}. "
            "Give a list, a mapping from ids, or a file's path."
        )
    if not values:
        raise InputError(f"{name} are empty. Give at least one item.")
    records = _holds_records(values[0]) or (
        ids is not None and any(_holds_records(given[k]) for k in _DOCUMENT_KEYS if k in given)
    )
    if side == "both" and not records and (ids is None or len(ids) > 100 or len(ids) < 2):
        raise InputError("no references were given. Pass them after the candidates.")
    if records or side == "both":
        from capscore.readers.documents import to_table

        return to_table(values if ids is None else dict(given), name, side, options)
    listed = side == "references" or not isinstance(values[0], str)
    if (listed or repeats) and not set(map(type, values)).issubset(_LISTS if listed else [str]):
        listed, values = True, list(map(_as_list, values))
    rows = Rows(name, len(values), {} if ids is None else {KEY: ids}, {name: values})
    checked = options is not DEFAULTS and (
        options.id_pattern or options.reference_separator or options.on_error == "skip"
    )
    if side != "references" and listed and not checked:
        lists = rows.values[name] = [v if isinstance(v, _LISTS) else [v] for v in values]
        if set(map(len, lists)) == {1}:
            rows.values[name] = [captions[0] for captions in lists]
        elif repeats and all(lists):
            return _one_each(rows)
        elif options.duplicates != "error":
            checked = True
        else:
            row = next(n for n, own in enumerate(lists) if not own or (own[1:] and not repeats))
            raise InputError(f"item {show(rows.main_ids[row])} {miscounted(lists[row])}")
    if not checked:
        return rows
    fields = {VALUE: list(values), **rows.ids}
    return Table(name, "entry", [of_columns(fields)], unique=True)


def _is_frame(given: Any) -> bool:
    if hasattr(given, "with_format"):  # Of `datasets`, where only one held in Arrow has `data`
        return hasattr(given, "data") and hasattr(given, "column_names")
    if hasattr(given, "iloc") or hasattr(given, "columns"):
        return True
    return hasattr(given, "__arrow_c_stream__") and not hasattr(given, "__len__")


def _holds_records(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, _LISTS) and value else value, dict)


def _as_list(value: Any) -> Any:
    """Any collection as a list; other values are left for the caller to refuse."""
    if isinstance(value, list | tuple | str | bytes | bytearray | Mapping):
        return value
    for method in ("tolist", "to_pylist", "to_list"):
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, Iterable):
        return sorted(value, key=str) if isinstance(value, Set) else list(value)
    return value


def without_repeating_index(candidates: Any, references: Any) -> tuple[Any, Any]:
    """Columns of concatenated pandas frames, whose index starts again and so names no items."""
    if candidates.ndim == 1 and not candidates.index.is_unique and candidates.index.name is None:
        if isinstance(references, _LISTS):
            return candidates.reset_index(drop=True), references
        if hasattr(references, "iloc") and candidates.index.equals(references.index):
            return candidates.reset_index(drop=True), references.reset_index(drop=True)
    return candidates, references


def narrowed(references: Any, ids: Iterable[Any]) -> dict[Any, Any] | None:
    """The lists that a mapping has for these ids, if it is plain that it has one for each.

    So a batch costs the same, however many references there are.
    """
    found = {}
    for id_ in ids:
        own = {key: references[key] for key in _spellings(id_) if key in references}
        if not own or not all(isinstance(value, _LISTS) for value in own.values()):
            return None
        found.update(own)
    return found


def _spellings(id_: Any) -> Iterator[Any]:
    yield (text := canonical(id_))
    if re.fullmatch(r"0|-?[1-9][0-9]{0,30}", text):
        yield from (int(text), text + ".0")
    elif isinstance(id_, str | tuple):
        yield id_


def check_applied(options: ReadOptions, *inputs: Rows, among: Sequence[str] = OPTIONS) -> None:
    """Refuse an option that changed nothing, which is probably misspelled."""
    for option in () if options is DEFAULTS else among:
        value = getattr(options, option)
        marks = {option: value} if value else {}
        if option == "reference_field":  # Each of these adds references.
            marks = {f"{option}={name}": name for name in field_names(value)}
        for mark, given in marks.items():
            if not any(mark in rows.used for rows in inputs):
                lack = "there is no such field" if option in OPTIONS[:4] else "it matches nothing"
                raise InputError(
                    f"--{option.replace('_', '-')} is {given!r}, but {lack} in "
                    f"{' or '.join(dict.fromkeys(rows.name for rows in inputs))}. Correct it or "
                    "leave it out."
                )
