"""Data frames, Arrow streams and Parquet files."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

from capscore._native import Column
from capscore.errors import InputError, ResourceError
from capscore.readers import limits
from capscore.readers.columns import BATCH_ITEMS
from capscore.readers.table import (
    KEY,
    PAIRED,
    SAMPLE,
    VALUE,
    Chunk,
    Side,
    Table,
    numbered,
    of_columns,
)

# Past this many bytes a row, what is not text is an image or an embedding.
_HEAVY = 256
_BYTES_FOR_EACH_VALUE = 32
_ALLOWANCE = 200_000_000


def read_frame(frame: Any, name: str, side: Side) -> Table:
    """The rows of a pandas frame or Series, a data set, or whatever gives an Arrow stream."""
    if hasattr(frame, "iloc"):
        return _of_pandas(frame, name, side)
    if hasattr(frame, "with_format"):
        frame = frame.with_format("arrow")[:]
    elif hasattr(frame, "to_dicts") and not find_spec("pyarrow"):  # Polars
        return Table(name, "row", [of_columns(frame.to_dict(as_series=False))])
    import pyarrow

    return Table(name, "row", [_chunk(pyarrow.table(frame), 1)])


def _of_pandas(frame: Any, name: str, side: Side) -> Table:
    series, index = frame.ndim == 1, frame.index
    columns = {VALUE: frame}
    if not series:
        if any(index.names) and not set(index.names) & set(frame.columns):
            frame = frame.reset_index()
        columns = {field: frame.iloc[:, n] for n, field in enumerate(numbered(frame.columns))}
    # An index of numbers may only say where the rows were before a shuffle or a concatenation.
    counts = index.dtype.kind in "iu" and (
        side not in PAIRED or not index.is_unique or index.tolist() == list(range(len(index)))
    )
    if series or not (counts or any(index.names)):
        columns[KEY] = index
    chunk = Chunk(
        list(columns),
        range(1, len(frame) + 1),
        lambda field: _listed(columns[field]),
        lambda field: columns[field].dropna()[:SAMPLE].tolist(),
    )
    return Table(name, "row", [chunk], ordered=series or index.dtype.kind in "iu")


def _listed(column: Any) -> list[Any]:
    """A pandas column's values, with None for the gaps that a nullable type marks its own way."""
    gap, values = getattr(column.dtype, "na_value", None), column.tolist()
    return values if gap is None else [None if value is gap else value for value in values]


def _chunk(batch: Any, first: int) -> Chunk:
    arrays = dict(zip(numbered(batch.schema.names), batch.columns, strict=True))
    return Chunk(
        list(arrays),
        range(first, first + batch.num_rows),
        lambda field: _column(arrays[field]) if field in arrays else [None] * batch.num_rows,
        lambda field: arrays[field][:SAMPLE].to_pylist(),
    )


def _column(array: Any) -> Sequence[Any]:
    """An array's values: natively if they are whole numbers, text or lists of text."""
    import pyarrow as pa

    def numbers(buffer: Any, count: int) -> Any:
        return buffer[: 8 * count].to_pybytes()

    inner = array.type
    listed = pa.types.is_list(inner) or pa.types.is_large_list(inner)
    inner = inner.value_type if listed else inner
    inner = inner.value_type if pa.types.is_dictionary(inner) else inner
    if len(array) and not array.null_count:
        if pa.types.is_signed_integer(inner) and not listed:
            wide = pa.int64()
        elif str(inner) in ("string", "large_string", "string_view"):
            wide = pa.large_list(pa.large_string()) if listed else pa.large_string()
        else:
            return array.to_pylist()  # type: ignore[no-any-return]
        # Joining, even of one array, makes the offsets start at 0.
        array = pa.concat_arrays([part.cast(wide) for part in getattr(array, "chunks", [array])])
        if wide == pa.int64():
            return Column(numbers(array.buffers()[1], len(array)), None, None, 0)
        if len(texts := array.values if listed else array) and not texts.null_count:
            _, starts, data = texts.buffers()
            lists = numbers(array.buffers()[1], len(array) + 1) if listed else None
            return Column(numbers(starts, len(texts) + 1), data.to_pybytes(), lists, 0)
    return array.to_pylist()  # type: ignore[no-any-return]


def read_parquet(opened: Any, name: str) -> Table:
    """The rows of a Parquet file, of which only the fields in use are read."""
    try:
        import pyarrow
    except ImportError as error:
        raise ResourceError(
            f"{name} is a Parquet file, which needs pyarrow: pip install 'capscore[parquet]'"
        ) from error

    def chunks() -> Iterator[Chunk]:
        with opened as source:
            try:
                file, first = _Parquet(source, name), 1
                samples = {field: file.sample(field) for field in file.fields}
                samples |= {field: list(ids[:SAMPLE]) for field, ids in file.index.items()}
                yield Chunk(list(samples), (), samples.__getitem__)
                for batch in file.batches(table.needed, BATCH_ITEMS):
                    chunk = _chunk(batch, first)
                    columns = {field: chunk.column(field) for field in table.needed}
                    for field, ids in file.index.items():
                        columns[field] = list(ids[first - 1 :][: batch.num_rows])
                    yield of_columns(columns, chunk.places)
                    first += batch.num_rows
            except InputError:
                raise
            except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
                raise InputError(
                    f"{name} is not a readable Parquet file ({str(error).strip()}). Copy it again."
                ) from error

    table = Table(name, "row", chunks())
    return table


class _Parquet:
    """A file's leaves: the columns of single values that its fields are made of."""

    def __init__(self, source: Any, name: str) -> None:
        from pyarrow.parquet import ParquetFile

        self._check = partial(limits.check_expansion, name, source.seek(0, 2), allowance=_ALLOWANCE)
        file = ParquetFile(source)
        self.fields = file.schema_arrow.names
        if numbered(self.fields) != self.fields:
            raise InputError(f"{name} repeats the name of a column. Give each its own.")
        # pandas stores an index of evenly spaced numbers as a note, not as a column.
        noted = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
        self.index = {
            note["name"]: ids
            for note in noted
            if isinstance(note, dict) and note["name"] not in (None, *self.fields)
            if len(ids := range(note["start"], note["stop"], note["step"]))
            == file.metadata.num_rows
        }
        groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
        self._leaves, coded = [], []
        for number, (field, *_) in enumerate(file.reader.column_paths):
            leaf, parts = file.schema.column(number), [group.column(number) for group in groups]
            size = sum(part.total_uncompressed_size for part in parts)
            values = sum(part.num_values for part in parts)
            text = leaf.converted_type in ("UTF8", "JSON")
            light = text or size + 4 * values <= _HEAVY * (file.metadata.num_rows + 4 * len(parts))
            self._leaves.append((field, leaf.path, light, size + _BYTES_FOR_EACH_VALUE * values))
            if leaf.physical_type == "BYTE_ARRAY" and any(map(_is_coded, parts)):
                coded.append(leaf.path)
        # Text that repeats is stored once, and is measured in that form before it is spelled out.
        self._file = ParquetFile(source, read_dictionary=coded, buffer_size=1 << 20)

    def sample(self, field: str) -> list[Any]:
        batch = next(self.batches({field: False}, SAMPLE), None)
        return [] if batch is None else batch.column(field).to_pylist()

    def batches(self, needed: Mapping[Any, bool], rows: int) -> Iterator[Any]:
        sizes = {p: n for f, p, light, n in self._leaves if f in needed and (light or needed[f])}
        self._check(size := sum(sizes.values()))
        for group in range(self._file.num_row_groups if sizes else 0):
            for batch in self._file.iter_batches(rows, [group], list(sizes), use_threads=False):
                self._check(size := size + sum(map(_spelled_out, batch.columns)))
                yield batch


def _is_coded(part: Any) -> bool:
    """Whether a leaf's values in a row group are little more than numbers in its dictionary."""
    if not part.has_dictionary_page:
        return False
    rest = part.total_compressed_size - (part.data_page_offset - part.dictionary_page_offset)
    return bool(rest < 4 * part.num_values + 1000)


def _spelled_out(array: Any) -> int:
    """The bytes that the dictionaries in an array stand for."""
    from pyarrow import compute

    if hasattr(array, "dictionary") and str(array.type.value_type).endswith(("string", "binary")):
        return compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    inner = array.values if hasattr(array, "values") else getattr(array, "flatten", list)()
    return sum(map(_spelled_out, inner if isinstance(inner, list) else [inner]))
