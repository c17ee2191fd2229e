"""nlg-eval, without its embedding metrics."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from capscore.compat._errors import CaptionsError, NotProvidedError, Partial
from capscore.compat._evaluating import BLEU_KEYS, results
from capscore.compat.pycocoevalcap import eval as coco
from capscore.compat.pycocoevalcap.bleu.bleu_scorer import BleuScorer
from capscore.compat.pycocoevalcap.eval import Cider, Rouge, Spice
from capscore.errors import warn

__all__ = [
    "Bleu",
    "BleuScorer",
    "Meteor",
    "NLGEval",
    "compute_individual_metrics",
    "compute_metrics",
]


class Bleu(coco.Bleu):
    _verbose = False


class Meteor(coco.Meteor):
    def compute_score(self, gts: Any, res: Any, verbose: int = 1) -> tuple[float, Any]:
        return super().compute_score(_spaced(gts), _spaced(res), verbose)


def _spaced(captions: Any) -> Any:
    if isinstance(captions, dict):
        return {key: _spaced(group) for key, group in captions.items()}
    if isinstance(captions, list | tuple):
        return [" ".join(one.split()) if isinstance(one, str) else one for one in captions]
    return captions


_OVERLAP = {"METEOR": Meteor, "ROUGE_L": Rouge, "CIDEr": Cider, "SPICE": Spice}
_SKIP_THOUGHTS = {"SkipThoughtCS"}
_GLOVE = {
    "EmbeddingAverageCosineSimilarity",
    "VectorExtremaCosineSimilarity",
    "GreedyMatchingScore",
}
_EMBEDDINGS = "nlg-eval's embedding metrics (pass no_skipthoughts=True, no_glove=True)"


def _stripped(captions: Iterable[Any]) -> list[Any]:
    return [one.strip() if isinstance(one, str) else one for one in captions]


class NLGEval(Partial):
    """Scores text as it is given. Omitting `Bleu_k` omits the higher orders too."""

    valid_metrics = {*BLEU_KEYS, *_OVERLAP, *_SKIP_THOUGHTS, *_GLOVE}  # noqa: RUF012
    no_skipthoughts = no_glove = True

    def __init__(
        self,
        no_overlap: bool = False,
        no_skipthoughts: bool = False,
        no_glove: bool = False,
        metrics_to_omit: Iterable[str] | None = None,
    ) -> None:
        # The original also accepts this spelling.
        omitted = {name.replace("Similairty", "Similarity") for name in metrics_to_omit or ()}
        if unknown := omitted - self.valid_metrics:
            raise CaptionsError(f"metrics_to_omit has unknown names: {sorted(unknown)}")
        if not (no_skipthoughts or omitted >= _SKIP_THOUGHTS) or not (
            no_glove or omitted >= _GLOVE
        ):
            raise NotProvidedError(_EMBEDDINGS)
        omitted |= {*BLEU_KEYS, *_OVERLAP} if no_overlap else set()
        self.no_overlap, self.metrics_to_omit = no_overlap, omitted
        orders = next((at for at, key in enumerate(BLEU_KEYS) if key in omitted), len(BLEU_KEYS))
        self.scorers: list[Any] = [(Bleu(orders), list(BLEU_KEYS[:orders]))] if orders else []
        self.scorers += [(make(), key) for key, make in _OVERLAP.items() if key not in omitted]

    def compute_metrics(self, ref_list: Iterable[Any], hyp_list: Iterable[str]) -> dict[str, Any]:
        """`ref_list` holds streams: each has one reference for every candidate."""
        res = {at: [candidate] for at, candidate in enumerate(_stripped(hyp_list))}
        streams = [one if isinstance(one, str) else _stripped(one) for one in ref_list]
        if any(isinstance(stream, str) or len(stream) != len(res) for stream in streams):
            raise CaptionsError(
                f"ref_list must hold lists of {len(res):,} references, one for each candidate"
            )
        gts = dict(enumerate(map(list, zip(*streams, strict=True))))
        return {key: score for key, score, *_ in results(self.scorers.copy, gts, res, False)}

    def compute_individual_metrics(self, ref: Iterable[str], hyp: str) -> dict[str, Any]:
        """One candidate against its references."""
        if isinstance(ref, str):
            raise CaptionsError(f"the references must be a list. Write [{ref!r:.60}].")
        return self.compute_metrics([[reference] for reference in ref], [hyp])


def _evaluator(
    no_overlap: bool = False, no_skipthoughts: bool = False, no_glove: bool = False
) -> NLGEval:
    if not (no_skipthoughts and no_glove):
        warn(f"capscore leaves out {_EMBEDDINGS}.")
    return NLGEval(no_overlap, True, True)


def compute_metrics(hypothesis: str, references: Sequence[str], *flags: bool, **named: bool) -> Any:
    """Score and print files with a caption on each line. The flags are `NLGEval`'s first three."""
    texts = [Path(path).read_text("utf-8-sig") for path in (hypothesis, *references)]
    candidates, *streams = (text.removesuffix("\n").split("\n") for text in texts)
    scores = _evaluator(*flags, **named).compute_metrics(streams, candidates)
    print(*(f"{key}: {score:0.6f}" for key, score in scores.items()), sep="\n")
    return scores


def compute_individual_metrics(ref: Iterable[str], hyp: str, *flags: bool, **named: bool) -> Any:
    """One candidate against a list of references, or against one string of them."""
    references = ref.split("||<|>||") if isinstance(ref, str) else ref
    return _evaluator(*flags, **named).compute_individual_metrics(references, hyp)
