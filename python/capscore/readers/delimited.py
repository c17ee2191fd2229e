"""Text files: tables with or without a header, `name#n` files, and one caption a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from capscore.errors import InputError, warn
from capscore.readers import limits, names
from capscore.readers.cells import SPACE, Row, split_rows
from capscore.readers.ids import show
from capscore.readers.names import plain, stem
from capscore.readers.options import ReadOptions, field_names
from capscore.readers.table import KEY, VALUE, Chunk, Table

_SEPARATORS = "\t,;|"
_SAMPLE_LINES = 300
_MOST_TITLE_ROWS = 12
_CHUNK_ROWS = 8192
_NUMBERED = re.compile(r"(.+?)(?:#[a-z]+)?#\d+")
_FILE_NAME = re.compile(r".*\.(?i:jpe?g|png|gif|bmp|tiff?|webp|mp[34]|avi|mkv|webm|mov|wav|flac)")
_ID_WITH_DIGIT = re.compile(r"(?=\D*\d)[\w./\\#+-]+", re.ASCII)
_ORDINAL = re.compile(r"(?i)\d+(?:st|nd|rd|th)")


class _Shape(NamedTuple):
    """How a table is laid out. Its data start after line `after`."""

    separator: str
    fields: list[Any]
    after: int
    header: list[str] | None = None
    numbered: bool = False


def read_text(
    blocks: Iterator[list[str]], name: str, kind: str | None, options: ReadOptions
) -> Table:
    """The records of a text file. `kind` is "csv" or "tsv" if its name or the user says so."""
    head: list[str] = []
    for block in blocks:
        head += block
        if len(head) >= _SAMPLE_LINES:
            break
    lines: Iterator[str] = chain(head, chain.from_iterable(blocks))
    if options.format == "text":
        return _plain_text(lines, name, 1)
    first = 1
    separators = {"tsv": "\t", "csv": ",;|"}.get(options.format or "", _SEPARATORS)
    if head and re.fullmatch(r"```\w*\s*", head[0]):  # Pasted with its code fence.
        first += 1
        lines = ("" if line.strip() == "```" else line for line in lines)
    if declared := re.fullmatch(r'"?sep=([\t,;|:])"?[\t,;]*', "".join(head[first - 1 : first])):
        first += 1
        separators = declared[1]
    lines = islice(lines, first - 1, None)
    sample = list(islice(lines, _SAMPLE_LINES))
    lines = chain(sample, lines)
    samples = {mark: _sample_rows(sample, mark, name, first) for mark in separators}
    shape = _with_header(samples, name, kind, options) or _without_header(
        samples, sample, first, name, kind, options
    )
    if shape is None:
        return _plain_text(lines, name, first)
    if len(shape.fields) > limits.COLUMNS:
        raise InputError(f"{name} has over {limits.COLUMNS:,} columns, the limit. Use more rows.")
    skipped = max(shape.after + 1 - first, 0)
    rows = split_rows(islice(lines, skipped, None), shape.separator, name, first + skipped)
    if len(shape.fields) == 1:  # Spreadsheets write an empty cell as a blank line.
        rows = ((number, cells or [""]) for number, cells in rows)
    chunks = _chunks(rows, shape, name)
    return Table(name, "line", chunks, cells=True, lines=len(shape.fields) == 1)


def _plain_text(lines: Iterator[str], name: str, first: int) -> Table:
    def chunks(number: int) -> Iterator[Chunk]:
        while records := [{VALUE: line.strip()} for line in islice(lines, _CHUNK_ROWS)]:
            yield Chunk(records, range(number, number + len(records)))
            number += len(records)

    return Table(name, "line", chunks(first), lines=True)


def _sample_rows(sample: list[str], separator: str, name: str, first: int) -> list[Row]:
    """The first rows that are not blank, as far as this separator makes sense of them."""
    rows = []
    with suppress(InputError):
        for number, cells in split_rows(sample, separator, name, first):
            if any(cells):
                rows.append((number, cells[: limits.COLUMNS + 1]))
    return rows


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _with_header(
    samples: dict[str, list[Row]], name: str, kind: str | None, options: ReadOptions
) -> _Shape | None:
    """The shape of a table whose header is the early row with the most known names."""
    given = field_names(options.id_field, options.caption_field, options.reference_field)
    named = {plain(part) for field in given for part in field.split("+") if not part.isdecimal()}
    named.discard("")
    found = []
    for separator, rows in samples.items():
        counts = [
            _known_names(rows, index, named, tabular=kind is not None, tabs=separator == "\t")
            for index in range(min(len(rows), _MOST_TITLE_ROWS))
        ]
        if known := max(counts, default=0):
            index = counts.index(known)
            # Under the wrong separator, names stand only by chance, in a caption further down.
            found.append((known == 1, rows[index][0], -known, separator, index))
    if not found:
        return _one_column(samples, kind, named)
    *_, separator, index = min(found)
    _notice_title(samples[separator][:index], name, unless_one_cell=True)
    return _headed(separator, samples[separator][index])


def _known_names(rows: list[Row], index: int, named: set[str], *, tabular: bool, tabs: bool) -> int:
    """How many field names a row has, or 0 if it cannot be the header."""
    words = [cell for cell in rows[index][1] if cell]
    known = sum(_is_field_name(word, named) for word in words)
    if len(words) == 1:  # pandas leaves the name of its index empty.
        indexed = (len(below) > 1 and below[0] for _, below in rows[1:])
        return int(known and rows[index][1] == ["", *words] and index == 0 and _most(indexed))
    if not known:
        return 0
    if known == 1:
        titled = all(_filled(above) < len(words) for _, above in rows[:index])
        expected = tabular or (tabs and index == 0)
        return int(titled and expected and not any(re.search(r"\d", word) for word in words))
    # A caption may list "an image, text, video", but the next ones will not.
    regular = [len(below) >= len(words) for _, below in rows[index + 1 :]]
    return known if tabular or tabs or not regular or _most(regular) else 0


def _is_field_name(word: str, named: set[str]) -> bool:
    return (
        stem(word) in names.CAPTION
        or plain(word) in names.ID
        or stem(word) in named
        or plain(word) in named
    )


def _one_column(samples: dict[str, list[Row]], kind: str | None, named: set[str]) -> _Shape | None:
    """The shape of a table whose header is one name, unless that is the title of a wider table."""
    separator = "," if kind == "csv" and "," in samples else next(iter(samples))
    if not samples[separator] or _filled(top := samples[separator][0][1]) != 1:
        return None
    word = "".join(top)
    if not (plain(word) in names.LONE_HEADER | named or (kind and _is_field_name(word, named))):
        return None
    for rows in samples.values():
        if _most(_filled(cells) > 1 and _is_id(cells[0]) for _, cells in rows[1:]):
            return None
    return _headed(separator, samples[separator][0])


def _headed(separator: str, row: Row) -> _Shape:
    number, header = row
    fields: list[Any] = []
    seen: dict[str, int] = {}
    for position, cell in enumerate(header):
        seen[cell] = seen.get(cell, 0) + 1
        if not cell:
            fields.append(None if position else "")
        else:
            fields.append(cell if seen[cell] == 1 else f"{cell}.{seen[cell]}")
    after = number + sum(cell.count("\n") for cell in header)
    return _Shape(separator, fields, after, header)


def _notice_title(rows: list[Row], name: str, *, unless_one_cell: bool) -> None:
    if any(_filled(cells) > unless_one_cell for _, cells in rows):
        warn(
            f"{name}: the text up to line {rows[-1][0]} ({show(' '.join(rows[0][1]).strip())}) was "
            "skipped as a title. If it is data, move it into the table; otherwise delete it."
        )


def _is_id(cell: str) -> bool:
    return bool(_FILE_NAME.fullmatch(cell) or _NUMBERED.fullmatch(cell)) or (
        len(cell.split()) == 1 and (cell.isascii() or bool(re.search(r"[\d_]", cell)))
    )


def _is_prose(cell: str) -> bool:
    return not _FILE_NAME.fullmatch(cell) and (" " in cell or not cell.isascii())


def _most(flags: Iterable[object]) -> bool:
    counted = list(map(bool, flags))
    return 2 * sum(counted) > len(counted)


def _without_header(
    samples: dict[str, list[Row]],
    sample: list[str],
    first: int,
    name: str,
    kind: str | None,
    options: ReadOptions,
) -> _Shape | None:
    """The shape of rows that start with an id; None for one caption a line."""
    by_number = any(field[:1].isdecimal() for field in field_names(options.id_field))
    for separator, rows in samples.items():
        rows, title = _below_title(rows)
        if not _most(len(cells) > 1 for _, cells in rows):
            continue
        sure = separator == "\t" or by_number
        if separator == "\t" and not any(_filled(cells) > 1 for _, cells in rows):
            continue
        starts = [cells[0] for _, cells in rows]
        if sure or (kind and _most(map(_is_id, starts))) or _are_ids(starts[1:]):
            _notice_title(title, name, unless_one_cell=False)
            return _columns(separator, rows, name, by_number=by_number)
    rows, title = _below_title(_sample_rows(sample, SPACE, name, first))
    starts = [cells[0] for _, cells in rows]
    if _most(map(_NUMBERED.fullmatch, starts)) or _are_ids(starts):
        if not all(map(str.isdecimal, starts)) or by_number:
            _notice_title(title, name, unless_one_cell=False)
            return _columns(SPACE, rows, name, by_number=by_number)
        if len(set(starts)) >= 5:
            raise InputError(
                f"{name}: every line starts with a number, which may be an id or a word. "
                "Say which with --id-field 1 or --input-format text."
            )
    if kind == "csv" and "," in samples:
        if any(_filled(cells) > 1 for _, cells in samples[","]):
            raise _unclear_columns(name, samples[","][0])
        if any(line.startswith('"') for line in sample):
            return _Shape(",", [VALUE], first - 1)
    return None


def _are_ids(cells: list[str]) -> bool:
    """Whether these are plainly not the first words of captions."""
    if _most(map(_FILE_NAME.fullmatch, cells)):
        return True
    marked = [c for c in cells if _ID_WITH_DIGIT.fullmatch(c) and not _ORDINAL.fullmatch(c)]
    if all(map(str.isdecimal, marked)):
        return len(marked) == len(cells) > 1
    return len(marked) > 1 and len(marked) >= 0.9 * len(cells)


def _below_title(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The data and the title of a table without a header."""
    for count, (_, cells) in enumerate(rows[:_MOST_TITLE_ROWS], 1):
        if _ID_WITH_DIGIT.fullmatch(cells[0]) or _FILE_NAME.fullmatch(cells[0]):
            break
        parted = count < len(rows) and rows[count][0] > rows[count - 1][0] + 1
        lone = all(_filled(cells) == 1 for _, cells in rows[:count])
        data = rows[count:]
        if (parted or lone) and data and all(_filled(cells) > 1 for _, cells in data[:2]):
            starts = [cells[0] for _, cells in data]
            if _are_ids(starts) or (lone and " " in rows[0][1][0] and all(map(_is_id, starts))):
                return data, rows[:count]
    return rows, []


def _columns(separator: str, rows: list[Row], name: str, *, by_number: bool) -> _Shape:
    width = max(len(cells) for _, cells in rows)
    after = rows[0][0] - 1
    if by_number:
        return _Shape(separator, [str(column + 1) for column in range(width)], after)
    if separator != SPACE and _is_unknown_header(rows):
        return _headed(separator, rows[0])
    columns = [[c[n] for _, c in rows if n < len(c) and c[n]] for n in range(width)]
    while len(columns) > 2 and not columns[-1]:
        columns.pop()
    ragged = separator != "\t" and any(len(cells) != width for _, cells in rows)
    if len(columns) == 2 and _most(map(_is_prose, columns[0])) and not ragged:
        numbered = _most(map(_NUMBERED.fullmatch, columns[1]))
        if numbered or (_are_ids(columns[1]) and not re.fullmatch(r"-?\d*\.\d+", columns[1][0])):
            return _Shape(separator, [VALUE, KEY], after, numbered=numbered)
    if len(columns) == 2:
        clear = not _most(re.fullmatch(r"[\d.]+", cell) for cell in columns[1])
    else:
        clear = not ragged and all(_most(map(_is_prose, column)) for column in columns[1:])
    if not clear or not _most(map(_is_id, columns[0])):
        raise _unclear_columns(name, max(rows, key=lambda row: len(row[1])))
    captions = [VALUE] if len(columns) == 2 else [f"caption {n}" for n in range(1, len(columns))]
    numbered = _most(map(_NUMBERED.fullmatch, columns[0]))
    return _Shape(separator, [KEY, *captions], after, numbered=numbered)


def _is_unknown_header(rows: list[Row]) -> bool:
    """Whether the first row is unlike the rest, as a header of unfamiliar names is."""
    (_, top), rest = rows[0], [cells for _, cells in rows[1:]]
    if not rest or len(top) < 2 or re.search(r"\d", top[0]) or not any(top[1:]):
        return False
    if all(re.search(r"\d", cells[0]) or _FILE_NAME.fullmatch(cells[0]) for cells in rest):
        return not _FILE_NAME.fullmatch(top[0]) and all(len(cell.split()) < 3 for cell in top)
    return not any(" " in cell for cell in top) and all(" " in "".join(cells) for cells in rest)


def _unclear_columns(name: str, row: Row) -> InputError:
    return InputError(
        f"{name} has no known header, and line {row[0]} ({', '.join(map(show, row[1][:4]))}) is "
        "not plainly an id and captions. Name the columns with --id-field and --caption-field "
        "(by number from 1 if there is no header), quote captions that hold the separator, or "
        "read one caption a line with --input-format text."
    )


def _chunks(rows: Iterator[Row], shape: _Shape, name: str) -> Iterator[Chunk]:
    fields = shape.fields
    width = len(fields)
    while width and fields[width - 1] is None:
        width -= 1
    fields = fields[:width]
    header = set(shape.header or ())
    size = max(1, min(_CHUNK_ROWS, 32 * _CHUNK_ROWS // max(width, 1)))
    while batch := list(islice(rows, size)):
        records, places = [], []
        for number, cells in batch:
            if cells == shape.header or not (any(cells) or len(shape.fields) == 1):
                continue
            if cells and cells[0] in header and len(header) > 1 and set(cells) == header:
                raise InputError(
                    f"{name}, line {number} repeats the header in another order. Give all rows "
                    "the same order of columns."
                )
            if len(cells) > width and any(cells[width:]):
                raise InputError(
                    f"{name}, line {number} has more cells than the table has columns ({width}). "
                    f"Put captions that hold {shape.separator!r} in quotes, or name every column."
                )
            record = dict(zip(fields, cells, strict=False))
            if shape.numbered and (numbered := _NUMBERED.fullmatch(record.get(KEY, ""))):
                record[KEY] = numbered[1]
            records.append(record)
            places.append(number)
        yield Chunk(records, places)
