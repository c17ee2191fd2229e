"""Telling by its label which item each of a trainer's rows is.

A trainer passes no ids, and may reorder the rows or be given another data set. But a row's label
is one of its item's captions, so it shows where the row belongs.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from capscore.errors import InputError

# Rows count as in order even if one label in this many cannot be recognised at all.
_ROWS_PER_ODD_LABEL = 10


def _letters(text: str) -> str:
    """A caption without the case, accents, spaces and signs that preprocessing may change."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


class Labels:
    """Made of the captions that each item's label may be."""

    def __init__(self, captions: Iterable[Iterable[str]]) -> None:
        self._captions = [set(map(_letters, own)) for own in captions]
        self._items: dict[str, list[int]] = {}
        for item, own in enumerate(self._captions):
            for caption in own:
                self._items.setdefault(caption, []).append(item)
        self._sorted = sorted(self._items)

    def rows_of_items(self, labels: Sequence[str], *, reordered: bool) -> Sequence[int]:
        """For each item, which row it is. Raises `InputError` unless the labels settle that.

        Labels that fit their own places settle it, unless the rows are known to be `reordered`.
        """
        if len(labels) != len(self._captions):
            raise InputError(
                f"the trainer evaluated {len(labels):,} rows, but compute_metrics has references "
                f"for {len(self._captions):,}. Make one compute_metrics for each data set."
            )
        letters = list(map(_letters, labels))
        if not reordered and self._are_in_order(letters):
            return range(len(labels))
        if unknown := [row for row, label in enumerate(letters) if not self._is_known(label)]:
            raise InputError(
                f"{len(unknown):,} of {len(labels):,} labels are not among the references, such "
                f"as {labels[unknown[0]]!r:.80}, so the rows cannot be paired with them. Make one "
                "compute_metrics for each data set. If this is the right one, pass labels=, with "
                "the text of each row's label."
            )
        rows = self._match(letters)
        if unmatched := set(range(len(labels))).difference(rows.values()):
            raise InputError(
                "the rows are not in the references' order, and a label such as "
                f"{labels[min(unmatched)]!r:.80} does not show which item it is. Evaluate in the "
                "data set's order, without group_by_length."
            )
        return [rows[item] for item in range(len(labels))]

    def _fits(self, label: str, item: int) -> bool:
        """A label may have been cut to the model's length."""
        own = self._captions[item]
        return label in own or (label != "" and any(caption.startswith(label) for caption in own))

    def _possible_items(self, label: str) -> Iterator[int]:
        """The items with this very caption, or else those with one that it is the start of."""
        if label in self._items or label == "":
            yield from self._items.get(label, ())
            return
        for place in range(bisect_left(self._sorted, label), len(self._sorted)):
            if not self._sorted[place].startswith(label):
                return
            yield from self._items[self._sorted[place]]

    def _is_known(self, label: str) -> bool:
        return next(self._possible_items(label), None) is not None

    def _are_in_order(self, labels: Sequence[str]) -> bool:
        odd = {row for row, label in enumerate(labels) if not self._fits(label, row)}
        if len(odd) * _ROWS_PER_ODD_LABEL > len(labels):
            return False
        return all(odd.isdisjoint(self._possible_items(labels[row])) for row in odd)

    def _match(self, labels: Sequence[str]) -> dict[int, int]:
        """Rows by item. A row takes an item once every other that it could be has been taken."""
        rows: dict[int, int] = {}
        waiting = list(range(len(labels)))
        while True:
            undecided = []
            for row in waiting:
                free = (item for item in self._possible_items(labels[row]) if item not in rows)
                first = next(free, None)
                if first is not None and all(item == first for item in free):
                    rows[first] = row
                else:
                    undecided.append(row)
            if len(undecided) == len(waiting):
                return rows
            waiting = undecided
