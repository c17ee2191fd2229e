"""Scoring candidates against references in memory: rows for each item, and their sum."""

from collections.abc import Mapping, Sequence
from typing import Any

from capscore import _native
from capscore._native import Corpus, Formula, Rows, Totals
from capscore.batch import Batch
from capscore.engine.plan import RAW, Plan, Views
from capscore.errors import ItemError
from capscore.metrics.base import Metric
from capscore.result import Result


class NamingItems:
    """A block in which an error about a position becomes one about the id at that position."""

    def __init__(self, ids: Sequence[Any], source: str = "") -> None:
        self._ids = ids
        self._source = source

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, ItemError):
            raise error.naming(self._ids, self._source) from error.__cause__


class Prepared:
    """References, ready for any number of candidates. Safe to share between threads."""

    def __init__(self, plan: Plan, references: Views) -> None:
        self.plan = plan
        self.references = references
        self.states = [
            metric.prepare(references[view], plan.threads)
            for metric, view in zip(plan.metrics, plan.views, strict=True)
        ]

    @classmethod
    def of(
        cls, plan: Plan, references: Sequence[Sequence[str]], ids: Sequence[Any] | None = None
    ) -> "Prepared":
        return cls(plan, plan.encode(references, ids))

    def __reduce__(self) -> tuple[Any, ...]:
        views = [_native.pack([one]) if isinstance(one, Corpus) else one for one in self.references]
        return _prepare_again, (self.plan, views)

    def encode(
        self,
        candidates: Sequence[str],
        ids: Sequence[Any] | None = None,
        columns: Mapping[str, Sequence[Any]] | None = None,
    ) -> Views:
        """Every view of the candidates. Only a `TextMetric` reads `ids` and `columns`."""
        batch = Batch(range(len(candidates)) if ids is None else ids, candidates, (), columns or {})
        return self.plan.encode_candidates(batch, self.references)

    def statistics(self, candidates: Views, items: Sequence[int] | None = None) -> list[Rows]:
        """Each metric's rows. `items` is as in `Metric.statistics`."""
        plan = self.plan
        plan.check_items(candidates)
        return [
            metric.statistics(state, candidates[view], items, plan.threads)
            for metric, state, view in zip(plan.metrics, self.states, plan.views, strict=True)
        ]


def measure(
    metric: Metric,
    references: Any,
    candidates: Any,
    threads: int,
    items: Sequence[int] | None = None,
) -> Rows:
    """One metric's rows, for references that are used once. It needs no plan, so costs least."""
    return metric.statistics(metric.prepare(references, threads), candidates, items, threads)


def _prepare_again(plan: Plan, views: Views) -> Prepared:
    return Prepared(plan, [_native.unpack(v)[0] if isinstance(v, bytes) else v for v in views])


class Aggregator:
    """Takes statistics in any number of parts, and keeps their sums.

    With `items`, it keeps each item's scores too. It pickles without its plan, only to be merged.
    """

    def __init__(self, plan: Plan, *, items: bool = True) -> None:
        self._plan = plan
        self._items = items
        self._totals: list[tuple[Formula, Totals]] = []
        self.scores: list[list[Rows]] = [[] for _ in plan.metrics]

    def _sums(self) -> list[tuple[Formula, Totals]]:
        """Made late, since a `TextMetric` may tell its keys only by scoring."""
        if not self._totals:
            formulas = (metric.formula for metric in self._plan.metrics)
            self._totals = [(formula, Totals(formula.width)) for formula in formulas]
        return self._totals

    def add(self, statistics: Sequence[Rows]) -> "Aggregator":
        for (formula, totals), scores, rows in zip(
            self._sums(), self.scores, statistics, strict=True
        ):
            totals.add(rows)
            if self._items:
                scores.append(formula.items(rows, self._plan.threads))
        return self

    def __getstate__(self) -> dict[str, Any]:
        if "_sent" in vars(self):  # Dask pickles a result again after it has spilled or moved it.
            return vars(self)
        sent = self._plan.found, [totals.state() for _, totals in self._totals]
        return {"_sent": sent, "scores": self.scores}

    def merge(self, other: "Aggregator") -> None:
        """Add what another process has added up."""
        found, states = other.__getstate__()["_sent"]
        if states:
            self._plan.adopt(found)
            for (_, totals), state, ours, theirs in zip(
                self._sums(), states, self.scores, other.scores, strict=True
            ):
                totals.merge(state)
                ours += theirs

    def result(
        self,
        ids: Sequence[Any],
        unused: int = 0,
        signature: str | None = None,
        groups: Mapping[Any, Result] | None = None,
    ) -> Result:
        """Without the items' scores, only the length of `ids` is used."""
        plan = self._plan
        scores: dict[str, float] = {}
        columns: dict[str, tuple[Sequence[Rows], int]] = {}
        plain: list[str] = []
        if RAW in plan.views:
            plan.check_keys()
        for metric, keys, (formula, totals), parts in zip(
            plan.metrics, plan.outputs, self._sums(), self.scores, strict=True
        ):
            scores.update(zip(keys, formula.corpus(totals), strict=True))
            if self._items:
                columns |= {key: (parts, column) for column, key in enumerate(keys)}
            if not metric.percent:
                plain += keys
        signature = signature or plan.signature
        return Result(plan.keys, scores, columns, ids, signature, unused, plain, groups)
