"""CIDEr and CIDEr-D."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from capscore._native import CiderReferences, Corpus, Formula, Rows
from capscore.metrics.base import Metric, checked_number, set_orders


@dataclass(frozen=True)
class Cider(Metric):
    """The cosine between tf-idf vectors of n-grams. The defaults are pycocoevalcap's CIDEr-D.

    `weights` weighs the orders from 1 up; without it, the first `n` count equally. `clip` counts
    an n-gram at most as often as the reference has it. `sigma` is the width of the length
    penalty, or None for no penalty. `scale` multiplies the result.
    """

    n: int = 4
    _: KW_ONLY
    weights: Sequence[float] | None = None
    clip: bool = True
    sigma: float | None = 6.0
    scale: float = 10.0
    name: str = "CIDEr"

    def __post_init__(self) -> None:
        set_orders(self)
        checked_number("scale", self.scale, positive=True)
        if self.sigma is not None:
            checked_number("sigma", self.sigma, positive=True)

    @property
    def pools_references(self) -> bool:
        return True

    def prepare(self, references: Corpus, threads: int) -> CiderReferences:
        weights = self.weights or [1 / self.n] * self.n
        return CiderReferences(
            references, weights, bool(self.clip), self.sigma, self.scale, threads
        )

    def statistics(
        self,
        prepared: CiderReferences,
        candidates: Corpus,
        items: Sequence[int] | None,
        threads: int,
    ) -> Rows:
        return prepared.statistics(candidates, items, threads)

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
