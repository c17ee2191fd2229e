"""Writing each item's scores to a file."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from types import TracebackType
from typing import Any, TextIO, TypeAlias

from capscore._files import identity, remote, replacing
from capscore._formatting import finite
from capscore.errors import InputError, ResourceError

# Columns of one length, by name.
Columns: TypeAlias = Mapping[str, Sequence[Any]]
# For Parquet, the Arrow type of each column that is not a score.
Types: TypeAlias = dict[str, Any]
_Write: TypeAlias = Callable[[Columns], None]

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMATS = (".jsonl", ".ndjson", ".parquet", *_SEPARATORS)
# Text that a spreadsheet would run, or that reads as such once an apostrophe is taken off.
_FORMULA = r"'*(?:[\t\r]|\s*[-=+@＝＋－＠])"
_NEGATIVE_NUMBER = r"-[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"


class Output:
    """A file, or with a `*` in its name one for each shard. Each appears once it is complete.

    Making it refuses, before any work, a name that cannot be written or would replace one of
    `inputs`. Once the input has been read, `expect` says what will be written.
    """

    def __init__(self, path: str | os.PathLike[str], inputs: Iterable[Any]) -> None:
        self._given = path = os.fsdecode(path)
        self._path = path if "://" in path else os.path.abspath(path)
        self._name = os.path.basename(path)
        self._format = os.path.splitext(path)[1].lower()
        self.in_parts = "*" in self._name
        self.is_typed = self._format == ".parquet"
        self._check_name()
        check_not_an_input(self._existing_parts() if self.in_parts else [path], inputs)
        self._types: Types = {}
        self._open: tuple[str, _Write] | None = None
        self._stack = ExitStack()

    def _check_name(self) -> None:
        path = self._given
        if self._format not in _FORMATS:
            raise InputError(
                f"cannot tell the format of {path}. End its name in .parquet, .jsonl, .csv or .tsv."
            )
        if self._format == ".parquet":
            _arrow()
        if "://" in path:
            remote(path)
        elif not os.path.isdir(os.path.dirname(path) or "."):
            raise InputError(f"cannot write {path}: its folder does not exist. Create it first.")

    def _part(self, shard: int) -> str:
        return self._path.removesuffix(self._name) + self._name.replace("*", f"{shard:05}")

    def _existing_parts(self) -> list[str]:
        """The files that are named as a part would be."""
        folder = self._path.removesuffix(self._name)
        try:
            if "://" in folder:
                system, there = remote(folder)
                system.invalidate_cache()
                names = [os.path.basename(path) for path in system.ls(there, detail=False)]
            else:
                names = os.listdir(folder)
        except FileNotFoundError:
            return []
        except Exception as error:  # Each store has errors of its own.
            raise InputError(f"cannot list {folder}: {error}. Check its name and access.") from None
        pattern = re.compile(r"\d+".join(map(re.escape, self._name.split("*"))))
        return [folder + name for name in sorted(names) if pattern.fullmatch(name)]

    def types_of(self, fields: Columns) -> Types:
        """The types of some items' ids and other fields, for a format that `is_typed`."""
        return {name: _as_array(values).type for name, values in fields.items()}

    def expect(self, shards: Iterable[int], types: Iterable[Types]) -> None:
        """Learn which shards have items, and the types of all their fields.

        Parts of an earlier run that this one would not replace would pass for its own. Nothing
        shows that capscore wrote them, so they are not removed.
        """
        if self.in_parts:
            own = set(map(self._part, shards))
            if stale := [path for path in self._existing_parts() if path not in own]:
                raise InputError(
                    f"{stale[0]} is named as a part of {self._given}, but this run has no such "
                    "part. Remove the parts of the earlier run, or choose another name."
                )
        for more in types:
            self._types = {name: _common(self._types.get(name), more[name]) for name in more}

    def __enter__(self) -> "Output":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: Any, trace: TracebackType | None
    ) -> None:
        self._open = None
        self._stack.__exit__(kind, error, trace)

    def write(self, shard: int, fields: Columns, scores: Columns) -> None:
        """Add items: their ids and other fields, and then their scores. Shards come in order."""
        if taken := sorted(fields.keys() & scores.keys()):
            raise InputError(
                f"the output has a column {taken[0]!r} already. Leave it out of --keep, or rename "
                "the metric."
            )
        path, columns = self._part(shard), {**fields, **scores}
        if self._open is None or self._open[0] != path:
            self._stack.close()
            self._open = path, self._stack.enter_context(self._writer(path, list(columns)))
        self._open[1](columns)

    def write_whole(self, fields: Columns, scores: Columns) -> None:
        """Write all the items at once."""
        self.expect([0], [self.types_of(fields)] if self.is_typed else [])
        with self:
            self.write(0, fields, scores)

    @contextmanager
    def _writer(self, path: str, names: Sequence[str]) -> Iterator[_Write]:
        with replacing(path) as temporary:
            if self._format == ".parquet":
                with _parquet(temporary, names, self._types) as write:
                    yield write
                return
            with temporary.open(
                "w", encoding="utf-8", errors="backslashreplace", newline=""
            ) as file:
                separator = _SEPARATORS.get(self._format)
                yield delimited_writer(file, names, separator) if separator else _json_lines(file)


def kept_fields(keep: str | Sequence[str], output: object) -> tuple[str, ...] | None:
    """The other fields to write, or None if there is no output."""
    names = tuple(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else (keep,)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"keep must name fields, not {keep!r:.60}")
    if output is None:
        if names:
            raise InputError("--keep names fields for the output. Add --output, or leave it out.")
        return None
    if taken := {"id", "candidate"}.intersection(names):
        raise InputError(f"the output has a column {min(taken)!r} already. Leave it out of --keep.")
    return names


def check_not_an_input(outputs: Iterable[str], inputs: Iterable[Any]) -> None:
    """Refuse an output that would replace an input, however either is spelled."""
    taken = set(map(identity, inputs)) - {None}
    for path in outputs:
        if identity(path) in taken:
            raise InputError(
                f"{path} is also an input, and would be replaced. Choose another name."
            )


def _arrow() -> tuple[Any, Any]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise ResourceError("Parquet needs pyarrow: pip install 'capscore[parquet]'") from error
    return pyarrow, pyarrow.parquet


def _as_array(values: Sequence[Any]) -> Any:
    """The values as an Arrow array. Those of mixed types become text."""
    arrow, _ = _arrow()
    try:
        return arrow.array(list(values), from_pandas=True)
    except (arrow.ArrowException, OverflowError, UnicodeError):
        return _as_text(values)


def _as_text(values: Iterable[Any]) -> Any:
    arrow, _ = _arrow()
    texts = (None if one is None else str(one).encode(errors="replace") for one in values)
    return arrow.array(texts, arrow.string())


def _common(first: Any, second: Any) -> Any:
    """A type that holds the values of both, or else text."""
    arrow, _ = _arrow()
    if first is None:
        return second
    try:
        schemas = [arrow.schema([("", one)]) for one in (first, second)]
        return arrow.unify_schemas(schemas, promote_options="permissive")[0].type
    except arrow.ArrowException:
        return arrow.string()


@contextmanager
def _parquet(path: os.PathLike[str], names: Sequence[str], types: Types) -> Iterator[_Write]:
    arrow, parquet = _arrow()
    schema = arrow.schema([(name, types.get(name, arrow.float64())) for name in names])

    def converted(values: Sequence[Any], to: Any) -> Any:
        array = _as_array(values)
        return _as_text(array.to_pylist()) if to == arrow.string() != array.type else array.cast(to)

    def write(columns: Columns) -> None:
        arrays = list(map(converted, columns.values(), schema.types))
        file.write_table(arrow.table(arrays, schema=schema))

    try:
        with parquet.ParquetWriter(path, schema) as file:
            yield write
    except arrow.ArrowException as error:
        raise InputError(f"Parquet cannot hold a field: {error} Write a .jsonl file.") from None


def _json_lines(file: TextIO) -> _Write:
    encode = json.JSONEncoder(allow_nan=False, default=str).encode

    def write(columns: Columns) -> None:
        for row in zip(*columns.values(), strict=True):
            file.write(encode(dict(zip(columns, map(_defined, row), strict=True))) + "\n")

    return write


def delimited_writer(file: TextIO, names: Sequence[str], separator: str) -> _Write:
    import csv

    csv.writer(file, delimiter=separator).writerow(map(_cell, names))
    # Quoting all text keeps it in its cell where the spreadsheet expects another separator.
    writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)

    def write(columns: Columns) -> None:
        writer.writerows(map(_cell, row) for row in zip(*columns.values(), strict=True))

    return write


def _defined(value: Any) -> Any:
    """The value with None for NaN and infinity, at any depth."""
    if isinstance(value, float):
        return finite(value)
    if isinstance(value, dict):
        return {key: _defined(inner) for key, inner in value.items()}
    return list(map(_defined, value)) if isinstance(value, list) else value


def _cell(value: Any) -> Any:
    """The value for a spreadsheet, which takes text after an apostrophe for no formula.

    The readers take that one apostrophe off again.
    """
    value = _defined(value)
    if value is None:
        return ""
    if isinstance(value, int | float):
        return value
    text = str(value).replace("\0", " ")
    if re.match(_FORMULA, text) and not re.fullmatch(_NEGATIVE_NUMBER, text):
        return f"'{text}"
    return text
