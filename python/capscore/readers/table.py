"""What every format is read into: records with named fields, in chunks."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

Record = dict[Any, Any]
Side = Literal["candidates", "references", "both"]

# The fields of files that do not name theirs. No file's own field can equal them.
KEY = ("key",)
VALUE = ("caption",)


class Chunk(NamedTuple):
    """Some records, and the number of each in the file."""

    records: Sequence[Record]
    places: Sequence[int]


class Table(NamedTuple):
    """A file's records.

    Attributes:
        name: What messages call the file.
        unit: What the places count: "line", "record", "row" or "entry".
        chunks: The records, which may be read only once.
        cells: Whether every value is text, in which numbers and lists are spelled out.
        lines: Whether it is one caption a line, so that blank lines at the end may be padding.
        unique: Whether each id should stand once, as the keys of a JSON object do.
        hidden: Fields that never identify an item.
    """

    name: str
    unit: str
    chunks: Iterable[Chunk]
    cells: bool = False
    lines: bool = False
    unique: bool = False
    hidden: tuple[str, ...] = ()


def one_chunk(records: Sequence[Record]) -> list[Chunk]:
    """Records that are already in memory, numbered from 1."""
    return [Chunk(records, range(1, len(records) + 1))]
