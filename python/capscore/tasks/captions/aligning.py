"""Several systems' candidates, read and lined up item by item."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

from capscore.batch import Batch
from capscore.engine.doubts import about_system
from capscore.engine.plan import Plan
from capscore.errors import InputError, collecting
from capscore.readers import (
    Candidates,
    ReadOptions,
    ReferenceSet,
    check_applied,
    load_items,
    load_references,
    match_candidates,
)
from capscore.readers.ids import canonical, examples, show
from capscore.readers.options import DEFAULTS
from capscore.tasks.task import Request


class Entry(NamedTuple):
    """One run's candidates, and the number of the item that each is for, in ascending order."""

    batch: Batch
    owners: list[int]

    def positions_of(self, item: int) -> range:
        """Where an item's candidates are."""
        return range(bisect_left(self.owners, item), bisect_right(self.owners, item))


class Aligned(NamedTuple):
    """The items that are compared, and each system's runs on them, the baseline first.

    Attributes:
        items: The items' ids and references, with the fields of the references and the baseline.
        known: The references, if they were given apart, and `positions` the items' places there.
        unused: How many items have references and are not compared.
        unclaimed: The ids of those for which no system has a candidate.
    """

    items: Batch
    systems: dict[str, list[Entry]]
    known: ReferenceSet | None
    positions: list[int]
    unused: int
    unclaimed: list[Any]


class _Run(NamedTuple):
    """A run as it was read: its candidates, and by the position of each item, its rows."""

    name: str
    batch: Batch
    rows: dict[int, list[int]]


def align(plan: Plan, request: Request) -> Aligned:
    """Put the items in the references' order, or without those, in the baseline's.

    That order makes resampling independent of how each file is sorted.
    """
    reader = _Reader(plan, request)
    known = reader.known
    runs = [reader.read(name, run) for name, own in request.systems.items() for run in own]
    reader.check_options()
    if known is not None and not runs:  # Only the references are scored, against each other.
        items = Batch(known.ids, (), known.captions, known.columns)
        return Aligned(items, {}, known, list(range(len(items))), 0, [])

    positions = _shared_positions(runs, "common" in request.options)
    items = _items(runs[0], positions, request.fields)
    entries: dict[str, list[Entry]] = {name: [] for name in request.systems}
    for name, batch, rows in runs:
        owners = [item for item, position in enumerate(positions) for _ in rows[position]]
        ordered = batch.select([row for position in positions for row in rows[position]])
        entries[name].append(Entry(ordered, owners))
        if known is None:
            _check_references(items.select(owners), ordered, runs[0].name, name)
    if known is None:
        return Aligned(items, entries, None, positions, 0, [])
    claimed = set().union(*(run.rows for run in runs))
    unclaimed = [id_ for position, id_ in enumerate(known.ids) if position not in claimed]
    return Aligned(items, entries, known, positions, len(known.ids) - len(items), unclaimed)


class _Reader:
    """Reads the references, if they are apart, and then each run against them."""

    def __init__(self, plan: Plan, request: Request) -> None:
        self._plan, self._options = plan, request.read
        self._several = "several" in request.options
        # Whether rows that repeat a candidate all count, since each has a rating of its own.
        self._are_rated = "rated" in request.options
        # The baseline is also asked for the fields that group the items.
        self._columns: Sequence[str] = tuple(dict.fromkeys((*plan.columns, *request.fields)))
        self._positions: dict[str, int] = {}
        self._inputs: list[Any] = []
        self.known: ReferenceSet | None = None
        if request.references is not None:
            self.known = load_references(request.references, request.read, columns=self._columns)

    def read(self, name: str, candidates: Candidates) -> _Run:
        try:
            batch, positions = self._read(candidates)
        except InputError as error:
            if isinstance(candidates, str | os.PathLike):  # The message names the file.
                raise
            raise InputError(f"{about_system(name)}{error}") from None
        self._columns = self._plan.columns
        run = _Run(name, batch, {})
        for row, position in enumerate(positions):
            run.rows.setdefault(position, []).append(row)
        return run

    def _read(self, candidates: Candidates) -> tuple[Batch, Sequence[int]]:
        options = self._options or DEFAULTS
        if self.known is None:
            batch = self._both_sides(candidates, options)
            seen = self._positions
            return batch, [seen.setdefault(canonical(id_), len(seen)) for id_ in batch.ids]
        return match_candidates(
            candidates,
            self.known,
            self._options,
            self._several,
            columns=self._columns,
            among=self._inputs,
            every_row=self._several and options.duplicates == "error",
        )

    def _both_sides(self, given: Candidates, options: ReadOptions) -> Batch:
        """If an item may have several candidates, the items are read first, and then all those."""
        once = replace(options, duplicates="first") if self._several else options
        needed = self._plan.references_to_read
        with collecting() if self._are_rated else nullcontext():
            items, _ = load_items(given, None, once, columns=self._columns, need_references=needed)
        if not self._several:
            return items
        ids = load_references({id_: ["-"] for id_ in items.ids})
        every_row = self._are_rated and options.duplicates == "error"
        batch, owners = match_candidates(
            given, ids, options, True, columns=self._columns, among=[], every_row=every_row
        )
        return replace(batch, references=items.select(owners).references)

    def check_options(self) -> None:
        """An option need apply to only one of the files."""
        if self._options and self._inputs:
            check_applied(self._options, *self._inputs)


def _items(baseline: _Run, positions: Sequence[int], fields: Sequence[str]) -> Batch:
    _, batch, rows = baseline
    for field in fields:
        if field not in batch.reference_columns:
            _check_one_group_each(baseline, positions, field)
    items = batch.select([rows[position][0] for position in positions])
    if isinstance(batch.ids, range) and len(items) == len(batch):
        return replace(items, ids=batch.ids)  # They still have no ids of their own.
    return items


def _check_one_group_each(run: _Run, positions: Sequence[int], field: str) -> None:
    values = run.batch.columns[field]
    for first, *others in map(run.rows.__getitem__, positions):
        for row in others:
            if canonical(values[row]) != canonical(values[first]):
                raise InputError(
                    f"the candidates of item {show(run.batch.ids[row])} differ in {field!r} "
                    f"({show(values[first])} and {show(values[row])}), and an item cannot be in "
                    "two groups. Give each value's candidates as a system of its own."
                )


def _shared_positions(runs: list[_Run], common: bool) -> list[int]:
    shared = set.intersection(*(set(run.rows) for run in runs))
    if not shared:
        names = dict.fromkeys(run.name for run in runs)
        raise InputError(
            f"no item has a candidate from each of {', '.join(map(repr, names))}. Check that "
            "all are of the same data set and split."
        )
    fuller = next((run for run in runs if len(run.rows) > len(shared)), None)
    if fuller is None or common:
        return sorted(shared)
    name, batch, rows = fuller
    other = next(run for run in runs if not rows.keys() <= run.rows.keys())
    lacking = [batch.ids[own[0]] for position, own in rows.items() if position not in other.rows]
    raise InputError(
        f"{other.name!r} has no candidate for {len(lacking):,} of the {len(rows):,} items of "
        f"{name!r}: {examples(lacking)}. Systems are compared item by item. Add those "
        f"candidates, or use only the {len(shared):,} items that all systems have, with "
        "--common (common=True in Python)."
    )


def _check_references(items: Batch, own: Batch, baseline: str, name: str) -> None:
    for id_, expected, found in zip(items.ids, items.references, own.references, strict=True):
        if sorted(expected) != sorted(found):
            raise InputError(
                f"item {show(id_)} has other references in {name!r} than in {baseline!r}. Check "
                "that the files' ids or rows agree, or give one set with --references."
            )
