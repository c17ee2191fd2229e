"""Parquet files, of which only the fields in use are read."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

from capscore.errors import InputError, ResourceError
from capscore.readers import limits
from capscore.readers.chunks import SAMPLE, Chunk, RawInput, numbered, of_columns
from capscore.readers.columns import BATCH_ITEMS
from capscore.readers.formats.arrow import first_values, of_arrow

# Past this many bytes a row, what is not text is an image or an embedding.
_HEAVY = 256
_BYTES_FOR_EACH_VALUE = 32
_ALLOWANCE = 200_000_000


def read_parquet(opened: Any, name: str) -> RawInput:
    """The rows of a Parquet file. Its first chunk has none, but shows each field's values."""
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
                for batch in file.batches(raw.needed, BATCH_ITEMS):
                    chunk = of_arrow(batch, first)
                    columns = {f: chunk.column(f) for f in raw.needed if f in file.fields}
                    for field, ids in file.index.items():
                        columns[field] = list(ids[first - 1 :][: batch.num_rows])
                    yield of_columns(columns, chunk.places)
                    first += batch.num_rows
            except InputError:
                raise
            except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
                raise InputError(
                    f"{name} is not a readable Parquet file ({str(error).strip()}). Copy it again."
                ) from None

    raw = RawInput(name, "row", chunks())
    return raw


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
        ranges = {
            note["name"]: range(note["start"], note["stop"], note["step"])
            for note in noted
            if isinstance(note, dict) and note["name"] not in (None, *self.fields)
        }
        self.index = {f: ids for f, ids in ranges.items() if len(ids) == file.metadata.num_rows}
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
        """A field's first values, wherever in the file those stand."""
        for rows, most_batches in (SAMPLE, 1), (BATCH_ITEMS, None):
            for batch in islice(self.batches({field: False}, rows), most_batches):
                values = first_values(batch.column(field))
                if values:
                    return values
        return []

    def batches(self, needed: Mapping[Any, bool], rows: int) -> Iterator[Any]:
        sizes = {p: n for f, p, light, n in self._leaves if f in needed and (light or needed[f])}
        size = sum(sizes.values())
        self._check(size)
        for group in range(self._file.num_row_groups if sizes else 0):
            for batch in self._file.iter_batches(rows, [group], list(sizes), use_threads=False):
                size += sum(map(_spelled_out, batch.columns))
                self._check(size)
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
