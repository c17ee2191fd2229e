"""nlg-eval's `NLGEval`, without its embedding metrics."""

from collections.abc import Iterable, Sequence
from typing import Any

from capscore.compat._errors import CaptionsError, NotProvidedError, Partial
from capscore.compat._evaluating import BLEU_KEYS, NamedScorer, results
from capscore.compat.pycocoevalcap.eval import Bleu, Cider, Meteor, Rouge, Spice

__all__ = ["NLGEval"]

_OVERLAP = {"METEOR": Meteor, "ROUGE_L": Rouge, "CIDEr": Cider, "SPICE": Spice}
_SKIP_THOUGHTS = {"SkipThoughtCS"}
_GLOVE = {
    "EmbeddingAverageCosineSimilarity",
    "VectorExtremaCosineSimilarity",
    "GreedyMatchingScore",
}
# The original also accepts this spelling.
_RESPELLED = {"EmbeddingAverageCosineSimilairty": "EmbeddingAverageCosineSimilarity"}


def _stripped(captions: Iterable[Any]) -> list[Any]:
    return [one.strip() if isinstance(one, str) else one for one in captions]


class NLGEval(Partial):
    """Scores text as it is given. Omitting `Bleu_k` omits the higher orders too."""

    def __init__(
        self,
        no_overlap: bool = False,
        no_skipthoughts: bool = False,
        no_glove: bool = False,
        metrics_to_omit: Iterable[str] | None = None,
    ) -> None:
        omitted = {_RESPELLED.get(name, name) for name in metrics_to_omit or ()}
        if unknown := omitted - {*BLEU_KEYS, *_OVERLAP, *_SKIP_THOUGHTS, *_GLOVE}:
            raise CaptionsError(f"metrics_to_omit has unknown names: {sorted(unknown)}")
        wanted = (set() if no_skipthoughts else _SKIP_THOUGHTS) | (set() if no_glove else _GLOVE)
        if wanted - omitted:
            raise NotProvidedError(
                "nlg-eval's embedding metrics (pass no_skipthoughts=True, no_glove=True)"
            )
        self.metrics_to_omit = omitted | ({*BLEU_KEYS, *_OVERLAP} if no_overlap else set())

    def _scorers(self) -> list[NamedScorer]:
        omitted = self.metrics_to_omit
        orders = next((at for at, key in enumerate(BLEU_KEYS) if key in omitted), len(BLEU_KEYS))
        bleu: list[NamedScorer] = [(Bleu(orders), BLEU_KEYS[:orders])] if orders else []
        return [*bleu, *((make(), key) for key, make in _OVERLAP.items() if key not in omitted)]

    def compute_metrics(
        self, ref_list: Sequence[Sequence[str]], hyp_list: Sequence[str]
    ) -> dict[str, Any]:
        """`ref_list` holds streams: each has one reference for every candidate."""
        if any(isinstance(stream, str) or len(stream) != len(hyp_list) for stream in ref_list):
            raise CaptionsError(
                f"ref_list must hold lists of {len(hyp_list):,} references, one for each candidate"
            )
        gts = dict(enumerate(map(_stripped, zip(*ref_list, strict=True))))
        res = {at: [candidate] for at, candidate in enumerate(_stripped(hyp_list))}
        return {key: score for key, score, _, _ in results(self._scorers, gts, res, verbose=False)}

    def compute_individual_metrics(self, ref: Sequence[str], hyp: str) -> dict[str, Any]:
        """One candidate against its references."""
        if isinstance(ref, str):
            raise CaptionsError(f"the references must be a list. Write [{ref!r:.60}].")
        return self.compute_metrics([[reference] for reference in ref], [hyp])
