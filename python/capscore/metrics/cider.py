"""CIDEr and CIDEr-D."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from capscore._formatting import counted, hundredfold
from capscore._native import CiderReferences, Corpus, Formula, Rows, coverage
from capscore.errors import Doubt, InputError, checked_number
from capscore.metrics.base import FEW_DOCUMENTS, Lines, Metric, Outline, set_orders
from capscore.metrics.frequencies import FrequencyTable, NgramPool, PooledFrequencies

# These take text that any tokenizer may have made.
_PRETOKENIZED = frozenset({"whitespace", "verbatim"})
_SHARES_SHOWN = 12
# With fewer words or pairs of words than these, a table may lack most of them by chance.
_TELLING_WORDS, _TELLING_PAIRS = 20, 100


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
                f"{self.df.n}. Count them with n={self.n}. If they were, and no reference was "
                f"that long, pass n={self.n} to DocumentFrequencies.load or .from_mapping."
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

    def without_weights(self, rows: Rows) -> Rows:
        """No n-gram is rarer than another, so the cosine is 0 / 0."""
        return Rows(1, [math.nan] * len(rows))

    def reference_doubts(self, tokenizer: str, sample: Callable[[], Corpus]) -> Iterator[Doubt]:
        table = self._fixed
        if table is None:
            return
        if table.documents < FEW_DOCUMENTS:
            yield _doubt_of_size(table.documents)
        yield from _doubts_of_vocabulary(table, sample())
        names = (table.tokenizer, tokenizer)
        if table.tokenizer not in (None, tokenizer) and _PRETOKENIZED.isdisjoint(names):
            yield Doubt(
                "table's tokenizer",
                f"the document frequencies were counted with the tokenizer {table.tokenizer!r}, "
                f"but {self.name} uses {tokenizer!r}. Use one tokenizer for both.",
            )

    def doubts(self, outline: Outline) -> Iterator[Doubt]:
        items, documents, candidate_length, reference_length = outline
        excess = candidate_length - reference_length
        if self.sigma and excess > max(reference_length / 2, 2 * self.sigma):
            yield Doubt(
                "length",
                f"the candidates average {candidate_length:.0f} tokens and the references "
                f"{reference_length:.0f}, so CIDEr's length penalty brings it near 0 whatever they "
                "say. Ask the model for captions as short as the references, or use cider-plain, "
                "which has none.",
            )
        if self.df is None and documents < FEW_DOCUMENTS:
            yield Doubt("few", _few_documents(items, documents))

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


@lru_cache(maxsize=64)
def _few_documents(items: int, documents: int) -> str:
    if items == 1:
        fault = "is undefined for a single item"
    elif documents == 1:
        fault = f"is 0 for {items:,} items with only 1 distinct set of references"
    elif documents < items:
        fault = (
            f"is unreliable for {items:,} items with only {documents} distinct sets of references"
        )
    else:
        fault = f"is unreliable for {items:,} items"
    return (
        f"CIDEr {fault}: it weighs n-grams by how rare they are among the items' references. Score "
        "the whole set in one call, or take the document frequencies from a larger one with "
        "Cider(df=...)."
    )


def _doubt_of_size(documents: int) -> Doubt:
    effect = "every CIDEr is 0" if documents == 1 else "CIDEr is unreliable"
    return Doubt(
        "table's size",
        f"the table of document frequencies counts {counted(documents, 'item')}, so {effect}. "
        "Count it on a whole set, with a list of references for each item.",
        "table" if documents == 1 else None,
    )


def _doubts_of_vocabulary(table: FrequencyTable, references: Corpus) -> Iterator[Doubt]:
    """Every vocabulary of token ids has the same words, so only their pairs tell two apart."""
    known_words, known_pairs, highest = coverage(table._table, references)
    if highest > table.documents:
        yield Doubt(
            "table's counts",
            f"the table of document frequencies has a word in {highest:,} items of only "
            f"{table.documents:,}, so its weight is negative. Make it again with the number of "
            "items that it was counted on.",
            "table",
        )
    words = references.token_count
    pairs = words - references.sentence_count
    if 5 * known_words < words:
        share, what = known_words / words, "words"
    elif table.n > 1 and pairs >= _TELLING_PAIRS and 10 * known_pairs < pairs:
        share, what = known_pairs / pairs, "pairs of words"
    else:
        return
    are_ids = "".join(references.vocabulary()).isdecimal()
    is_certain = words >= _TELLING_WORDS if what == "words" else are_ids
    yield Doubt(
        "table",
        f"the table of document frequencies knows only {share:.0%} of the references' {what}. "
        "Check that it is of the same language, tokenizer and vocabulary, and is not one of token "
        "ids where the captions are words, or the reverse.",
        "table" if is_certain else None,
    )
