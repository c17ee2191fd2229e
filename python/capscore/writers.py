"""Writing each item's scores to a file."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from capscore._files import replacing
from capscore.errors import InputError

WriteRows = Callable[[Iterable[Sequence[Any]]], None]

# By extension, the separator of a table, or None for JSON Lines.
_FORMATS = {".jsonl": None, ".ndjson": None, ".csv": ",", ".tsv": "\t"}
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def check_output(path: str, inputs: Iterable[str] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if os.path.splitext(path)[1].lower() not in _FORMATS:
        raise InputError(f"cannot tell the format of {path}. End its name in .jsonl, .csv or .tsv.")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"cannot write {path}: its folder does not exist. Create it first.")
    check_not_an_input(path, inputs)


def check_not_an_input(path: str, inputs: Iterable[str]) -> None:
    """Refuse an output that would replace an input."""
    if os.path.exists(path) and any(
        os.path.exists(given) and os.path.samefile(given, path) for given in inputs
    ):
        raise InputError(f"{path} is also an input, and would be replaced. Choose another name.")


@contextmanager
def item_writer(path: str, columns: Sequence[str]) -> Iterator[WriteRows]:
    """Yield a function that writes rows of ids, captions and scores, any number of times.

    The file appears when the block succeeds. Its extension chooses JSON Lines, CSV or TSV.
    """
    check_output(path)
    separator = _FORMATS[os.path.splitext(path)[1].lower()]
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield _table(file, columns, separator) if separator else _json_lines(file, columns)


def _json_lines(file: TextIO, columns: Sequence[str]) -> WriteRows:
    encode = json.JSONEncoder(allow_nan=False, default=str).encode

    def write(rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            values = (None if _is_undefined(value) else value for value in row)
            file.write(encode(dict(zip(columns, values, strict=True))) + "\n")

    return write


def _table(file: TextIO, columns: Sequence[str], separator: str) -> WriteRows:
    import csv

    csv.writer(file, delimiter=separator).writerow(map(_cell, columns))
    # Quoting all text keeps it in its cell where the spreadsheet expects another separator.
    writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    return lambda rows: writer.writerows(map(_cell, row) for row in rows)


def _is_undefined(value: Any) -> bool:
    return isinstance(value, float) and not math.isfinite(value)


def _cell(value: Any) -> Any:
    """The value for a spreadsheet, which takes text after an apostrophe for no formula."""
    if isinstance(value, float) or (isinstance(value, int) and value >= 0):
        return "" if _is_undefined(value) else value
    text = str(value).replace("\0", " ")
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return "'" + text if risky else text
