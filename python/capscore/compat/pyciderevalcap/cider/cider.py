"""`Cider`."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from capscore.compat._errors import CaptionsError, missing_names
from capscore.compat._scoring import statistics
from capscore.compat.pyciderevalcap._shared import Source, TableCider
from capscore.compat.pyciderevalcap.cider.cider_scorer import CiderScorer

__all__ = ["Cider", "CiderScorer"]
__getattr__ = missing_names(__name__)


class Cider(TableCider):
    """Plain CIDEr: no clipping and no length penalty, but still times ten."""

    def __init__(self, n: int = 4, df: Source = "corpus") -> None:
        super().__init__(CiderScorer(df, n=n))

    def my_self_cider(self, res: Sequence[Sequence[str]]) -> list[NDArray[np.float64]]:
        """For each group of captions, the square array of each one's score against each other.

        The frequencies and `ref_len` are those of `cider_scorer`.
        """
        if any(isinstance(group, str) for group in res):
            raise CaptionsError("my_self_cider takes a list of lists of captions")
        captions = [caption for group in res for caption in group]
        ends = list(accumulate(map(len, res)))
        spans = [range(end - len(group), end) for group, end in zip(res, ends, strict=True)]
        candidates = [captions[one] for span in spans for one in span for _ in span]
        items = [other for span in spans for _ in span for other in span]
        metric = self.cider_scorer._metric(captions)
        scores = statistics(metric, candidates, [[one] for one in captions], None, items).array(0)
        squares = np.split(scores, list(accumulate(len(group) ** 2 for group in res)))
        return [
            one.reshape(len(group), len(group)) for group, one in zip(res, squares, strict=False)
        ]

    def method(self) -> str:
        return "CIDEr"
