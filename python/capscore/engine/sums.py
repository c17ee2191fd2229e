"""Adding up what was measured, in any number of parts and processes, to make the result."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from capscore._native import Formula, Rows, Totals
from capscore.engine.measured import Measured, WholeSeries
from capscore.readers import join_ids
from capscore.result import Key, Result
from capscore.signature import Signature


class Sent(NamedTuple):
    """`Sums` as plain data, which one process sends to another. Formulas do not pickle."""

    totals: list[object]
    scores: list[list[Rows]]
    ids: list[Sequence[Any]]


class _Sum(NamedTuple):
    """Of one series. `scores` are the items' own, in parts."""

    keys: Sequence[Key | None]
    formula: Formula
    totals: Totals
    scores: list[Rows]


class Sums:
    """Exact totals of rows and, with `per_item`, each item's id and scores. It keeps no rows."""

    def __init__(self, *, per_item: bool = True, threads: int = 1) -> None:
        self._per_item, self._threads = per_item, threads
        self._sums: list[_Sum] = []
        self._wholes: Sequence[WholeSeries] = ()
        self._ids: list[Sequence[Any]] = []

    def __len__(self) -> int:
        return sum(map(len, self._ids))

    def add(self, measured: Measured) -> "Sums":
        """Add further items. The first call says what the keys and formulas are."""
        if measured.wholes:
            assert not self._ids, "scores that do not add up must come for all the items at once"
            self._wholes = measured.wholes
        if not self._sums:
            self._sums = [
                _Sum(series.keys, series.whole_formula, Totals(series.rows.width), [])
                for series in measured.series
            ]
        for own, series in zip(self._sums, measured.series, strict=True):
            own.totals.add(series.rows)
            if self._per_item:
                own.scores.append(series.item_scores(self._threads))
        if len(measured.ids):
            self._ids.append(measured.ids if self._per_item else range(len(measured.ids)))
        return self

    def send(self) -> Sent:
        totals = [own.totals.state() for own in self._sums]
        return Sent(totals, [own.scores for own in self._sums], self._ids)

    def merge(self, sent: Sent) -> None:
        """Add what another process has added up. These sums must know their formulas already."""
        for own, totals, scores in zip(self._sums, sent.totals, sent.scores, strict=True):
            own.totals.merge(totals)
            own.scores.extend(scores)
        self._ids += sent.ids

    def result(
        self,
        signature: Signature,
        remarks: Sequence[str] = (),
        unused: int = 0,
        groups: Mapping[Any, Result] | None = None,
    ) -> Result:
        """Every `Result` is made here. `unused` counts the references without a candidate."""
        keys: list[Key] = []
        scores: dict[str, float] = {}
        columns: dict[str, tuple[Sequence[Rows], int]] = {}
        parts = [(own.keys, own.formula.corpus(own.totals), own.scores) for own in self._sums]
        parts += [(whole.keys, whole.corpus_scores(), [whole.scores]) for whole in self._wholes]
        for outputs, values, item_scores in parts:
            for column, key in enumerate(outputs):
                if key is not None:
                    keys.append(key)
                    scores[key.name] = values[column]
                    columns[key.name] = item_scores, column
        ids = self._ids[0] if len(self._ids) == 1 else join_ids(self._ids)
        kept = columns if self._per_item else {}
        return Result(keys, scores, kept, ids, str(signature), unused, remarks, groups or {})
