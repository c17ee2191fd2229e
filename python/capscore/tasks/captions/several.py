"""One row for each item, from the rows of its several candidates."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from capscore.engine.arrays import Array, check_width, to_array, to_rows
from capscore.engine.measured import Series

Several: TypeAlias = Literal["mean", "best"]


def one_row_each(series: Sequence[Series], owners: Sequence[int], several: Several) -> list[Series]:
    """`owners` has each candidate's item, in ascending order."""
    items = np.asarray(owners)
    if several == "best":
        return [best for one in series for best in _best(one, items)]
    return [pooled(one, items) if one.formula.is_mean else _apart(one, items) for one in series]


def pooled(series: Series, owners: Any) -> Series:
    """Each item has the mean of its candidates' rows, and the mean of their scores."""
    rows, scores = (_means(to_array(one), owners) for one in (series.rows, series.item_scores()))
    return series._replace(rows=to_rows(rows), scores=to_rows(scores))


def _apart(series: Series, owners: Any) -> Series:
    """The mean of the scores of the items' first candidates, of their second, and so on.

    An item that has no candidate for a corpus stands in it with the mean of its rows.
    """
    means = pooled(series, owners)
    ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
    corpora = int(ranks.max()) + 1
    check_width(len(means.rows), corpora * series.rows.width)
    rows = np.repeat(to_array(means.rows)[:, None], corpora, axis=1)
    rows[owners, ranks] = to_array(series.rows)
    return means._replace(rows=to_rows(rows.reshape(len(rows), -1)), corpora=corpora)


def _means(numbers: Array, owners: Any) -> Array:
    """For each item, the means of those of its candidates' numbers that are defined."""
    means = []
    for column in numbers.T:
        defined = ~np.isnan(column)
        sums = np.bincount(owners, np.where(defined, column, 0))
        with np.errstate(invalid="ignore"):
            means.append(sums / np.bincount(owners, defined))
    return np.transpose(means)


def _best(series: Series, owners: Any) -> Iterator[Series]:
    """Each main key takes the candidates that are best by it. The details follow the last."""
    scores = series.item_scores()
    main = [key for key in series.keys if key is not None and not key.detail]
    for column, key in enumerate(main):
        gains = scores.array(column) * (key.better or 1)
        order = np.lexsort((-gains, owners))
        firsts = order[np.unique(owners[order], return_index=True)[1]]
        wanted = [key] if key != main[-1] else series.keys[column:]
        keys = [one if one in wanted else None for one in series.keys]
        yield series._replace(keys=keys, rows=series.rows.select(firsts.tolist()))
