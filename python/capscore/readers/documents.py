"""Finding the rows in a JSON document, or in the same shapes in memory.

An object is read as the first of these that fits: a published layout, a mapping from ids, one
record, a document with its rows in one of its parts, a part for each split, or columns.
"""

from functools import cache
from itertools import islice
from typing import Any

from capscore._native import Column, Index
from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.chunks import KEY, Chunk, RawInput, Role, loaded, of_columns, of_records
from capscore.readers.columns import compact, take
from capscore.readers.ids import comparable, examples, show, tidy_column
from capscore.readers.jsontext import Repeating
from capscore.readers.keys import Keys, form_of, forms_of
from capscore.readers.layouts import find_layout
from capscore.readers.mappings import read_mapping
from capscore.readers.options import ReadOptions
from capscore.readers.samples import Samples

# No record has more fields of one form, so a large mapping is spared a look at each of its keys.
_MOST_FIELDS_ALIKE = 50


def read_document(
    document: Any, name: str, role: Role, options: ReadOptions, path: str = ""
) -> RawInput:
    """The rows of `document`, which stands at the dotted `path` of its file."""
    if isinstance(document, Chunk):
        raw = RawInput(name, "record", [document])
    elif isinstance(document, list | tuple):
        raw = RawInput(name, "record", [of_records(document)])
    elif isinstance(document, dict):
        raw = _read_object(document, name, role, options, path)
    else:
        raise InputError(f"{name} holds only {show(document)}. Give a list or a mapping from ids.")
    raw.path = raw.path or path
    return raw


def refuse_repeats(members: object, name: str) -> None:
    """Refuse an object in which a key stands twice."""
    if isinstance(members, Repeating):
        raise InputError(f"{name}: {members.problem}")


def _read_object(
    members: dict[Any, Any], name: str, role: Role, options: ReadOptions, path: str
) -> RawInput:
    first_values = islice(members.values(), 20 * _MOST_FIELDS_ALIKE)
    if len(members) > _MOST_FIELDS_ALIKE and len(forms_of(first_values)) <= 1:
        return read_mapping(members, name, role, options)
    if isinstance(members.get("annotations"), list) and not members["annotations"]:
        raise InputError(f"{name} lists no captions. Give the file that has the annotations.")
    keys = Keys(members, path, options)
    parts = _published_parts(keys, role)[:1]
    if not parts and keys.are_ids(role):
        if keys.wrap_several_items:
            raise _no_layout(keys, name, role, path)
        return read_mapping(members, name, role, options)
    refuse_repeats(members, name)
    if not parts and keys.are_one_record():
        record = {key: loaded(value) for key, value in members.items()}
        return RawInput(name, "record", [of_records([record])])
    parts = parts or keys.of_rows(role)
    if len(parts) > 1:
        raise _no_layout(keys, name, role, path)
    if parts and form_of(members[parts[0]]) == "records":
        return _read_records(keys, parts[0], name, _below(path, parts[0]))
    if parts:
        return read_document(members[parts[0]], name, role, options, _below(path, parts[0]))
    raw = _read_splits(keys, name) or _read_columns(keys, name)
    if raw is None and len(keys.forms) > 1:
        raise _no_layout(keys, name, role, path)
    return raw or read_mapping(members, name, role, options)


def _below(path: str, key: Any) -> str:
    return f"{path}.{key}" if path else str(key)


def _published_parts(keys: Keys, role: Role) -> list[Any]:
    """The keys of the parts that fit a layout of the table, and are not the other side's."""
    own = keys.of_side["references" if role == "references" else "candidates"]
    lists = [key for key in keys.of_lists if key in own or not keys.have_both_sides]
    return [key for key in lists if find_layout(keys.rows(key).fields, key).part]


def _read_records(keys: Keys, key: Any, name: str, path: str) -> RawInput:
    rows = keys.rows(key)
    layout = find_layout(rows.fields, key)
    rows = rows._replace(fields=[field for field in rows.fields if field not in layout.ignored])
    hidden = []
    if layout.catalogue and layout.catalogue[0] in keys.of_lists:
        catalogue, its_id = keys.rows(layout.catalogue[0]), layout.catalogue[1]
        if layout.ids[0] in rows.fields and its_id in catalogue.fields:
            hidden = [field for field in catalogue.fields if field not in (*rows.fields, "id")]
            rows = _described(rows, layout.ids[0], catalogue._replace(fields=hidden), its_id)
    return RawInput(name, "record", [rows], path=path, hidden=hidden)


def _described(rows: Chunk, id_field: str, catalogue: Chunk, its_id: str) -> Chunk:
    """The rows, with what the document's list of images or videos says of their items."""

    @cache
    def places() -> Column:
        return Index(_as_ids(catalogue.column(its_id))).find(_as_ids(rows.column(id_field)))

    @cache
    def has_gaps() -> bool:
        return -1 in places()

    def column(field: Any) -> Any:
        if field not in catalogue.fields:
            return rows.column(field)
        values = compact(catalogue.column(field))
        if has_gaps():
            return [None if place < 0 else values[place] for place in places()]
        return take(values, places())

    def first_values(field: Any) -> list[Any]:
        return (catalogue if field in catalogue.fields else rows).sample(field)

    return Chunk([*rows.fields, *catalogue.fields], rows.places, column, first_values, rows.faults)


def _as_ids(values: Any) -> Column:
    return tidy_column(values) or comparable(list(values))


def _read_splits(keys: Keys, name: str) -> RawInput | None:
    if not keys.are_splits:
        return None
    rows = [{**row, "split": key} for key in keys.members for row in keys.rows(key).records()]
    return RawInput(name, "record", [of_records(rows)])


def _read_columns(keys: Keys, name: str) -> RawInput | None:
    """Rows from `{field: [values]}`, or from `{field: {id: value}}` as pandas writes it."""
    members = {key: loaded(value) for key, value in keys.members.items()}
    captions = [members[key] for key in keys.of_captions]
    if captions and all(isinstance(value, list | tuple) for value in captions):
        columns = {k: list(v) for k, v in members.items() if isinstance(v, list | tuple)}
        if len(set(map(len, columns.values()))) > 1:
            sizes = ", ".join(f"{show(key)} has {len(one):,}" for key, one in columns.items())
            raise InputError(f"{name}: the lists differ in length ({sizes}). Make them equal.")
        return RawInput(name, "entry", [of_columns(columns)])
    if captions and all(isinstance(value, dict) for value in captions):
        records: dict[Any, dict[Any, Any]] = {}
        has_ids = keys.have_a_column_of_ids
        for field, column in members.items():
            refuse_repeats(column, name)
            for key, value in column.items() if isinstance(column, dict) else ():
                records.setdefault(key, {} if has_ids else {KEY: key})[field] = value
        return RawInput(name, "entry", [of_records(list(records.values()))])
    return None


def _no_layout(keys: Keys, name: str, role: Role, path: str) -> InputError:
    """The error for an object that fits nothing, with an option that would read it."""
    start = f"no known layout fits {name}. Its keys are {examples(keys.members, 12)}."
    flag = "--reference-field" if role == "references" else "--caption-field"
    choices = [
        f"{flag} {_below(_below(path, key), field)!r}"
        for key, value in keys.members.items()
        if form_of(value) == "records"
        for field in _likely_caption_fields(keys.rows(key))
    ]
    if choices:
        return InputError(f"{start} Name the captions' field, as in {' or '.join(choices[:4])}.")
    return InputError(f"{start} Give a list of records, or a mapping from each id to captions.")


def _likely_caption_fields(rows: Chunk) -> list[Any]:
    samples = Samples({field: rows.sample(field) for field in rows.fields})
    fields = [field for field in samples if not names.suggests(field, names.ASIDE)]
    known = [field for field in fields if names.names_captions(field)]
    return known or [field for field in fields if samples.are_sentences(field)]
