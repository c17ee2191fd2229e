"""Whatever a caller passes, as a `Source`.

Lists and mappings of captions take no Python step per item: their kind is judged by the first
entry, and the native code that walks them refuses any later entry that is not a caption.
"""

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

from capscore.errors import InputError
from capscore.readers.ids import show
from capscore.readers.options import ReadOptions
from capscore.readers.sources import CANDIDATES, REFERENCES, ReferenceSet, Source

_LISTS = (list, tuple)
_MOST_COLUMNS = 100
_DOCUMENT_KEYS = ("annotations", "images", "sentences", "predictions", "results")


def read_candidates(given: Any, options: ReadOptions, *, repeats: bool) -> Source:
    """One caption for each entry."""
    if type(given) is list and given and type(given[0]) is str:
        return Source(CANDIDATES, None, given)
    if _has_layout(given):
        return _laid_out_candidates(given, options, repeats)
    ids, values = _entries(CANDIDATES, given)
    choosing = options.duplicates != "error" and not repeats and isinstance(values[0], _LISTS)
    if choosing or _holds_records(values):
        return _laid_out_candidates(_document(ids, values), options, repeats=repeats)
    indexed = ids is not None and not isinstance(given, Mapping)
    if ids is not None and indexed and not repeats and len(set(ids)) < len(ids):
        return _laid_out_candidates(_records(ids, values), options, repeats=repeats)
    if not isinstance(values[0], str) or (repeats and set(map(type, values)) != {str}):
        ids, values = _unwrap(ids, values, repeats=repeats)
    source = Source(CANDIDATES, ids, values)
    source.ordered |= indexed
    return source


def read_references(given: Any, options: ReadOptions) -> ReferenceSet:
    """A list of captions for each entry."""
    if type(given) is list and given and type(first := given[0]) is list:
        if first and type(first[0]) is str:
            return ReferenceSet(REFERENCES, None, given)
    elif isinstance(given, ReferenceSet):
        return given
    if _has_layout(given):
        return _laid_out_references([given], options)
    ids, values = _entries(REFERENCES, given)
    if ids is None and _are_files(values):
        return _laid_out_references(values, options)
    if _holds_records(values):
        return _laid_out_references([_document(ids, values)], options)
    indexed = ids is not None and not isinstance(given, Mapping)
    if ids is not None and indexed and len(set(ids)) < len(ids):
        return _laid_out_references([_records(ids, values)], options)
    if not set(map(type, values)).issubset(_LISTS):
        values = list(map(_as_list, values))
    references = ReferenceSet(REFERENCES, ids, values)
    references.ordered |= indexed
    return references


def read_both(given: Any, options: ReadOptions) -> tuple[Source, ReferenceSet]:
    """The two sides of an input whose records hold a candidate and its references."""
    if not _has_layout(given):
        ids, values = _entries(CANDIDATES, given)
        columns = ids is not None and not isinstance(values[0], str) and len(ids) <= _MOST_COLUMNS
        if not columns and not _holds_records(values):
            raise InputError("no references were given. Pass them after the candidates.")
        given = _document(ids, values)
    from capscore.readers import assembly

    return assembly.read_both(given, options)


def without_repeating_index(candidates: Any, references: Any) -> tuple[Any, Any]:
    """Columns of concatenated pandas frames, whose index starts again and so names no items."""
    if candidates.ndim == 1 and not candidates.index.is_unique and candidates.index.name is None:
        if isinstance(references, _LISTS):
            return candidates.tolist(), references
        if (
            hasattr(references, "iloc")
            and references.ndim == 1
            and candidates.index.equals(references.index)
        ):
            return candidates.tolist(), references.tolist()
    return candidates, references


# The readers of files and records are imported late, since lists and mappings never need them.
def _laid_out_candidates(given: Any, options: ReadOptions, repeats: bool) -> Source:
    from capscore.readers import assembly

    return assembly.read_candidates(given, options, repeats=repeats)


def _laid_out_references(given: Sequence[Any], options: ReadOptions) -> ReferenceSet:
    from capscore.readers import assembly

    return assembly.read_references(given, options)


def _has_layout(given: Any) -> bool:
    """Whether this is a file, a data frame or a COCO document, not a collection of captions."""
    if isinstance(given, dict):
        return any(_holds_records([given[key]]) for key in _DOCUMENT_KEYS if key in given)
    return (
        isinstance(given, str | os.PathLike)
        or hasattr(given, "columns")
        or hasattr(given, "imgToAnns")
    )


def _entries(name: str, given: Any) -> tuple[list[Any] | None, Sequence[Any]]:
    ids = None
    values: Sequence[Any]
    if isinstance(given, _LISTS):
        values = given
    elif isinstance(given, Mapping):
        ids, values = list(given), list(given.values())
    elif hasattr(given, "iloc"):  # A pandas Series
        ids, values = given.index.tolist(), given.tolist()
    elif getattr(given, "ndim", 0) and hasattr(given, "tolist"):
        values = given.tolist()
    elif hasattr(given, "to_pylist"):  # An Arrow array
        values = given.to_pylist()
    elif isinstance(given, Iterable) and not isinstance(given, Set | bytes | bytearray):
        values = list(given) if getattr(given, "ndim", 1) else []
    else:
        raise InputError(
            f"{name} cannot be of type {type(given).__name__}. "
            "Give a list, a mapping from ids, or a file's path."
        )
    if not values:
        raise InputError(f"{name} are empty. Give at least one item.")
    return ids, values


def _holds_records(values: Sequence[Any]) -> bool:
    first = values[0]
    if isinstance(first, _LISTS) and first:
        first = first[0]
    return isinstance(first, dict)


def _document(ids: list[Any] | None, values: Sequence[Any]) -> Any:
    return list(values) if ids is None else dict(zip(ids, values, strict=True))


def _records(ids: list[Any], values: Sequence[Any]) -> list[dict[str, Any]]:
    return [{"id": id_, "caption": _as_list(value)} for id_, value in zip(ids, values, strict=True)]


def _are_files(values: Sequence[Any]) -> bool:
    """Whether these are paths. A list of plain strings is more often misplaced captions."""
    first = values[0]
    return (
        isinstance(first, os.PathLike) or (isinstance(first, str) and os.path.isfile(first))
    ) and all(isinstance(value, str | os.PathLike) for value in values)


def _as_list(value: Any) -> Any:
    """Any collection of captions as a list; other values are left for the caller to refuse."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | list | tuple | Mapping):
        return sorted(value, key=str) if isinstance(value, Set) else list(value)
    return value


def _unwrap(
    ids: list[Any] | None, values: Sequence[Any], *, repeats: bool
) -> tuple[list[Any] | None, list[Any]]:
    """Candidates that come in lists, as pycocoevalcap's do, one to an entry."""
    if not set(map(type, values)).issubset(_LISTS):
        values = [v if isinstance(v, _LISTS) else [v] for v in map(_as_list, values)]
    counts = list(map(len, values))
    if counts.count(1) == len(counts):
        return ids, list(map(itemgetter(0), values))
    keys = range(len(values)) if ids is None else ids
    if repeats and 0 not in counts:
        repeated = chain.from_iterable(map(repeat, keys, counts))
        return list(repeated), list(chain.from_iterable(values))
    id_, count = next(
        pair
        for pair in zip(keys, counts, strict=True)
        if pair[1] == 0 or (pair[1] > 1 and not repeats)
    )
    raise InputError(
        f"item {show(id_)} has {count} candidates. Give exactly one for each item, "
        "and check that the candidates come before the references."
    )
