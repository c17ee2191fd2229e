"""Splitting lines into cells."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator

from capscore.errors import InputError

Row = tuple[int, list[str]]

SPACE = " "
_QUOTED = re.compile(r' *"([^"]*(?:""[^"]*)*)" *(?:\t|\Z)')
_OPEN = re.compile(r' *"[^"\t]*(?:""[^"\t]*)*\Z')
_MOST_LINES_IN_A_CELL = 200
_LITERAL = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""


def split_rows(lines: Iterable[str], separator: str, name: str, first: int = 1) -> Iterator[Row]:
    """Each row's first line number and its cells. `SPACE` splits a line only once."""
    if separator == SPACE:
        rows: Iterable[Row] = enumerate(([*line.split(None, 1), ""][:2] for line in lines), first)
    elif separator == "\t":
        rows = _tab_rows(iter(lines), first)
    else:
        rows = _csv_rows(lines, separator, name, first)
    return ((number, list(map(str.strip, cells))) for number, cells in rows)


def _csv_rows(lines: Iterable[str], separator: str, name: str, first: int) -> Iterator[Row]:
    reader = csv.reader(
        (line.rstrip(" ") + "\n" for line in lines),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: not valid CSV ({str(error).partition(' - ')[0]}). Put a "
            "caption that has quotes or line breaks in quotes, and double the quotes inside it."
        ) from None


def _tab_rows(lines: Iterator[str], number: int) -> Iterator[Row]:
    """Scripts write TSV without quoting and spreadsheets with it, and captions may hold quotes.

    So a cell counts as quoted only if it is quoted correctly, and a quote that is never closed
    swallows no later row.
    """
    ahead: deque[str] = deque()
    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        if '"' not in line:
            yield number, line.split("\t")
            number += 1
            continue
        cells, position, taken = [], 0, 1
        while True:
            if _OPEN.match(line, position) and (more := _rest_of_cell(lines, ahead)):
                line = "\n".join([line, *more])
                taken += len(more)
            if quoted := _QUOTED.match(line, position):
                cells.append(quoted[1].replace('""', '"'))
                position = quoted.end()
                if not quoted[0].endswith("\t"):
                    break
            elif (end := line.find("\t", position)) >= 0:
                cells.append(line[position:end])
                position = end + 1
            else:
                cells.append(line[position:])
                break
        yield number, cells
        number += taken


def _rest_of_cell(lines: Iterator[str], ahead: deque[str]) -> list[str]:
    """The lines up to the quote that closes an open cell, unless a tab comes first."""
    for count in range(_MOST_LINES_IN_A_CELL):
        if count == len(ahead):
            if (line := next(lines, None)) is None:
                break
            ahead.append(line)
        before, tab, _ = ahead[count].replace('""', "").partition("\t")
        if '"' in before[:-1] or (tab and not before.endswith('"')):
            break
        if before.endswith('"'):
            return [ahead.popleft() for _ in range(count + 1)]
    return []


def spelled_list(cell: str) -> list[str] | None:
    """The strings of a cell that spells a list, as JSON, pandas or NumPy write one."""
    if cell == "[]":
        return []
    if not re.fullmatch(rf"\[\s*(?:(?:{_LITERAL})\s*(?:,\s*)?)+\]", cell):
        return None
    import ast
    import json
    import warnings

    try:
        return list(json.loads(cell))
    except ValueError:
        pass
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of unknown escapes, which stay as they are.
            return [ast.literal_eval(literal) for literal in re.findall(_LITERAL, cell)]
    except (ValueError, SyntaxError):
        return None
