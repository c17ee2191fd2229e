"""`Bleu`."""

from typing import Any

from capscore.compat._errors import Partial, missing_names
from capscore.compat._scoring import Captions, pair
from capscore.compat.pycocoevalcap.bleu.bleu_scorer import BleuScorer, BleuScores, _score

__all__ = ["Bleu", "BleuScorer"]
__getattr__ = missing_names(__name__)


class Bleu(Partial):
    def __init__(self, n: int = 4) -> None:
        self._n = n
        self._hypo_for_image: dict[Any, Any] = {}
        self.ref_for_image: dict[Any, Any] = {}

    def compute_score(
        self,
        gts: Captions,
        res: Captions,
        score_option: str | int | None = "closest",
        verbose: int = 1,
    ) -> BleuScores:
        """BLEU-1 to BLEU-n of the corpus, and of each item in the order of `gts`.

        The third argument is R2Gen's choice of reference length or, if a number, 1.2's `verbose`.
        """
        if isinstance(score_option, int):
            verbose = score_option
            score_option = "closest"
        ids, candidates, references = pair(gts, res)
        return _score(candidates, references, ids, self._n, score_option, verbose)[0]

    def method(self) -> str:
        return "Bleu"
