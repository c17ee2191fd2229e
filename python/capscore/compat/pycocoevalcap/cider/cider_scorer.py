"""`CiderScorer`, which collects items one at a time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from capscore.compat._arrays import Scores, with_mean
from capscore.compat._cider import Weighing, scores
from capscore.compat._cooking import Collecting, Counts, count_ngrams
from capscore.compat._errors import CaptionsError, misread
from capscore.errors import warn

_FIXED = "To score against a fixed table, use capscore.metrics.Cider(df=...)."


def precook(s: str, n: int = 4, out: bool = False) -> Counts:
    """A caption's n-gram counts."""
    return count_ngrams(s, n)


def cook_refs(refs: Sequence[str], n: int = 4) -> list[Counts]:
    return [count_ngrams(reference, n) for reference in refs]


def cook_test(test: str, n: int = 4) -> Counts:
    return count_ngrams(test, n)


class CiderScorer(Collecting, Weighing):
    """CIDEr-D of the items added with `+= (candidate, references)`."""

    _own_ref_len: Any = None

    def __init__(self, test: Any = None, refs: Any = None, n: int = 4, sigma: float = 6.0) -> None:
        super().__init__(test, refs, n)
        self.sigma = sigma

    def _cook(self, column: str, position: int, text: Any, orders: int) -> Any:
        return cook_refs(text, orders) if column == "crefs" else cook_test(text, orders)

    def copy(self) -> "CiderScorer":
        """A scorer of the same items, whose frequencies are yet to be counted."""
        return type(self)(n=self.n, sigma=self.sigma).__iadd__(self)

    def compute_doc_freq(self) -> None:
        """Add the items' references to `document_frequency`, in place of those added before."""
        references = self._texts("crefs")
        if self._mapping is not None or self._loaded is not None:
            mapping = self.document_frequency
            for sign, items in (-1, self._counted), (1, references):
                for ngram, count in self._count(items).to_dict().items() if items else ():
                    mapping[ngram] = max(0.0, mapping.get(ngram, 0.0) + sign * count)
        self._counted = references

    def _set_ref_len(self) -> None:
        assigned = None if self.ref_len is self._own_ref_len else self.ref_len
        self.ref_len = self._own_ref_len = np.log(float(self.size()))
        if assigned is not None and not math.isclose(assigned, self.ref_len, abs_tol=1e-6):
            warn(
                f"ref_len was set to {assigned:.4g}, but CiderScorer, like the original, replaces "
                f"it with the logarithm of its own {self.size():,} items. {_FIXED}"
            )

    def _scores(self) -> list[float]:
        candidates, references = self._items()
        if candidates:
            self._set_ref_len()
        own = not candidates or (self._mapping is None and self._counted == references)
        metric = self._metric(not own, candidates, *references)
        return scores(metric, candidates, references, range(len(candidates)))

    def compute_cider(self) -> list[np.float64]:
        """Each item's score with `document_frequency` as it stands."""
        return list(np.array(self._scores()))

    def _check_option(self, option: object) -> None:
        """The original ignores it, and callers pass BLEU's. One fork takes a table's name there."""
        if option not in (
            None,
            "closest",
            "shortest",
            "average",
            getattr(self, "df_mode", "corpus"),
        ):
            raise misread(self, option, "an option that has no effect")

    def compute_score(self, option: object = None, verbose: int = 0) -> Scores:
        """The mean and each item's score, after `compute_doc_freq`."""
        self._check_option(option)
        self.compute_doc_freq()
        if self._mapping and (highest := max(self._mapping.values())) > self.size():
            raise CaptionsError(
                f"document_frequency has an n-gram in {highest:,.0f} items, but there are only "
                f"{self.size():,}. {_FIXED}"
            )
        return with_mean(self._scores())
