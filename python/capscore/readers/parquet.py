"""Parquet files."""

import importlib
import os
from collections.abc import Iterable, Iterator
from typing import Any

from capscore.errors import InputError, ResourceError
from capscore.readers.options import FilePath
from capscore.readers.streams import whole
from capscore.readers.table import Chunk, Table

_CHUNK_ROWS = 8192


def read_parquet(path: FilePath, blocks: Iterable[bytes], name: str) -> Table:
    """The rows of a Parquet file. `blocks` is its content, for when it cannot be read in place."""
    try:
        arrow = importlib.import_module("pyarrow")
        parquet = importlib.import_module("pyarrow.parquet")
    except ImportError as error:
        raise ResourceError(
            f"{name} is a Parquet file, which needs pyarrow: pip install 'capscore[parquet]'"
        ) from error

    def chunks() -> Iterator[Chunk]:
        first = 1
        try:
            with _open(arrow, path, blocks, name) as source:
                file = parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
                # Data sets often carry the images or sounds themselves, which stay on the disk.
                columns = [f.name for f in file.schema_arrow if "binary" not in str(f.type)]
                for batch in file.iter_batches(_CHUNK_ROWS, columns=columns, use_threads=False):
                    yield Chunk(batch.to_pylist(), range(first, first + batch.num_rows))
                    first += batch.num_rows
        except (arrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
            raise InputError(
                f"{name} is not a readable Parquet file ({str(error).strip()}). Copy it again."
            ) from error

    return Table(name, "row", chunks())


def _open(arrow: Any, path: FilePath, blocks: Iterable[bytes], name: str) -> Any:
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(4) == b"PAR1":
                return arrow.OSFile(os.fspath(path))
    return arrow.BufferReader(b"".join(whole(blocks, name)))
