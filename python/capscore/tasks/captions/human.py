"""The references as a system: each is scored against its item's others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from capscore._native import Rows
from capscore.batch import Batch
from capscore.engine.encoded import encode_candidates, encode_references
from capscore.engine.measured import Measured
from capscore.engine.paired import Paired
from capscore.engine.plan import Plan
from capscore.errors import InputError, NamingItems
from capscore.readers.ids import examples
from capscore.tasks.captions.aligning import Aligned
from capscore.tasks.captions.several import pooled

_SOURCE = "the references"


class Human:
    """Fold n holds out every item's nth reference. Only one fold is in memory at a time."""

    def __init__(self, plan: Plan, aligned: Aligned) -> None:
        self._plan, self._ids = plan, aligned.items.ids
        self._groups = [list(group) for group in aligned.items.references]
        lone = [id_ for id_, group in zip(self._ids, self._groups, strict=True) if len(group) < 2]
        if lone:
            raise InputError(
                f"the human score needs two references for each item, and {len(lone):,} have "
                f"fewer: {examples(lone)}. Remove those items, or leave --human out."
            )
        fields = aligned.known.columns if aligned.known else {}
        if lacking := [name for name in plan.columns if name not in fields]:
            raise InputError(
                f"the human score needs the field {lacking[0]!r} in a file of references. Leave "
                "out --human, or the metric that reads it."
            )
        self._columns = {
            name: [fields[name][position] for position in aligned.positions]
            for name in plan.columns
        }
        # For each fold of all the items: each item's row, and each metric's rows.
        self._taken: list[tuple[dict[int, int], Sequence[Rows | None]]] = []

    def measure(self, items: Sequence[int] | None) -> Measured:
        plan = self._plan
        chosen = range(len(self._ids)) if items is None else items
        owners: list[int] = []
        folds: list[Measured] = []
        for fold in range(max(len(self._groups[item]) for item in chosen)):
            paired = self._pair(chosen, fold)
            assert paired.owners is not None
            held = [chosen[owner] for owner in paired.owners]
            if fold < len(self._taken):
                paired = paired._replace(rows=self._taken_rows(fold, held))
            paired = paired.scored(plan, plan.metrics, _SOURCE)
            if items is None and fold == len(self._taken):
                self._taken.append(({item: row for row, item in enumerate(held)}, paired.rows))
            owners += paired.owners or ()
            folds.append(paired.measured(plan))
        series = [
            same[0]._replace(rows=Rows.concatenate(same[0].rows.width, [one.rows for one in same]))
            for same in zip(*(fold.series for fold in folds), strict=True)
        ]
        ids = self._ids if items is None else [self._ids[item] for item in items]
        return Measured(ids, [pooled(one, np.asarray(owners)) for one in series])

    def _pair(self, items: Sequence[int], fold: int) -> Paired:
        """The items without their reference of this number, and those references as candidates."""
        plan, groups = self._plan, [self._groups[item] for item in items]
        ids: list[Any] = [self._ids[item] for item in items]
        owners = [owner for owner, group in enumerate(groups) if fold < len(group)]
        columns = {
            name: [column[items[owner]] for owner in owners]
            for name, column in self._columns.items()
        }
        held = Batch([ids[at] for at in owners], [groups[at][fold] for at in owners], (), columns)
        with NamingItems(ids, _SOURCE):
            others = encode_references(plan, [one[:fold] + one[fold + 1 :] for one in groups], ids)
        with NamingItems(held.ids, _SOURCE):
            paired = Paired.of(plan, others, encode_candidates(plan, held, others), owners)
            paired.check_items(plan)
        return paired

    def _taken_rows(self, fold: int, items: Sequence[int]) -> list[Rows | None]:
        """Those items' rows of the metrics that do not pool, which need no second taking."""
        places, taken = self._taken[fold]
        positions = [places[item] for item in items]
        return [
            None if rows is None or metric.pools_references else rows.select(positions)
            for metric, rows in zip(self._plan.metrics, taken, strict=True)
        ]
