"""`CiderD`."""

from capscore.compat._cider import Source
from capscore.compat.pyciderevalcap._shared import TableCider
from capscore.compat.pyciderevalcap.ciderD.ciderD_scorer import CiderScorer

__all__ = ["CiderD", "CiderScorer"]


class CiderD(TableCider):
    """CIDEr-D. As in the original, `sigma` is not used: the length penalty's width is 6."""

    def __init__(self, n: int = 4, sigma: float = 6.0, df: Source = "corpus") -> None:
        super().__init__(CiderScorer(df, n=n))
        self._sigma = sigma

    def method(self) -> str:
        return "CIDEr-D"
