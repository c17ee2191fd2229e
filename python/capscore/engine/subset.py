"""Scoring some of the items in memory again, as a corpus of their own."""

from collections.abc import Sequence
from typing import Any

from capscore._native import Corpus, Formula, Rows, Totals
from capscore.batch import Batch
from capscore.engine.plan import Plan, Views


def take(batch: Batch, rows: Sequence[int]) -> Batch:
    """Those rows of a batch, in that order."""

    def some(column: Sequence[Any]) -> list[Any]:
        return [column[row] for row in rows] if len(column) else []

    columns = {name: some(column) for name, column in batch.columns.items()}
    return Batch(some(batch.ids), some(batch.candidates), some(batch.references), columns)


def corpus_scores(formula: Formula, rows: Rows) -> list[float]:
    totals = Totals(formula.width)
    totals.add(rows)
    return formula.corpus(totals)


def _select(view: Any, rows: Sequence[int], references: Any = None) -> Any:
    return view.select(rows, references) if isinstance(view, Corpus) else take(view, rows)


class Subset:
    """Some items of `references`. Only the metrics that pool are prepared, and taken, again."""

    def __init__(self, plan: Plan, references: Views, items: Sequence[int]) -> None:
        self._plan = plan
        self._pooled: dict[int, tuple[Any, Any]] = {}
        for place, (metric, view) in enumerate(zip(plan.metrics, plan.views, strict=True)):
            if metric.pools_references:
                own = _select(references[view], items)
                self._pooled[place] = own, metric.prepare(own, plan.threads)

    def statistics(
        self,
        candidates: Views,
        whole: Sequence[Rows],
        rows: Sequence[int],
        items: Sequence[int] | None = None,
    ) -> list[Rows]:
        """Each metric's statistics of the candidates at `rows`, given those of all the candidates.

        `items` is as in `Metric.statistics`, and counts within the subset.
        """
        plan, found = self._plan, [one.select(rows) for one in whole]
        for place, (references, state) in self._pooled.items():
            own = _select(candidates[plan.views[place]], rows, references)
            found[place] = plan.metrics[place].statistics(state, own, items, plan.threads)
        return found
