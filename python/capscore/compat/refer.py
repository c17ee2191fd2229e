"""`RefEvaluation`, from the refer toolkit for referring expressions."""

from collections.abc import Mapping, Sequence
from typing import Any

from capscore.compat._errors import CaptionsError, Partial
from capscore.compat._evaluating import BLEU_KEYS, NamedScorer, results
from capscore.compat.pycocoevalcap.eval import Bleu, Cider, Meteor, PTBTokenizer, Rouge

__all__ = ["RefEvaluation"]


def _scorers() -> list[NamedScorer]:
    return [(Bleu(4), BLEU_KEYS), (Meteor(), "METEOR"), (Rouge(), "ROUGE_L"), (Cider(), "CIDEr")]


class RefEvaluation(Partial):
    """`Res`, a list of `{"ref_id", "sent"}`, against the sentences in `refer.Refs`."""

    def __init__(self, refer: Any, Res: Sequence[Mapping[str, Any]]) -> None:
        self.evalRefs: list[dict[str, Any]] = []
        self.eval: dict[str, Any] = {}
        self.refToEval: dict[Any, dict[str, Any]] = {}
        self.refer = refer
        self.Res = Res

    def _references(self, ref_id: Any) -> list[str]:
        if ref_id not in self.refer.Refs:
            raise CaptionsError(f"ref_id {ref_id!r} is not in refer.Refs")
        sentences = self.refer.Refs[ref_id]["sentences"]
        return [one["sent"].encode("ascii", "ignore").decode() for one in sentences]

    def evaluate(self) -> None:
        """Fill `eval`, `refToEval` and `evalRefs`. Of two results for one id, the last counts."""
        candidates = {result["ref_id"]: [result["sent"]] for result in self.Res}
        print("tokenization...")
        gts = self.refToGts = PTBTokenizer().tokenize({k: self._references(k) for k in candidates})
        res = self.refToRes = PTBTokenizer().tokenize(candidates)
        for key, score, scores, ids in results(_scorers, gts, res, verbose=True):
            self.setEval(score, key)
            self.setRefToEvalRefs(scores, ids, key)
        self.setEvalRefs()

    def setEval(self, score: Any, method: str) -> None:
        self.eval[method] = score

    def setRefToEvalRefs(self, scores: Sequence[Any], refIds: Any, method: str) -> None:
        for key, score in zip(refIds, scores, strict=False):
            self.refToEval.setdefault(key, {"ref_id": key})[method] = score

    def setEvalRefs(self) -> None:
        self.evalRefs = list(self.refToEval.values())
