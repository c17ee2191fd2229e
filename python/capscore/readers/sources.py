"""One side of a comparison, read but not yet matched with the other."""

from collections.abc import Mapping, Sequence
from typing import Any

from capscore.errors import InputError
from capscore.readers.ids import canonical, show

CANDIDATES = "the candidates"
REFERENCES = "the references"


class Source:
    """Captions and the ids that they came with.

    Attributes:
        name: The file's name, or a description, for messages.
        ids: One for each entry of `captions`; their positions if the input had none.
        keyed: Whether the ids came with the input.
        ordered: Whether the entries may be paired by position with a side that has no ids.
        from_file: Whether positions are line or row numbers, which no id stands for.
        padding: How many blank lines follow, which may stand for empty captions.
        id_field: The plain name of the field that the ids came from, if any.
        other_ids: By field, every name of the entries, if they have several.
        options_used: The reading options that applied to this input.
    """

    keyed = True
    ordered = False
    from_file = False
    padding = 0
    id_field = ""
    other_ids: Mapping[str, Sequence[Any]] = {}
    options_used: frozenset[str] = frozenset()

    def __init__(self, name: str, ids: Sequence[Any] | None, captions: Sequence[Any]) -> None:
        self.name = name
        self.captions = captions
        if ids is None:
            self.keyed, self.ordered = False, True
            ids = range(len(captions))
        self.ids = ids


class ReferenceSet(Source):
    """References by item: `captions[n]` is the list that belongs to `ids[n]`."""

    _positions: dict[Any, int] | None = None
    _indexes: Mapping[str, dict[str, int]] = {}

    @property
    def positions(self) -> dict[Any, int]:
        """Each id's position."""
        if self._positions is None:
            self._positions = dict(zip(self.ids, range(len(self.ids)), strict=True))
        return self._positions

    def index(self, field: str) -> dict[str, int]:
        """The position of each canonical id, or of each of `other_ids[field]`."""
        if field not in self._indexes:
            ids = self.other_ids.get(field, self.ids)
            index: dict[str, int] = {}
            for position, value in enumerate(ids):
                if (first := index.setdefault(canonical(value), position)) != position:
                    raise spelled_twice(self.name, ids[first], value)
            self._indexes = {**self._indexes, field: index}
        return self._indexes[field]


def spelled_twice(name: str, first: Any, second: Any) -> InputError:
    """The error for two spellings of one id."""
    return InputError(
        f"{name}: {show(first)} and {show(second)} are the same id. Give each item once."
    )
