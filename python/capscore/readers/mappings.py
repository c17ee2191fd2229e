"""The rows of a mapping whose keys are ids."""

from typing import Any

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
    loaded,
    of_columns,
    of_records,
)
from capscore.readers.ids import canonical, refuse_two_spellings
from capscore.readers.jsontext import pairs_of
from capscore.readers.names import given_names, plain, stem
from capscore.readers.options import ROW_ORDER, ReadOptions, field_names


def read_mapping(mapping: dict[Any, Any], name: str, role: Role, options: ReadOptions) -> RawInput:
    """Rows from `{id: captions}`, `{id: record}` or `{id: {inner id: captions}}`."""
    keys = [key for key, _ in pairs_of(mapping)]
    values = [loaded(value) for _, value in pairs_of(mapping)]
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
    given = given_names(options.caption_field, options.reference_field, options.id_field)
    if given and any(plain(key) in given for key in value):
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
