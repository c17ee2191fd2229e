"""Cutting lines into cells, and what kind of thing a cell holds."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, tee
from typing import Literal, NamedTuple

from capscore.errors import InputError
from capscore.readers import limits
from capscore.readers.values import MEDIA_ENDING

# As a separator, it cuts a line only once: after its first word.
SPACE = " "
SAMPLE_LINES = 300

# "file" is a file's name or Flickr's `name#n`, and "code" any other word that prose would not have.
Kind = Literal["blank", "file", "number", "code", "word", "text"]
PLAINLY_IDS = ("file", "number", "code")
MAYBE_IDS = (*PLAINLY_IDS, "word")

_MEDIA = rf".*{MEDIA_ENDING}"
NUMBERED_NAME = re.compile(rf"(\S+?|{_MEDIA})(?:#[a-z]+)?#\d+")
_FILE_NAME = re.compile(_MEDIA)
FILE_NAME_IN_TEXT = re.compile(rf"\w{MEDIA_ENDING}\b")
# What stands apart between an id and its caption: a dash, an arrow, or the caption's number.
_AFTER_AN_ID = re.compile(r"\A(?:[-=>:|#\u2013\u2014\u2192]+|#\d+)\s+")
_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE][+-]?\d+)?")
_CODE = re.compile(r"[\d_]|[a-z]{2}[A-Z][a-z]")
_WORD_WITH_A_DIGIT = re.compile(r"\d{1,4}(?:[A-Za-z]{1,2}|(?:-[A-Za-z]+)+)")  # 3D, 2nd, 2-year-old


class Row(NamedTuple):
    """The cells of a row, and the number of its first line."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def kind_of(cell: str) -> Kind:
    if not cell:
        return "blank"
    if len(cell) < 1000 and (_FILE_NAME.fullmatch(cell) or NUMBERED_NAME.fullmatch(cell)):
        return "file"
    if len(cell.split()) > 1 or cell.startswith(("['", '["')):
        return "text"
    if len(cell) < 100 and _NUMBER.fullmatch(cell):
        return "number"
    if _CODE.search(cell) and not _WORD_WITH_A_DIGIT.fullmatch(cell):
        return "code"
    return "word" if cell.isascii() else "text"


def first_word(line: str) -> tuple[str, str]:
    """A line's first word, without the marks that set an id apart, and the rest."""
    word, rest = [*line.split(None, 1), "", ""][:2]
    return word.strip("[]():.,"), rest.strip()


def _id_and_caption(line: str) -> list[str]:
    id_, rest = first_word(line)
    return [id_, _AFTER_AN_ID.sub("", rest)]


def cut(lines: Iterable[str], separator: str, name: str, number: int = 1) -> Iterator[Row]:
    """The rows of some lines, of which the first has this `number`."""
    if separator == SPACE:
        yield from (Row(n, _id_and_caption(line)) for n, line in enumerate(lines, number))
        return
    rest = iter(lines)
    while True:
        line = next(rest, None)
        if line is None:
            return
        cells, taken = line.split(separator), 1
        if '"' in line or len(line) > csv.field_size_limit():
            rest, ahead = tee(rest)
            cells, taken = _unquoted(line, ahead, separator, f"{name}, line {number}")
            del ahead  # While it lives, every later line is kept for it.
            list(islice(rest, taken - 1))
        yield Row(number, list(map(str.strip, cells)))
        number += taken


def _unquoted(line: str, ahead: Iterator[str], separator: str, where: str) -> tuple[list[str], int]:
    """The cells of a row that has quotes, and the number of its lines."""
    if '\\"' in line and _escapes_quotes(line, separator):
        raise _backslashes(where)
    ended = (one.rstrip(" ") + "\n" for one in chain([line], ahead))
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error as error:
        if any(cell.startswith('"') and '\\"' in cell for cell in line.split(separator)):
            raise _backslashes(where) from None
        if separator == "\t":  # Scripts write TSV without quoting, so a quote may be a caption's.
            return line.split(separator), 1
        raise InputError(
            f"{where}: not valid CSV ({str(error).partition(' - ')[0]}). Put a caption that has "
            "quotes or line breaks in quotes, and double the quotes inside it."
        ) from None
    if separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
        return line.split(separator), 1
    return cells, reader.line_num


def _escapes_quotes(line: str, separator: str) -> bool:
    """Whether the whole line is cells as Spark writes them, with `\\"` for a quote."""
    mark = re.escape(separator)
    cell = rf'(?:"(?:[^"\\]|\\.)*"|[^"{mark}]*)'
    return bool(re.fullmatch(rf"{cell}(?:{mark}{cell})*", line))


def _backslashes(where: str) -> InputError:
    return InputError(
        f'{where}: a quote is escaped with a backslash (\\"), as Spark does by default, where CSV '
        """doubles it. Write the table with option("escape", '"'), or as JSON Lines or Parquet."""
    )


def sample_of(rows: Iterator[Row]) -> list[Row]:
    """The first rows that are not blank, as far as their separator makes sense of them."""
    found = []
    with suppress(InputError):
        for row in islice(rows, SAMPLE_LINES):
            if any(row.cells):
                found.append(Row(row.line, row.cells[: limits.COLUMNS + 1]))
    return found
