"""Reading people's ratings, and finding the items that they are of."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from capscore._formatting import counted
from capscore.errors import InputError, warn
from capscore.readers import ReadOptions, are_files, find_files, names
from capscore.readers.chunks import KEY, TWO_KEYS, VALUE, RawInput, of_columns, of_records
from capscore.readers.formats import read_raw
from capscore.readers.formats.arrow import read_frame
from capscore.readers.ids import by_pattern, canonical, examples, likely_cause, show
from capscore.readers.options import DEFAULTS, ROW_ORDER, field_names

_NAME = "the ratings"
# Fields of numbers that say who gave a rating.
_RATERS = ("rater", "annotator", "worker", "participant", "user")
_BLANKS = ("", "-", "na", "n/a", "nan", "none", "null")
_WITH_COMMA = re.compile(r"\s*(-?[0-9]+),([0-9]+)\s*")


class _NotARatingError(Exception):
    """It holds the value."""


class _Rows(NamedTuple):
    """The columns of an input, and what messages call it and each of its rows.

    Attributes:
        indexes: The fields that are a frame's index, which may be ids or only number the rows.
    """

    name: str
    columns: dict[Any, list[Any]]
    places: list[str]
    indexes: list[Any]


def read_ratings(
    given: Any, fields: Sequence[str], ids: Sequence[Any], read: ReadOptions | None
) -> list[list[float]]:
    """The ratings of each of the items with these `ids`, which are a range if they have none.

    `given` is a file, a frame, a mapping from ids or a list, and rows with one id add up.
    """
    options = read or DEFAULTS
    rows = _gather(_raw_inputs(given, fields, options))
    row_ids, id_fields = _ids(rows, fields, ids, options)
    chosen = _rating_fields(rows, fields, id_fields)
    by_row = ratings_in({field: rows.columns[field] for field in chosen}, rows.places)
    if row_ids is None:
        return _in_order(by_row, ids, rows.name)
    by_id: dict[str, list[float]] = {}
    for id_, own, place in zip(row_ids, by_row, rows.places, strict=True):
        if own and not id_:
            raise InputError(f"{place} has a rating but no id. Give it one.")
        if id_:
            by_id.setdefault(id_, []).extend(own)
    spellings = list(map(canonical, ids))
    _check_strays(list(by_id), spellings, rows.name)
    return [by_id.get(id_, []) for id_ in spellings]


def _check_strays(rated: Sequence[str], ids: Sequence[str], name: str) -> None:
    """Ratings may cover more items than were given, but not if their ids were meant to match."""

    def loosely(id_: str) -> str:
        return unicodedata.normalize("NFKC", id_).casefold().strip(".,;")

    known = set(ids)
    strays = [id_ for id_ in rated if id_ not in known]
    if not strays:
        return
    alike = set(map(loosely, ids))
    misspelled = [id_ for id_ in strays if loosely(id_) in alike]
    problem = f"{name}: no candidate has the id {examples(misspelled or strays)}"
    if misspelled or not known.issubset(rated):
        cause = likely_cause(misspelled or strays, ids)
        hint = f", and {cause}" if cause else ""
        raise InputError(
            f"{problem}. The candidates' ids are {examples(ids)}{hint}. Spell them alike, or "
            "remove those ratings."
        )
    warn(f"{problem}. The ratings of {counted(len(strays), 'such item')} are left out.")


def ratings_in(columns: Mapping[Any, Sequence[Any]], places: Sequence[str]) -> list[list[float]]:
    """Each row's ratings. A cell has one, a list of them, or none."""
    found: list[list[float]] = [[] for _ in places]
    for field, cells in columns.items():
        _check_commas(cells, places)
        for own, cell, place in zip(found, cells, places, strict=True):
            try:
                own += _numbers(cell)
            except _NotARatingError as error:
                within = "" if field == VALUE else f" in {show(field)}"
                raise InputError(
                    f"{place}: {show(error.args[0])}{within} is not a rating. Give a number, a "
                    "list of numbers such as [3, 4], or nothing."
                ) from None
    return found


def _numbers(cell: Any, is_inner: bool = False) -> list[float]:
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, str):
        cell = cell.strip()
        if cell.startswith("[") and cell.endswith("]"):
            cell = re.split(r"[,\s]+", cell[1:-1])
        elif cell.lower() in _BLANKS:
            return []
        elif _WITH_COMMA.fullmatch(cell):
            cell = cell.replace(",", ".")
    if isinstance(cell, list | tuple) and not is_inner:
        return [number for one in cell for number in _numbers(one, is_inner=True)]
    try:
        number = math.nan if cell is None else float(cell)
    except (TypeError, ValueError, OverflowError):
        raise _NotARatingError(cell) from None
    if math.isinf(number):
        raise _NotARatingError(cell)
    return [] if math.isnan(number) else [number]


def _check_commas(cells: Sequence[Any], places: Sequence[str]) -> None:
    """A comma is a decimal one, unless every cell could as well list two ratings on one scale."""
    pairs = []
    for cell in cells:
        found = _WITH_COMMA.fullmatch(cell) if isinstance(cell, str) else None
        if found:
            pairs.append((float(found[1]), float(found[2])))
        elif cell is not None and str(cell).strip():
            return
    if pairs:
        firsts, seconds = zip(*pairs, strict=True)
        if 2 * sum(min(firsts) <= second <= max(firsts) for second in seconds) > len(pairs):
            place, cell = next(one for one in zip(places, cells, strict=True) if one[1])
            raise InputError(
                f"{place}: {show(cell)} could be one rating or two. Write decimals with a point, "
                "and lists in brackets."
            )


def _raw_inputs(given: Any, fields: Sequence[str], options: ReadOptions) -> Iterable[RawInput]:
    if are_files(given, captions=True):
        # The number lets a table without a header through, for `_gather` to refuse in its terms.
        hints = ReadOptions(
            id_field=tuple(set(field_names(options.id_field)) - {ROW_ORDER}) or None,
            caption_field=(*(fields or sorted(names.RATING)), "2"),
            encoding=options.encoding,
        )
        return (read_raw(file, "candidates", hints) for file in find_files(given, by_number=True))
    if hasattr(given, "iloc") or hasattr(given, "columns") or hasattr(given, "with_format"):
        return [read_frame(given, _NAME, "candidates")]
    if not isinstance(given, Iterable) or isinstance(given, bytes | set | frozenset):
        raise InputError(
            f"{_NAME} cannot be of type {type(given).__name__}. Give a list, a mapping from ids, "
            "or a file's path."
        )
    values = list(given.values() if isinstance(given, Mapping) else given)
    chunk = of_records(values)
    columns = {field: chunk.column(field) for field in chunk.fields}
    if isinstance(given, Mapping):
        columns[KEY] = list(given)
    return [RawInput(_NAME, "entry", [of_columns(columns)])]


def _gather(inputs: Iterable[RawInput]) -> _Rows:
    columns: dict[Any, list[Any]] = {}
    places: list[str] = []
    sources, key_is_index = [], False
    for raw in inputs:
        sources.append(raw.name)
        key_is_index = raw.may_pair_in_order
        for chunk in raw.chunks:
            if chunk.faults:
                row, fault = min(chunk.faults.items())
                raise InputError(f"{raw.name}, {raw.unit} {chunk.places[row]}{fault}")
            if raw.unit in ("line", "row") and _lacks_a_header(chunk.fields):
                raise InputError(
                    f"{raw.name} has no known header. Start it with a row such as id,rating, or "
                    "name its ratings' column with --rating-field."
                )
            for field in {**columns, **dict.fromkeys(chunk.fields)}:
                own = chunk.column(field) if field in chunk.fields else [None] * len(chunk.places)
                columns.setdefault(field, [None] * len(places)).extend(own)
            places += (f"{raw.name}, {raw.unit} {place}" for place in chunk.places)
    if not places:
        raise InputError(f"there is nothing in {examples(sources)}. Give at least one rating.")
    indexes = [f for f in columns if names.plain(f) in names.INDEX or (f == KEY and key_is_index)]
    return _Rows(sources[0] if len(sources) == 1 else _NAME, columns, places, indexes)


def _lacks_a_header(fields: Sequence[Any]) -> bool:
    return "2" in fields and all(field == KEY or str(field).isdecimal() for field in fields)


def _ids(
    rows: _Rows, rating_fields: Sequence[str], ids: Sequence[Any], options: ReadOptions
) -> tuple[list[str] | None, list[Any]]:
    """Each row's id, or None if the rows go in order, and the fields that make it."""

    def spelled(fields: Sequence[Any]) -> list[str]:
        cells = zip(*(rows.columns[field] for field in fields), strict=True)
        joined = ("_".join(canonical(one) for one in row if one is not None) for row in cells)
        pattern = re.compile(options.id_pattern or "")
        return [canonical(by_pattern(pattern, one)) for one in joined]

    for given in field_names(options.id_field):
        if given == ROW_ORDER:
            return None, []
        parts = [_field_named(part, rows) for part in given.split("+")]
        if None not in parts:
            return spelled(parts), parts
    taken = [_field_named(name, rows) for name in rating_fields]
    named = [field for field in rows.columns if field not in taken and names.names_an_id(field)]
    named = named or [field for field in rows.indexes if field not in taken]
    ways = {field: spelled([field]) for field in named if field != TWO_KEYS}
    if isinstance(ids, range):
        for field in set(ways).intersection(rows.indexes):
            if not _are_positions(ways[field], len(ids), rows.name):
                del ways[field]
    return _best_way(ways, ids, rows.name)


def _best_way(
    ways: Mapping[Any, list[str]], ids: Sequence[Any], name: str
) -> tuple[list[str] | None, list[Any]]:
    """The rows' ids by the fields that find most of the items' `ids`, and those fields."""
    known = set(map(canonical, ids))
    hits = {field: len(known.intersection(own)) for field, own in ways.items()}
    best = [field for field in ways if hits[field] == max(hits.values())]
    if best and hits[best[0]] and any(ways[field] != ways[best[0]] for field in best):
        raise InputError(f"{name}: the ids could be {examples(best)}. Give --id-field.")
    return (ways[best[0]], best) if best else (None, [])


def _are_positions(index: Sequence[str], items: int, name: str) -> bool:
    """Whether a frame's index says where the rows' items stand, among items without ids.

    It does after `dropna` or `explode`. After a filter or a concatenation the rows go in order.
    """
    positions = set(map(str, range(items)))
    if not positions.issuperset(index):
        return False
    if list(index) == sorted(index, key=int):
        return True
    if len(set(index)) == len(index):
        raise InputError(
            f"there is a shuffled index in {name}, and the items have no ids, so they could be "
            "paired by index or in order. Give the items ids, or drop the index to pair in order."
        )
    return False


def _field_named(name: str, rows: _Rows) -> Any:
    alike = (field for field in rows.columns if names.plain(field) == names.plain(name))
    return name if name in rows.columns else next(alike, None)


def _rating_fields(rows: _Rows, given: Sequence[str], id_fields: Sequence[Any]) -> list[Any]:
    """Those given; or else the only other field, or the one named as ratings, numbered or not."""
    others = [
        field
        for field in rows.columns
        if field not in (*id_fields, KEY, TWO_KEYS) and names.plain(field) not in names.INDEX
    ]
    listing = f"Its fields are {examples(others, 12)}." if set(others) - {VALUE} else ""
    for name in given:
        if _field_named(name, rows) is None:
            raise InputError(
                f"--rating-field is {name!r}, but there is no such field in {rows.name}. "
                f"{listing or 'Leave it out.'}"
            )
    if given:
        return list(dict.fromkeys(_field_named(name, rows) for name in given))
    named = [field for field in others if names.stem(field) in names.RATING]
    if named and all(names.stem(field) in names.VAGUE_RATING for field in named):
        named += [f for f in others if f not in named and _may_hold_ratings(f, rows)]
    for fields in others, named:
        if len(set(map(names.stem, fields))) == 1:
            return fields
    raise InputError(
        f"cannot tell where the ratings are in {rows.name}. {listing} Choose with --rating-field."
    )


def _may_hold_ratings(field: Any, rows: _Rows) -> bool:
    if names.names_an_id(field) or names.plain(field) in _RATERS:
        return False
    try:
        return any(list(map(_numbers, rows.columns[field])))
    except _NotARatingError:
        return False


def _in_order(by_row: list[list[float]], ids: Sequence[Any], name: str) -> list[list[float]]:
    if not isinstance(ids, range):
        raise InputError(
            f"the items have ids, but none were found in {name}. Give a mapping from ids, or a "
            "table with a column named id."
        )
    while len(by_row) > len(ids) and not by_row[-1]:  # Blank lines may end a file.
        by_row.pop()
    if len(by_row) != len(ids):
        raise InputError(
            f"there are {len(ids):,} items, and {len(by_row):,} entries in {name}. Give each item "
            "one: its rating, a list of them, or an empty one."
        )
    return by_row
