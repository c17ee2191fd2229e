"""The one rule for an id that stands more than once.

Its references add up. Its candidates must be identical, unless `duplicates` says which to keep.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from capscore._native import Index
from capscore.errors import InputError, warn
from capscore.readers.chunks import TWO_KEYS
from capscore.readers.columns import take
from capscore.readers.ids import canonical, comparable, examples, show, tidy
from capscore.readers.items import (
    CANDIDATES,
    ORIGIN,
    OWN_KEYS,
    PARTITION,
    PLACE,
    REFERENCES,
    SHARD,
    SPARE_ID,
    Items,
)
from capscore.readers.options import ROW_ORDER, Duplicates

# The key under which a mapping of mappings keeps its two keys joined.
SPARE_TWO_KEYS = SPARE_ID + TWO_KEYS.strip("()")
# What only this module needs of a row.
FOR_REPEATS = (ORIGIN, PLACE, PARTITION)

_KEEP_ONE = "keep one with --duplicates first or --duplicates last."


def miscounted(candidates: Sequence[Any]) -> str:
    """What is wrong with an item that has these candidates, and not one."""
    advice = f"check that the candidates come before the references, or {_KEEP_ONE}"
    return f"has {len(candidates)} candidates. Give one" + (f": {advice}" if candidates else ".")


def repeated(index: Index) -> list[int]:
    """The rows whose id stands more than once."""
    firsts = index.find()
    again = {first for row, first in enumerate(firsts) if row != first}
    return [row for row, first in enumerate(firsts) if first in again]


def _groups(index: Index) -> Iterator[list[int]]:
    """The rows of each id, in the order in which the ids first stand."""
    _, rows, counts = index.groups()
    in_order = iter(rows)
    return (list(islice(in_order, count)) for count in counts)


def _notify(what: str, count: int, ids: Sequence[Any], name: str = "") -> None:
    warn(
        f"{name}dropped {count:,} identical repeated {what} (ids {examples(ids)}), such as "
        "distributed samplers add. Each item counts once."
    )


def drop_repeats(
    ids: Sequence[Any], same: Callable[[int, int], bool], duplicates: Duplicates
) -> list[int]:
    """For each id, in the order in which they first stand, the position of the item to keep.

    This is for items that are already read, of which `same` says whether two are identical.
    """
    index = Index(comparable(ids))
    if len(index) == len(ids):
        return list(range(len(ids)))
    kept, identical_ids, identical = [], [], 0
    for rows in _groups(index):
        kept.append(rows[-1 if duplicates == "last" else 0])
        if len(rows) == 1:
            continue
        copies = sum(same(kept[-1], row) for row in rows if row != kept[-1])
        if duplicates == "error" and copies < len(rows) - 1:
            raise InputError(
                f"item {show(ids[rows[-1]])} was given twice, with different captions. Give each "
                f"id once, or {_KEEP_ONE}"
            )
        if copies:
            identical_ids.append(ids[rows[0]])
            identical += copies
    if identical:
        _notify("items", identical, identical_ids)
    return kept


def ways_agree(items: Items) -> bool:
    """Whether each way to identify the rows puts the same ones together."""
    others = list(items.ids)[1:]
    if not others or all(len(items.index(field)) == items.size for field in items.ids):
        return True
    return all(items.index(field).find() == items.index().find() for field in others)


def choice_of_ids(items: Items, unseen: int = 0) -> InputError:
    """The error for ways that do not agree. `unseen` counts the input's rows that are not here."""
    ways = (f"{field!r} ({len(items.index(field)) + unseen:,} items)" for field in items.ids)
    return InputError(
        f"{items.name}: an item could be identified by {' or '.join(ways)}. Choose with "
        "--id-field, where A+B joins two."
    )


def one_for_each_id(items: Items, duplicates: Duplicates, unseen: int = 0) -> Items:
    """A row for each id, in the order in which they first stand."""
    if all(len(items.index(field)) == items.size for field in items.ids):
        return items.drop(*FOR_REPEATS)
    if not ways_agree(items):
        raise choice_of_ids(items, unseen)
    firsts, rows, counts = items.index().groups()
    kept: Sequence[int] = firsts
    judge = _Judge(items, duplicates)
    if judge.keys:
        kept, rows, counts = judge.judge_all()
    replaced = {}
    if REFERENCES in items.values:
        replaced[REFERENCES] = take(items.values[REFERENCES], rows, counts)
    if SHARD in items.values:
        replaced[SHARD] = take(items.values[SHARD], firsts)
    for key, own in judge.labels.items():
        replaced[key] = [own.get(n, v) for n, v in enumerate(take(items.values[key], kept))]
    return items.drop(*FOR_REPEATS).take(kept, replaced)


class _Judge:
    """Looks at the rows of one id at a time.

    Attributes:
        keys: Those of the values that must be looked at, if any.
        labels: By field that was asked for and by item, the value where it is not that of the kept
            row. If an item's rows disagree, it is the list of theirs, which no group can be.
    """

    def __init__(self, items: Items, duplicates: Duplicates) -> None:
        self.items, self.duplicates = items, duplicates
        self._carried = [key for key in items.values if not key.startswith(OWN_KEYS)]
        self._partitions = [key for key in items.values if key.startswith(PARTITION)]
        captions = [CANDIDATES] if CANDIDATES in items.values else []
        if REFERENCES in items.values and (captions or items.notes.lists_references):
            captions.append(REFERENCES)
        self.keys = self._carried + self._partitions + captions
        self.labels: dict[str, dict[int, Any]] = {}
        self._copies: dict[int, int] = {}

    def judge_all(self) -> tuple[list[int], Any, Any]:
        """Each item's row, all the rows whose references count, and how many each item has."""
        index = self.items.index()
        again = list(chain.from_iterable(rows for rows in _groups(index) if len(rows) > 1))
        coming = {key: iter(take(self.items.values[key], again)) for key in self.keys}
        kept, counting, counts = [], [], []
        for item, rows in enumerate(_groups(index)):
            if len(rows) > 1:
                values = {key: list(islice(column, len(rows))) for key, column in coming.items()}
                rows = take(rows, self._judge(item, rows, values))
            kept.append(rows[-1 if self.duplicates == "last" else 0])
            counting += rows
            counts.append(len(rows))
        if self._copies:
            ids = take(self.items.main_ids, list(self._copies))
            _notify("candidates", sum(self._copies.values()), ids, f"{self.items.name}: ")
        return kept, counting, counts

    def _judge(self, item: int, rows: list[int], values: dict[str, list[Any]]) -> list[int]:
        """The places, among the `rows` of one id, of those that count."""
        for key in self._partitions:
            self._check_partition(rows, key, list(map(canonical, values[key])))
        places = list(range(len(rows)))
        if CANDIDATES in values:
            places = self._of_one_candidate(rows, values)
        if self.duplicates == "error" or REFERENCES in values or CANDIDATES not in values:
            for key in self._carried:
                self._note_labels(item, key, take(values[key], places))
        lists = take(values[REFERENCES], places) if REFERENCES in values else []
        # Records with the same list are copies, but in a long table the same caption counts again.
        are_records = self.items.notes.lists_references and (CANDIDATES in values or lists[0][1:])
        are_copies = are_records and all(own == lists[0] for own in lists)
        if are_copies or REFERENCES not in self.items.values:
            if CANDIDATES in values and len(places) > 1:
                self._copies[rows[0]] = len(places) - 1
            return [places[-1 if self.duplicates == "last" else 0]]
        return places

    def _check_partition(self, rows: list[int], key: str, values: list[str]) -> None:
        for row, value in zip(rows, values, strict=True):
            if value != values[0]:
                raise self._clash(
                    rows[0],
                    row,
                    f"but {key.removeprefix(PARTITION)!r} is {show(value)}, not {show(values[0])}. "
                    "Choose one with --split.",
                )

    def _of_one_candidate(self, rows: list[int], values: dict[str, list[Any]]) -> list[int]:
        """The places of the rows that hold the candidate to keep."""
        texts = [text.strip() for text in values[CANDIDATES]]
        places: dict[str, list[int]] = {}
        for place, text in enumerate(texts):
            places.setdefault(text, []).append(place)
        first, *others = places.values()
        lists = values.get(REFERENCES, [()] * len(rows))
        for other in others:
            if set().union(*take(lists, other)) != set().union(*take(lists, first)):
                raise self._clash(
                    rows[0],
                    rows[other[0]],
                    "with another candidate and other references. Tell the items apart with "
                    f"--id-field, where A+B joins two fields and '{ROW_ORDER}' makes each row one.",
                )
        if others and self.duplicates == "error":
            place = others[0][0]
            advice = "Check that the candidates come before the references, or"
            if SPARE_TWO_KEYS in self.items.values:
                advice = (
                    "If the inner keys belong to the id, name its two fields with --id-field A+B. "
                    "Only if they number one item's candidates,"
                )
            raise self._clash(
                rows[0],
                rows[place],
                f"with another candidate: {show(texts[place])} after {show(texts[0])}. {advice} "
                f"{_KEEP_ONE}",
            )
        return places[texts[-1 if self.duplicates == "last" else 0]]

    def _note_labels(self, item: int, key: str, values: list[Any]) -> None:
        """Only names and whole numbers are compared. A measurement may differ in its last digit."""
        usable = (value for value in values if isinstance(tidy(value), str | int) and value != "")
        labels = list({canonical(value): value for value in usable}.values())
        if len(labels) > 1:
            self.labels.setdefault(key, {})[item] = labels
        elif labels and any(value is None or value == "" for value in values):
            self.labels.setdefault(key, {})[item] = labels[0]

    def _clash(self, first: int, row: int, what: str) -> InputError:
        items = self.items
        (file, here), (other, there) = (items.where(n).rsplit(", ", 1) for n in (row, first))
        if file == other:
            here = f"{file}, {here}"
        else:
            here, there = f"{here} of {file}", f"{there} of {other}"
        return InputError(
            f"{here} (id {show(items.main_ids[row])}) repeats the id of {there} {what}"
        )
