"""Finding the records in a JSON document, or in the same shapes in memory."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeGuard

from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.ids import canonical, examples, show
from capscore.readers.jsontext import Repeating, pairs_of
from capscore.readers.names import plain, stem
from capscore.readers.options import ReadOptions, field_names
from capscore.readers.table import KEY, VALUE, Record, Side, Table, one_chunk

_MOST_FIELDS = 100


def lists_records(document: Any) -> bool:
    """Whether ids are values here, so that no repeated key can hide an item."""
    if not isinstance(document, dict):
        return True
    sided = chain.from_iterable(names.SIDED_CONTAINERS.values())
    return any(_is_records(document.get(key)) for key in names.CONTAINERS) and not any(
        isinstance(document.get(key), dict) for key in sided
    )


def to_table(document: Any, name: str, side: Side, options: ReadOptions) -> Table:
    """The records that `document` holds."""
    if isinstance(document, list | tuple):
        return Table(name, "record", one_chunk(_as_records(document)))
    if not isinstance(document, dict):
        raise InputError(f"{name} holds only {show(document)}. Give a list or a mapping from ids.")
    if len(document) <= _MOST_FIELDS and (table := _by_its_keys(document, name, side, options)):
        return table
    return _from_mapping(document, name, options)


def _is_records(value: Any) -> TypeGuard[list[Record]]:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _as_records(entries: Sequence[Any]) -> Sequence[Record]:
    if set(map(type, entries)) <= {dict}:
        return entries
    return [entry if isinstance(entry, dict) else {VALUE: entry} for entry in entries]


def _caption_fields(record: Record, options: ReadOptions) -> list[Any]:
    named = {plain(n) for n in field_names(options.caption_field, options.reference_field)}
    return [key for key in record if stem(key) in names.CAPTION or {plain(key), stem(key)} & named]


def _by_its_keys(document: Record, name: str, side: Side, options: ReadOptions) -> Table | None:
    """The table of a document whose keys are names of parts or fields, not ids."""
    keys = {plain(key): key for key in document}
    named_ids = {plain(field) for field in field_names(options.id_field)}
    id_keys = [key for spelled, key in keys.items() if spelled in names.ID or spelled in named_ids]
    # Numbered names are left out: "caption1" is as likely to be an id as a field.
    fields = [key for key in _caption_fields(document, options) if plain(key) == stem(key)]
    sided = any(plain(key) in names.REFERENCE for key in fields) and len(fields) > 1
    if any(isinstance(document[key], str | int | float) for key in id_keys):
        if fields and not _is_records(document.get("annotations")):
            values = [document[key] for key in fields]
            if not any(
                _is_records(v) and any(plain(k) in names.ITEM_ID for k in v[0]) for v in values
            ):
                return Table(name, "record", one_chunk([document]))
    elif fields and (sided or id_keys) and (table := _from_columns(document, fields, name)):
        return table
    if side != "both" and (own := _part_for(side, document, name)):
        if isinstance(own, dict):
            return _from_mapping(own, name, options)
        return _with_catalogue(_as_records(own), document, name, options)
    for container in names.CONTAINERS:
        part = document.get(keys.get(container, container))
        if _is_records(part) and (container == "annotations" or _caption_fields(part[0], options)):
            return _with_catalogue(_as_records(part), document, name, options)
        if container in ("predictions", "results") and isinstance(part, dict):
            return _from_mapping(part, name, options)
    if document.get("annotations") == [] or (
        _is_records(document.get("images")) and "info" in keys
    ):
        raise InputError(f"{name} lists no captions. Give the file that has the annotations.")
    if document and set(keys) <= names.SPLITS and all(map(_is_records, document.values())):
        records = [
            {**record, "split": split}
            for split, part in pairs_of(document)
            for record in _as_records(part)
        ]
        return Table(name, "record", one_chunk(records))
    if len(document) == 1 and fields and isinstance(document[fields[0]], list):
        return _from_columns(document, fields, name)
    return None


def _part_for(side: Side, document: Record, name: str) -> Any:
    """One side's part of a document that keeps candidates and references apart, or None."""
    parts = [key for key, part in document.items() if _is_records(part) or isinstance(part, dict)]
    keys = {
        which: [key for key in parts if plain(key) in group]
        for which, group in names.SIDED_CONTAINERS.items()
    }
    if not all(keys.values()):
        return None
    if len(keys[side]) > 1:
        raise InputError(f"{name}: the {side} could be any of {examples(keys[side])}. Keep one.")
    return document[keys[side][0]]


def _from_columns(document: Record, fields: list[Any], name: str) -> Table | None:
    """Records from `{field: [values]}`, or from `{field: {id: value}}` as pandas writes it."""
    kinds = {list if isinstance(document[f], tuple) else type(document[f]) for f in fields}
    if kinds == {list} and not any(_is_records(document[field]) for field in fields):
        columns = {key: part for key, part in document.items() if isinstance(part, list | tuple)}
        if len(set(map(len, columns.values()))) > 1:
            sizes = ", ".join(f"{show(key)} has {len(part):,}" for key, part in columns.items())
            raise InputError(f"{name}: the lists differ in length ({sizes}). Make them equal.")
        rows = zip(*columns.values(), strict=True)
        return Table(name, "entry", one_chunk([dict(zip(columns, r, strict=True)) for r in rows]))
    if kinds <= {dict, Repeating}:
        has_id = any(plain(key) in names.ID for key in document)
        records: dict[Any, Record] = {}
        for field, column in document.items():
            if isinstance(column, dict):
                refuse_repeats(column, name)
                for key, value in column.items():
                    records.setdefault(key, {} if has_id else {KEY: key})[field] = value
        return Table(name, "entry", one_chunk(list(records.values())))
    if kinds == {str, list}:
        return Table(name, "record", one_chunk([document]))
    return None


def refuse_repeats(members: object, name: str) -> None:
    """Refuse an object in which a key stands twice."""
    if isinstance(members, Repeating):
        seen: set[str] = set()
        for key, _ in members.pairs:
            if key in seen:
                raise InputError(f"{name}: the key {show(key)} stands twice. Give it once.")
            seen.add(key)


def _with_catalogue(
    records: Sequence[Record], document: Record, name: str, options: ReadOptions
) -> Table:
    """Records, with what the document's list of images or videos says of them if that is needed."""
    hidden = ("id",) if "image_id" in records[0] and "annotations" in document else ()
    for key, own_id, record_id in names.CATALOGUES:
        catalogue = document.get(key)
        if not _is_records(catalogue) or catalogue is records or record_id not in records[0]:
            continue
        if options.split or options.id_field:
            entries = {canonical(e.get(own_id)): e for e in _as_records(document[key])}
            wanted = {plain(part) for n in field_names(options.id_field) for part in n.split("+")}
            wanted |= names.PARTITION
            extra = [field for field in document[key][0] if plain(field) in wanted - {"id"}]
            described = (entries.get(canonical(r.get(record_id)), {}) for r in records)
            records = [
                {field: entry.get(field) for field in extra} | record
                for entry, record in zip(described, records, strict=True)
            ]
    return Table(name, "record", one_chunk(records), hidden=hidden)


def _from_mapping(mapping: Record, name: str, options: ReadOptions) -> Table:
    """Records from `{id: captions}` or `{id: record}`."""
    first = next(iter(mapping.values()), None)
    inner = first[0] if _is_records(first) else first
    if isinstance(inner, dict) and ("timestamps" in inner or "timestamp" in inner):
        raise InputError(f"{name} holds timed events. Score it with `capscore dense`.")
    if isinstance(first, dict) and _caption_fields(first, options):
        records = [
            {**value, KEY: key} if isinstance(value, dict) else {KEY: key}
            for key, value in pairs_of(mapping)
        ]
    elif isinstance(first, dict) and not all(plain(key) != stem(key) for key in first):
        raise InputError(
            f"{name}: no field of {show(next(iter(mapping)))} is known to hold captions "
            f"({examples(first, 12)}). Name it with --caption-field."
        )
    else:
        records = [{KEY: key, VALUE: value} for key, value in pairs_of(mapping)]
    return Table(name, "entry", one_chunk(records), unique=True)
