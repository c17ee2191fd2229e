"""`Rouge`."""

from collections.abc import Sequence
from functools import lru_cache

from capscore.compat._arrays import Scores, with_mean
from capscore.compat._scoring import (
    Captions,
    Scorer,
    check_verbose,
    only_captions,
    pair,
    statistics,
)
from capscore.metrics.rouge import RougeL

_metric = lru_cache(maxsize=16)(lambda beta: RougeL(beta=beta))


def my_lcs(string: Sequence[str], sub: Sequence[str]) -> int:
    """The length of the longest common subsequence of two lists of tokens."""
    if len(string) == 0 or len(sub) == 0:
        return 0
    names: dict[str, str] = {}
    left, right = (
        " ".join([names.setdefault(token, str(len(names))) for token in tokens])
        for tokens in (string, sub)
    )
    (precision,) = statistics(_metric(1.0), [left], [[right]]).column(1)
    return round(precision * len(string))


class Rouge(Scorer):
    def __init__(self, verbose: int = True) -> None:
        super().__init__(verbose)
        self.beta = 1.2

    def calc_score(self, candidate: Sequence[str], refs: Sequence[str]) -> float:
        """ROUGE-L of one item. `candidate` is a list of one caption."""
        return statistics(_metric(self.beta), only_captions([candidate], [0]), [refs]).column(0)[0]

    def compute_score(self, gts: Captions, res: Captions, verbose: int = 1) -> Scores:
        """The mean, and each item's score in the order of `gts`."""
        check_verbose(self, verbose)
        ids, candidates, references = pair(gts, res)
        if getattr(self.calc_score, "__func__", None) is not _CALC_SCORE:
            return with_mean([self.calc_score(res[key], gts[key]) for key in ids])
        return with_mean(statistics(_metric(self.beta), candidates, references, ids).column(0))

    def method(self) -> str:
        return "Rouge"


# A caller that overrides or patches this method expects `compute_score` to use theirs.
_CALC_SCORE = Rouge.calc_score
