"""Finding each image's or scene's rows, in the layouts in which they are published."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from operator import methodcaller
from typing import Any, NamedTuple

from capscore._native import all_are
from capscore.errors import InputError
from capscore.readers import ReadOptions, are_files, find_files
from capscore.readers.documents import refuse_repeats
from capscore.readers.ids import canonical, examples, id_problem, refuse_two_spellings, show, tidy
from capscore.readers.names import names_captions, plain
from capscore.readers.options import DEFAULTS, field_names
from capscore.tasks.boxes.coordinates import size_of
from capscore.tasks.boxes.records import (
    IMAGE_IDS,
    Row,
    at_path,
    catalogue,
    find_field,
    is_list,
    load,
    without_collections,
)

# The fields under which an image lists its rows, and those under which a document lists either.
_LISTS = ("regions", "objects", "annotations")
_PARTS = ("annotations", "results", "data", "scenes", "images")
# The names of a prediction's confidence, the best first.
SCORES = (
    "score", "scores", "pred_score", "confidence", "confidences", "conf", "objectness",
    "probability", "prob", "probs", "logit", "logits",
)  # fmt: skip
# An image may instead have a list for each field, as in DenseCap's own output.
_COLUMNS = {"boxes": "bbox", "bboxes": "bbox", "captions": "caption", "caption": "caption"}
_COLUMNS |= {name: name for name in SCORES}
_BLOCKS_FOR_A_GLANCE, _ENTRIES_FOR_A_GLANCE = 16, 50
_SIGNS_OF_BOXES = (b"bbox", b'"box"', b'"boxes"', b'"segmentation"', b"phrase", b'"x"', b'"x1"')


class Image(NamedTuple):
    """An image or a scene. `fields` is what its file says of it, apart from its rows."""

    id: Any
    rows: list[Any]
    fields: dict[Any, Any]


class Listing:
    """One side's images, by the one spelling of their ids.

    Attributes:
        name: What messages call it.
        has_named_id: Whether it has the field that the option `id_field` names.
    """

    def __init__(self, given: Any, side: str, options: ReadOptions) -> None:
        self._side, self._named_ids = side, field_names(options.id_field)
        self.images: dict[str, Image] = {}
        self.has_named_id = False
        documents, self.name = load(given, f"the {side}", options)
        for document in documents:
            self._add_document(document)
        if not self.images:
            raise InputError(f"there are no images or scenes in {self.name}. Give at least one.")

    def _add_document(self, document: Any) -> None:
        refuse_repeats(document, self.name)
        if isinstance(document, list):
            self._add_records(document)
        elif not isinstance(document, Mapping):
            raise InputError(f"{self.name} holds only {show(document)}. Give each image's rows.")
        elif isinstance(document.get(self._id_field(document, ["id"])), str | int):
            self._add_records([document])
        elif part := next((one for one in (self._side, *_PARTS) if one in document), None):
            self._add_document(document[part])
            for key, fields in catalogue(document).items() if part != "images" else ():
                if key in self.images:
                    self.images[key].fields.update(fields)
        else:
            refuse_two_spellings(self.name, list(document))
            for id_, entry in document.items():
                self._add_entry(id_, entry)

    def _id_field(self, record: Row, others: Sequence[str] = ()) -> Any:
        named = find_field(islice(record, 100), self._named_ids)
        self.has_named_id |= named is not None
        return named or find_field(islice(record, 100), (*IMAGE_IDS, *others))

    def _add_records(self, records: list[Any]) -> None:
        """Each record is a whole image, or else each is one row."""
        are_dicts = all_are(records, dict)
        for number, record in enumerate(() if are_dicts else records, 1):
            if not isinstance(record, Mapping):
                raise InputError(
                    f"{self.name}, record {number} is {show(record)}. Give an object with an "
                    '"image_id" or a "scene_id", or map each id to its rows.'
                )
        if not records:
            return
        are_images = self._lists_in(records[0]) is not None
        are_sizes = not are_images and _only_gives_a_size(records[0])
        field = self._id_field(records[0], ["id"] if are_images or are_sizes else [])
        if field is None:
            raise InputError(
                f"{self.name}: no field says which image or scene a record is of. They are "
                f"{examples(records[0], 12)}. Name one with --id-field."
            )
        number = 1
        for id_, run in groupby(records, methodcaller("get", field)):
            if problem := id_problem(tidy(_as_value(id_))):
                raise InputError(f"{self.name}, record {number}: its {field!r} {problem}")
            rows = list(run)
            number += len(rows)
            if are_images:
                for entry in rows:
                    self._add_entry(id_, entry)
            elif are_sizes:
                self._image(id_).fields.update(rows[0])
            else:
                self._add_rows(self._image(id_), rows)

    def _add_rows(self, image: Image, rows: list[Any]) -> None:
        """A distributed sampler repeats a few images whole. Those count once."""
        could_repeat = self._side == "predictions" and 1 < len(rows) == len(image.rows)
        if not (could_repeat and repr(rows) == repr(image.rows)):
            image.rows.extend(rows)

    def _image(self, id_: Any) -> Image:
        return self.images.setdefault(canonical(id_), Image(tidy(_as_value(id_)), [], {}))

    def _lists_in(self, entry: Row) -> list[Any] | None:
        """The fields in which a whole image has its rows. None if this is no whole image."""
        lists = [one for one in (self._side, *_LISTS) if is_list(entry.get(one))]
        # A row of Visual Genome's region graphs lists "objects" too.
        if lists and "phrase" not in entry:
            return lists[:1]
        columns = [one for one in _COLUMNS if is_list(entry.get(one))]
        return columns if "boxes" in columns or "bboxes" in columns else None

    def _add_entry(self, id_: Any, entry: Any) -> None:
        image, where = self._image(id_), f"{self.name}, item {show(id_)}"
        rows = self._rows_of(entry, image, where) if isinstance(entry, Mapping) else entry
        rows = [] if rows is None else rows
        if not is_list(rows) or isinstance(next(iter(rows), None), str):
            advice = "Give a list of objects, each with a box and a caption."
            if str(id_).count("|") == 2:
                advice = (
                    "These captions are matched with their objects already, so score them with "
                    "`capscore score --tokenizer verbatim`."
                )
            raise InputError(f"{where}: there are no boxes. {advice}")
        rows = list(rows)
        # Several people may describe an image, and a distributed sampler repeats a few.
        if not image.rows or self._side == "references":
            image.rows.extend(rows)
        elif repr(rows) != repr(image.rows):
            raise InputError(f"{where} stands twice, with different predictions. Keep one.")

    def _rows_of(self, entry: Row, image: Image, where: str) -> Any:
        refuse_repeats(entry, where)
        lists = self._lists_in(entry)
        if lists is None:
            return [entry]
        image.fields.update({field: entry[field] for field in entry if field not in lists})
        if lists[0] not in _COLUMNS:
            return entry[lists[0]]
        if len({len(entry[field]) for field in lists}) > 1:
            raise InputError(f"{where}: {examples(lists, 4)} differ in length. Make them equal.")
        names, columns = [_COLUMNS[one] for one in lists], [entry[one] for one in lists]
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def column(self, field: str, keys: Sequence[str]) -> list[Any]:
        """Each of these images' value of a field: its own, or the one that all its rows have."""
        column = []
        for image in map(self.images.__getitem__, keys):
            value = at_path(image.fields, field)
            if value is None:
                value, *others = [at_path(row, field) for row in image.rows]
                if any(repr(other) != repr(value) for other in others):
                    raise InputError(
                        f"{self.name}: the rows of {show(image.id)} differ in {field!r}, but they "
                        "are scored together. Choose a field of the whole image or scene."
                    )
            column.append(value)
        if all(value is None for value in column):
            first = self.images[keys[0]]
            raise InputError(
                f"{self.name}: there is no field {field!r}. Choose from "
                f"{examples({**first.fields, **first.rows[0]}, 12)}, or give groups in Python, as "
                "a mapping from id to group."
            )
        return column


def _only_gives_a_size(record: Row) -> bool:
    """Whether this is a record like those of Visual Genome's `image_data.json`."""
    names = [plain(field) for field in record]
    has_a_box = any(re.search("box|segmentation|^(x|x1|xmin|left|cx)$", name) for name in names)
    return not has_a_box and not any(map(names_captions, names)) and size_of(record)[0] > 0


def _as_value(id_: Any) -> Any:
    return id_.item() if getattr(id_, "ndim", None) == 0 else id_


@without_collections()
def glance(given: Any, side: str, options: ReadOptions | None) -> list[Image]:
    """The first image that has rows, if this input may be of regions. A pipe is left unread."""
    try:
        if are_files(given, captions=True):
            first = find_files(given)[0]
            if first.piped or not _names_boxes(first.blocks()):
                return []
        elif isinstance(given, Mapping | list | tuple) or hasattr(given, "iloc"):
            given = _beginning(given)
        else:
            return []
        images = Listing(given, side, options or DEFAULTS).images.values()
    except InputError:
        return []
    return [one for one in images if one.rows and isinstance(one.rows[0], Mapping)][:1]


def _beginning(given: Any, depth: int = 3) -> Any:
    """The first entries of an input in memory, and of its parts."""
    if isinstance(given, Mapping) and depth:
        entries = islice(given.items(), _ENTRIES_FOR_A_GLANCE)
        return {key: _beginning(value, depth - 1) for key, value in entries}
    is_long = isinstance(given, list | tuple) or hasattr(given, "iloc")
    return given[:_ENTRIES_FOR_A_GLANCE] if is_long else given


def _names_boxes(blocks: Iterator[bytes]) -> bool:
    # Without its zero bytes, UTF-16 reads as ASCII does.
    texts = (block.replace(b"\0", b"") for block in islice(blocks, _BLOCKS_FOR_A_GLANCE))
    return any(sign in text for text in texts for sign in _SIGNS_OF_BOXES)
