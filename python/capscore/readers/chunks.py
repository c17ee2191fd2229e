"""What every format is read into: named fields, a chunk of rows at a time."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from typing import Any, Literal, NamedTuple

# What an input is read for: one side, both sides, candidates that need no references, or
# candidates with any references that stand beside them.
Role = Literal["candidates", "references", "both", "alone", "optional"]
# Whether an input that is given without references must hold them, and the role that it then has.
NeedReferences = bool | Literal["optional"]
ROLE_BY_NEED: dict[NeedReferences, Role] = {True: "both", False: "alone", "optional": "optional"}
# The roles of an input that is paired with another.
PAIRED = ("candidates", "references")

# The fields of inputs that do not name theirs.
KEY = "(key)"
TWO_KEYS = "(key+inner key)"  # In a mapping of mappings, the two keys joined with `_`
VALUE = "(caption)"

SAMPLE = 50


class Chunk(NamedTuple):
    """Some rows.

    Attributes:
        places: The number of each in the file.
        column: Gives a field's values, with None where a row has none.
        first_values: Gives a field's first values, if that costs less than all.
        faults: By position, what is wrong with a row, worded to follow the name of its place.
    """

    fields: Sequence[Any]
    places: Sequence[int]
    column: Callable[[Any], Sequence[Any]]
    first_values: Callable[[Any], Sequence[Any]] | None = None
    faults: Mapping[int, str] = {}

    def sample(self, field: Any) -> list[Any]:
        """A field's first values that are not blank."""
        values = (self.first_values or self.column)(field)
        filled = (v for v in values if v is not None and (not isinstance(v, str) or v))
        return list(islice(filled, SAMPLE))

    def records(self) -> list[dict[Any, Any]]:
        rows = zip(*map(self.column, self.fields), strict=True)
        return [dict(zip(self.fields, row, strict=True)) for row in rows]

    def with_constants(self, constants: Mapping[Any, Any]) -> "Chunk":
        """The rows with more fields, each of one value, unless they have those already."""
        added = {field: value for field, value in constants.items() if field not in self.fields}
        return self._replace(
            fields=[*self.fields, *added],
            column=lambda f: [added[f]] * len(self.places) if f in added else self.column(f),
            first_values=lambda f: [added[f]] if f in added else self.sample(f),
        )


@dataclass
class RawInput:
    """A file or something in memory, before its fields are given a meaning.

    Attributes:
        name: What messages call it.
        unit: What the places count: "line", "record", "row" or "entry".
        chunks: The rows, which may be read only once.
        one_a_line: Whether it is one caption a line, so that blank lines at the end may be padding.
        may_pair_in_order: Whether its key may only number the rows, as a frame's index may.
        path: The dotted path to the rows in their document, if they are in a part of one.
        hidden: Fields that are taken for ids or captions only if an option names them.
        applied: The options that applied to the file as a whole.
        needed: Once the first chunk has been seen, the fields in use, and whether each is wanted
            whole, not just its text.
    """

    name: str
    unit: str
    chunks: Iterable[Chunk]
    one_a_line: bool = False
    may_pair_in_order: bool = False
    path: str = ""
    hidden: Collection[Any] = ()
    applied: Collection[str] = ()
    needed: Mapping[Any, bool] = field(default_factory=dict)


def of_records(entries: Sequence[Any], places: Sequence[int] | None = None) -> Chunk:
    """Dicts, in which anything else stands for a caption."""
    from capscore.readers.jsontext import Repeating  # Lists and mappings never need `json`.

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


def loaded(value: Any) -> Any:
    """A value of a document, with dicts for records that were kept as a chunk."""
    return value.records() if isinstance(value, Chunk) else value


def of_columns(columns: Mapping[Any, Sequence[Any]], places: Sequence[int] | None = None) -> Chunk:
    """Lists of one length."""
    size = max(map(len, columns.values()), default=0)
    return Chunk(
        list(columns),
        places or range(1, size + 1),
        lambda field: columns[field] if field in columns else [None] * size,
    )


def numbered(names: Iterable[Any]) -> list[Any]:
    """Names of columns, with a number after those that repeat."""
    seen: Counter[Any] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
    return distinct
