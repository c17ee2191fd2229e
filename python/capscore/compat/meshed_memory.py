"""The `evaluation` package of meshed-memory-transformer, which prints nothing."""

from typing import Any

from capscore.compat._arrays import Scores, with_mean
from capscore.compat._cider import Weighing, scores
from capscore.compat._errors import Partial
from capscore.compat._scoring import Captions, pair
from capscore.compat.pycocoevalcap import bleu, meteor, rouge
from capscore.compat.pycocoevalcap.tokenizer import ptbtokenizer

__all__ = ["Bleu", "Cider", "Meteor", "PTBTokenizer", "Rouge", "compute_scores"]


class Bleu(bleu.Bleu):
    _verbose = False

    def __str__(self) -> str:
        return "BLEU"


class Meteor(meteor.Meteor):
    def __str__(self) -> str:
        return "METEOR"


class Rouge(rouge.Rouge):
    def __str__(self) -> str:
        return "ROUGE"


class Cider(Weighing):
    """CIDEr-D of each item's first candidate. Given `gts`, the frequencies are counted on those."""

    def __init__(self, gts: Captions | None = None, n: int = 4, sigma: float = 6.0) -> None:
        self.n, self.sigma = n, sigma
        if gts is not None:
            self._fix(self._count(gts))

    @property
    def doc_frequency(self) -> Any:
        return self.document_frequency if self._loaded else self._mapping

    @doc_frequency.setter
    def doc_frequency(self, mapping: Any) -> None:
        self.document_frequency = mapping

    def compute_score(self, gts: Captions, res: Captions) -> Scores:
        if isinstance(res, dict):
            res = {key: one[:1] if isinstance(one, list) else one for key, one in res.items()}
        ids, candidates, references = pair(gts, res)
        metric = self._metric(bool(self._loaded or self._mapping), candidates, *references)
        return with_mean(scores(metric, candidates, references, ids))

    def __str__(self) -> str:
        return "CIDEr"


class PTBTokenizer(Partial):
    punctuations = ptbtokenizer.PUNCTUATIONS.copy()

    @classmethod
    def tokenize(cls, corpus: Any) -> dict[Any, list[str]]:
        """A dict of lists of captions, tokenized. A list's captions or groups are numbered."""
        if isinstance(corpus, list | tuple):
            corpus = {at: [one] if isinstance(one, str) else one for at, one in enumerate(corpus)}
        return ptbtokenizer._tokenize(corpus, cls.punctuations)


def compute_scores(gts: Captions, gen: Captions) -> tuple[dict[str, Any], dict[str, Any]]:
    """The corpus scores and the items' scores, each by `str` of the scorer."""
    corpus, items = dict[str, Any](), dict[str, Any]()
    for scorer in Bleu(), Meteor(), Rouge(), Cider():
        corpus[str(scorer)], items[str(scorer)] = scorer.compute_score(gts, gen)
    return corpus, items
