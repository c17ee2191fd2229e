"""Ids and captions as columns, before they are paired."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

from capscore._native import Index
from capscore.errors import InputError, warn
from capscore.readers.columns import Store, concat, take
from capscore.readers.ids import keys, show
from capscore.readers.names import plain

# Keys of `Rows.values`. The first two also name, in messages, inputs that are not files.
CANDIDATES = "the candidates"
REFERENCES = "the references"
ORIGIN = "(origin)"
SHARD = "(shard)"
PLACE = "(place)"
POSITION = "(position)"  # In a file without ids, before bad rows were left out
PARTITION = "(partition) "


@dataclass(slots=True)
class Rows:
    """One input, or a part of it. An id may stand in several rows.

    Attributes:
        name: The file's name, or a description, for messages.
        ids: By field, each way to identify the rows; none if they pair in order.
        values: The captions, the other fields that were asked for, and where each row stood.
        fields: The names of all its fields, for messages.
        used: The options that applied, and as `option=name` which name of one.
        whole: Whether a row holds all of an item's references, not one of them.
        ordered: Whether the rows may pair in order even though they have ids.
        padding: How many blank lines end it, which may or may not stand for empty captions.
        skipped: The number of bad rows that were left out, and what was wrong with the first.
        holes: The bad rows that are kept until they are paired, so that the others keep order.
        splits: Some of the splits of the rows that `split` left out.
    """

    name: str
    size: int
    ids: dict[str, Sequence[Any]]
    values: dict[str, Any]
    fields: str = ""
    used: frozenset[str] = frozenset()
    whole: bool = False
    ordered: bool = False
    padding: int = 0
    skipped: tuple[int, str] = (0, "")
    holes: Sequence[int] = ()
    splits: Sequence[str] = ()
    _indexes: dict[str, Index] = field(default_factory=dict, init=False)

    @property
    def from_file(self) -> bool:
        return self.name not in (CANDIDATES, REFERENCES)

    @property
    def main_ids(self) -> Sequence[Any]:
        return next(iter(self.ids.values()), self.values.get(POSITION, range(self.size)))

    def index(self, field: str = "") -> Index:
        field = field or next(iter(self.ids), "")
        if field not in self._indexes:
            self._indexes[field] = Index(keys(self.ids.get(field, range(self.size))))
        return self._indexes[field]

    def where(self, row: int) -> str:
        """The file and the place of a row, for a message."""
        return f"{self.values[ORIGIN][row]} {self.values[PLACE][row]}"

    def take(self, rows: Sequence[int], **values: Any) -> "Rows":
        """Some of the rows. `values` replace the columns of their names."""
        own = {key: take(one, rows) for key, one in self.values.items() if key not in values}
        ids = {field: take(column, rows) for field, column in self.ids.items()}
        return replace(self, size=len(rows), ids=ids, values=own | values)

    def __getitem__(self, cut: slice) -> "Rows":
        ids = {field: column[cut] for field, column in self.ids.items()}
        values = {key: column[cut] for key, column in self.values.items()}
        return replace(self, size=len(range(self.size)[cut]), ids=ids, values=values)

    def bare(self) -> "Rows":
        """Without what only the judging of repeated ids needs."""
        for key in [key for key in self.values if key.startswith((ORIGIN, PLACE, PARTITION))]:
            del self.values[key]
        return self

    def kept_in(self, store: Store | None) -> "Rows":
        if store is not None:
            self.values = {key: store.keep(column) for key, column in self.values.items()}
        return self

    def report(self, split: str | None) -> None:
        """Warn of the rows that were skipped, and refuse an input that has none left."""
        count, first = self.skipped
        if count and self.size == len(self.holes):
            raise InputError(f"every row is bad, so there is nothing to score. The first: {first}")
        if count:
            warn(f"skipped {count:,} bad {'row' if count == 1 else 'rows'}. The first: {first}")
        if self.splits and not self.size:
            choices = ", ".join(map(show, self.splits))
            raise InputError(f"{self.name} has no split {split!r}. Choose from {choices}.")
        if self.size <= self.padding * (CANDIDATES not in self.values):
            raise InputError(f"{self.name}: there are no captions in it. Give at least one item.")


def join(given: Iterable[Rows], name: str = "") -> Rows:
    """The rows of all the parts, one after another."""
    every = list(given)
    if len(every) == 1 and name in ("", every[0].name):
        return every[0]
    parts = [part for part in every if part.size] or every[:1]
    columns = dict.fromkeys(key for part in parts for key in part.values)
    starts = accumulate((part.size for part in parts), initial=0)
    padding = 0
    for part in parts:
        padding = part.padding + (padding if part.padding == part.size else 0)
    return Rows(
        name or parts[0].name,
        sum(part.size for part in parts),
        _shared_ids(parts),
        {key: concat([p.values.get(key, [None] * p.size) for p in parts]) for key in columns},
        parts[-1].fields,
        frozenset().union(*(part.used for part in every)),
        any(part.whole for part in parts),
        parts[0].ordered,
        padding,
        (sum(p.skipped[0] for p in every), next((p.skipped[1] for p in every if p.skipped[0]), "")),
        [start + row for start, part in zip(starts, parts, strict=False) for row in part.holes],
        list(dict.fromkeys(split for part in every for split in part.splits))[:12],
    )


def _shared_ids(parts: list[Rows]) -> dict[str, Sequence[Any]]:
    if all(len(part.ids) == 1 for part in parts):
        return {next(iter(parts[0].ids)): concat([part.main_ids for part in parts])}
    own = [{plain(field): ids for field, ids in part.ids.items()} for part in parts]
    shared = [field for field in parts[0].ids if all(plain(field) in fields for fields in own)]
    if not shared and any(own):
        other = next(part for part in parts if part.ids.keys() != parts[0].ids.keys())
        raise InputError(
            f"{parts[0].name} and {other.name} do not have the same id fields. Give ids in all "
            "the files or in none, or choose them with --id-field."
        )
    return {field: concat([fields[plain(field)] for fields in own]) for field in shared}
