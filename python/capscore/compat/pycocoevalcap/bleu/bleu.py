"""`Bleu`."""

from typing import Any

from capscore.compat._scoring import Captions, Scorer, check_verbose, pair
from capscore.compat.pycocoevalcap.bleu.bleu_scorer import BleuScorer, BleuScores, _score

__all__ = ["Bleu", "BleuScorer"]


class Bleu(Scorer):
    def __init__(self, n: int = 4, verbose: int = True) -> None:
        super().__init__(verbose)
        self._n = n
        self._hypo_for_image: dict[Any, Any] = {}
        self.ref_for_image: dict[Any, Any] = {}

    def compute_score(
        self, gts: Captions, res: Captions, score_option: Any = "closest", verbose: int = 1
    ) -> BleuScores:
        """BLEU-1 to BLEU-n of the corpus, and of each item in the order of `gts`.

        The third argument is R2Gen's choice of reference length or, if a number, 1.2's `verbose`.
        """
        if not isinstance(score_option, str | None):
            verbose, score_option = score_option, "closest"
        check_verbose(self, verbose)
        return _score(pair(gts, res), self._n, score_option, self._verbose and verbose)[0]

    def method(self) -> str:
        return "Bleu"
