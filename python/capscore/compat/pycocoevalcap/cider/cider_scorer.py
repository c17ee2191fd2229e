"""`CiderScorer`, which collects items one at a time."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from capscore.compat._arrays import Scores, with_mean
from capscore.compat._cooking import Collecting, Counts, count_ngrams
from capscore.compat._errors import CaptionsError, missing_names
from capscore.compat._scoring import VERBATIM, statistics
from capscore.errors import warn
from capscore.frequencies import DocumentFrequencies
from capscore.metrics.cider import Cider

__getattr__ = missing_names(__name__)

Frequencies = dict[tuple[str, ...], float]


def precook(s: str, n: int = 4, out: bool = False) -> Counts:
    """A caption's n-gram counts."""
    return count_ngrams(s, n)


def cook_refs(refs: Sequence[str], n: int = 4) -> list[Counts]:
    return [count_ngrams(reference, n) for reference in refs]


def cook_test(test: str, n: int = 4) -> Counts:
    return count_ngrams(test, n)


@lru_cache(maxsize=16)
def _pooled(n: int, sigma: float | None, clip: bool) -> Cider:
    return Cider(n, sigma=sigma, clip=clip)


def _scores(
    metric: Cider,
    candidates: Sequence[str],
    references: Sequence[Sequence[str]],
    ids: Sequence[Any] | None = None,
) -> list[float]:
    if not candidates:
        raise CaptionsError("CIDEr needs at least one item")
    return statistics(metric, candidates, references, ids).column(0)


class CiderScorer(Collecting):
    """CIDEr-D of the items added with `+= (candidate, references)`."""

    _clip = True

    def __init__(
        self,
        test: str | None = None,
        refs: Sequence[str] | None = None,
        n: int = 4,
        sigma: float = 6.0,
    ) -> None:
        super().__init__(test, refs, n)
        self.sigma = sigma
        self.ref_len: Any = None
        self._own_ref_len: Any = None
        self._forget_frequencies()

    def _forget_frequencies(self) -> None:
        # The frequencies are those of `_counted`, or else `_loaded`, until the caller takes or
        # gives a mapping. From then on they are `_mapping`, which the caller may change at will.
        self._counted: list[Sequence[str]] = []
        self._loaded: DocumentFrequencies | None = None
        self._mapping: Frequencies | None = None

    @property
    def _orders(self) -> int:
        """The original counts four orders, however few it scores."""
        return max(self.n, 4)

    def _cook_references(self, position: int, references: Sequence[str]) -> list[Counts]:
        return cook_refs(references, self._orders)

    def _cook_candidate(self, position: int, candidate: str | None) -> Counts | None:
        return None if candidate is None else cook_test(candidate, self._orders)

    def copy(self) -> "CiderScorer":
        """A scorer of the same items, whose frequencies are yet to be counted."""
        return type(self)(n=self.n, sigma=self.sigma).__iadd__(self)

    def _count(self, references: Sequence[Sequence[str]]) -> DocumentFrequencies:
        return DocumentFrequencies.from_references(references, n=self._orders, tokenizer=VERBATIM)

    @property
    def document_frequency(self) -> Frequencies:
        if self._mapping is None:
            table = self._count(self._counted) if self._counted else self._loaded
            self._mapping = defaultdict(float, {} if table is None else table.to_dict())
        return self._mapping

    @document_frequency.setter
    def document_frequency(self, mapping: Frequencies) -> None:
        self._forget_frequencies()
        self._mapping = mapping

    def compute_doc_freq(self) -> None:
        """Add the items' references to `document_frequency`, in place of those added before."""
        references = self._references.texts()
        if self._mapping is not None or self._loaded is not None:
            mapping = self.document_frequency
            for sign, items in (-1, self._counted), (1, references):
                for ngram, count in self._count(items).to_dict().items() if items else ():
                    mapping[ngram] = max(0.0, mapping.get(ngram, 0.0) + sign * count)
        self._counted = references

    def _documents(self) -> int:
        """The number of items that `ref_len` is the logarithm of."""
        known = self.ref_len is not None and 0 <= self.ref_len < math.log(2**32)
        documents = round(math.exp(self.ref_len)) if known else 1
        if not known or not math.isclose(math.log(documents), self.ref_len, abs_tol=1e-6):
            raise CaptionsError(
                f"ref_len must be the logarithm of the number of items, not {self.ref_len!r}"
            )
        return documents

    def _table(self, captions: Iterable[str]) -> DocumentFrequencies:
        """The frequencies, or at least those of the n-grams in `captions`."""
        documents = self._documents()
        if self._mapping is None:
            if self._loaded is not None and self._loaded.documents == documents:
                return self._loaded
            if len(self._counted) == documents:
                return self._count(self._counted)
        mapping = self.document_frequency
        texts = {caption for caption in captions if isinstance(caption, str)}
        ngrams = chain.from_iterable(count_ngrams(text, self.n) for text in texts)
        needed = {ngram: count for ngram in ngrams if (count := mapping.get(ngram))}
        return DocumentFrequencies.from_mapping(needed, documents, n=self.n)

    def _metric(self, captions: Iterable[str] | None) -> Cider:
        """With the frequencies that `captions` need or, given None, with those of the call."""
        sigma = self.sigma if self._clip else None
        if captions is None:
            return _pooled(self.n, sigma, self._clip)
        return Cider(self.n, sigma=sigma, clip=self._clip, df=self._table(captions))

    def _set_ref_len(self) -> None:
        assigned = None if self.ref_len is self._own_ref_len else self.ref_len
        self.ref_len = self._own_ref_len = np.log(float(self.size()))
        if assigned is not None and not math.isclose(assigned, self.ref_len, abs_tol=1e-6):
            warn(
                f"ref_len was set to {assigned:.4g}, but CiderScorer, like the original, replaces "
                f"it with the logarithm of its own {self.size():,} items. To score against a fixed "
                "table, use capscore.metrics.Cider(df=...)."
            )

    def _scores(self, ids: Sequence[Any] | None = None) -> list[float]:
        candidates, references = self._items()
        if candidates:
            self._set_ref_len()
        own = not candidates or (self._mapping is None and self._counted == references)
        metric = self._metric(None if own else chain(candidates, *references))
        return _scores(metric, candidates, references, ids)

    def compute_cider(self) -> list[np.float64]:
        """Each item's score with `document_frequency` as it stands."""
        return list(np.array(self._scores()))

    def compute_score(self, option: object = None, verbose: int = 0) -> Scores:
        """The mean and each item's score, after `compute_doc_freq`."""
        self.compute_doc_freq()
        if self._mapping and (highest := max(self._mapping.values())) > self.size():
            raise CaptionsError(
                f"document_frequency has an n-gram in {highest:,.0f} items, but there are only "
                f"{self.size():,}. To score against a fixed table, use "
                "capscore.metrics.Cider(df=...)."
            )
        return with_mean(self._scores())
