"""The boxes, captions and scores in the rows of some images or scenes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from capscore._native import all_are
from capscore.engine.arrays import Array
from capscore.errors import InputError, ItemError
from capscore.readers.ids import canonical, examples, show
from capscore.readers.names import side_of
from capscore.readers.options import ReadOptions, field_names
from capscore.readers.values import unspelled
from capscore.tasks.boxes.coordinates import (
    Convention,
    Side,
    as_array,
    box_columns,
    check_stated,
    flat_numbers,
)
from capscore.tasks.boxes.records import (
    Getter,
    Records,
    Row,
    at_path,
    find_field,
    getter_of,
    is_list,
    is_missing,
)
from capscore.tasks.regions.layouts import SCORES, Image

MOST_ROWS = 10_000

_BOXES = ("bbox", "box")
_OWN_BOXES = {
    "predictions": ("pred_bbox", "pred_box", "predicted_bbox", "predicted_box", "bbox_pred"),
    "references": ("gt_bbox", "gt_box"),
}
_CAPTIONS = ("caption", "captions", "phrase", "description", "sentence", "text", "cap")
_GRIT = "object_descriptions"
_TOKENS = ("token", "tokens")
# The ids of a region or an expression that a system was given.
_GIVEN = ("region_id", "ann_id", "ref_id", "object_id", "sent_id", "question_id")
_CONTROLCAP = "extra_info.pred_result"


class Predicted(NamedTuple):
    """A system's rows.

    Attributes:
        scores: None if no row has one.
        is_grit: Whether they are laid out as GRiT's are, whose boxes have a frame of their own.
    """

    boxes: Side
    captions: list[str]
    scores: Array | None
    is_grit: bool


class Described(NamedTuple):
    """The references. `captions` has a list for each box, which in a scene may be empty."""

    boxes: Side
    captions: list[list[str]]


@contextmanager
def _naming_rows(name: str, images: Sequence[Image]) -> Iterator[Records]:
    """The images' rows. An error about a position among them comes to name the image and row."""
    for image in images:
        if len(image.rows) > MOST_ROWS:
            raise InputError(
                f"{name}: item {show(image.id)} has {len(image.rows):,} rows, over the limit of "
                f"{MOST_ROWS:,}. Check that the ids name images or scenes."
            )
    try:
        yield Records([row for image in images for row in image.rows])
    except ItemError as error:
        index = error.index
        for image in images:
            if index < len(image.rows):
                break
            index -= len(image.rows)
        raise InputError(
            f"{name}, item {show(image.id)}, row {index + 1}: {error.problem}"
        ) from None


def dimensions_of(row: Row, side: str) -> int | None:
    """Whether a row's box is in 2 dimensions or 3. None if it has no box."""
    numbers = flat_numbers(_box_getter(tuple(row), side)[0](row))
    return None if numbers is None else {4: 2, 6: 3, 24: 3}.get(len(numbers))


def are_detections(rows: Sequence[Row], options: ReadOptions) -> bool:
    """Whether a system found these boxes of one image itself, and was not given them."""
    first, dimensions = rows[0], dimensions_of(rows[0], "predictions")
    if dimensions is None:
        return False
    if _has_result(first):
        return True
    names = field_names(options.caption_field) or _caption_names([tuple(first)], "candidates")
    # Under these names, the box for a referring expression may come with that expression.
    names = [name for name in names if name not in ("sentence", "text") or options.caption_field]
    if find_field(first, _GIVEN) or getter_of(tuple(first), names)(first) is None:
        return False
    if dimensions == 3 or find_field(first, SCORES):
        return True
    return len(rows) > 1 and find_field(first, ["id"]) is None


def _caption_names(shapes: Sequence[Sequence[Any]], side: str) -> list[str]:
    """The names of a side's captions, the best first. One that says its side beats a plain one."""
    fields = dict.fromkeys(field for shape in shapes for field in shape if isinstance(field, str))
    own = [field for field in fields if side_of(field) == side]
    return [_GRIT, *own, *_CAPTIONS] if side == "candidates" else [*own, *_CAPTIONS]


def _box_getter(fields: Sequence[Any], side: str) -> tuple[Getter, str | None]:
    """What gets the box from rows with these fields, and the order that those fields state."""
    field = find_field(fields, (*_OWN_BOXES[side], *_BOXES))
    # ControlCap, whose rows have "extra_info", reads the outline even beside a box.
    if "segmentation" in fields and (field is None or "extra_info" in fields):
        return partial(_extent, box_field=field), "xywh"
    columns = box_columns(fields) if field is None else None
    if columns:
        return itemgetter(*columns[0]), columns[1]
    return getter_of(fields, [] if field is None else [field]), None


def _extent(row: Row, box_field: Any) -> Any:
    """The box around a row's polygons. A mask has none, so the row's own box must do."""
    outline = row["segmentation"]
    if not is_list(outline) or not len(outline):
        return row.get(box_field)
    polygons = list(map(flat_numbers, outline if is_list(outline[0]) else [outline]))
    if any(one is None or not len(one) or len(one) % 2 for one in polygons):
        return outline
    points = np.concatenate([one for one in polygons if one is not None]).reshape(-1, 2)
    low, high = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return [*low, high[0] - low[0], high[1] - low[1]]


def _order(records: Records, side: str, name: str, named: Convention | None) -> str:
    """The order of a flat box's numbers: as the fields state it, or the caller, or else COCO's."""
    stated = sorted({_box_getter(fields, side)[1] or "" for fields in records.shapes} - {""})
    convention = named or Convention(stated[0] if stated else "xywh")
    for order in stated:
        check_stated(order, convention, name)
    return convention.order


def _counts(images: Sequence[Image]) -> Any:
    return np.array([len(image.rows) for image in images], dtype=np.intp)


def with_results(images: Sequence[Image]) -> tuple[list[Image], int]:
    """The images with only their predictions, and how many other rows they had.

    ControlCap writes its results into a copy of some references. There, a row's own caption is no
    prediction.
    """
    rows = (row for image in images for row in image.rows)
    if not any(isinstance(row, dict) and "extra_info" in row and _has_result(row) for row in rows):
        return list(images), 0
    kept = [image._replace(rows=list(filter(_has_result, image.rows))) for image in images]
    return kept, int(_counts(images).sum() - _counts(kept).sum())


def _has_result(row: Any) -> bool:
    return at_path(row, _CONTROLCAP) is not None


def read_predictions(
    name: str,
    images: Sequence[Image],
    dimensions: int,
    named: Convention | None,
    options: ReadOptions,
) -> Predicted:
    with _naming_rows(name, images) as records:
        values = records.pick(lambda fields: _box_getter(fields, "predictions")[0])
        order = _order(records, "predictions", name, named) if dimensions == 2 else "cxcywh"
        boxes = Side(name, as_array(values, 2 * dimensions), order, _counts(images))
        is_controlcap = any(_has_result(image.rows[0]) for image in images if image.rows)
        names = _caption_names(records.shapes, "candidates")
        if is_controlcap:
            names = [f"{_CONTROLCAP}.caption"]
        captions = records.column(field_names(options.caption_field) or names)
        if not all_are(captions, str):
            captions = [_one_caption(n, one, records) for n, one in enumerate(captions)]
        scores = None
        if is_controlcap:
            given = records.column([f"{_CONTROLCAP}.score"])
            scores = _scores([1 if score is None else score for score in given])
        elif dimensions == 2 and records.have(SCORES):
            scores = _scores(records.column(SCORES))
        return Predicted(boxes, captions, scores, records.have([_GRIT]))


def _one_caption(position: int, value: Any, records: Records) -> str:
    if is_list(value) and len(value) == 1:
        value = value[0]
    if isinstance(value, str):
        return str(value)
    raise ItemError(position, _no_caption(value, records, "caption-field"))


def _no_caption(value: Any, records: Records, option: str) -> str:
    if not is_missing(value):
        return f"its caption is {show(value)}. Give one string."
    fields = examples(dict.fromkeys(field for shape in records.shapes for field in shape), 12)
    return f'it has no caption. Give a "caption", or choose from {fields} with --{option}.'


def _scores(values: list[Any]) -> Array:
    def number(value: Any) -> float:
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError, RuntimeError):
            return np.nan

    scores = np.array(values if all_are(values, float) else list(map(number, values)), np.float64)
    for position in np.flatnonzero(np.isnan(scores))[:1].tolist():
        raise ItemError(
            position,
            f"its score is {show(values[position])}. Predictions are ranked by it, so give each "
            "one number.",
        )
    return scores


def read_regions(
    name: str, images: Sequence[Image], named: Convention | None, options: ReadOptions
) -> Described:
    """The references of images. A box stands once for each of its captions."""
    with _naming_rows(name, images) as records:
        numbers = as_array(records.pick(lambda fields: _box_getter(fields, "references")[0]), 4)
        boxes = Side(name, numbers, _order(records, "references", name, named), _counts(images))
        names = field_names(options.reference_field) or _caption_names(records.shapes, "references")
        values = records.column(names)
        if all_are(values, str):
            return Described(boxes, [[caption] for caption in values])
        lists = [_captions(position, value) for position, value in enumerate(values)]
        if [] in lists:
            raise ItemError(lists.index([]), _no_caption(None, records, "reference-field"))
    repeated = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    counts = np.bincount(boxes.owners[repeated], minlength=len(images))
    boxes = boxes._replace(numbers=numbers[repeated], counts=counts)
    return Described(boxes, [[caption] for own in lists for caption in own])


def _captions(position: int, value: Any) -> list[str]:
    """A reference row's captions. It may have one, a list of them, or a list of their tokens."""
    if isinstance(value, str):
        return [str(value)]
    if is_missing(value):
        return []
    captions = [_joined(one) for one in value] if is_list(value) else [value]
    if not all(isinstance(caption, str) for caption in captions):
        raise ItemError(position, f"its captions are {show(value)}, not of text. Give strings.")
    return list(map(str, captions))


def _joined(tokens: Any) -> Any:
    are_tokens = is_list(tokens) and all(isinstance(token, str) for token in tokens)
    return " ".join(tokens) if are_tokens else tokens


def _description_getter(fields: Sequence[Any], named: Sequence[str]) -> Getter:
    """ScanRefer has each description as written and as tokens, and the programs read the tokens."""
    tokens = find_field(fields, _TOKENS)
    text = getter_of(fields, named or _CAPTIONS)
    if tokens is None or (named and find_field(fields, named) != tokens):
        return text

    def description(row: Row) -> Any:
        words = unspelled(row[tokens])  # A table's cell spells its list out.
        return _joined(words) if is_list(words) else text(row)

    return description


def is_described(scene: Image, options: ReadOptions) -> bool:
    named = field_names(options.reference_field)
    rows = (row for row in scene.rows if isinstance(row, Mapping))
    values = (_description_getter(tuple(row), named)(row) for row in rows)
    return any(len(value) if is_list(value) else not is_missing(value) for value in values)


def read_objects(name: str, scenes: Sequence[Image], options: ReadOptions) -> Described:
    """The references of scenes. Rows with one `object_id` are one object, and one needs its box."""
    named = field_names(options.reference_field)
    with _naming_rows(name, scenes) as records:
        given = records.pick(lambda fields: _box_getter(fields, "references")[0])
        values = records.pick(partial(_description_getter, named=named))
        lists = [_captions(position, value) for position, value in enumerate(values)]
        if not any(lists):
            raise ItemError(0, _no_caption(None, records, "reference-field"))
        owners = np.repeat(np.arange(len(scenes)), _counts(scenes)).tolist()
        objects: dict[tuple[int, Any], list[int]] = {}
        for position, id_ in enumerate(records.column(["object_id"])):
            key = position if is_missing(id_) else canonical(id_)
            objects.setdefault((owners[position], key), []).append(position)
        numbers = _box_of_each(objects, given)
    counts = np.bincount([scene for scene, _ in objects], minlength=len(scenes))
    captions = [[text for at in members for text in lists[at]] for members in objects.values()]
    return Described(Side(name, numbers, "cxcywh", counts), captions)


def _box_of_each(objects: Mapping[Any, Sequence[int]], given: Sequence[Any]) -> Array:
    """`objects` has the positions of each one's rows, and `given` each row's box, if it has one."""
    boxed = [position for position, box in enumerate(given) if not is_missing(box)]
    try:
        numbers = dict(zip(boxed, as_array([given[at] for at in boxed], 6), strict=True))
    except ItemError as error:
        raise ItemError(boxed[error.index], error.problem) from None
    boxes = []
    for members in objects.values():
        own = [position for position in members if position in numbers]
        if not own:
            raise ItemError(
                members[0],
                'its object has no box. ScanRefer\'s own rows have none: add "bbox", or give a '
                'second file of references with each object\'s "scene_id", "object_id" and "bbox".',
            )
        for position in own[1:]:
            if np.abs(numbers[position] - numbers[own[0]]).max() > 1e-4:
                raise ItemError(position, "its object has another box in an earlier row. Keep one.")
        boxes.append(numbers[own[0]])
    return np.array(boxes)
