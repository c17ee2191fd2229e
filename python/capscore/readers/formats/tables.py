"""The shape of a table, from its first rows: its separator, its header and what its columns are."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.chunks import KEY, VALUE, numbered
from capscore.readers.formats.cells import (
    MAYBE_IDS,
    PLAINLY_IDS,
    SPACE,
    Row,
    cut,
    first_word,
    kind_of,
    sample_of,
)
from capscore.readers.formats.lines import check_lines, check_lone_column, may_start_with_ids
from capscore.readers.ids import show
from capscore.readers.names import plain, stem
from capscore.readers.options import ROW_ORDER, ReadOptions, field_names
from capscore.readers.values import is_sentence, most

_ROWS_FOR_A_HEADER = 12


class Shape(NamedTuple):
    """How a table is laid out.

    Attributes:
        start: The line on which its data start.
        may_grow: Whether a row with more cells than `fields` just has more references.
        is_own_output: Whether capscore wrote it.
    """

    separator: str
    fields: list[Any]
    start: int
    header: list[str] | None = None
    may_grow: bool = False
    is_own_output: bool = False


def shape_of_text(
    lines: list[str], separators: str, name: str, named_as: str, options: ReadOptions
) -> Shape | None:
    """The shape of a file with these first lines, or None if it is one caption a line.

    `named_as` is "csv" or "tsv" if the file's name or the user says so.
    """
    samples = {mark: sample_of(cut(lines, mark, name)) for mark in separators}
    likeliest = "," if named_as == "csv" and "," in samples else separators[0]
    shape = _with_header(samples, name, bool(named_as), options)
    shape = shape or _with_lone_header(samples, likeliest, name, bool(named_as), options)
    shape = shape or _without_header(samples, lines, name, bool(named_as), options)
    if shape:
        return shape
    if likeliest == "," and any(row.filled > 1 for row in samples[","]):
        raise _unclear_columns(name, samples[","][0])
    check_lines(lines, name)
    if named_as or (lines and (lines[0] == "0" or names.names_captions(lines[0]))):
        check_lone_column(lines, name)
    if likeliest == "," and any(line.startswith('"') for line in lines):
        return Shape(",", [VALUE], 1)
    return None


def shape_of_sheet(rows: list[Row], name: str, options: ReadOptions) -> Shape:
    samples = {"\t": rows}
    shape = _with_header(samples, name, True, options)
    shape = shape or _with_lone_header(samples, "\t", name, True, options)
    if shape:
        return shape
    if max(len(row.cells) for row in rows) > 1:
        return _by_position("\t", _below_title(rows), name, options)
    check_lone_column([row.cells[0] for row in rows], name)
    return Shape("\t", [VALUE], 1)


def has_header(rows: list[Row], options: ReadOptions) -> bool:
    return _find_header(rows, _given_names(options), True) is not None


def _given_numbers(options: ReadOptions) -> list[str]:
    """The numbers of the columns that the field options use."""
    given = field_names(options.id_field, options.caption_field, options.reference_field)
    return [part for name in given for part in name.split("+") if part.isdecimal()]


def _given_names(options: ReadOptions) -> set[str]:
    return names.given_names(options.id_field, options.caption_field, options.reference_field)


def _is_field_name(cell: str, given: set[str]) -> bool:
    known = names.names_captions(cell) or plain(cell) in names.ID
    return known or not given.isdisjoint((stem(cell), plain(cell)))


def _find_header(rows: list[Row], given: set[str], is_table: bool) -> tuple[int, int] | None:
    """The place of the first early row with two known names, or else one, and their count."""
    first_with_one = None
    for place, row in enumerate(rows[:_ROWS_FOR_A_HEADER]):
        count = sum(_is_field_name(cell, given) for cell in row.cells if cell)
        if not count or any("\t" in cell for cell in row.cells):
            continue
        below = rows[place + 1 :]
        # A caption may list "an image, text, video", but the next ones will not.
        least = 2 if is_table else row.filled
        is_wide = most(len(one.cells) >= least for one in below) if below else not place
        if not is_wide:
            continue
        if count > 1 and kind_of(row.cells[0]) not in ("file", "number"):
            return place, count
        if is_table and not first_with_one and _is_header_by_one_name(rows, place):
            first_with_one = place, count
    return first_with_one


def _is_header_by_one_name(rows: list[Row], place: int) -> bool:
    """An id or a caption may be a word such as `key` or `text`, so the rest must be like names."""
    row = rows[place]
    if row.filled == 1:  # pandas leaves the name of its index empty.
        is_indexed = most(one.cells[0] and one.cells[1:] for one in rows[1:])
        return place == 0 and len(row.cells) == 2 and not row.cells[0] and is_indexed
    kinds = list(map(kind_of, row.cells))
    is_data = kinds[0] == "code" and not names.names_captions(row.cells[0])
    is_data = is_data or "file" in kinds or "number" in kinds or any(map(is_sentence, row.cells))
    return not is_data and all(above.filled < row.filled for above in rows[:place])


def _with_header(
    samples: dict[str, list[Row]], name: str, is_table: bool, options: ReadOptions
) -> Shape | None:
    found = []
    for separator, rows in samples.items():
        header = _find_header(rows, _given_names(options), is_table or separator == "\t")
        if header:
            place, count = header
            # Under the wrong separator, names stand only by chance, in a caption further down.
            found.append((count == 1, rows[place].line, -count, separator, place))
    if not found:
        return None
    *_, separator, place = min(found)
    rows = samples[separator]
    for above in rows[:place]:
        if above.filled > 1 and _is_like_data(above, rows[place], rows[place + 1 :]):
            raise _data_above_header(name, above, rows[place])
    return _headed(separator, rows[place], rows[place + 1 :])


def _is_like_data(row: Row, header: Row, data: list[Row]) -> bool:
    """Whether a row starts with an id as the data do, or is like them in every column."""

    def kind(cell: str) -> str:
        return kind_of(cell).replace("word", "text")

    if not data:
        return row.filled == header.filled
    columns = zip_longest(*(one.cells for one in data), fillvalue="")
    seen = [set(map(kind, column)) for column in columns]
    kinds = list(map(kind, row.cells))
    if kinds[0] in PLAINLY_IDS and (kinds[0] in seen[0] or not seen[0].isdisjoint(PLAINLY_IDS)):
        return True
    pairs = zip_longest(kinds[: len(seen)], seen, fillvalue="blank")
    return all(own in column for own, column in pairs)


def _data_above_header(name: str, row: Row, header: Row) -> InputError:
    return InputError(
        f"{name}, line {row.line} ({_shown(row)}) is like the data, but stands above the header "
        f"in line {header.line}. Move the header to the top, and delete any title."
    )


def _with_lone_header(
    samples: dict[str, list[Row]], separator: str, name: str, is_table: bool, options: ReadOptions
) -> Shape | None:
    """One name is a header, unless it is the title of a wider table."""
    rows, given = samples[separator], _given_names(options)
    for other in samples.values():
        if most(row.filled > 1 and kind_of(row.cells[0]) in MAYBE_IDS for row in other[1:]):
            return None
    for place, row in enumerate(rows[: _ROWS_FOR_A_HEADER if is_table else 1]):
        word = "".join(row.cells) if row.filled == 1 else ""
        is_name = plain(word) in names.LONE_HEADER | given
        if place == 0 and (is_name or (is_table and _is_field_name(word, given))):
            return _headed(separator, row, [])
        if is_name:
            raise _data_above_header(name, rows[0], row)
    return None


def _headed(separator: str, header: Row, data: list[Row]) -> Shape:
    fields = numbered(header.cells)

    def is_index(column: int) -> bool:
        cells = ("".join(row.cells[column : column + 1]) for row in data)
        return bool(data) and all(kind_of(cell) == "number" for cell in cells)

    # Under a last column without a name, text would be the end of a caption that lacks quotes.
    while fields and not header.cells[len(fields) - 1] and not is_index(len(fields) - 1):
        fields.pop()
    # Its outputs start with these two columns, and end with a score.
    is_own = fields[:2] == ["id", "candidate"] and len(fields) > 2
    is_own = is_own and all(kind_of(row.cells[-1]) in ("number", "blank") for row in data)
    start = header.line + 1 + "".join(header.cells).count("\n")
    return Shape(separator, fields, start, header.cells, is_own_output=is_own)


def _without_header(
    samples: dict[str, list[Row]], lines: list[str], name: str, is_table: bool, options: ReadOptions
) -> Shape | None:
    """The shape of rows that start with an id, or whose columns an option numbers."""
    by_number = bool(_given_numbers(options))
    for separator, rows in samples.items():
        data = _below_title(rows)
        if _have_columns(data, separator, is_table, by_number):
            return _by_position(separator, data, name, options)
    rows = sample_of(cut(lines, SPACE, name))
    are_named = any(map(str.isdecimal, field_names(options.id_field)))
    if rows and (are_named or (by_number and may_start_with_ids(list(filter(str.strip, lines))))):
        return _by_position(SPACE, rows, name, options)
    if most(kind_of(row.cells[0]) == "file" for row in rows):
        return _after_file_names(rows, name, options)
    return None


def _have_columns(rows: list[Row], separator: str, is_table: bool, by_number: bool) -> bool:
    if not (most(len(row.cells) > 1 for row in rows) and any(row.filled > 1 for row in rows)):
        return False
    if separator == "\t" or (by_number and is_table):
        return True
    kinds = [kind_of(row.cells[0]) for row in rows]
    if is_table or by_number:
        return most(kind in MAYBE_IDS for kind in kinds)
    return most(kind in PLAINLY_IDS for kind in kinds[1:] or kinds)


def _after_file_names(rows: list[Row], name: str, options: ReadOptions) -> Shape:
    """Lines such as Flickr's, where a space parts a file's name from its caption."""
    are_data = [kind_of(row.cells[0]) == "file" for row in rows]
    start = are_data.index(True)
    if not all(are_data[start:]):
        row = rows[are_data.index(False, start)]
        raise InputError(
            f"{name}, line {row.line} ({_shown(row)}) does not start with a file's name, as the "
            "others do. Put each caption on one line or, if that is an id, add --id-field 1."
        )
    return _by_position(SPACE, rows[start:], name, options)


def _below_title(rows: list[Row]) -> list[Row]:
    """The data of a table without a header."""
    for place, row in enumerate(rows[:_ROWS_FOR_A_HEADER]):
        if not _may_be_title(row):
            # A lone word may be an id without a caption, if the ids are words.
            are_prose = all(len(one.cells[0].split()) > 1 for one in rows[:place])
            ids = MAYBE_IDS if are_prose else PLAINLY_IDS
            return rows[place:] if most(kind_of(r.cells[0]) in ids for r in rows[place:]) else rows
    return rows


def _may_be_title(row: Row) -> bool:
    """Whether a row is a comment, or has just one cell, which is no id and starts with none."""
    first = row.cells[0]
    if first.startswith("# "):
        return True
    if row.filled > 1 or not first or kind_of(first_word(first)[0]) in PLAINLY_IDS:
        return False
    # A word with a separator after it may be an id whose caption is empty.
    return kind_of(first) == "text" or len(row.cells) == 1 or names.names_captions(first)


def _by_position(separator: str, rows: list[Row], name: str, options: ReadOptions) -> Shape:
    """Columns keep their numbers if an option uses them. The others are an id and captions."""
    numbers = _given_numbers(options)
    _refuse_late_header(rows, name)
    if separator != SPACE and _numbers_the_columns(rows):
        if "0" in numbers or (numbers and not rows[0].cells[0]):
            return _headed(separator, rows[0], [])
        rows = rows[1:]
    elif separator != SPACE and _is_unknown_header(rows, bool(numbers)):
        return _headed(separator, rows[0], [])
    widest = max(rows, key=lambda row: len(row.cells))
    if separator != "\t" and any(len(row.cells) != len(widest.cells) for row in rows):
        raise InputError(
            f"{name} has no known header, and its rows differ in their number of cells, as line "
            f"{widest.line} ({_shown(widest)}) shows. Put captions that hold {separator!r} in "
            "quotes. If it has no ids, read one caption a line with --input-format text."
        )
    fields = _column_names(_kinds_by_column(rows), options)
    is_named = not set(numbers).isdisjoint(
        field_names(options.caption_field, options.reference_field)
    )
    if fields is None or (not is_named and _has_other_text(rows, fields)):
        raise _unclear_columns(name, widest)
    may_grow = separator == "\t" and fields[-1] not in numbers and fields[0] in (KEY, "1")
    return Shape(separator, fields, rows[0].line, may_grow=may_grow)


def _kinds_by_column(rows: list[Row]) -> list[list[Any]]:
    """The kinds of each column's filled cells, without the empty columns at the right."""
    cells = zip_longest(*(row.cells for row in rows))
    columns = [[kind_of(cell) for cell in column if cell] for column in cells]
    while len(columns) > 2 and not columns[-1]:
        columns.pop()
    return columns


def _refuse_late_header(rows: list[Row], name: str) -> None:
    for row in rows:
        if row.filled > 1 and all(_is_field_name(cell, set()) for cell in row.cells if cell):
            raise _data_above_header(name, rows[0], row)


def _has_other_text(rows: list[Row], fields: list[Any]) -> bool:
    """Whether one of several columns of text may hold questions, dates or people's names.

    In a table of references alone, an id stands once, and a column's cells mostly differ.
    """
    distinct_rows = dict.fromkeys(tuple(row.cells) for row in rows)
    columns = dict(zip(fields, zip_longest(*distinct_rows), strict=False))
    texts = [list(filter(None, cells)) for f, cells in columns.items() if f.startswith("caption ")]
    if len(texts) < 2:
        return False
    if KEY in columns and len(set(columns[KEY])) < len(distinct_rows):
        return True
    are_questions = {most(cell.endswith("?") for cell in cells) for cells in texts}
    return len(are_questions) > 1 or any(2 * len(set(cells)) < len(cells) for cells in texts)


def _column_names(columns: list[list[Any]], options: ReadOptions) -> list[Any] | None:
    """The fields of columns with cells of these kinds, or None if those leave a doubt."""
    fields: list[Any] = [str(number) for number in range(1, len(columns) + 1)]
    id_fields = [part for name in field_names(options.id_field) for part in name.split("+")]
    caption_fields = field_names(options.caption_field, options.reference_field)
    free = [n for n, field in enumerate(fields) if field not in (*id_fields, *caption_fields)]
    has_ids = any(field in id_fields for field in (*fields, ROW_ORDER))
    names_captions = any(field in caption_fields for field in fields)
    id_column = None if set(fields) & set(id_fields) else _id_column(columns, free)
    if id_column is not None:
        fields[id_column] = KEY
        free.remove(id_column)
    captions = [n for n in free if _hold_captions(columns[n], is_alone=len(columns) == 2)]
    if not names_captions and (captions != free or not (has_ids or KEY in fields)):
        return None
    for n in captions:
        fields[n] = VALUE if len(free) == 1 else f"caption {n}"
    return fields


def _id_column(columns: list[list[Any]], free: list[int]) -> int | None:
    if 0 in free and most(kind in MAYBE_IDS for kind in columns[0]):
        return 0
    if len(columns) == 2 and 1 in free and all(kind in PLAINLY_IDS for kind in columns[1]):
        return 1 if columns[1] else None
    return None


def _hold_captions(kinds: Sequence[str], *, is_alone: bool) -> bool:
    """Beside nothing but an id, single words are captions too."""
    if is_alone:
        return not most(kind == "number" for kind in kinds)
    return most(kind == "text" for kind in kinds)


def _numbers_the_columns(rows: list[Row]) -> bool:
    """Whether the first row is pandas' header for columns without names, after any index."""
    top = rows[0].cells
    numbers = top if top[0] else top[1:]
    if numbers != list(map(str, range(len(numbers)))):
        return False
    kinds = [kind_of("".join(row.cells[len(top) - 1 : len(top)])) for row in rows[1:]]
    return "number" not in kinds and "text" in kinds


def _is_unknown_header(rows: list[Row], by_number: bool) -> bool:
    """Whether the first row is unlike the rest, as a header of unfamiliar names is."""
    top, rest = rows[0].cells, [row.cells for row in rows[1:]]
    if not rest or not any(top[1:]) or kind_of(top[0]) in ("file", "number"):
        return False
    if re.search(r"\d", top[0]) or any(map(is_sentence, top)):
        return False
    if all(re.search(r"\d", cells[0]) or kind_of(cells[0]) == "file" for cells in rest):
        return True
    if all(kind_of(cells[0]) == "code" for cells in (top, *rest)):
        return False
    has_spaces = [" " in "".join(cells) for cells in (top, *rest)]
    return not by_number and not has_spaces[0] and all(has_spaces[1:])


def _shown(row: Row) -> str:
    return ", ".join(map(show, row.cells[:4]))


def _unclear_columns(name: str, row: Row) -> InputError:
    return InputError(
        f"{name} has no known header, and line {row.line} ({_shown(row)}) is not plainly an id and "
        "captions. Name the columns with --id-field, --caption-field and --reference-field (by "
        "number from 1 if there is no header), or read one caption a line with --input-format text."
    )
