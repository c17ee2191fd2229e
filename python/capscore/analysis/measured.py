"""Systems' scores together with the statistics that resampling adds up again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from capscore._native import Formula, Rows
from capscore.analysis.findings import Scale
from capscore.engine import Plan
from capscore.engine.subset import corpus_scores
from capscore.result import Result, scale

Array = NDArray[np.float64]


class Series(NamedTuple):
    """A row for each item, and their formula.

    `keys` name its outputs, or are None if unwanted. `scores` are the items' own, if the formula
    does not give them.
    """

    keys: Sequence[str | None]
    formula: Formula
    rows: Rows
    scores: Rows | None = None


class Measured(NamedTuple):
    """One run of a system."""

    result: Result
    series: list[Series]


@dataclass(frozen=True)
class Lineup:
    """Each system's runs, the baseline first, all on the same items in the same order.

    Attributes:
        units: For each item, what it shares with those that must be resampled with it.
        untested: The names of rows that are not compared with the baseline.
        groups: The same for parts of the items, each scored as a corpus of its own.
    """

    systems: Mapping[str, list[Measured]]
    scales: Mapping[str, Scale]
    noun: str = "item"
    units: Sequence[Any] | None = None
    untested: frozenset[str] = frozenset()
    groups: Mapping[Any, "Lineup"] = field(default_factory=dict)


def scales(plan: Plan) -> dict[str, Scale]:
    signs = {True: 1, False: -1, None: 0}
    return {
        key: Scale(100 if metric.percent else 1, signs[metric.higher_is_better])
        for metric, keys in zip(plan.metrics, plan.outputs, strict=True)
        for key in keys
    }


def measure(
    series: list[Series],
    keys: Sequence[str],
    scales: Mapping[str, Scale],
    ids: Sequence[Any],
    signature: str,
    threads: int,
    unused: int = 0,
) -> Measured:
    scores, columns = {}, {}
    for names, formula, rows, own in series:
        items, corpus = own or formula.items(rows, threads), corpus_scores(formula, rows)
        for column, (key, score) in enumerate(zip(names, corpus, strict=True)):
            if key is not None:
                scores[key], columns[key] = score, ([items], column)
    plain = [key for key, scale in scales.items() if scale.factor == 1]
    return Measured(Result(keys, scores, columns, ids, signature, unused, plain), series)


def to_array(rows: Rows) -> Array:
    width, data = rows.__getnewargs__()
    return np.frombuffer(data, "<f8").reshape(-1, width)


def to_rows(array: Array) -> Rows:
    return Rows(array.shape[1], array.astype("<f8").tobytes())


def mean_of_runs(runs: Sequence[Measured]) -> Measured:
    """The means of the runs' corpus scores, of their items' scores and of their statistics."""
    if len(runs) == 1:
        return runs[0]
    first = runs[0].result
    keys = [*first, *first.details]
    scores = {key: fmean(run.result[key] for run in runs) for key in keys}
    items = to_rows(np.mean([[run.result.per_item[key] for key in keys] for run in runs], 0).T)
    columns = {key: ([items], column) for column, key in enumerate(keys)}
    series = [
        same[0]._replace(rows=to_rows(np.mean([to_array(one.rows) for one in same], 0)))
        for same in zip(*(run.series for run in runs), strict=True)
    ]
    plain = [key for key in keys if scale(first, key) == 1]
    rest = first.ids, first.signature, first.unused_references, plain
    result = Result(list(first), scores, columns, *rest)
    return Measured(result, series)
