"""Finding the rows in a JSON document, or in the same shapes in memory."""

from collections.abc import Iterable
from typing import Any

from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.ids import canonical, examples, show
from capscore.readers.names import plain, stem
from capscore.readers.options import ReadOptions, field_names
from capscore.readers.table import (
    KEY,
    VALUE,
    Chunk,
    Repeating,
    Side,
    Table,
    of_columns,
    of_records,
    pairs_of,
)

_MOST_FIELDS = 100


def to_table(document: Any, name: str, side: Side, options: ReadOptions, prefix: str = "") -> Table:
    """The rows of `document`, which stands at the dotted path `prefix` of its file."""
    table = None
    if isinstance(document, list | tuple):
        table = Table(name, "record", [_records(document) or of_records(document)])
    elif not isinstance(document, dict):
        raise InputError(f"{name} holds only {show(document)}. Give a list or a mapping from ids.")
    elif len(document) <= _MOST_FIELDS and (
        table := _by_keys(document, name, side, options, prefix)
    ):
        refuse_repeats(document, name)
    table = table or _from_mapping(document, name)
    table.prefix = table.prefix or prefix
    return table


def refuse_repeats(members: object, name: str) -> None:
    """Refuse an object in which a key stands twice."""
    if isinstance(members, Repeating):
        raise InputError(f"{name}: {members.problem}")


def _records(value: Any) -> Chunk | None:
    if isinstance(value, Chunk):
        return value
    listed = isinstance(value, list) and value and isinstance(value[0], dict)
    return of_records(value) if listed else None


def _by_keys(
    document: dict[Any, Any], name: str, side: Side, options: ReadOptions, prefix: str
) -> Table | None:
    """The table of a document whose keys are names of parts or fields, not ids."""
    caption_names = field_names(options.caption_field, options.reference_field)
    keys = {plain(key): key for key in document}
    lists = {key: chunk for key, part in document.items() if (chunk := _records(part))}

    def captions(fields: Iterable[Any]) -> list[Any]:
        named = {plain(part) for n in caption_names for part in (n, *n.split("."))}
        return [f for f in fields if stem(f) in names.CAPTION or {plain(f), stem(f)} & named]

    def part(key: Any) -> Table:
        if key in lists:
            return _with_catalogue(key, lists, name, f"{prefix}{key}.")
        return to_table(document[key], name, side, options, f"{prefix}{key}.")

    id_names = names.ID.union(map(plain, field_names(options.id_field)))
    ids = [document[key] for spelled, key in keys.items() if spelled in id_names]
    # Numbered names are left out: "caption1" is as likely to be an id as a field.
    fields = [key for key in captions(document) if plain(key) == stem(key)]
    sided = len(fields) > 1 and any(plain(key) in names.REFERENCE for key in fields)
    holds_items = "annotations" in lists or any(
        plain(inner) in names.ITEM_ID for f in fields if f in lists for inner in lists[f].fields
    )
    if fields and not holds_items and any(isinstance(id_, str | int | float) for id_ in ids):
        whole = {k: _as_dicts(v) if isinstance(v, Chunk) else v for k, v in document.items()}
        return Table(name, "record", [of_records([whole])])
    plain_fields = fields and lists.keys().isdisjoint(fields)
    if plain_fields and (sided or ids) and (table := _from_columns(document, fields, name)):
        return table
    parts = [key for key, value in document.items() if key in lists or isinstance(value, dict)]
    own = {s: [k for k in parts if plain(k) in group] for s, group in names.SIDED_PARTS.items()}
    if side in own and all(own.values()):
        if len(own[side]) > 1:
            raise InputError(f"{name}: the {side} could be any of {examples(own[side])}. Keep one.")
        return part(own[side][0])
    named = [n.removeprefix(prefix) for n in (*caption_names, *field_names(options.id_field))]
    for key in parts:
        if any(path.startswith(f"{key}.") for path in named):
            return part(key)
    for container in filter(keys.__contains__, names.CONTAINERS):
        key = keys[container]
        if key in lists and (container == "annotations" or captions(lists[key].fields)):
            return part(key)
        keyed = container in ("predictions", "results") and isinstance(document[key], dict)
        if keyed and lists.keys().isdisjoint(("logs", "samples")):
            return part(key)
    if document.get("annotations") == [] or ("images" in lists and "info" in keys):
        raise InputError(f"{name} lists no captions. Give the file that has the annotations.")
    if document and set(keys) <= names.SPLITS and len(lists) == len(keys):
        rows = [{**row, "split": key} for key in lists for row in _as_dicts(lists[key])]
        return Table(name, "record", [of_records(rows)])
    if plain_fields and len(document) == 1 and isinstance(document[fields[0]], list):
        return _from_columns(document, fields, name)
    if lists and len(lists) < len(parts):
        key = next(iter(lists))
        raise InputError(
            f"{name}: the records may be in {show(key)}, with {examples(lists[key].fields, 12)}. "
            f"Name their fields, as in --caption-field {prefix}{key}.NAME."
        )
    return None


def _as_dicts(chunk: Chunk) -> list[dict[Any, Any]]:
    rows = zip(*map(chunk.column, chunk.fields), strict=True)
    return [dict(zip(chunk.fields, row, strict=True)) for row in rows]


def _from_columns(document: dict[Any, Any], fields: list[Any], name: str) -> Table | None:
    """Rows from `{field: [values]}`, or from `{field: {id: value}}` as pandas writes it."""
    values = [document[field] for field in fields]
    if all(isinstance(value, list | tuple) for value in values):
        columns = {k: list(v) for k, v in document.items() if type(v) in (list, tuple)}
        if len(set(map(len, columns.values()))) > 1:
            sizes = ", ".join(f"{show(key)} has {len(part):,}" for key, part in columns.items())
            raise InputError(f"{name}: the lists differ in length ({sizes}). Make them equal.")
        return Table(name, "entry", [of_columns(columns)])
    if any(isinstance(value, str) for value in values):
        return Table(name, "record", [of_records([document])])
    if not all(isinstance(value, dict) for value in values):
        return None
    has_id = any(plain(key) in names.ID for key in document)
    records: dict[Any, dict[Any, Any]] = {}
    for field, column in document.items():
        refuse_repeats(column, name)
        for key, value in column.items() if isinstance(column, dict) else ():
            records.setdefault(key, {} if has_id else {KEY: key})[field] = value
    return Table(name, "entry", [of_records(list(records.values()))])


def _with_catalogue(key: Any, lists: dict[Any, Chunk], name: str, prefix: str) -> Table:
    """A list of records, with what the document's list of images or videos says of them."""
    own = lists[key]
    fields = list(own.fields)
    if "annotations" in lists and {"id", "image_id"} <= set(fields):
        fields.remove("id")  # It numbers the captions.
    for other, their_id, own_id in names.CATALOGUES:
        if other != key and other in lists and own_id in fields and their_id in lists[other].fields:
            break
    else:
        return Table(name, "record", [own._replace(fields=fields)], prefix=prefix)
    catalogue = lists[other]
    hidden = [field for field in catalogue.fields if field not in (*fields, "id")]

    def column(field: Any) -> Any:
        if field not in hidden:
            return own.column(field)
        ids = map(canonical, catalogue.column(their_id))
        described = dict(zip(ids, catalogue.column(field), strict=True))
        return [described.get(canonical(id_)) for id_ in own.column(own_id)]

    def first(field: Any) -> list[Any]:
        return (catalogue if field in hidden else own).sample(field)

    chunk = Chunk([*fields, *hidden], own.places, column, first, own.faults)
    return Table(name, "record", [chunk], prefix=prefix, hidden=hidden)


def _from_mapping(mapping: dict[Any, Any], name: str) -> Table:
    """Rows from `{id: captions}` or `{id: record}`."""
    first = next(iter(mapping.values()), None)
    inner = first[0] if isinstance(first, list) and first else first
    timed = isinstance(inner, dict) and ("timestamps" in inner or "timestamp" in inner)
    if timed or isinstance(mapping.get("database"), dict):
        raise InputError(f"{name} holds timed events. Score it with `capscore dense`.")
    keys, values = [key for key, _ in pairs_of(mapping)], [v for _, v in pairs_of(mapping)]
    chunk = of_columns({VALUE: values})
    if isinstance(first, dict) and not names.are_numbered(first):
        chunk = of_records(values)
    column = chunk.column
    chunk = chunk._replace(
        fields=[*chunk.fields, KEY], column=lambda field: keys if field == KEY else column(field)
    )
    return Table(name, "entry", [chunk] if keys else [], unique=True)
