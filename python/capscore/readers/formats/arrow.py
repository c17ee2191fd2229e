"""Data frames and Arrow streams."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from capscore._native import Column
from capscore.errors import InputError
from capscore.readers.chunks import (
    KEY,
    PAIRED,
    SAMPLE,
    VALUE,
    Chunk,
    RawInput,
    Role,
    numbered,
    of_columns,
)


def read_frame(frame: Any, name: str, role: Role) -> RawInput:
    """The rows of a pandas frame or Series, a data set, or whatever gives an Arrow stream."""
    if hasattr(frame, "iloc"):
        return _of_pandas(frame, name, role)
    if hasattr(frame, "with_format"):
        frame = frame.with_format("arrow")[:]
    elif hasattr(frame, "to_dicts") and not find_spec("pyarrow"):  # Polars
        return RawInput(name, "row", [of_columns(frame.to_dict(as_series=False))])
    if not hasattr(frame, "__arrow_c_stream__"):
        raise InputError(
            f"{name} cannot be read from a {type(frame).__name__} that gives no Arrow stream. "
            "Convert it to pandas or Arrow, or save it as Parquet."
        )
    import pyarrow

    return RawInput(name, "row", [of_arrow(pyarrow.table(frame), 1)])


def _of_pandas(frame: Any, name: str, role: Role) -> RawInput:
    series, index = frame.ndim == 1, frame.index
    columns = {VALUE: frame}
    if not series:
        if any(index.names) and not set(index.names) & set(frame.columns):
            frame = frame.reset_index()
        columns = {field: frame.iloc[:, n] for n, field in enumerate(numbered(frame.columns))}
    # An index of numbers may only say where the rows were before a shuffle or a concatenation.
    counts = index.dtype.kind in "iu" and (
        role not in PAIRED or not index.is_unique or index.tolist() == list(range(len(index)))
    )
    if series or not (counts or any(index.names)):
        columns[KEY] = index
    chunk = Chunk(
        list(columns),
        range(1, len(frame) + 1),
        lambda field: _listed(columns[field]),
        lambda field: columns[field].dropna()[:SAMPLE].tolist(),
    )
    return RawInput(name, "row", [chunk], may_pair_in_order=series or index.dtype.kind in "iu")


def _listed(column: Any) -> list[Any]:
    """A pandas column's values, with None for the gaps that a nullable type marks its own way."""
    gap, values = getattr(column.dtype, "na_value", None), column.tolist()
    return values if gap is None else [None if value is gap else value for value in values]


def of_arrow(batch: Any, first: int) -> Chunk:
    """The rows of a table or batch, of which the first has the number `first`."""
    arrays = dict(zip(numbered(batch.schema.names), batch.columns, strict=True))
    return Chunk(
        list(arrays),
        range(first, first + batch.num_rows),
        lambda field: _column(arrays[field]) if field in arrays else [None] * batch.num_rows,
        lambda field: first_values(arrays[field]),
    )


def first_values(array: Any) -> list[Any]:
    """An array's first values that are not null."""
    found: list[Any] = []
    step = 20 * SAMPLE
    for start in range(0, len(array) if array.null_count < len(array) else 0, step):
        some = array[start : start + step]
        if some.null_count < len(some):
            values = some.to_pylist() if some.null_count else some[:SAMPLE].to_pylist()
            found += [value for value in values if value is not None]
        if len(found) >= SAMPLE:
            break
    return found


def _column(array: Any) -> Sequence[Any]:
    """An array's values: natively if they are whole numbers, text or lists of text."""
    native = _native(array) if len(array) and not array.null_count else None
    return array.to_pylist() if native is None else native


def _native(array: Any) -> Column | None:
    import pyarrow as pa

    def numbers(buffer: Any, count: int) -> Any:
        return buffer[: 8 * count].to_pybytes()

    listed = pa.types.is_list(array.type) or pa.types.is_large_list(array.type)
    inner = array.type.value_type if listed else array.type
    inner = inner.value_type if pa.types.is_dictionary(inner) else inner
    if pa.types.is_signed_integer(inner) and not listed:
        wide = pa.int64()
    elif str(inner) in ("string", "large_string", "string_view"):
        wide = pa.large_list(pa.large_string()) if listed else pa.large_string()
    else:
        return None
    # Joining, even of one array, makes the offsets start at 0.
    array = pa.concat_arrays([part.cast(wide) for part in getattr(array, "chunks", [array])])
    if wide == pa.int64():
        return Column(numbers(array.buffers()[1], len(array)), None, None, 0)
    texts = array.values if listed else array
    if not len(texts) or texts.null_count:
        return None
    _, starts, data = texts.buffers()
    lists = numbers(array.buffers()[1], len(array) + 1) if listed else None
    return Column(numbers(starts, len(texts) + 1), data.to_pybytes(), lists, 0)
