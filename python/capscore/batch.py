"""The form in which items travel from the readers to the metrics."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True)
class Batch:
    """Some items, as columns of one length.

    Attributes:
        ids: A range if the input has none.
        candidates: One for each item.
        references: Each item's. They are empty if none were given and no metric needs any.
        columns: The other fields that were asked for, by name.
        source: The shard that the items are from, for messages, if the input has several.
        place: The number of its shard, and its own in that shard. A batch that comes again for
            a place replaces the earlier one, as happens when a later row repeats an id.
        reference_columns: The fields that were asked for, as references that were given apart have
            them. In `columns`, the candidates' own fields take their place.
        borrowed: The names of the `columns` that only those references have.
    """

    ids: Sequence[Any]
    candidates: Sequence[str]
    references: Sequence[Sequence[str]]
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    source: str = ""
    place: tuple[int, int] = (0, 0)
    reference_columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    borrowed: Collection[str] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def select(self, items: Sequence[int]) -> "Batch":
        """The items at these positions, in that order."""
        return Batch(
            _pick(self.ids, items),
            _pick(self.candidates, items),
            _pick(self.references, items),
            {name: _pick(column, items) for name, column in self.columns.items()},
            reference_columns={n: _pick(c, items) for n, c in self.reference_columns.items()},
            borrowed=self.borrowed,
        )


class Given(NamedTuple):
    """One side of some items, as the caller gave it. What nothing will read may be left empty.

    Attributes:
        captions: Each item's candidate, or each item's list of references.
        columns: The other fields that were asked for, by name.
    """

    ids: Sequence[Any]
    captions: Sequence[Any]
    columns: Mapping[str, Sequence[Any]]

    def select(self, items: Sequence[int]) -> "Given":
        columns = {name: _pick(column, items) for name, column in self.columns.items()}
        return Given(_pick(self.ids, items), _pick(self.captions, items), columns)


def _pick(column: Sequence[Any], items: Sequence[int]) -> list[Any]:
    return [column[item] for item in items] if len(column) else []
