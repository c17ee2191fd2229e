"""The documents and tables that hold boxes, and the fields of their rows."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeAlias

from capscore._native import all_are
from capscore.errors import InputError, ItemError
from capscore.readers import ReadOptions, are_files, find_files, load_document
from capscore.readers.files import File
from capscore.readers.formats import read_raw
from capscore.readers.ids import canonical, show
from capscore.readers.jsontext import Repeating
from capscore.readers.names import plain
from capscore.readers.options import field_names

Row: TypeAlias = Mapping[Any, Any]
Getter: TypeAlias = Callable[[Row], Any]

# The fields that name the picture or the scan that a row is of.
IMAGE_IDS = (
    "image_id", "img_id", "scene_id", "scan_id", "image", "img", "image_name", "img_name",
    "file_name", "image_path", "img_path", "scene",
)  # fmt: skip
# The reading options that apply.
OPTIONS = ("encoding", "id_field", "caption_field", "reference_field")

_TABLES = (".csv", ".tsv", ".parquet")
# The readers know a table's header by the names that they are given.
_IN_A_HEADER = (
    "bbox", "box", "gt_bbox", "pred_bbox", "x", "y", "x1", "y1", "xmin", "ymin", "image_width",
    "width", "sent_id", "doc_id", "ann_id", "scene_id", "object_id",
)  # fmt: skip


@contextmanager
def without_collections() -> Iterator[None]:
    """A block that makes millions of rows and no cycles. Looking for those doubles its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def load(given: Any, name: str, options: ReadOptions) -> tuple[list[Any], str]:
    """The documents of one side, one for each of its files, and what messages call that side.

    A table is a list of its rows.
    """
    if given is None:
        raise InputError(f"{name} were not given. Pass a file, or the boxes themselves.")
    if not are_files(given, captions=True):
        document, name = load_document(given, name, options)
        return [_in_lists(document)], name
    documents, names = [], []
    for source in given if isinstance(given, list | tuple) else [given]:
        files = find_files(source, by_number=True)
        for file in files:
            if file.name.lower().removesuffix(".gz").endswith(_TABLES):
                documents.append(_rows_of_table(file, options))
            else:
                path = file.name if file.is_part else source
                documents.append(load_document(path, name, options)[0])
        names.append(files[0].name if len(files) == 1 else os.fspath(source))
    return documents, " and ".join(names)


def _in_lists(document: Any) -> Any:
    """A data frame, an array, a data set or an iterator as a list of its rows."""
    if hasattr(document, "columns") and hasattr(document, "to_dict"):
        return document.to_dict("records") if hasattr(document, "iloc") else document.to_dicts()
    if hasattr(document, "tolist"):
        return document.tolist()
    is_stream = isinstance(document, Iterable) and not isinstance(document, Mapping | list | str)
    return list(document) if is_stream else document


def _rows_of_table(file: File, options: ReadOptions) -> list[Row]:
    named = (*field_names(options.caption_field), *_IN_A_HEADER)
    raw = read_raw(file, "alone", replace(options, caption_field=named))
    rows: list[Row] = []
    for chunk in raw.chunks:
        if not raw.needed:
            wanted = (one for one in chunk.fields if not any(map(_is_picture, chunk.sample(one))))
            raw.needed = dict.fromkeys(wanted, True)
        for position, fault in chunk.faults.items():
            raise InputError(f"{raw.name}, {raw.unit} {chunk.places[position]}{fault}")
        if chunk.places:
            rows += chunk.records()
    return rows


def _is_picture(value: Any) -> bool:
    return isinstance(value, bytes) or (isinstance(value, dict) and "bytes" in value)


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def is_missing(value: Any) -> bool:
    """Whether this is how JSON, a table or a data frame says that there is no value."""
    return value is None or (isinstance(value, str | float) and (value == "" or value != value))


def find_field(fields: Iterable[Any], names: Iterable[str]) -> Any:
    """The field that has the first of these names that any has, however it is spelled, or None."""
    spelled = {plain(str(field)): field for field in fields}
    return next((spelled[name] for name in map(plain, names) if name in spelled), None)


def at_path(row: Any, path: Any) -> Any:
    """A field's value, or None. A dot enters a record."""
    if not isinstance(row, Mapping):
        return None
    if path in row or not isinstance(path, str) or "." not in path:
        return row.get(path)
    first, _, rest = path.partition(".")
    return at_path(row.get(first), rest)


def described(document: Row, rows: Sequence[Any]) -> Iterator[Any]:
    """A COCO-style document's rows, each with what its list of images says of the row's."""
    images = catalogue(document)
    for row in rows:
        image = images.get(canonical(at_path(row, "image_id")), {}) if images else {}
        yield {**image, **row} if image else row


def catalogue(document: Row) -> dict[str, Row]:
    """What a COCO-style document says of each image, apart from its id."""
    images = document.get("images")
    return {
        canonical(image["id"]): {field: value for field, value in image.items() if field != "id"}
        for image in (images if isinstance(images, list) else ())
        if isinstance(image, Mapping) and "id" in image
    }


class Records:
    """Rows, read a column at a time. A fault is an `ItemError` about a row's position."""

    def __init__(self, rows: Sequence[Any]) -> None:
        if not all_are(rows, dict):
            for position, row in enumerate(rows):
                if isinstance(row, Repeating):
                    raise ItemError(position, row.problem)
                if not isinstance(row, Mapping):
                    raise ItemError(position, f"it is {show(row)}. Give an object with a box.")
        # Rows that have the same fields mostly follow each other, and are read in one way.
        self._runs = [(fields, list(run)) for fields, run in groupby(rows, tuple)]
        self.shapes = list(dict.fromkeys(fields for fields, _ in self._runs))

    def have(self, names: Sequence[str]) -> bool:
        """Whether any row has a field with one of these names."""
        return any(find_field(fields, names) is not None for fields in self.shapes)

    def pick(self, getter_for: Callable[[tuple[Any, ...]], Getter]) -> list[Any]:
        """A value of each row. `getter_for` says how to get it from rows with some fields."""
        getter_for = cache(getter_for)
        values: list[Any] = []
        for fields, run in self._runs:
            values += map(getter_for(fields), run)
        return values

    def column(self, names: Sequence[str]) -> list[Any]:
        """Each row's value under the first of these names that it has, or else None."""
        return self.pick(partial(getter_of, names=names))


def getter_of(fields: Sequence[Any], names: Sequence[str]) -> Getter:
    """What gets the first of these names from a row with these fields, or else gives None."""
    field = find_field(fields, names)
    if field is not None:
        return itemgetter(field)
    path = next((name for name in names if name.partition(".")[0] in fields), None)
    return partial(at_path, path=path)
