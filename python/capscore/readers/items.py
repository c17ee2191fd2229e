"""Ids and captions as they are extracted from an input, before they are paired."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, NamedTuple

from capscore._native import Index
from capscore.errors import InputError
from capscore.readers.columns import Store, concat, take
from capscore.readers.ids import comparable
from capscore.readers.names import plain

# What messages call an input that is not a file.
THE_CANDIDATES = "the candidates"
THE_REFERENCES = "the references"

# Keys of `Items.values`. Any other key is the name of a field that a caller asked for.
CANDIDATES = "(candidates)"
REFERENCES = "(references)"
ORIGIN = "(origin)"  # With PLACE, where the row stood, as in "a.csv, line" and 7
PLACE = "(place)"
SHARD = "(shard)"
POSITION = "(position)"  # In a file without ids, before bad rows were left out
PARTITION = "(partition) "  # Before the name of such a field
SPARE_ID = "(spare id) "  # Likewise
OWN_KEYS = (CANDIDATES, REFERENCES, ORIGIN, PLACE, SHARD, POSITION, PARTITION, SPARE_ID)

_MOST_SPLITS = 12


class Notes(NamedTuple):
    """What was learned of an input as a whole.

    Attributes:
        fields: The names of all its fields, for messages.
        applied: The options that applied, and as `option=name` which name of one.
        splits: Some of the splits that its rows have, if `split` looked at them.
        skipped: The number of bad rows that were left out.
        first_skipped: What was wrong with the first of those.
        flagged_ids: The ids of the rows that were left out because they are flagged.
        lists_references: Whether a row may hold all of an item's references, not just one.
        spelled: For each field of captions that holds strings, whether those spell lists.
        naming: What says that its captions are references, as `caption_fields.Naming`.
        id_doubt: As `IdFields.doubt`.
        both_sides: If it is read for one side but holds both, the fields of those.
        own_references: If that side is the candidates, the references beside the first few.
        shards: If it is several files of a folder or pattern, the names of those with rows.
        may_pair_in_order: Whether its ids may only number the rows, as a frame's index may.
    """

    fields: str = ""
    applied: frozenset[str] = frozenset()
    splits: tuple[str, ...] = ()
    skipped: int = 0
    first_skipped: str = ""
    flagged_ids: frozenset[str] = frozenset()
    lists_references: bool = False
    spelled: frozenset[tuple[str, bool]] = frozenset()
    naming: str = "none"
    id_doubt: str = ""
    both_sides: tuple[Any, ...] = ()
    own_references: Mapping[str, Sequence[str]] = {}
    shards: tuple[str, ...] = ()
    may_pair_in_order: bool = False


@dataclass(slots=True)
class Items:
    """One input, or a part of it, as columns. An id may stand in several rows.

    Attributes:
        name: The file's name, or a description, for messages.
        ids: By field, each way to identify the rows; none if they pair in order.
        values: The captions, the other fields that were asked for, and where each row stood.
        padding: How many blank lines end it, which may or may not stand for empty captions.
        holes: The bad rows that are kept until they are paired, so that the others keep order.
    """

    name: str
    size: int
    ids: dict[str, Sequence[Any]]
    values: dict[str, Any]
    notes: Notes = Notes()  # noqa: RUF009 (it is a tuple)
    padding: int = 0
    holes: Sequence[int] = ()
    _indexes: dict[str, Index] = field(default_factory=dict, init=False)

    @property
    def from_file(self) -> bool:
        return self.name not in (THE_CANDIDATES, THE_REFERENCES)

    @property
    def main_ids(self) -> Sequence[Any]:
        return next(iter(self.ids.values()), self.values.get(POSITION, range(self.size)))

    @property
    def spare_ids(self) -> list[str]:
        """The keys of the other fields that could hold ids."""
        return [key for key in self.values if key.startswith(SPARE_ID)]

    def ids_in(self, field: str) -> Sequence[Any]:
        """The ids of one of the ways or spares, or for any other name the rows' positions."""
        if field in self.ids:
            return self.ids[field]
        return list(self.values[field]) if field.startswith(SPARE_ID) else range(self.size)

    def index(self, field: str = "") -> Index:
        field = field or next(iter(self.ids), "")
        if field not in self._indexes:
            self._indexes[field] = Index(comparable(self.ids_in(field)))
        return self._indexes[field]

    def where(self, row: int) -> str:
        """The file and the place of a row, for a message."""
        return f"{self.values[ORIGIN][row]} {self.values[PLACE][row]}"

    def take(self, rows: Sequence[int], replaced: Mapping[str, Any] = {}) -> "Items":
        """Some of the rows. What is `replaced` is given for just those."""
        values = {
            key: replaced[key] if key in replaced else take(column, rows)
            for key, column in self.values.items()
        }
        ids = {field: take(column, rows) for field, column in self.ids.items()}
        return replace(self, size=len(rows), ids=ids, values=values)

    def __getitem__(self, cut: slice) -> "Items":
        ids = {field: column[cut] for field, column in self.ids.items()}
        values = {key: column[cut] for key, column in self.values.items()}
        return replace(self, size=len(range(self.size)[cut]), ids=ids, values=values)

    def drop(self, *starts: str) -> "Items":
        """Forget the values whose keys start so, and return these items."""
        self.values = {key: one for key, one in self.values.items() if not key.startswith(starts)}
        return self

    def kept_in(self, store: Store | None) -> "Items":
        if store is not None:
            self.values = {key: store.keep(column) for key, column in self.values.items()}
        return self


def join(given: Iterable[Items], name: str = "") -> Items:
    """The rows of all the parts, one after another."""
    every = list(given)
    if len(every) == 1 and name in ("", every[0].name):
        return every[0]
    parts = _with_rows(every) or every[:1]
    keys = dict.fromkeys(key for part in parts for key in part.values)
    starts = accumulate((part.size for part in parts), initial=0)
    return Items(
        name or parts[0].name,
        sum(part.size for part in parts),
        _shared_ids(parts),
        {key: _joined_values(parts, key) for key in keys},
        _joined_notes([part.notes for part in every], [part.notes for part in parts]),
        _padding(parts),
        [start + row for start, part in zip(starts, parts, strict=False) for row in part.holes],
    )


def _with_rows(parts: list[Items]) -> list[Items]:
    """Among files with ids, one of blank lines has no rows."""
    if any(part.ids and part.size for part in parts):
        return [part for part in parts if part.size > (0 if part.ids else part.padding)]
    return [part for part in parts if part.size]


def _joined_values(parts: list[Items], key: str) -> Any:
    return concat(
        [part.values[key] if key in part.values else [None] * part.size for part in parts]
    )


def _padding(parts: list[Items]) -> int:
    padding = 0
    for part in parts:
        padding = part.padding + (padding if part.padding == part.size else 0)
    return padding


def _joined_notes(every: list[Notes], of_rows: list[Notes]) -> Notes:
    """What is counted comes from `every` part, and the rest from the first that has rows."""
    splits = dict.fromkeys(split for notes in every for split in notes.splits)
    return of_rows[0]._replace(
        fields=of_rows[-1].fields,
        applied=frozenset().union(*(notes.applied for notes in every)),
        splits=tuple(splits)[:_MOST_SPLITS],
        skipped=sum(notes.skipped for notes in every),
        first_skipped=next((notes.first_skipped for notes in every if notes.skipped), ""),
        flagged_ids=frozenset().union(*(notes.flagged_ids for notes in every)),
        lists_references=any(notes.lists_references for notes in every),
        spelled=frozenset().union(*(notes.spelled for notes in every)),
        id_doubt=next((notes.id_doubt for notes in of_rows if notes.id_doubt), ""),
    )


def _shared_ids(parts: list[Items]) -> dict[str, Sequence[Any]]:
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
