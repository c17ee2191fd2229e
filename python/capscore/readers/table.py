"""What every format is read into: named fields, a chunk of rows at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from typing import Any, Literal, NamedTuple

# What an input holds. "alone" is candidates that need no references.
Side = Literal["candidates", "references", "both", "alone"]
PAIRED = ("candidates", "references")

# The fields of inputs that do not name theirs.
KEY = "(key)"
VALUE = "(caption)"
SAMPLE = 50


class Repeating(dict[str, Any]):
    """A JSON object in which a key stands twice. `pairs` keeps what a dict would lose."""

    pairs: list[tuple[str, Any]]

    @property
    def problem(self) -> str:
        [(key, _)] = Counter(key for key, _ in self.pairs).most_common(1)
        return f"the key {key[:60]!r} stands twice. Give it once."


def pairs_of(members: dict[Any, Any]) -> Iterable[tuple[Any, Any]]:
    """An object's keys and values, repeated keys included."""
    return members.pairs if isinstance(members, Repeating) else members.items()


class Chunk(NamedTuple):
    """Some rows.

    Attributes:
        places: The number of each in the file.
        column: Gives a field's values, with None where a row has none.
        first: Gives a field's first values, if that costs less than all.
        faults: By position, what is wrong with a row, worded to follow the name of its place.
    """

    fields: Sequence[Any]
    places: Sequence[int]
    column: Callable[[Any], Sequence[Any]]
    first: Callable[[Any], Sequence[Any]] | None = None
    faults: Mapping[int, str] = {}

    def sample(self, field: Any) -> list[Any]:
        """A field's first values that are not blank."""
        values = (self.first or self.column)(field)
        filled = (v for v in values if v is not None and (not isinstance(v, str) or v))
        return list(islice(filled, SAMPLE))


@dataclass
class Table:
    """The rows of a file or of something in memory.

    Attributes:
        name: What messages call it.
        unit: What the places count: "line", "record", "row" or "entry".
        chunks: The rows, which may be read only once.
        lines: Whether it is one caption a line, so that blank lines at the end may be padding.
        unique: Whether each id should stand once, as the keys of a JSON object do.
        ordered: Whether the rows may pair in order even though they have ids, as a frame's may.
        prefix: The dotted path to the rows in their document.
        hidden: Fields that are read only if an option names them.
        used: The options that applied to the file itself.
        needed: Once the first chunk has been seen, the fields in use, and whether each is wanted
            whole, not just its text.
    """

    name: str
    unit: str
    chunks: Iterable[Chunk]
    lines: bool = False
    unique: bool = False
    ordered: bool = False
    prefix: str = ""
    hidden: Sequence[Any] = ()
    used: Sequence[str] = ()
    needed: Mapping[Any, bool] = field(default_factory=dict)


def of_records(entries: Sequence[Any], places: Sequence[int] | None = None) -> Chunk:
    """Dicts, in which anything else stands for a caption."""
    faults = {}
    if not set(map(type, entries)) <= {dict}:
        faults = {
            row: f": {e.problem}" for row, e in enumerate(entries) if isinstance(e, Repeating)
        }
        entries = [entry if isinstance(entry, dict) else {VALUE: entry} for entry in entries]
    return Chunk(
        list(dict.fromkeys(chain.from_iterable(entries))),
        places or range(1, len(entries) + 1),
        lambda field: list(map(dict.get, entries, repeat(field))),
        faults=faults,
    )


def of_columns(columns: Mapping[Any, Sequence[Any]], places: Sequence[int] | None = None) -> Chunk:
    """Lists of one length."""
    size = max(map(len, columns.values()), default=0)
    return Chunk(list(columns), places or range(1, size + 1), columns.__getitem__)


def numbered(names: Iterable[Any]) -> list[Any]:
    """Names of columns, with a number after those that repeat."""
    seen: Counter[Any] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
    return distinct
