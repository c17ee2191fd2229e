"""One side of a comparison, read but not yet matched with the other."""

from collections.abc import Mapping, Sequence
from typing import Any


class Source:
    """Captions and the ids that they came with.

    Attributes:
        name: The file's name, or a description, for messages.
        ids: One for each entry of `captions`; their positions if the input had none.
        keyed: Whether the ids came with the input.
        ordered: Whether the entries may be paired by position with a side that has no ids.
        from_file: Whether positions are line or row numbers, which no id stands for.
        other_ids: By field, further names for the same entries, such as their file names.
        options_used: The reading options that applied to this input.
    """

    keyed = True
    ordered = False
    from_file = False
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

    @property
    def positions(self) -> dict[Any, int]:
        """Each id's position."""
        if self._positions is None:
            self._positions = dict(zip(self.ids, range(len(self.ids)), strict=True))
        return self._positions
