"""The `evaluation` package of meshed-memory-transformer, which prints nothing."""

from collections.abc import Sequence
from typing import Any

from capscore import metrics
from capscore.compat._arrays import Scores, with_mean
from capscore.compat._errors import Partial, missing_names
from capscore.compat._scoring import VERBATIM, Captions, pair
from capscore.compat.pycocoevalcap import bleu, meteor, rouge, tokenizer
from capscore.compat.pycocoevalcap.bleu.bleu_scorer import BleuScores
from capscore.compat.pycocoevalcap.cider.cider_scorer import _scores
from capscore.frequencies import DocumentFrequencies

__all__ = ["Bleu", "Cider", "Meteor", "PTBTokenizer", "Rouge", "compute_scores"]
__getattr__ = missing_names(__name__)


class Bleu(bleu.Bleu):
    def compute_score(self, gts: Captions, res: Captions) -> BleuScores:  # type: ignore[override]
        return super().compute_score(gts, res, verbose=0)

    def __str__(self) -> str:
        return "BLEU"


class Meteor(meteor.Meteor):
    def __str__(self) -> str:
        return "METEOR"


class Rouge(rouge.Rouge):
    def __str__(self) -> str:
        return "ROUGE"


class Cider(Partial):
    """CIDEr-D. Given `gts`, its document frequencies are counted on those, once."""

    def __init__(self, gts: Captions | None = None, n: int = 4, sigma: float = 6.0) -> None:
        table = None
        if gts is not None:
            table = DocumentFrequencies.from_references(gts, n=n, tokenizer=VERBATIM)
        self._metric = metrics.Cider(n, sigma=sigma, df=table)

    def compute_score(self, gts: Captions, res: Captions) -> Scores:
        ids, candidates, references = pair(gts, res)
        return with_mean(_scores(self._metric, candidates, references, ids))

    def __str__(self) -> str:
        return "CIDEr"


class PTBTokenizer(Partial):
    @classmethod
    def tokenize(cls, corpus: Captions | Sequence[str | Sequence[str]]) -> dict[Any, list[str]]:
        """A dict of lists of captions, tokenized. A list's captions or groups are numbered."""
        if isinstance(corpus, list | tuple):
            corpus = {at: [one] if isinstance(one, str) else one for at, one in enumerate(corpus)}
        return tokenizer.PTBTokenizer().tokenize(corpus)  # type: ignore[arg-type]


def compute_scores(gts: Captions, gen: Captions) -> tuple[dict[str, Any], dict[str, Any]]:
    """The corpus scores and the items' scores, each by `str` of the scorer."""
    scorers: list[Any] = [Bleu(), Meteor(), Rouge(), Cider()]
    answers = {str(scorer): scorer.compute_score(gts, gen) for scorer in scorers}
    return {key: one[0] for key, one in answers.items()}, {
        key: one[1] for key, one in answers.items()
    }
