"""`Cider`."""

from capscore.compat._arrays import Scores, with_mean
from capscore.compat._errors import Partial, missing_names
from capscore.compat._scoring import Captions, pair
from capscore.compat.pycocoevalcap.cider.cider_scorer import CiderScorer, _pooled, _scores

__all__ = ["Cider", "CiderScorer"]
__getattr__ = missing_names(__name__)


class Cider(Partial):
    """CIDEr-D. As in the original, `test` and `refs` are not used."""

    def __init__(
        self, test: object = None, refs: object = None, n: int = 4, sigma: float = 6.0
    ) -> None:
        self._n = n
        self._sigma = sigma

    def compute_score(self, gts: Captions, res: Captions) -> Scores:
        """The mean, and each item's score in the order of `gts`."""
        ids, candidates, references = pair(gts, res)
        return with_mean(_scores(_pooled(self._n, self._sigma, True), candidates, references, ids))

    def method(self) -> str:
        return "CIDEr"
