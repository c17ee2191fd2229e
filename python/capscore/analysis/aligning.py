"""Several systems' candidates, read and lined up item by item."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from capscore.batch import Batch
from capscore.engine.subset import take
from capscore.errors import InputError
from capscore.metrics.base import Metric
from capscore.readers import (
    Candidates,
    ReadOptions,
    References,
    ReferenceSet,
    check_applied,
    load_items,
    load_references,
    match_candidates,
)
from capscore.readers.ids import canonical, examples, show
from capscore.readers.options import DEFAULTS


class Entry(NamedTuple):
    """Candidates, and the number of the item that each is for, in ascending order."""

    batch: Batch
    owners: list[int]


class Aligned(NamedTuple):
    """The items that are compared, and each system's runs on them, the baseline first.

    Attributes:
        items: The items' ids and references, with the baseline's columns.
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


class _Read(NamedTuple):
    """One run's candidates, and for the position of each item, its rows."""

    name: str
    batch: Batch
    rows: dict[int, list[int]]


def align(
    metrics: Sequence[Metric],
    systems: Mapping[str, Sequence[Candidates]],
    references: References | None,
    read: ReadOptions | None,
    fields: Sequence[str] = (),
    common: bool = False,
    repeats: bool = False,
) -> Aligned:
    """Put the items in the references' order, or without those, in the baseline's.

    That order makes resampling independent of how each file is sorted. `fields` are read from the
    references or the baseline. With `repeats`, an item may have several candidates.
    """
    scored = tuple({name: None for metric in metrics for name in metric.columns})
    wanted = tuple(dict.fromkeys((*scored, *fields)))
    needed = any(metric.needs_references for metric in metrics)
    known = None if references is None else load_references(references, read, columns=wanted)
    every = repeats and (read or DEFAULTS).duplicates == "error"
    numbers: dict[str, int] = {}
    runs: list[_Read] = []
    among: list[Any] = []
    for name, own in systems.items():
        for candidates in own:
            columns = scored if runs else wanted
            try:
                if known is not None:
                    batch, found = match_candidates(
                        candidates,
                        known,
                        read,
                        repeats,
                        columns=columns,
                        among=among,
                        every_row=every,
                    )
                else:
                    batch = _both_sides(candidates, read or DEFAULTS, columns, needed, repeats)
                    found = [numbers.setdefault(canonical(id_), len(numbers)) for id_ in batch.ids]
            except InputError as error:
                if isinstance(candidates, str | os.PathLike):
                    raise
                raise InputError(f"system {name!r}: {error}") from None
            runs.append(_Read(name, batch, {}))
            for row, position in enumerate(found):
                runs[-1].rows.setdefault(position, []).append(row)

    if read and among:
        check_applied(read, *among)
    if runs or known is None:
        positions = _shared_positions(runs, common)
        items = take(runs[0].batch, [runs[0].rows[position][0] for position in positions])
        if isinstance(runs[0].batch.ids, range) and len(items) == len(runs[0].batch):
            items = replace(items, ids=runs[0].batch.ids)  # They still have no ids of their own.
    else:
        positions = list(range(len(known.ids)))
        items = Batch(known.ids, (), known.captions, known.columns)
    entries: dict[str, list[Entry]] = {name: [] for name in systems}
    for name, batch, rows in runs:
        owners = [item for item, position in enumerate(positions) for _ in rows[position]]
        ordered = take(batch, [row for position in positions for row in rows[position]])
        entries[name].append(Entry(ordered, owners))
        if known is None:
            _check_references(take(items, owners), ordered, runs[0].name, name)
    claimed = set(positions).union(*(run.rows for run in runs))
    ids = known.ids if known is not None else ()
    unclaimed = [id_ for position, id_ in enumerate(ids) if position not in claimed]
    return Aligned(items, entries, known, positions, max(len(ids) - len(items), 0), unclaimed)


def _both_sides(
    given: Candidates, read: ReadOptions, columns: Sequence[str], needed: bool, repeats: bool
) -> Batch:
    """With `repeats`, the items are read first, and then all their candidates."""
    once = replace(read, duplicates="first") if repeats else read
    items, _ = load_items(given, None, once, columns=columns, need_references=needed)
    if not repeats:
        return items
    known = {id_: ["-"] for id_ in items.ids}
    batch, at = match_candidates(
        given, load_references(known), read, True, columns=columns, among=[]
    )
    return replace(batch, references=take(items, at).references)


def _shared_positions(runs: list[_Read], common: bool) -> list[int]:
    shared = set.intersection(*(set(run.rows) for run in runs))
    if not shared:
        names = dict.fromkeys(run.name for run in runs)
        raise InputError(
            f"no item has a candidate from each of {', '.join(map(repr, names))}. Check that "
            "all are of the same data set and split."
        )
    for name, batch, rows in runs:
        if len(rows) > len(shared) and not common:
            other, lacking = next(
                (other.name, lacking)
                for other in runs
                if (
                    lacking := [
                        batch.ids[own[0]] for at, own in rows.items() if at not in other.rows
                    ]
                )
            )
            raise InputError(
                f"{other!r} has no candidate for {len(lacking):,} of the {len(rows):,} items of "
                f"{name!r}: {examples(lacking)}. Systems are compared item by item. Add those "
                f"candidates, or use only the {len(shared):,} items that all systems have, with "
                "--common (common=True in Python)."
            )
    return sorted(shared)


def _check_references(items: Batch, own: Batch, baseline: str, name: str) -> None:
    def held(batch: Batch) -> Iterable[list[str]]:
        return map(sorted, batch.references)

    for id_, theirs, ours in zip(items.ids, held(items), held(own), strict=True):
        if theirs != ours:
            raise InputError(
                f"item {show(id_)} has other references in {name!r} than in {baseline!r}. Check "
                "that the files' ids or rows agree, or give one set with --references."
            )
