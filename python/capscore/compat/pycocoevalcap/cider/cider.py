"""`Cider`."""

import os
from numbers import Real
from typing import Any

from capscore.compat._arrays import Scores, with_mean
from capscore.compat._cider import Source, load, pooled, scores
from capscore.compat._errors import misread
from capscore.compat._scoring import Captions, Scorer, check_verbose, pair
from capscore.compat.pycocoevalcap.cider.cider_scorer import CiderScorer
from capscore.metrics import cider

__all__ = ["Cider", "CiderScorer"]


class Cider(Scorer):
    """CIDEr-D. `df`, which Oscar's copy takes first, is `"corpus"` or a table's name or path.

    As in the original, `test` and `refs` are otherwise not used, and are given both or neither.
    """

    _fixed: cider.Cider | None = None

    def __init__(
        self,
        test: Any = None,
        refs: object = None,
        n: int = 4,
        sigma: float = 6.0,
        verbose: int = True,
        df: Source = "corpus",
    ) -> None:
        check_verbose(self, verbose)
        self._n, self._sigma = n, sigma
        if refs is None and isinstance(test, str | os.PathLike):
            df = test
        elif isinstance(refs, Real | None) and (test not in (None, n) or refs not in (None, sigma)):
            # One fork takes the references to count frequencies on first, and others n and sigma.
            raise misread(self, test, "a table's name")
        if df != "corpus":
            self._fixed = cider.Cider(n, sigma=sigma, df=load(df, n))

    def compute_score(self, gts: Captions, res: Captions, verbose: int = 1) -> Scores:
        """The mean, and each item's score in the order of `gts`."""
        check_verbose(self, verbose)
        ids, candidates, references = pair(gts, res)
        metric = self._fixed or pooled(self._n, self._sigma, True)
        return with_mean(scores(metric, candidates, references, ids))

    def method(self) -> str:
        return "CIDEr"
