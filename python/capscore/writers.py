"""Writing each item's scores to a file."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import TracebackType
from typing import Any, TextIO

from capscore._files import remote, replacing
from capscore._formatting import finite
from capscore._spool import Spool
from capscore.errors import InputError, ResourceError

WriteRows = Callable[[Iterable[Sequence[Any]]], None]

# By extension, the separator of a table.
_FORMATS = {".jsonl": None, ".ndjson": None, ".csv": ",", ".tsv": "\t", ".parquet": None}
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


class Output:
    """A file, or with a `*` in its name one for each shard. Each appears once it is complete."""

    def __init__(self, path: str, inputs: Iterable[str]) -> None:
        self._path = path if "://" in path else os.path.abspath(path)
        self._name = os.path.basename(path)
        self.in_parts = "*" in self._name
        check_output(path, inputs)
        self._open: tuple[str, WriteRows] | None = None
        self._stack = ExitStack()

    def __enter__(self) -> "Output":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: Any, trace: TracebackType | None
    ) -> None:
        self._open = None
        self._stack.__exit__(kind, error, trace)

    def write(self, shard: int, table: Mapping[str, Sequence[Any]]) -> None:
        """Add rows, given as columns by name. Shards must come in order."""
        path = self._path.removesuffix(self._name) + self._name.replace("*", f"{shard:05}")
        if self._open is None or self._open[0] != path:
            self._stack.close()
            self._open = path, self._stack.enter_context(item_writer(path, list(table)))
        self._open[1](zip(*table.values(), strict=True))


def check_output(path: str, inputs: Iterable[str] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if (extension := os.path.splitext(path)[1].lower()) not in _FORMATS:
        raise InputError(
            f"cannot tell the format of {path}. End its name in .parquet, .jsonl, .csv or .tsv."
        )
    if extension == ".parquet":
        _arrow()
    if "://" in path:
        remote(path)
    elif not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"cannot write {path}: its folder does not exist. Create it first.")
    check_not_an_input(path, inputs)


def check_not_an_input(path: str, inputs: Iterable[str]) -> None:
    """Refuse an output that would replace an input."""
    folder, name = os.path.split(target := _resolved(path))
    pattern = re.compile(r"\d+".join(map(re.escape, name.split("*"))))
    for given in map(_resolved, inputs):
        place, file = os.path.split(given)
        both = os.path.exists(target) and os.path.exists(given)
        if (place == folder and pattern.fullmatch(file)) or (
            both and os.path.samefile(given, target)
        ):
            raise InputError(
                f"{path} is also an input, and would be replaced. Choose another name."
            )


def _resolved(name: str) -> str:
    name = name.removeprefix("file://")
    return name if "://" in name else os.path.realpath(name)


@contextmanager
def item_writer(path: str, columns: Sequence[str]) -> Iterator[WriteRows]:
    """Yield a function that writes rows of ids, captions and scores, any number of times.

    The file appears when the block succeeds. Its extension chooses the format.
    """
    check_output(path)
    extension = os.path.splitext(path)[1].lower()
    with replacing(path) as temporary:
        if extension == ".parquet":
            with _parquet(temporary, columns) as write:
                yield write
            return
        with temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            separator = _FORMATS[extension]
            yield _table(file, columns, separator) if separator else _json_lines(file, columns)


def _arrow() -> tuple[Any, Any]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise ResourceError("Parquet needs pyarrow: pip install 'capscore[parquet]'") from error
    return pyarrow, pyarrow.parquet


@contextmanager
def _parquet(path: Path, columns: Sequence[str]) -> Iterator[WriteRows]:
    """A column has one type, which only its last value settles. One of mixed types is text."""
    arrow, parquet = _arrow()
    refusals = arrow.ArrowException, OverflowError, UnicodeError
    types, groups = [arrow.null()] * len(columns), []

    def as_text(values: Iterable[Any]) -> Any:
        texts = (None if one is None else str(one).encode(errors="replace") for one in values)
        return arrow.array(texts, arrow.string())

    def write(rows: Iterable[Sequence[Any]]) -> None:
        arrays = []
        for place, values in enumerate(zip(*rows, strict=True)):
            try:
                array = arrow.array(values, from_pandas=True)
                schemas = [arrow.schema([("", one)]) for one in (types[place], array.type)]
                types[place] = arrow.unify_schemas(schemas, promote_options="permissive")[0].type
            except refusals:
                array, types[place] = as_text(values), arrow.string()
            arrays.append(array)
        if arrays:
            groups.append(spool.keep(arrays, 4 * sum(array.nbytes for array in arrays)))

    def converted(array: Any, to: Any) -> Any:
        return as_text(array.to_pylist()) if to == arrow.string() != array.type else array.cast(to)

    with Spool() as spool:
        yield write
        schema = arrow.schema(zip(columns, types, strict=True))
        try:
            with parquet.ParquetWriter(path, schema) as file:
                for group in groups:
                    arrays = list(map(converted, group.get(), types))
                    file.write_table(arrow.table(arrays, schema=schema))
        except arrow.ArrowException as error:
            raise InputError(f"Parquet cannot hold a field: {error} Write a .jsonl file.") from None


def _json_lines(file: TextIO, columns: Sequence[str]) -> WriteRows:
    encode = json.JSONEncoder(allow_nan=False, default=str).encode

    def write(rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            file.write(encode(dict(zip(columns, map(_defined, row), strict=True))) + "\n")

    return write


def _table(file: TextIO, columns: Sequence[str], separator: str) -> WriteRows:
    import csv

    csv.writer(file, delimiter=separator).writerow(map(_cell, columns))
    # Quoting all text keeps it in its cell where the spreadsheet expects another separator.
    writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    return lambda rows: writer.writerows(map(_cell, row) for row in rows)


def _defined(value: Any) -> Any:
    """The value with None for NaN and infinity, at any depth."""
    if isinstance(value, float):
        return finite(value)
    if isinstance(value, dict):
        return {key: _defined(inner) for key, inner in value.items()}
    return list(map(_defined, value)) if isinstance(value, list) else value


def _cell(value: Any) -> Any:
    """The value for a spreadsheet, which takes text after an apostrophe for no formula."""
    if (value := _defined(value)) is None:
        return ""
    if isinstance(value, float) or (isinstance(value, int) and value >= 0):
        return value
    text = str(value).replace("\0", " ")
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return "'" + text if risky else text
