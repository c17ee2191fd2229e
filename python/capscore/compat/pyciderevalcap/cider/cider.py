"""`Cider`."""

from capscore.compat._cider import Source
from capscore.compat.pyciderevalcap._shared import TableCider
from capscore.compat.pyciderevalcap.cider.cider_scorer import CiderScorer

__all__ = ["Cider", "CiderScorer"]


class Cider(TableCider):
    """Plain CIDEr: no clipping and no length penalty, but still times ten."""

    def __init__(self, n: int = 4, df: Source = "corpus") -> None:
        super().__init__(CiderScorer(df, n=n))

    def method(self) -> str:
        return "CIDEr"
