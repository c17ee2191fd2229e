"""Finding the rows in a JSON document, or in the same shapes in memory.

An object is read as the first of these that fits: a published layout, a mapping from ids, one
record, a document with its rows in one of its parts, or columns.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import Any

from capscore._native import Column, Index
from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.chunks import (
    KEY,
    SAMPLE,
    TWO_KEYS,
    VALUE,
    Chunk,
    RawInput,
    Role,
    of_columns,
    of_records,
)
from capscore.readers.columns import compact, take
from capscore.readers.ids import (
    canonical,
    comparable,
    examples,
    refuse_two_spellings,
    show,
    tidy_column,
)
from capscore.readers.jsontext import Repeating, pairs_of
from capscore.readers.layouts import find_layout
from capscore.readers.names import Side, plain, stem
from capscore.readers.options import ROW_ORDER, ReadOptions, field_names
from capscore.readers.samples import Samples
from capscore.readers.values import first_texts, is_sentence

# No record has more fields that are all alike, so a mapping is spared a look at each of its keys.
_MOST_FIELDS_ALIKE = 50
_MOST_FIELDS = 1000


def read_document(
    document: Any, name: str, role: Role, options: ReadOptions, path: str = ""
) -> RawInput:
    """The rows of `document`, which stands at the dotted `path` of its file."""
    if isinstance(document, Chunk):
        return RawInput(name, "record", [document], path=path)
    if isinstance(document, list | tuple):
        return RawInput(name, "record", [of_records(document)], path=path)
    if not isinstance(document, dict):
        raise InputError(f"{name} holds only {show(document)}. Give a list or a mapping from ids.")
    raw = None
    if len(document) <= _MOST_FIELDS_ALIKE or not _are_alike(
        islice(document.values(), _MOST_FIELDS)
    ):
        raw = _Object(document, name, role, options, path).by_its_keys()
    if raw is None:
        raw = _read_mapping(document, name, role, options)
    else:
        refuse_repeats(document, name)
    raw.path = raw.path or path
    return raw


def refuse_repeats(members: object, name: str) -> None:
    """Refuse an object in which a key stands twice."""
    if isinstance(members, Repeating):
        raise InputError(f"{name}: {members.problem}")


def _shape(value: Any) -> str:
    if isinstance(value, Chunk):
        return "records"
    if isinstance(value, dict):
        return "object"
    if isinstance(value, list | tuple):
        return "records" if value and isinstance(value[0], dict) else "captions"
    return "captions" if isinstance(value, str) else "number"


def _are_alike(values: Iterable[Any], shape: str = "") -> bool:
    """Whether all have one shape. A stray number or null is left to be its row's fault."""
    shapes = {_shape(value) for value in values if not _is_empty(value)}
    if "captions" in shapes:
        shapes.discard("number")
    return shapes == {shape} if shape else len(shapes) <= 1


def _loaded(value: Any) -> Any:
    return value.records() if isinstance(value, Chunk) else value


def _holds_captions(value: Any) -> bool:
    """Whether a value is records with a caption, or text that could not be an id."""
    texts = first_texts([_loaded(value)])
    if _shape(value) == "records":
        return bool(texts)
    return any((" " in t or is_sentence(t)) and not re.search(r"\w\.\w{2,4}$", t) for t in texts)


def _given_names(*options: Any) -> set[str]:
    """The plain names in some field options, and their parts."""
    given = field_names(*options)
    parts = (part for name in given for part in (name, *name.replace("+", ".").split(".")))
    return set(map(plain, parts)) - {""}


class _Object:
    """A JSON object whose keys may be the names of fields or parts, and not ids."""

    def __init__(
        self, members: dict[Any, Any], name: str, role: Role, options: ReadOptions, path: str
    ) -> None:
        self.members, self.name, self.role, self.options = members, name, role, options
        self.prefix = f"{path}." if path else ""
        self.side: Side = "references" if role == "references" else "candidates"
        self._caption_names = _given_names(options.caption_field, options.reference_field)
        self._id_names = names.ID | _given_names(options.id_field)

    def by_its_keys(self) -> RawInput | None:
        """Its rows, or None if it is a mapping from ids."""
        if self.members.get("annotations") == []:
            raise InputError(f"{self.name} lists no captions. Give the file with the annotations.")
        for key in self._parts("records"):
            if find_layout(self._rows(key).fields, key).part and self._is_this_side(key):
                return self._read_part(key)
        if self._keys_are_ids():
            return None
        if self._is_one_record():
            return self._as_record()
        key = self._chosen_part()
        if key is not None:
            return self._read_part(key)
        if set(map(plain, self.members)) <= names.SPLITS and self._has_one_shape("records"):
            rows = [{**row, "split": k} for k in self.members for row in self._rows(k).records()]
            return RawInput(self.name, "record", [of_records(rows)])
        raw = self._as_columns()
        if raw is None and not self._has_one_shape():
            raise self._no_layout()
        return raw

    def _rows(self, key: Any) -> Chunk:
        part = self.members[key]
        return part if isinstance(part, Chunk) else of_records(part)

    def _parts(self, *shapes: str) -> list[Any]:
        """The keys with the known name of a part, and a value of one of these shapes."""
        fitting = (key for key, value in self.members.items() if _shape(value) in shapes)
        return [key for key in fitting if plain(key) in names.PARTS]

    def _names_captions(self, key: Any) -> bool:
        return names.names_captions(key) or not self._caption_names.isdisjoint(
            (plain(key), stem(key))
        )

    def _caption_keys(self) -> list[Any]:
        """Numbered names count only beside others: `caption1` may as well be an id."""
        keys = [key for key in self.members if self._names_captions(key)]
        return [] if names.are_numbered(keys) and not self._id_keys() else keys

    def _id_keys(self) -> list[Any]:
        keys = (key for key in self.members if plain(key) in self._id_names)
        return [key for key in keys if not _holds_captions(self.members[key])]

    def _has_one_shape(self, shape: str = "") -> bool:
        return _are_alike(self.members.values(), shape)

    def _keys_are_ids(self) -> bool:
        """Whether the values are alike, and captions stand where no record would have them."""
        if not self._has_one_shape() or (self.role == "both" and self._has_one_shape("captions")):
            return False
        if self._named_part():
            return False
        keys = [key for key, value in self.members.items() if _holds_captions(value)]
        keys = [key for key in keys if not names.suggests(key, names.ASIDE)]
        if self._id_keys() and self._caption_keys():  # Or a caption of one word is under `key`.
            return 2 * sum(not self._names_captions(key) for key in keys) > len(self.members)
        if keys and not (self._are_names_of_parts(keys) or self._are_names_of_fields(keys)):
            return True
        return not (self._caption_keys() or self._could_have_parts())

    def _are_names_of_parts(self, keys: list[Any]) -> bool:
        spelled = set(map(plain, keys))
        is_known = spelled <= names.PARTS or spelled <= names.SPLITS
        return is_known and not self._has_one_shape("captions")

    def _are_names_of_fields(self, keys: list[Any]) -> bool:
        """Whether these name the captions of one side, or of both."""
        if not all(map(self._names_captions, keys)):
            return False
        sides = set(map(names.side_of, keys)) - {None}
        is_given = not self._caption_names.isdisjoint(map(plain, keys))
        return is_given or len(set(map(stem, keys))) <= 1 + len(sides)

    def _could_have_parts(self) -> bool:
        splits = set(map(plain, self.members)) <= names.SPLITS
        return bool(splits or self._parts("records", "object") or self._named_part())

    def _is_one_record(self) -> bool:
        captions = self._caption_keys()
        for key in self._parts("records"):
            fields = set(map(plain, self._rows(key).fields))
            if key == "annotations" or not fields.isdisjoint(names.ITEM_ID | names.FILE_NAME):
                return False
        # A whole document may well have a `name` and a `description`.
        ids = [self.members[key] for key in self._id_keys() if plain(key) != "name"]
        if captions and any(isinstance(id_, str | int | float) for id_ in ids):
            return True
        texts = [key for key in captions if isinstance(self.members[key], str)]
        is_plain = any(stem(key) not in names.VAGUE for key in texts)
        return is_plain or bool(texts and not self._parts("records", "object"))

    def _as_record(self) -> RawInput:
        record = {key: _loaded(value) for key, value in self.members.items()}
        return RawInput(self.name, "record", [of_records([record])])

    def _keys_of(self, side: Side) -> list[Any]:
        """The keys under which a side stands in bulk, as records, a mapping or a list."""
        keys = (key for key in self.members if plain(key) in names.PART_OF[side])
        return [key for key in keys if isinstance(self.members[key], Chunk | dict | list | tuple)]

    def _has_both_sides(self) -> bool:
        return bool(self._keys_of("candidates") and self._keys_of("references"))

    def _is_this_side(self, key: Any) -> bool:
        return key in self._keys_of(self.side) or not self._has_both_sides()

    def _named_part(self) -> list[Any]:
        """The keys with which the dotted paths in the options start."""
        options = self.options
        given = field_names(options.caption_field, options.reference_field, options.id_field)
        paths = [path.removeprefix(self.prefix) for path in given]
        return [
            key
            for key, value in self.members.items()
            if _shape(value) in ("records", "object")
            and any(path.startswith(f"{key}.") for path in paths)
        ]

    def _chosen_part(self) -> Any:
        """The key of the part that holds the rows, or None if there is no such part."""
        lists, objects = self._parts("records"), self._parts("object")
        named = self._named_part()
        has_ids = self._has_a_column_of_ids() and not named
        if not lists and (has_ids or (self.role == "both" and self._has_both_sides())):
            return None  # These are columns.
        if self._has_both_sides():
            found = [key for key in self._keys_of(self.side) if key in lists + objects]
        else:
            found = named[:1] or self._likeliest_parts(lists, objects)
        found = [key for key in found if key in named] or found
        if len(found) > 1:
            raise self._no_layout()
        return found[0] if found else None

    def _likeliest_parts(self, lists: list[Any], objects: list[Any]) -> list[Any]:
        captioned = [key for key in lists if any(map(self._names_captions, self._rows(key).fields))]
        if captioned or self._keys_of_lists_of_captions():
            return captioned
        return self._keys_of("candidates") or self._keys_of("references") or objects

    def _keys_of_lists_of_captions(self) -> list[Any]:
        return [key for key in self._caption_keys() if _shape(self.members[key]) == "captions"]

    def _has_a_column_of_ids(self) -> bool:
        return any(isinstance(self.members[key], dict) for key in self._id_keys())

    def _read_part(self, key: Any) -> RawInput:
        path = f"{self.prefix}{key}"
        if _shape(self.members[key]) != "records":
            return read_document(self.members[key], self.name, self.role, self.options, path)
        rows = self._rows(key)
        layout = find_layout(rows.fields, key)
        rows = rows._replace(fields=[field for field in rows.fields if field not in layout.ignored])
        hidden = []
        if layout.catalogue and layout.catalogue[0] in self._parts("records"):
            catalogue, its_id = self._rows(layout.catalogue[0]), layout.catalogue[1]
            if layout.ids[0] in rows.fields and its_id in catalogue.fields:
                hidden = [field for field in catalogue.fields if field not in (*rows.fields, "id")]
                rows = _described(rows, layout.ids[0], catalogue._replace(fields=hidden), its_id)
        return RawInput(self.name, "record", [rows], path=path, hidden=hidden)

    def _as_columns(self) -> RawInput | None:
        """Rows from `{field: [values]}`, or from `{field: {id: value}}` as pandas writes it."""
        members = {key: _loaded(value) for key, value in self.members.items()}
        captions = [members[key] for key in self._caption_keys()]
        if captions and all(isinstance(value, list | tuple) for value in captions):
            columns = {k: list(v) for k, v in members.items() if isinstance(v, list | tuple)}
            if len(set(map(len, columns.values()))) > 1:
                sizes = ", ".join(f"{show(key)} has {len(one):,}" for key, one in columns.items())
                raise InputError(
                    f"{self.name}: the lists differ in length ({sizes}). Make them equal."
                )
            return RawInput(self.name, "entry", [of_columns(columns)])
        if captions and all(isinstance(value, dict) for value in captions):
            records: dict[Any, dict[Any, Any]] = {}
            has_ids = self._has_a_column_of_ids()
            for field, column in members.items():
                refuse_repeats(column, self.name)
                for key, value in column.items() if isinstance(column, dict) else ():
                    records.setdefault(key, {} if has_ids else {KEY: key})[field] = value
            return RawInput(self.name, "entry", [of_records(list(records.values()))])
        return None

    def _no_layout(self) -> InputError:
        """The error for an object that fits nothing, with an option that would read it."""
        start = f"{self.name} fits no known layout. Its keys are {examples(self.members, 12)}."
        flag = "--reference-field" if self.role == "references" else "--caption-field"
        paths = [
            f"{self.prefix}{key}.{field}"
            for key, value in self.members.items()
            if _shape(value) == "records"
            for field in _likely_caption_fields(self._rows(key))
        ]
        if paths:
            choices = " or ".join(f"{flag} {path!r}" for path in paths[:4])
            return InputError(f"{start} Name the captions' field, as in {choices}.")
        return InputError(f"{start} Give a list of records, or a mapping from each id to captions.")


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, list | dict) and not value)


def _likely_caption_fields(rows: Chunk) -> list[Any]:
    samples = Samples({field: rows.sample(field) for field in rows.fields})
    fields = [field for field in samples if not names.suggests(field, names.ASIDE)]
    known = [field for field in fields if names.names_captions(field)]
    return known or [field for field in fields if samples.are_sentences(field)]


def _described(rows: Chunk, id_field: str, catalogue: Chunk, its_id: str) -> Chunk:
    """The rows, with what the document's list of images or videos says of their items."""

    @cache
    def places() -> Column:
        return Index(_as_ids(catalogue.column(its_id))).find(_as_ids(rows.column(id_field)))

    def column(field: Any) -> Any:
        if field not in catalogue.fields:
            return rows.column(field)
        values = compact(catalogue.column(field))
        if -1 in places():
            return [None if place < 0 else values[place] for place in places()]
        return take(values, places())

    def first_values(field: Any) -> list[Any]:
        return (catalogue if field in catalogue.fields else rows).sample(field)

    return Chunk([*rows.fields, *catalogue.fields], rows.places, column, first_values, rows.faults)


def _as_ids(values: Any) -> Column:
    return tidy_column(values) or comparable(list(values))


def _read_mapping(mapping: dict[Any, Any], name: str, role: Role, options: ReadOptions) -> RawInput:
    """Rows from `{id: captions}`, `{id: record}` or `{id: {inner id: captions}}`."""
    keys = [key for key, _ in pairs_of(mapping)]
    values = [_loaded(value) for _, value in pairs_of(mapping)]
    if any(map(_holds_events, values[:SAMPLE])):
        raise InputError(f"{name} holds timed events. Score it with `capscore dense`.")
    if role == "references":
        refuse_two_spellings(name, keys)
    objects = [value for value in values if isinstance(value, dict)]
    if any(_is_record(value, options) for value in objects):
        records = of_records(values)
        chunk = records._replace(
            fields=[*records.fields, KEY],
            column=lambda field: keys if field == KEY else records.column(field),
        )
    elif len(objects) == len(values) and ROW_ORDER not in field_names(options.id_field):
        chunk = _in_two_levels(keys, objects)
    else:
        chunk = of_columns({VALUE: values, KEY: keys})
    return RawInput(name, "entry", [chunk] if keys else [])


def _is_record(value: dict[Any, Any], options: ReadOptions) -> bool:
    """Whether the keys of a mapping's value name its fields, and do not tell its captions apart."""
    given = _given_names(options.caption_field, options.reference_field, options.id_field)
    if given and any(plain(key) in given and not plain(key).isdecimal() for key in value):
        return True
    if any("+" in name for name in field_names(options.id_field)):
        return any(plain(key) == stem(key) and names.names_captions(key) for key in value)
    return not names.are_numbered(value)


def _in_two_levels(keys: list[Any], objects: list[dict[Any, Any]]) -> Chunk:
    """A row for each inner key, which either numbers an item's captions or is part of its id."""
    columns: dict[str, list[Any]] = {VALUE: [], KEY: [], TWO_KEYS: []}
    places = []
    for place, (key, members) in enumerate(zip(keys, objects, strict=True), 1):
        outer = canonical(key)
        for inner, value in pairs_of(members) or [("", [])]:
            columns[VALUE].append(value)
            columns[KEY].append(key)
            columns[TWO_KEYS].append(f"{outer}_{canonical(inner)}")
            places.append(place)
    return of_columns(columns, places)


def _holds_events(value: Any) -> bool:
    """Whether this is a video of ActivityNet Captions or of YouCook2."""
    value = value.get("annotations", value) if isinstance(value, dict) else value
    event = value[0] if isinstance(value, list) and value else value
    times = ("timestamps", "timestamp", "segment")
    return isinstance(event, dict) and any(isinstance(event.get(k), list | tuple) for k in times)
