"""What every task makes of a system's items.

Most scores are a formula of rows that add up: a `Series`. One that is not, because it ranks all the
items together, say, is a `WholeSeries`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from capscore._native import Formula, Rows, Totals
from capscore.result import Key


class Series(NamedTuple):
    """A row for each item, and the formula that turns a row, or a sum of rows, into scores.

    Attributes:
        keys: The names of the formula's outputs, with None for any that is not wanted.
        scores: The items' own scores, if the formula does not give them.
        corpora: The number of corpora whose rows stand side by side, and whose scores are
            averaged: a system's runs, or its first, second and further candidates.
        skips_undefined: Whether the formula is a `defined_mean`, whose rows end in the weights.
    """

    keys: Sequence[Key | None]
    formula: Formula
    rows: Rows
    scores: Rows | None = None
    corpora: int = 1
    skips_undefined: bool = False

    @property
    def whole_formula(self) -> Formula:
        """The formula for whole rows, of all the corpora."""
        return self.formula if self.corpora == 1 else self.formula.average(self.corpora)

    def item_scores(self, threads: int = 1) -> Rows:
        return self.whole_formula.items(self.rows, threads) if self.scores is None else self.scores

    def corpus_scores(self) -> list[float]:
        return score_rows(self.whole_formula, self.rows)


class Weighable(Protocol):
    """A corpus that scores itself, under any weights of its items. Resampling needs no more."""

    def scores(self, weights: Any, threads: int) -> Rows:
        """A row for each set of weights, or for None one row, in which every item stands once.

        The sets stand end to end in an array of `uint32`, and say how often each item stands.
        """

    def counted(self) -> Sequence[bool]:
        """Whether each item has a part in the scores."""

    def only(self, kept: Sequence[bool]) -> "Weighable":
        """The same items, of which only those that are `kept` are counted."""

    def beside(self, other: Any) -> "Weighable":
        """One corpus of these items and then another system's, so that weights can mix the two."""


class WholeSeries(NamedTuple):
    """Scores that are no formula of summed rows.

    Attributes:
        corpora: One for each run of the system. Their scores are averaged.
        scores: The items' own.
    """

    keys: Sequence[Key]
    corpora: Sequence[Weighable]
    scores: Rows

    def item_scores(self) -> Rows:
        return self.scores

    def corpus_scores(self) -> list[float]:
        width = len(self.keys)
        of_runs = [corpus.scores(None, 1) for corpus in self.corpora]
        return score_rows(Formula.mean(width), Rows.concatenate(width, of_runs))


class Measured(NamedTuple):
    """Some items of one system. Every series has a row for each of `ids`."""

    ids: Sequence[Any]
    series: Sequence[Series]
    wholes: Sequence[WholeSeries] = ()

    @property
    def all_series(self) -> list[Series | WholeSeries]:
        return [*self.series, *self.wholes]

    @property
    def keys(self) -> list[Key]:
        return [key for series in self.all_series for key in series.keys if key is not None]

    def corpus_scores(self) -> dict[str, float]:
        return {
            key.name: score
            for series in self.all_series
            for key, score in zip(series.keys, series.corpus_scores(), strict=True)
            if key is not None
        }

    def item_scores(self, details: bool) -> dict[str, list[float]]:
        """Each main key's scores of the items and then, with `details`, each other key's."""
        columns: dict[Key, list[float]] = {}
        for series in self.all_series:
            scores = series.item_scores()
            for column, key in enumerate(series.keys):
                if key is not None and (details or not key.detail):
                    columns[key] = scores.column(column)
        return {key.name: columns[key] for key in sorted(columns, key=lambda key: key.detail)}


def score_rows(formula: Formula, rows: Rows) -> list[float]:
    """The scores of the corpus that has just these rows."""
    totals = Totals(rows.width)
    totals.add(rows)
    return formula.corpus(totals)


def weighted_means(
    keys: Sequence[Key], scores: Sequence[Sequence[float]], weights: Sequence[Sequence[float]]
) -> Series:
    """Keys whose corpus score is a weighted mean of the items' scores, where those are not NaN.

    `scores` and `weights` have a column for each key.
    """
    rows: list[float] = []
    flat: list[float] = []
    for own, shares in zip(zip(*scores, strict=True), zip(*weights, strict=True), strict=True):
        counted = [share if x == x else 0.0 for x, share in zip(own, shares, strict=True)]
        rows += [x * share if share else 0.0 for x, share in zip(own, counted, strict=True)]
        rows += counted
        flat += own
    width = len(keys)
    formula = Formula.defined_mean(width)
    return Series(keys, formula, Rows(2 * width, rows), Rows(width, flat), skips_undefined=True)
