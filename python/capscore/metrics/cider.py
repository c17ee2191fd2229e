"""CIDEr and CIDEr-D."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import Any, TypeVar

from capscore._native import CiderReferences, Corpus, Formula, Rows
from capscore.errors import InputError, warn
from capscore.frequencies import DocumentFrequencies, PooledFrequencies
from capscore.metrics.base import Metric, checked_number, set_orders

AnyMetric = TypeVar("AnyMetric", bound=Metric)


@dataclass(frozen=True)
class Cider(Metric):
    """The cosine between tf-idf vectors of n-grams. The defaults are pycocoevalcap's CIDEr-D.

    `weights` weighs the orders from 1 up; without it, the first `n` count equally. `clip` counts
    an n-gram at most as often as the reference has it. `sigma` is the width of the length
    penalty, or None for no penalty. `scale` multiplies the result. `df` is a fixed table of
    document frequencies; without it, they are counted on the references of the call.
    """

    n: int = 4
    _: KW_ONLY
    weights: Sequence[float] | None = None
    clip: bool = True
    sigma: float | None = 6.0
    scale: float = 10.0
    df: DocumentFrequencies | None = None
    name: str = "CIDEr"

    def __post_init__(self) -> None:
        set_orders(self)
        checked_number("scale", self.scale, positive=True)
        if self.sigma is not None:
            checked_number("sigma", self.sigma, positive=True)
        if self.df is None:
            return
        if not isinstance(self.df, DocumentFrequencies):
            raise InputError(
                f"df must be a table, not a {type(self.df).__name__}. Read a file with "
                "DocumentFrequencies.load, or convert a mapping with .from_mapping."
            )
        if self.df.n < self.n:
            raise InputError(
                f"CIDEr needs n-grams of {self.n} words, but the document frequencies stop at "
                f"{self.df.n}. Count them with n={self.n}."
            )

    @property
    def pools_references(self) -> bool:
        return self.df is None

    @property
    def _fixed(self) -> DocumentFrequencies | None:
        return None if isinstance(self.df, PooledFrequencies) else self.df

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "df": self._fixed and self._fixed.signature}

    @cached_property
    def signature(self) -> str:
        return super().signature

    def prepare(self, references: Corpus, threads: int) -> CiderReferences:
        weights = self.weights or [1 / self.n] * self.n
        table = None if self.df is None else self.df._table
        return CiderReferences(
            references, table, weights, bool(self.clip), self.sigma, self.scale, threads
        )

    def statistics(
        self,
        prepared: CiderReferences,
        candidates: Corpus,
        items: Sequence[int] | None,
        threads: int,
    ) -> Rows:
        rows, foreign = prepared.statistics(candidates, items, threads)
        if foreign and self._fixed:
            warn(
                "the document frequencies hold few of the candidates' words, so CIDEr means "
                "little. Check that the table is of the same language and tokenizer, and is not "
                "one of token ids where the captions are words, or the reverse."
            )
        return rows

    @property
    def formula(self) -> Formula:
        return Formula.mean(1)

    def explain(self, prepared: CiderReferences, candidates: Corpus, item: int) -> dict[str, Any]:
        ngrams, penalties = prepared.explain(candidates, item)
        ngrams.sort(key=lambda entry: -entry[2])
        return {
            "kind": "cider",
            "ngrams": [{"ngram": ngram, "idf": idf, "score": part} for ngram, idf, part in ngrams],
            "length_penalties": penalties,
        }


def ciders_in(metric: Metric) -> Iterator[Cider]:
    """The metric itself if it is CIDEr, or those that it is made of, as SPIDEr is."""
    if isinstance(metric, Cider):
        yield metric
    else:
        yield from (part for part in vars(metric).values() if isinstance(part, Cider))


def with_frequencies(metric: AnyMetric, df: DocumentFrequencies) -> AnyMetric:
    """The metric with `df` wherever it would have counted frequencies of its own."""
    if not metric.pools_references:
        return metric
    if isinstance(metric, Cider):
        return replace(metric, df=df)
    parts = {field.name: getattr(metric, field.name) for field in fields(metric)}
    ciders = {name: part for name, part in parts.items() if isinstance(part, Cider)}
    changed: dict[str, Any] = {name: with_frequencies(one, df) for name, one in ciders.items()}
    return replace(metric, **changed)
