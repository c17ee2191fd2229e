"""`COCOEvalCap`."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from capscore.compat._errors import Partial, misread
from capscore.compat._evaluating import BLEU_KEYS, NamedScorer, results
from capscore.compat._scoring import check_verbose
from capscore.compat.pycocoevalcap.bleu.bleu import Bleu
from capscore.compat.pycocoevalcap.cider.cider import Cider
from capscore.compat.pycocoevalcap.meteor.meteor import Meteor
from capscore.compat.pycocoevalcap.rouge.rouge import Rouge
from capscore.compat.pycocoevalcap.spice.spice import Spice
from capscore.compat.pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
from capscore.compat.pycocoevalcap.wmd.wmd import WMD
from capscore.errors import warn

__all__ = ["WMD", "Bleu", "COCOEvalCap", "Cider", "Meteor", "PTBTokenizer", "Rouge", "Spice"]


class COCOEvalCap(Partial):
    """Every metric on a `pycocotools.COCO` and the results that its `loadRes` gave.

    With the audio `COCO` of caption-evaluation-tools, the ids are `params["audio_id"]`, the results
    are also in `audioToEval` and `evalAudios`, and SPIDEr is added. `df` is as in `Cider`.
    """

    _df, _verbose = "corpus", True

    def __init__(self, coco: Any, cocoRes: Any, df: str = "corpus", verbose: bool = True) -> None:
        check_verbose(self, verbose)
        if not isinstance(df, str | os.PathLike | None):
            raise misread(self, df, "a table's name")
        if (df, verbose) != ("corpus", True):
            self._df, self._verbose = df, verbose
        self.evalImgs: list[dict[str, Any]] = []
        self.eval: dict[str, Any] = {}
        self.imgToEval: dict[Any, dict[str, Any]] = {}
        self.coco = coco
        self.cocoRes = cocoRes
        self.params = {self._id_key: self._ids(coco)}

    @property
    def _is_audio(self) -> bool:
        coco = getattr(self, "coco", None)
        return hasattr(coco, "getAudioIds") and not hasattr(coco, "getImgIds")

    @property
    def _id_key(self) -> str:
        return "audio_id" if self._is_audio else "image_id"

    def _ids(self, coco: Any) -> Any:
        return getattr(coco, "getAudioIds" if self._is_audio else "getImgIds", list)()

    def tokenize(self) -> None:
        """Fill `gts` and `res`. Unless `params` was changed, a subset of results is scored."""
        ids, given = self.params[self._id_key], self._ids(self.cocoRes)
        if 0 < len(given) < len(ids) and list(ids) == list(self._ids(self.coco)):
            warn(
                f"only {len(given):,} of {len(ids):,} items have a result, and the others are left "
                f"out. If that is meant, set params[{self._id_key!r}] to the results' ids."
            )
            ids = given
        name = "audioToAnns" if self._is_audio else "imgToAnns"
        self.gts, self.res = (
            PTBTokenizer().tokenize({key: side[key] for key in ids})
            for side in (getattr(self.coco, name), getattr(self.cocoRes, name))
        )

    def _scorers(self) -> list[NamedScorer]:
        return [
            (Bleu(4), BLEU_KEYS),
            (Meteor(), "METEOR"),
            (Rouge(), "ROUGE_L"),
            (Cider() if self._df == "corpus" else Cider(self._df), "CIDEr"),
            (Spice(), "SPICE"),
        ]

    def evaluate(self, verbose: bool = True) -> None:
        """Fill `eval`, `imgToEval` and `evalImgs`."""
        check_verbose(self, verbose)
        verbose = verbose and self._verbose
        if verbose:
            print("tokenization...")
        self.tokenize()
        for key, score, scores, ids in results(self._scorers, self.gts, self.res, verbose):
            self.setEval(score, key)
            self.setImgToEvalImgs(scores, ids, key)
        if self._is_audio and {"CIDEr", "SPICE"} <= self.eval.keys():
            self._add_spider(verbose)
        self.setEvalImgs()

    def _add_spider(self, verbose: bool) -> None:
        self.setEval((self.eval["CIDEr"] + self.eval["SPICE"]) / 2, "SPIDEr")
        for item in map(self.imgToEval.__getitem__, self.gts):
            item["SPIDEr"] = (item["CIDEr"] + item["SPICE"]["All"]["f"]) / 2
        if verbose:
            print(f"SPIDEr: {self.eval['SPIDEr']:0.3f}")

    def setEval(self, score: Any, method: str) -> None:
        self.eval[method] = score

    def setImgToEvalImgs(self, scores: Sequence[Any], imgIds: Iterable[Any], method: str) -> None:
        id_key = self._id_key
        for key, score in zip(imgIds, scores, strict=False):
            self.imgToEval.setdefault(key, {id_key: key})[method] = score

    def setEvalImgs(self) -> None:
        self.evalImgs = list(self.imgToEval.values())

    setAudioToEvalAudios = setImgToEvalImgs
    setEvalAudios = setEvalImgs
    audioToEval = property(lambda self: self.imgToEval)
    evalAudios = property(lambda self: self.evalImgs)
