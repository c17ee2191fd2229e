"""Lists, mappings and frames.

Lists and mappings of captions take no Python step for each item: their kind is judged by the first
entry, and the native code that walks them refuses any later entry that is not a caption. The
readers of records and frames are imported late, since those never need them.
"""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from capscore.errors import InputError
from capscore.readers.chunks import KEY, VALUE, RawInput, Role, of_columns
from capscore.readers.ids import canonical, refuse_two_spellings, show
from capscore.readers.items import CANDIDATES, REFERENCES, Items
from capscore.readers.names import PARTS, names_captions
from capscore.readers.options import ReadOptions
from capscore.readers.repeats import miscounted

_LISTS = (list, tuple)
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,30}")


def read_memory(
    given: Any, name: str, role: Role, options: ReadOptions, several: bool
) -> Items | RawInput:
    """The items of plain captions, or else the rows from which they must be extracted.

    With `several`, an item may have a list of candidates.
    """
    given = given.dataset if hasattr(given, "imgToAnns") else computed(given)  # pycocotools' COCO
    if _is_frame(given):
        from capscore.readers.formats.arrow import read_frame

        return read_frame(given, name, role)
    ids, values = _ids_and_values(given, name)
    may_hold_both = role in ("both", "optional")
    if _holds_records(given, values) or (may_hold_both and ids and _may_be_columns(given)):
        from capscore.readers.documents import read_document

        return read_document(values if ids is None else dict(given), name, role, options)
    if role == "both":
        raise InputError("no references were given. Pass them after the candidates.")
    keyed: dict[str, Sequence[Any]] = {} if ids is None else {KEY: ids}
    if role == "references" or not isinstance(values[0], str) or several:
        values = _each_as_list(values)
    if options.id_pattern or options.reference_separator or options.on_error == "skip":
        return RawInput(name, "entry", [of_columns({VALUE: list(values), **keyed})])
    if role == "references":
        return Items(name, len(values), keyed, {REFERENCES: values})
    items = Items(name, len(values), keyed, {CANDIDATES: values})
    if not isinstance(values[0], str) or several:
        items.values[CANDIDATES] = _candidates_in_lists(items, options, several)
    return items


def computed(given: Any) -> Any:
    """A lazy frame of Dask or Polars as the frame that it stands for."""
    if hasattr(given, "npartitions") and hasattr(given, "compute"):
        return given.compute()
    return given.collect() if type(given).__name__ == "LazyFrame" else given


def _is_frame(given: Any) -> bool:
    if isinstance(given, list | Mapping):
        return False
    if hasattr(given, "with_format"):  # Of `datasets`, where only one held in Arrow has `data`
        return hasattr(given, "data") and hasattr(given, "column_names")
    if hasattr(given, "iloc") or hasattr(given, "columns"):
        return True
    return hasattr(given, "__arrow_c_stream__") and not hasattr(given, "__len__")


def _ids_and_values(given: Any, name: str) -> tuple[list[Any] | None, Sequence[Any]]:
    if isinstance(given, Mapping):
        if hasattr(given, "with_format"):
            raise InputError(f"{name} are the splits {show(', '.join(given))}. Give one of them.")
        ids, values = list(given), list(given.values())
    else:
        ids, values = None, _as_list(given)
    if not isinstance(values, _LISTS) or isinstance(given, Set):
        raise InputError(
            f"{name} cannot be of type {type(given).__name__}. "
            "Give a list, a mapping from ids, or a file's path."
        )
    if not values:
        raise InputError(f"{name} are empty. Give at least one item.")
    if ids:
        refuse_two_spellings(name, ids)
    return ids, values


def _holds_records(given: Any, values: Sequence[Any]) -> bool:
    """Whether this is a list of records, a mapping to records, or a document with such a part."""
    parts = [given[key] for key in PARTS if key in given] if isinstance(given, Mapping) else []
    firsts = (one[0] if isinstance(one, _LISTS) and one else one for one in (values[0], *parts))
    return any(isinstance(first, dict) for first in firsts)


def _may_be_columns(given: Mapping[Any, Any]) -> bool:
    return len(given) > 1 and any(map(names_captions, given))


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


def _each_as_list(values: Sequence[Any]) -> Sequence[Any]:
    return values if set(map(type, values)) <= {*_LISTS, str} else list(map(_as_list, values))


def _candidates_in_lists(items: Items, options: ReadOptions, several: bool) -> list[Any]:
    """Each item's one candidate or, with `several` and if any has more, each item's list."""
    lists = [one if isinstance(one, _LISTS) else [one] for one in items.values[CANDIDATES]]
    may_have_more = several or options.duplicates != "error"
    for row, own in enumerate(lists):
        if not own or (len(own) > 1 and not may_have_more):
            raise InputError(f"item {show(items.main_ids[row])} {miscounted(own)}")
    if several and any(len(own) > 1 for own in lists):
        return lists
    return [own[-1 if options.duplicates == "last" else 0] for own in lists]


def without_repeating_index(candidates: Any, references: Any) -> tuple[Any, Any]:
    """Columns of concatenated pandas frames, whose index starts again and so names no items."""
    if candidates.ndim == 1 and not candidates.index.is_unique and candidates.index.name is None:
        if isinstance(references, _LISTS):
            return candidates.reset_index(drop=True), references
        if hasattr(references, "iloc") and candidates.index.equals(references.index):
            return candidates.reset_index(drop=True), references.reset_index(drop=True)
    return candidates, references


def narrowed(references: Any, ids: Sequence[Any]) -> dict[Any, Any] | None:
    """The part of a much larger mapping that has these ids, if it plainly has a list for each.

    So a batch costs the same, however many references there are. The other entries cannot change
    a score, and are not looked at.
    """
    if len(references) <= 8 * len(ids) + 64:
        return None
    found = {}
    for id_ in ids:
        has_list = False
        for key in _spellings(id_):
            if key in references:
                found[key] = references[key]
                has_list = isinstance(found[key], _LISTS)
        if not has_list:
            return None
    return found


def _spellings(id_: Any) -> tuple[Any, ...]:
    """The keys under which a mapping may have this id."""
    if type(id_) is int:
        return id_, str(id_), f"{id_}.0"
    text = canonical(id_)
    own = (text, id_) if isinstance(id_, str | tuple) else (text,)
    return (*own, int(text), f"{text}.0") if _WHOLE_NUMBER.fullmatch(text) else own
