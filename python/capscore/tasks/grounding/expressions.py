"""Reading a row for each referring expression, and pairing the two sides' rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, islice, product
from typing import Any

from capscore.errors import InputError
from capscore.readers import ReadOptions, pair_ids
from capscore.readers.chunks import KEY, VALUE
from capscore.readers.documents import refuse_repeats
from capscore.readers.ids import canonical, examples, refuse_two_spellings, show, tidy
from capscore.readers.names import plain
from capscore.readers.options import ROW_ORDER, field_names
from capscore.tasks.boxes.coordinates import box_columns, flat_numbers
from capscore.tasks.boxes.records import (
    IMAGE_IDS,
    Row,
    at_path,
    described,
    find_field,
    is_missing,
    load,
)
from capscore.tasks.grounding.answers import holds_a_box

_PARTS = ("annotations", "results", "items", "data", "samples", "logs", "outputs")
_IDS = ("sent_id", "question_id", "doc_id", "sample_id", "uniq_id", "id", "ref_id", "ann_id")
_EXPRESSIONS = ("sent", "sentence", "expression")
# The plain names of the fields that are one side's own, the most telling first.
_BOX = "(b?box(es)?|xyxy|xywh)"
_OWN = {
    "predictions": (
        f"pred(iction|icted)?{_BOX}",
        "pred(iction|icted)?s?(answer|text)?|filteredresps",
        "(model|raw)?(answer|response|output|completion|generation)s?",
    ),
    "references": (
        f"(gt|ref|reference|target|groundtruth|true){_BOX}",
        "(gt|ref|reference|target|groundtruth|label|solution)s?",
        "(doc)?b?box",
    ),
}
_OPTIONS = {"predictions": "caption_field", "references": "reference_field"}
_FLAGS = {"predictions": "--caption-field", "references": "--reference-field"}
_OF_LMMS_EVAL = "doc.bbox"
_ROWS_FOR_A_GLANCE = 200


class Expressions:
    """One side's rows.

    Attributes:
        name: What messages call it.
        field: The field that holds the boxes, or the four that do.
        stated: The order of a box's numbers, if the names of four fields state it.
        has_rivals: Whether another field holds boxes too.
        values: Each row's box, or text.
        is_in_order: Whether the caller has said that rows are paired by their order.
        index: That of a pandas frame or column, or else None.
        ids: By field, the values of those that may tell the rows apart.
    """

    def __init__(self, given: Any, side: str, options: ReadOptions) -> None:
        documents, self.name = load(given, f"the {side}", options)
        self.rows = [row for document in documents for row in self._rows(document, side)]
        if not self.rows:
            raise InputError(f"there are no expressions in {self.name}. Give at least one.")
        self._fields = list(dict.fromkeys(chain.from_iterable(self.rows)))
        self.index = given.index.tolist() if hasattr(given, "iloc") else None
        self.stated: str | None = None
        self.has_rivals = False
        named, option = field_names(getattr(options, _OPTIONS[side])), _FLAGS[side]
        self.field = self._named_field(named, option) if named else self._box_field(side, option)
        self.values = self.column(self.field)
        if self.stated:  # A table's miss is a row of empty cells.
            self.values = [None if all(map(is_missing, box)) else box for box in self.values]
        self.is_in_order = ROW_ORDER in field_names(options.id_field)
        self.ids = {} if self.is_in_order else self._ids(field_names(options.id_field))

    def _rows(self, document: Any, side: str) -> list[Row]:
        refuse_repeats(document, self.name)
        if isinstance(document, list):
            return [self._row(entry) for entry in document]
        if not isinstance(document, Mapping):
            raise InputError(f"{self.name} holds only {show(document)}. Give a list of boxes.")
        for part in side, *_PARTS:
            inner = document.get(part)
            if isinstance(inner, list):
                return [self._row(entry) for entry in described(document, inner)]
            if isinstance(inner, Mapping):
                return self._rows(inner, side)
        patterns = chain.from_iterable(_OWN.values())
        names = [plain(str(key)) for key in islice(document, 50)]
        if any(re.fullmatch(pattern, name) for pattern in patterns for name in names):
            return [document]
        refuse_two_spellings(self.name, list(document))
        return [{**self._row(entry), KEY: id_} for id_, entry in document.items()]

    def _row(self, entry: Any) -> Row:
        refuse_repeats(entry, self.name)
        return entry if isinstance(entry, Mapping) else {VALUE: entry}

    def column(self, field: Any) -> list[Any]:
        """Each row's value of a field, or its values of a list of fields."""
        if isinstance(field, list):
            return [[at_path(row, one) for one in field] for row in self.rows]
        return [at_path(row, field) for row in self.rows]

    def _spelled(self, name: str) -> Any:
        """The field of this name, or None. A dot enters a record."""
        field = find_field(self._fields, [name])
        if field is None and "." in name and any(one is not None for one in self.column(name)):
            return name
        return field

    def _named_field(self, named: Sequence[str], option: str) -> Any:
        field = next(filter(None, map(self._spelled, named)), None)
        if field is None:
            raise InputError(
                f"{self.name} has no field {named[0]!r}. Give {option} one of {self._shown()}."
            )
        return field

    def _shown(self) -> str:
        return examples((one for one in self._fields if one not in (KEY, VALUE)), 12) or "none"

    def holds_boxes(self, field: Any) -> bool:
        return any(holds_a_box(at_path(row, field)) for row in self.rows[:_ROWS_FOR_A_GLANCE])

    def other_fields(self) -> list[Any]:
        """Those that do not hold this side's boxes."""
        own = self.field if isinstance(self.field, list) else [self.field]
        return [field for field in self._fields if field not in (*own, KEY, VALUE)]

    def _box_field(self, side: str, option: str) -> Any:
        """A name of this side wins. Under a neutral name, any other field of boxes is a rival."""
        other = "|".join(_OWN["references" if side == "predictions" else "predictions"][:2])
        fields = [one for one in self._fields if one != KEY and not _matching([one], [other])]
        if fields == [VALUE]:
            return VALUE
        if self._spelled(_OF_LMMS_EVAL):
            fields.append(_OF_LMMS_EVAL)
        holding = list(filter(self.holds_boxes, fields))
        self.has_rivals = len(holding) > 1
        columns = box_columns(fields)
        if columns and not holding:
            self.stated = columns[1]
            return columns[0]
        # A model may never give a box. Its field must not then yield to a copy of the references.
        choices = (
            _matching(holding, _OWN[side])
            or [*holding, *_matching(fields, _OWN[side])]
            or _matching(fields, ["b?box"])
        )
        if len(choices) == 1:
            return choices[0]
        fault = f"none of the fields ({self._shown()}) holds"
        if choices:
            fault = f"any of {examples(choices)} could hold"
        raise InputError(f"{self.name}: {fault} the boxes of the {side}. Name one with {option}.")

    def _ids(self, named: Sequence[str]) -> dict[str, list[Any]]:
        for name in named:
            parts = list(map(self._spelled, name.split("+")))
            if None not in parts:
                joined = ["_".join(map(canonical, own)) for own in self.column(parts)]
                return {name: joined if len(parts) > 1 else self.column(parts[0])}
        if KEY in self._fields:
            return {KEY: self.column(KEY)}
        return self.filled((*_IDS, *IMAGE_IDS))

    def named(self, name: str) -> list[Any]:
        """Each row's value of the field with this name, however it is spelled, or None."""
        field = self._spelled(name)
        return [None] * len(self.rows) if field is None else self.column(field)

    def filled(self, names: Sequence[str]) -> dict[str, list[Any]]:
        """By name, those of these fields in which every row has a number or a text."""
        columns = {name: self.named(name) for name in names}
        return {name: own for name, own in columns.items() if all(map(_is_id, own))}

    def distinct_ids(self) -> dict[str, list[Any]]:
        return {name: ids for name, ids in self.ids.items() if _are_distinct(ids)}


def _matching(fields: Sequence[Any], patterns: Sequence[str]) -> list[Any]:
    """The fields whose names fit the first of the patterns that any fits."""
    for pattern in patterns:
        if found := [field for field in fields if re.fullmatch(pattern, plain(str(field)))]:
            return found
    return []


def _is_id(value: Any) -> bool:
    return isinstance(tidy(value), str | int) and value != ""


def _are_distinct(ids: Sequence[Any]) -> bool:
    return len(set(map(canonical, ids))) == len(ids)


def pair(predictions: Expressions, references: Expressions) -> list[int]:
    """For each prediction, the position of its reference."""
    known = references.distinct_ids()
    if not known and KEY in predictions.ids:
        known = {KEY: list(range(len(references.rows)))}
    links = _links(predictions, list(known))
    if not links:
        return _in_order(predictions, references)

    found = {}
    for ours, theirs in links:
        places = {canonical(id_): place for place, id_ in enumerate(known[theirs])}
        found[ours, theirs] = [places.get(canonical(id_), -1) for id_ in predictions.ids[ours]]
    fewest = min(places.count(-1) for places in found.values())
    best, *rivals = [link for link in links if found[link].count(-1) == fewest]
    if any(found[link] != found[best] for link in rivals):
        fields = dict.fromkeys(name for link in (best, *rivals) for name in link if name != KEY)
        raise InputError(
            f"{predictions.name} and {references.name} match by {examples(fields)}, which pair "
            "different expressions. Choose one with --id-field."
        )
    distinct = list({canonical(id_): id_ for id_ in predictions.ids[best[0]]}.values())
    # This puts into words any id that the references lack.
    pair_ids(distinct, known[best[1]], names=(predictions.name, references.name))
    return found[best]


def _links(predictions: Expressions, known: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of fields that may join the two sides: those of one name, or else any."""
    if shared := [(name, name) for name in predictions.ids if name in known]:
        return shared
    links = product(predictions.distinct_ids(), known)
    # An expression's id may match an image's by chance.
    return [one for one in links if KEY in one or (one[0] in IMAGE_IDS) == (one[1] in IMAGE_IDS)]


def _in_order(predictions: Expressions, references: Expressions) -> list[int]:
    remedy = 'Give both an "id" that stands once, or name fields as in --id-field image_id+sent.'
    if KEY in references.ids:
        raise InputError(
            f"there are ids in {references.name} but none in {predictions.name}. {remedy}"
        )
    if len(predictions.rows) != len(references.rows):
        raise InputError(
            f"{predictions.name}: {len(predictions.rows):,} answers, but {references.name}: "
            f"{len(references.rows):,} boxes. Without ids they are paired in order, with None for "
            f"a miss. {remedy}"
        )
    field = None if references.is_in_order else _in_another_order(predictions, references)
    if field is not None:
        raise InputError(
            f"{predictions.name} and {references.name} have their {field!r} in different "
            f"orders, so they cannot be paired in order. {remedy}"
        )
    return list(range(len(references.rows)))


def _in_another_order(predictions: Expressions, references: Expressions) -> Any:
    """A field of the predictions that repeats something of the references, but in another order."""
    first, second = predictions.index, references.index
    if first and second and first != second and set(first) == set(second):
        return "index"
    known_names = set(map(plain, (*_IDS, *_EXPRESSIONS, *IMAGE_IDS)))
    for field in predictions.other_fields():
        is_box = bool(_matching([field], _OWN["references"])) and predictions.holds_boxes(field)
        theirs = references.values if is_box else references.named(str(field))
        pairs = zip(predictions.column(field), theirs, strict=True)
        given = [(_mark(one), _mark(other)) for one, other in pairs if not is_missing(one)]
        if all(one == other for one, other in given):
            continue
        found, known = Counter(one for one, _ in given), Counter(map(_mark, theirs))
        # Any other field may agree by chance, so there each value must stand as often.
        if found <= known or (plain(field) in known_names and found.keys() <= known.keys()):
            return field
    return None


def _mark(value: Any) -> str:
    """What two files' copies of a value share, whether it is a number, a text or a box."""
    numbers = flat_numbers(value)
    if numbers is not None and len(numbers) == 4:
        return str(numbers.astype("float32").tolist())
    return canonical(value) if _is_id(value) else repr(value)
