"""Text files and workbooks: tables with or without a header, and one caption a line."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice, tee, zip_longest
from typing import Any, NamedTuple

from capscore.errors import InputError, warn
from capscore.readers import limits, names
from capscore.readers.ids import canonical, examples, show
from capscore.readers.names import plain, stem
from capscore.readers.options import ReadOptions, field_names
from capscore.readers.table import KEY, VALUE, Chunk, Side, Table, numbered, of_columns

# The number of a row's first line, and its cells.
Row = tuple[int, list[str]]

_SPACE = " "
_SAMPLE_LINES = 300
_MOST_TITLE_ROWS = 12
_CHUNK_ROWS = 8192
_NUMBERED = re.compile(r"(.+?)(?:#[a-z]+)?#\d+")
_FILE_NAME = re.compile(r".*\.(?i:jpe?g|png|gif|bmp|tiff?|webp|mp[34]|avi|mkv|webm|mov|wav|flac)")
_ID_WITH_DIGIT = re.compile(r"(?!\d+(?i:st|nd|rd|th)$)(?=\D*\d)[\w./\\#+-]+", re.ASCII)


class _Shape(NamedTuple):
    """How a table is laid out. Its data start at line `start`."""

    separator: str
    fields: list[Any]
    start: int
    header: list[str] | None = None


def read_text(
    lines: Iterator[str], name: str, kind: Any, side: Side, options: ReadOptions
) -> Table:
    """The rows of a text file. `kind` is "csv" or "tsv" if its name or the user says so."""
    if options.reference_groups and side == "references":
        runs = groupby(enumerate(map(str.strip, lines), 1), lambda line: bool(line[1]))
        groups = (list(zip(*run, strict=True)) for filled, run in runs if filled)
        chunks = _in_chunks((places[0], list(texts)) for places, texts in groups)
        return Table(name, "line", chunks, unique=True, used=["reference_groups"])
    sample = list(islice(lines, _SAMPLE_LINES))
    shape = None
    if options.format != "text":
        separators = {"tsv": "\t", "csv": ",;|"}.get(options.format or "", "\t,;|")
        if declared := re.fullmatch(r'"?sep=([\t,;|:])"?[\t,;]*', "".join(sample[:1])):
            separators, sample[0] = declared[1], ""
        samples = {mark: _sample(_split(sample, mark, name)) for mark in separators}
        shape = _with_header(samples, name, kind, options)
        shape = shape or _without_header(samples, sample, name, kind, options)
        if kind and (shape is None or shape.fields == [VALUE]):
            _notice_header(sample, name)
    if shape is None:
        chunks = _in_chunks(enumerate(map(str.strip, chain(sample, lines)), 1))
        return Table(name, "line", chunks, lines=True)
    rows = _split(chain(sample[shape.start - 1 :], lines), shape.separator, name, shape.start)
    return _table(name, "line", rows, shape)


def read_workbook(data: bytes, name: str, options: ReadOptions) -> Table:
    """The rows of the sheet that holds the captions."""
    from capscore.readers.workbooks import read_sheets  # zipfile is slow to import.

    grids = read_sheets(data, name, options.sheet)

    def rows(sheet: str, start: int = 1) -> Iterator[Row]:
        for number, cells in enumerate(grids[sheet][start - 1 :], start):
            yield number, [c.strip() if isinstance(c, str) else canonical(c) for c in cells]

    samples = {sheet: found for sheet in grids if (found := _sample(rows(sheet)))}
    headed = [s for s in samples if any(_header_ranks(samples[s], _named(options), True, True))]
    if len(sheets := headed or list(samples)) != 1:
        raise InputError(
            f"{name}: the captions could be in any of the sheets {examples(sheets or grids, 12)}. "
            "Choose with --sheet."
        )
    sample = samples[sheets[0]]
    shape = _with_header({"\t": sample}, name, "tsv", options)
    if not shape and max(len(cells) for _, cells in sample) == 1:
        shape = _Shape("\t", [VALUE], 1)
        _notice_header([cells[0] for _, cells in sample], name)
    shape = shape or _columns("\t", sample, name, options)
    table = _table(name, "row", rows(sheets[0], shape.start), shape)
    table.used = ["sheet"] if options.sheet == sheets[0] else []
    return table


def _split(lines: Iterable[str], separator: str, name: str, number: int = 1) -> Iterator[Row]:
    """The rows of some lines, of which the first has this `number`. A space splits only once."""
    if separator == _SPACE:
        for place, text in enumerate(lines, number):
            start, rest = [*text.split(None, 1), "", ""][:2]
            yield place, [start.strip("[]():.,"), rest.strip()]
        return
    (lines,) = tee(lines, 1)
    # Not a `for`, which would keep to the first iterator: newer Pythons' `tee` replaces it.
    while (line := next(lines, None)) is not None:
        cells, taken = line.split(separator), 1
        if '"' in line or len(line) > csv.field_size_limit():
            lines, ahead = tee(lines)
            ended = (one.rstrip(" ") + "\n" for one in chain([line], ahead))
            reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                quoted = next(reader)
                # Scripts write TSV without quoting, so a quote there may be a caption's own.
                if separator != "\t" or not any("\t" in c and "\n" in c for c in quoted):
                    cells, taken = quoted, reader.line_num
            except csv.Error as error:
                if separator != "\t":
                    raise InputError(
                        f"{name}, line {number}: not valid CSV ({str(error).partition(' - ')[0]}). "
                        "Put a caption that has quotes or line breaks in quotes, and double the "
                        "quotes inside it."
                    ) from None
            del ahead, ended, reader
            list(islice(lines, taken - 1))
        yield number, list(map(str.strip, cells))
        number += taken


def _sample(rows: Iterator[Row]) -> list[Row]:
    """The first rows that are not blank, as far as their separator makes sense of them."""
    found = []
    with suppress(InputError):
        for number, cells in islice(rows, _SAMPLE_LINES):
            if any(cells):
                found.append((number, cells[: limits.COLUMNS + 1]))
    return found


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _most(flags: Iterable[object]) -> bool:
    counted = list(map(bool, flags))
    return 2 * sum(counted) > len(counted)


def _named(options: ReadOptions) -> set[str]:
    given = field_names(options.id_field, options.caption_field, options.reference_field)
    parts = (part for field in given for part in (field, *re.split(r"[+.]", field)))
    return {plain(part) for part in parts if plain(part) and not plain(part).isdecimal()}


def _is_field_name(word: str, named: set[str]) -> bool:
    return (
        stem(word) in names.CAPTION
        or plain(word) in names.ID
        or bool({stem(word), plain(word)} & named)
    )


def _header_ranks(rows: list[Row], named: set[str], tabular: bool, tabs: bool) -> Iterator[int]:
    """For each early row, how many field names it has, or 0 if it cannot be the header."""
    for index, (_, cells) in enumerate(rows[:_MOST_TITLE_ROWS]):
        words = [cell for cell in cells if cell]
        known = sum(_is_field_name(word, named) for word in words)
        below = [cells for _, cells in rows[index + 1 :]]
        if len(words) == 1:  # pandas leaves the name of its index empty.
            fits = cells == ["", *words] and not index and _most(c[0] and c[1:] for c in below)
        elif known == 1:
            titled = all(_filled(above) < len(words) for _, above in rows[:index])
            fits = titled and (tabular or (tabs and not index))
            fits = fits and not any(re.search(r"\d", word) for word in words)
        else:  # A caption may list "an image, text, video", but the next ones will not.
            fits = tabular or tabs or not below or _most(len(c) >= len(words) for c in below)
        yield known * fits


def _with_header(
    samples: dict[str, list[Row]], name: str, kind: Any, options: ReadOptions
) -> _Shape | None:
    """The shape of a table whose header is the early row with the most known names."""
    named, found = _named(options), []
    for separator, rows in samples.items():
        ranks = list(_header_ranks(rows, named, bool(kind), separator == "\t"))
        if known := max(ranks, default=0):
            index = ranks.index(known)
            # Under the wrong separator, names stand only by chance, in a caption further down.
            found.append((known == 1, rows[index][0], -known, separator, index))
    if found:
        *_, separator, index = min(found)
        _notice_title([row for row in samples[separator][:index] if _filled(row[1]) > 1], name)
        return _headed(separator, samples[separator][index])
    # One name is a header, unless it is the title of a wider table.
    separator = "," if kind == "csv" and "," in samples else next(iter(samples))
    if not samples[separator] or _filled(top := samples[separator][0][1]) != 1:
        return None
    word = "".join(top)
    if plain(word) in names.LONE_HEADER | named or (kind and _is_field_name(word, named)):
        wider = (
            (_filled(c) > 1 and _is_id(c[0]) for _, c in rows[1:]) for rows in samples.values()
        )
        if not any(map(_most, wider)):
            return _headed(separator, samples[separator][0])
    return None


def _headed(separator: str, row: Row) -> _Shape:
    number, header = row
    fields = numbered(header)
    while fields and not header[len(fields) - 1]:
        fields.pop()
    return _Shape(separator, fields, number + 1 + "".join(header).count("\n"), header)


def _notice_title(rows: list[Row], name: str) -> None:
    if rows:
        warn(
            f"{name}: the text up to line {rows[-1][0]} ({show(' '.join(rows[0][1]).strip())}) was "
            "skipped as a title. If it is data, move it into the table; otherwise delete it."
        )


def _notice_header(cells: list[str], name: str) -> None:
    """Warn if the first cell of a lone column is unlike the captions below it."""
    words = [len(cell.split()) for cell in cells if cell.strip()]
    if len(words) > 2 and cells[0].strip() and words[0] <= 2 < min(words[1:]):
        warn(
            f"{name}: the first row ({show(cells[0])}) is scored as a caption. If it is a header, "
            "delete it, or name it with --caption-field."
        )


def _is_id(cell: str) -> bool:
    return bool(_FILE_NAME.fullmatch(cell) or _NUMBERED.fullmatch(cell)) or (
        len(cell.split()) == 1 and (cell.isascii() or bool(re.search(r"[\d_]", cell)))
    )


def _is_prose(cell: str) -> bool:
    return not _FILE_NAME.fullmatch(cell) and (" " in cell or not cell.isascii())


def _are_ids(cells: list[str]) -> bool:
    """Whether these are plainly not the first words of captions."""
    if _most(_FILE_NAME.fullmatch(cell) or _NUMBERED.fullmatch(cell) for cell in cells):
        return True
    marked = list(filter(_ID_WITH_DIGIT.fullmatch, cells))
    return len(marked) > 1 and len(marked) >= len(cells) * (0.9 + 0.1 * "".join(marked).isdecimal())


def _by_number(options: ReadOptions) -> bool:
    return any(field[:1].isdecimal() for field in field_names(options.id_field))


def _without_header(
    samples: dict[str, list[Row]], sample: list[str], name: str, kind: Any, options: ReadOptions
) -> _Shape | None:
    """The shape of rows that start with an id; None for one caption a line."""
    for separator, rows in samples.items():
        data = _below_title(rows)
        starts = [cells[0] for _, cells in data]
        if _most(len(c) > 1 for _, c in data) and any(_filled(c) > 1 for _, c in data):
            sure = separator == "\t" or _by_number(options)
            if sure or (kind and _most(map(_is_id, starts))) or _are_ids(starts[1:]):
                return _columns(separator, rows, name, options)
    rows = _sample(_split(sample, _SPACE, name))
    starts = [cells[0] for _, cells in _below_title(rows)]
    if rows and (_by_number(options) or (_are_ids(starts) and not "".join(starts).isdecimal())):
        return _columns(_SPACE, rows, name, options)
    either = "may be an id or a word. Say which with --id-field 1 or --input-format text."
    if _are_ids(starts) and len(set(starts)) >= 5:
        raise InputError(f"{name}: every line starts with a number, which {either}")
    if len(set(starts)) == len(starts) >= 10 and all(cells[1] for _, cells in rows):
        warn(f"{name}: every line starts differently, with what is scored but {either}")
    if kind == "csv" and "," in samples:
        if any(_filled(cells) > 1 for _, cells in samples[","]):
            raise _unclear_columns(name, samples[","][0])
        if any(line.startswith('"') for line in sample):
            return _Shape(",", [VALUE], 1)
    return None


def _below_title(rows: list[Row]) -> list[Row]:
    """The data of a table without a header."""
    for count, (number, cells) in enumerate(rows[:_MOST_TITLE_ROWS], 1):
        if _ID_WITH_DIGIT.fullmatch(cells[0]) or _FILE_NAME.fullmatch(cells[0]):
            break
        data, lone = rows[count:], all(_filled(cells) == 1 for _, cells in rows[:count])
        if data and (lone or data[0][0] > number + 1) and all(_filled(c) > 1 for _, c in data[:2]):
            starts = [cells[0] for _, cells in data]
            if _are_ids(starts) or (lone and " " in rows[0][1][0] and all(map(_is_id, starts))):
                return data
    return rows


def _columns(separator: str, every: list[Row], name: str, options: ReadOptions) -> _Shape:
    rows = _below_title(every)
    _notice_title(every[: len(every) - len(rows)], name)
    width, start = max(len(cells) for _, cells in rows), rows[0][0]
    if _by_number(options):  # The columns after the first need no option, if it is the id.
        fields = [str(column + 1) for column in range(width)]
        if width == 2 and options.caption_field != "2" and options.id_field == "1":
            fields[1] = VALUE
        return _Shape(separator, fields, start)
    if separator != _SPACE and _is_unknown_header(rows):
        return _headed(separator, rows[0])
    columns = [list(filter(None, column)) for column in zip_longest(*(c for _, c in rows))]
    while len(columns) > 2 and not columns[-1]:
        columns.pop()
    ragged = separator != "\t" and any(len(cells) != width for _, cells in rows)
    if len(columns) == 2:
        swapped = _most(map(_is_prose, columns[0])) and _are_ids(columns[1]) and not ragged
        if swapped and not re.fullmatch(r"-?\d*\.\d+", columns[1][0]):
            return _Shape(separator, [VALUE, KEY], start)
        clear = not _most(re.fullmatch(r"[\d.]+", cell) for cell in columns[1])
    else:
        clear = not ragged and all(_most(map(_is_prose, column)) for column in columns[1:])
    if not clear or not _most(map(_is_id, columns[0])):
        raise _unclear_columns(name, max(rows, key=lambda row: len(row[1])))
    captions = [VALUE] if len(columns) == 2 else [f"caption {n}" for n in range(1, len(columns))]
    return _Shape(separator, [KEY, *captions], start)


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


def _in_chunks(values: Iterator[tuple[int, Any]]) -> Iterator[Chunk]:
    while some := dict(islice(values, _CHUNK_ROWS)):
        yield of_columns({VALUE: list(some.values())}, list(some))


def _table(name: str, unit: str, rows: Iterator[Row], shape: _Shape) -> Table:
    width, header = len(shape.fields), set(shape.header or ())
    if width > limits.COLUMNS:
        raise InputError(f"{name} has over {limits.COLUMNS:,} columns, the limit. Use more rows.")
    # In one column, spreadsheets write an empty cell as a blank line.
    rows = (row for row in rows if row[1] != shape.header and (width == 1 or any(row[1])))

    def chunks() -> Iterator[Chunk]:
        while some := dict(islice(rows, min(_CHUNK_ROWS, 32 * _CHUNK_ROWS // width))):
            faults = {}
            for row, (number, cells) in enumerate(some.items()):
                if cells[0] in header and width > 1 and set(cells) == header:
                    raise InputError(
                        f"{name}, {unit} {number} repeats the header in another order. Give all "
                        "rows the same order of columns."
                    )
                if len(cells) > width and any(cells[width:]):
                    faults[row] = (
                        f" has more cells than the table has columns ({width}). Put captions "
                        f"that hold {shape.separator!r} in quotes, or name every column."
                    )
            cut: Iterable[Any] = chain(
                map(list, zip_longest(*some.values())), [[None] * len(some)] * width
            )
            # A column without a name or a value is only a margin.
            columns = {
                f: c
                for f, c in zip(shape.fields, cut, strict=False)
                if stem(f) or f.isdecimal() or any(c)
            }
            if KEY in columns:  # Flickr's files number an image's captions after its name.
                found = ((_NUMBERED.fullmatch(id_ or ""), id_) for id_ in columns[KEY])
                columns[KEY] = [match[1] if match else id_ for match, id_ in found]
            yield of_columns(columns, list(some))._replace(faults=faults)
        if shape.header:
            yield of_columns({field: [] for field in shape.fields if stem(field)})

    return Table(name, unit, chunks(), lines=width == 1)
