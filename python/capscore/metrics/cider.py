"""CIDEr and CIDEr-D."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

from capscore._formatting import counted, hundredfold
from capscore._native import CiderReferences, Corpus, Formula, Rows
from capscore.errors import InputError, checked_number, warn
from capscore.metrics.base import FEW_DOCUMENTS, Doubt, Lines, Metric, Outline, set_orders
from capscore.metrics.frequencies import FrequencyTable, NgramPool, PooledFrequencies

# These take text that any tokenizer may have made.
_PRETOKENIZED = frozenset({"whitespace", "verbatim"})
_SHARES_SHOWN = 12
_FOREIGN = (
    "the document frequencies hold few of the captions' words or pairs of words, so CIDEr means "
    "little. Check that the table is of the same language, tokenizer and vocabulary, and is not "
    "one of token ids where the captions are words, or the reverse."
)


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
    df: FrequencyTable | None = None
    name: str = "CIDEr"

    def __post_init__(self) -> None:
        set_orders(self)
        checked_number("scale", self.scale, positive=True)
        if self.sigma is not None:
            checked_number("sigma", self.sigma, positive=True)
        if self.df is None:
            return
        if not isinstance(self.df, FrequencyTable):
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
    def pool(self) -> NgramPool | None:
        return NgramPool(self.n) if self.df is None else None

    def with_counts(self, counts: FrequencyTable) -> "Cider":
        return replace(self, df=counts)

    @property
    def _fixed(self) -> FrequencyTable | None:
        return None if isinstance(self.df, PooledFrequencies) else self.df

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "df": self._fixed and self._fixed.signature}

    @cached_property
    def signature(self) -> str:
        return super().signature

    def check_tokenizer(self, name: str) -> None:
        counted = self.df and self.df.tokenizer
        if counted and counted != name and _PRETOKENIZED.isdisjoint((counted, name)):
            warn(
                f"the document frequencies were counted with the tokenizer {counted!r}, but "
                f"{self.name} uses {name!r}. Use one tokenizer for both."
            )

    def doubts(self, outline: Outline) -> Iterator[Doubt]:
        items, documents, ours, theirs = outline
        if self.sigma and ours > 1.5 * theirs and ours - theirs > 2 * self.sigma:
            yield (
                "length",
                f"the candidates average {ours:.0f} tokens and the references {theirs:.0f}, so "
                "CIDEr's length penalty brings it near 0 whatever they say. Ask the model for "
                "captions as short as the references, or use cider-plain, which has none.",
            )
        if self.df is None and documents < FEW_DOCUMENTS:
            what = "a single item" if items == 1 else f"{items:,} items"
            if documents < items:
                what += f" with only {documents} distinct set{'s' * (documents > 1)} of references"
            yield (
                "few",
                f"CIDEr {'is 0' if documents == 1 else 'is unreliable'} for {what}: it weighs "
                "n-grams by how rare they are among the items' references"
                f"{', and here none is rare' if documents == 1 else ''}. Score the whole set in "
                "one call, or take the document frequencies from a larger one with Cider(df=...).",
            )

    def prepare(self, references: Corpus, threads: int) -> CiderReferences:
        weights = self.weights or [1 / self.n] * self.n
        table = None if self.df is None else self.df._table
        prepared = CiderReferences(
            references, table, weights, bool(self.clip), self.sigma, self.scale, threads
        )
        if table is not None and self._fixed and prepared.lacks_bigrams():
            warn(_FOREIGN)
        return prepared

    def statistics(
        self,
        prepared: CiderReferences,
        candidates: Corpus,
        items: Sequence[int] | None,
        threads: int,
    ) -> Rows:
        rows, foreign = prepared.statistics(candidates, items, threads)
        if foreign and self._fixed:
            warn(_FOREIGN)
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

    def describe(self, part: dict[str, Any]) -> Lines:
        penalties = ", ".join(f"{penalty:.2f}" for penalty in part["length_penalties"])
        summary = (
            "The sum of the n-grams' shares, which include each reference's length penalty "
            f"({penalties})."
        )
        yield "", summary
        earning = [one for one in part["ngrams"] if one["score"]]
        for one in earning[:_SHARES_SHOWN]:
            yield f"{hundredfold(one['score']):>7}", f"{one['ngram']} (idf {one['idf']:.2f})"
        if rest := earning[_SHARES_SHOWN:]:
            share = hundredfold(sum(one["score"] for one in rest))
            yield f"{share:>7}", f"({counted(len(rest), 'more n-gram')})"
