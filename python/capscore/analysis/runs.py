"""Bringing systems' rows into forms that can be resampled side by side."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from capscore._native import Rows
from capscore.engine.arrays import Array, check_width, to_array, to_rows
from capscore.engine.measured import Measured, Series, WholeSeries


def mean_of_runs(runs: Sequence[Measured]) -> Measured:
    """The runs as one system, whose scores are the means of theirs."""
    if len(runs) == 1:
        return runs[0]
    series = []
    for same in zip(*(run.series for run in runs), strict=True):
        corpora = math.lcm(*(one.corpora for one in same))
        rows = np.hstack([to_array(_repeated(one, corpora).rows) for one in same])
        scores = _mean_item_scores(same)
        series.append(
            same[0]._replace(rows=to_rows(rows), scores=scores, corpora=corpora * len(runs))
        )
    wholes = [
        WholeSeries(own[0].keys, [c for one in own for c in one.corpora], _mean_item_scores(own))
        for own in zip(*(run.wholes for run in runs), strict=True)
    ]
    return Measured(runs[0].ids, series, wholes)


def _mean_item_scores(runs: Sequence[Series | WholeSeries]) -> Rows:
    return to_rows(np.mean([to_array(run.item_scores()) for run in runs], axis=0))


def with_equal_corpora(first: Series, second: Series) -> tuple[Series, Series]:
    """The same scores from equally many corpora, so that the two can swap an item's whole row."""
    corpora = math.lcm(first.corpora, second.corpora)
    return _repeated(first, corpora), _repeated(second, corpora)


def _repeated(series: Series, corpora: int) -> Series:
    if corpora == series.corpora:
        return series
    times = corpora // series.corpora
    check_width(len(series.rows), times * series.rows.width)
    return series._replace(rows=to_rows(np.tile(to_array(series.rows), times)), corpora=corpora)


def on_shared_items(first: Measured, second: Measured) -> tuple[Measured, Measured, dict[str, int]]:
    """Two systems, each key counting only the items that both have a score for.

    It also gives, for each key that this changes, how many items those are.
    """
    shared_items: dict[str, int] = {}
    pairs = []
    for pair in zip(first.series, second.series, strict=True):
        if not pair[0].skips_undefined:
            pairs.append(pair)
            continue
        tables = list(map(_by_corpus, pair))
        defined = np.concatenate([table[:, :, 1] > 0 for table in tables], axis=1)
        everywhere: Any = defined.all(axis=1)
        differs: Any = (defined.any(axis=1) != everywhere).any(axis=0)
        for column, key in enumerate(pair[0].keys):
            if key is not None and differs[column]:
                shared_items[key.name] = int(everywhere[:, column].sum())
        masked = [to_rows((t * everywhere[:, None, None]).reshape(len(t), -1)) for t in tables]
        pairs.append((pair[0]._replace(rows=masked[0]), pair[1]._replace(rows=masked[1])))
    wholes = []
    for both in zip(first.wholes, second.wholes, strict=True):
        counted = np.array([corpus.counted() for one in both for corpus in one.corpora])
        shared: Any = counted.all(axis=0)
        if (counted == shared).all():
            wholes.append(both)
            continue
        shared_items.update({key.name: int(shared.sum()) for key in both[0].keys})
        wholes.append((_counting(both[0], shared.tolist()), _counting(both[1], shared.tolist())))
    before, after = (
        Measured(system.ids, [pair[side] for pair in pairs], [pair[side] for pair in wholes])
        for side, system in enumerate((first, second))
    )
    return before, after, shared_items


def _counting(whole: WholeSeries, kept: Sequence[bool]) -> WholeSeries:
    return whole._replace(corpora=[corpus.only(kept) for corpus in whole.corpora])


def _by_corpus(series: Series) -> Array:
    """The rows of a `defined_mean`: by item, corpus, score or weight, and key."""
    return to_array(series.rows).reshape(len(series.rows), series.corpora, 2, len(series.keys))
