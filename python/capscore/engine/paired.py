"""Candidates beside their references, in memory: where every road measures its items."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from capscore import _native
from capscore._native import Rows
from capscore.engine.encoded import Encoded
from capscore.engine.measured import Measured, Series
from capscore.engine.plan import Plan
from capscore.errors import NamingItems
from capscore.metrics.base import Metric, Portion


class Paired(NamedTuple):
    """Some candidates, and the references that they are scored against.

    Attributes:
        owners: The position of each candidate's item among the references, unless the two sides
            are in step.
        rows: For each metric, its rows if they have been taken.
    """

    references: Encoded
    candidates: Encoded
    owners: Sequence[int] | None
    rows: Sequence[Rows | None]

    @classmethod
    def of(
        cls,
        plan: Plan,
        references: Encoded,
        candidates: Encoded,
        owners: Sequence[int] | None = None,
    ) -> "Paired":
        return cls(references, candidates, owners, [None] * len(plan.metrics))

    def __reduce__(self) -> tuple[Any, ...]:
        # The two sides share a vocabulary, so they are packed together.
        pairs = zip(self.references.tokens, self.candidates.tokens, strict=True)
        sides = self.references._replace(tokens=()), self.candidates._replace(tokens=())
        return _unpacked, (list(map(_native.pack, pairs)), *sides, self.owners, self.rows)

    def without_text(self) -> "Paired":
        """For when the doubts are decided, after which the text is only a burden."""
        references, candidates = (side._replace(text=None) for side in self[:2])
        return self._replace(references=references, candidates=candidates)

    def check_items(self, plan: Plan) -> None:
        """Let each metric that has yet to score the items refuse them, before any scores them."""
        if plan.reads_text:
            for metric, rows in zip(plan.metrics, self.rows, strict=True):
                if rows is None:
                    metric.check_items(self.candidates.given)

    def take_rows(self, plan: Plan, number: int, metric: Metric, state: Any) -> Rows:
        """The rows of the plan's metric of this `number`, which has prepared `state`."""
        candidates = self.candidates.for_metric(plan.readings[number])
        rows = metric.statistics(state, candidates, self.owners, plan.threads)
        if metric.matches_empty and plan.mends_text:
            return _zeroed(rows, candidates.empty_items())
        return rows

    def scored(self, plan: Plan, metrics: Sequence[Metric | None], source: str = "") -> "Paired":
        """With the rows that it lacks of `metrics`: the plan's, or None for one to leave out."""
        rows = list(self.rows)
        for number in plan.order:
            metric = metrics[number]
            if rows[number] is None and metric is not None:
                references = self.references.for_metric(plan.readings[number])
                with NamingItems(self.references.given.ids, source):
                    state = metric.prepare(references, plan.threads)
                with NamingItems(self.candidates.given.ids, source):
                    rows[number] = self.take_rows(plan, number, metric, state)
        return Paired(self.references, self.candidates, self.owners, rows)

    def select(
        self, plan: Plan, positions: Sequence[int], references: Encoded | None = None
    ) -> "Paired":
        """The candidates at `positions` and their references, as a corpus of their own.

        The rows of a metric that pools depend on the other items, so they are not carried over.
        `references` are those of the chosen candidates, if they have been selected already.
        """
        rows = [
            None if own is None or metric.pools_references else own.select(positions)
            for metric, own in zip(plan.metrics, self.rows, strict=True)
        ]
        items, owners = positions, None
        if self.owners is not None:
            numbers: dict[int, int] = {}
            owners = [numbers.setdefault(self.owners[at], len(numbers)) for at in positions]
            items = list(numbers)
        if references is None:
            references = self.references.select(items)
        return Paired(references, self.candidates.select(positions, references), owners, rows)

    def measured(self, plan: Plan, documents: int | None = None) -> Measured:
        """Its rows, once all are taken. The whole corpus has `documents` items, or just these."""
        if documents is None:
            documents = len(self.references.given.ids)
        if plan.reads_text:  # Some keys are known only now.
            plan.check_keys()
        series = []
        for metric, formula, rows in zip(plan.metrics, plan.formulas, self.rows, strict=True):
            assert rows is not None
            if documents == 1 and metric.pools_references:
                rows = metric.without_weights(rows)
            series.append(Series(metric.outputs, formula, rows, None, 1, metric.reads_text))
        return Measured(self.candidates.given.ids, series)

    def measure(self, plan: Plan, positions: Sequence[int] | None = None) -> Measured:
        """All the candidates, or those at `positions` as a corpus of their own."""
        chosen = self if positions is None else self.select(plan, positions)
        return chosen.scored(plan, plan.metrics).measured(plan)


def with_costly_rows(plan: Plan, parts: Sequence[tuple[Paired, str]]) -> list[Paired]:
    """Each part, given with its source, with the rows of the costly metrics, all taken at once."""
    rows = [list(paired.rows) for paired, _ in parts]
    for number in plan.costly:
        metric, reading = plan.metrics[number], plan.readings[number]
        portions = [
            Portion(
                metric.prepare(paired.references.for_metric(reading), plan.threads),
                paired.candidates.for_metric(reading),
                paired.owners,
                source,
            )
            for paired, source in parts
        ]
        for own, taken in zip(rows, metric.statistics_of_all(portions, plan.threads), strict=True):
            own[number] = taken
    return [paired._replace(rows=own) for (paired, _), own in zip(parts, rows, strict=True)]


def _zeroed(rows: Rows, positions: Sequence[int]) -> Rows:
    if not positions:
        return rows
    zeros = Rows(rows.width, [0.0] * rows.width)
    order = list(range(len(rows)))
    for position in positions:
        order[position] = len(rows)
    return Rows.concatenate(rows.width, [rows, zeros]).select(order)


def _unpacked(packed: list[bytes], references: Encoded, candidates: Encoded, *rest: Any) -> Paired:
    pairs = list(map(_native.unpack, packed))
    return Paired(
        references._replace(tokens=[pair[0] for pair in pairs]),
        candidates._replace(tokens=[pair[1] for pair in pairs]),
        *rest,
    )
