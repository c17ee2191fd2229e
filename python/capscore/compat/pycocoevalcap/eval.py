"""`COCOEvalCap`."""

from collections.abc import Iterable, Sequence
from typing import Any

from capscore.compat._errors import NotProvidedError, Partial, missing_names
from capscore.compat._evaluating import BLEU_KEYS, NamedScorer, results
from capscore.compat.pycocoevalcap.bleu.bleu import Bleu
from capscore.compat.pycocoevalcap.cider.cider import Cider
from capscore.compat.pycocoevalcap.meteor.meteor import Meteor
from capscore.compat.pycocoevalcap.rouge.rouge import Rouge
from capscore.compat.pycocoevalcap.spice.spice import Spice
from capscore.compat.pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
from capscore.compat.pycocoevalcap.wmd.wmd import WMD

__all__ = ["WMD", "Bleu", "COCOEvalCap", "Cider", "Meteor", "PTBTokenizer", "Rouge", "Spice"]
__getattr__ = missing_names(__name__)


class COCOEvalCap(Partial):
    """Every metric on a `pycocotools.COCO` and the results that its `loadRes` gave.

    With the audio `COCO` of caption-evaluation-tools, the ids are `params["audio_id"]`, the results
    are also in `audioToEval` and `evalAudios`, and SPIDEr is added. `df` is Oscar's argument.
    """

    def __init__(self, coco: Any, cocoRes: Any, df: str = "corpus") -> None:
        if df != "corpus":
            raise NotProvidedError(f"COCOEvalCap with df={df!r} (pyciderevalcap's CiderD takes it)")
        self.evalImgs: list[dict[str, Any]] = []
        self.eval: dict[str, Any] = {}
        self.imgToEval: dict[Any, dict[str, Any]] = {}
        self.coco = coco
        self.cocoRes = cocoRes
        self.params = {self._id_key: coco.getAudioIds() if self._is_audio else coco.getImgIds()}

    @property
    def _is_audio(self) -> bool:
        coco = getattr(self, "coco", None)
        return hasattr(coco, "getAudioIds") and not hasattr(coco, "getImgIds")

    @property
    def _id_key(self) -> str:
        return "audio_id" if self._is_audio else "image_id"

    def _tokenized(self, coco: Any) -> dict[Any, list[str]]:
        annotations = coco.audioToAnns if self._is_audio else coco.imgToAnns
        return PTBTokenizer().tokenize({key: annotations[key] for key in self.params[self._id_key]})

    def _scorers(self) -> list[NamedScorer]:
        return [
            (Bleu(4), BLEU_KEYS),
            (Meteor(), "METEOR"),
            (Rouge(), "ROUGE_L"),
            (Cider(), "CIDEr"),
            (Spice(), "SPICE"),
        ]

    def evaluate(self, verbose: bool = True) -> None:
        """Fill `eval`, `imgToEval` and `evalImgs`."""
        if verbose:
            print("tokenization...")
        gts, res = self._tokenized(self.coco), self._tokenized(self.cocoRes)
        for key, score, scores, ids in results(self._scorers, gts, res, verbose):
            self.setEval(score, key)
            self.setImgToEvalImgs(scores, ids, key)
        if self._is_audio and {"CIDEr", "SPICE"} <= self.eval.keys():
            self._add_spider(gts.keys(), verbose)
        self.setEvalImgs()

    def _add_spider(self, ids: Iterable[Any], verbose: bool) -> None:
        self.setEval((self.eval["CIDEr"] + self.eval["SPICE"]) / 2, "SPIDEr")
        for item in map(self.imgToEval.__getitem__, ids):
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

    @property
    def audioToEval(self) -> dict[Any, dict[str, Any]]:
        return self.imgToEval

    @property
    def evalAudios(self) -> list[dict[str, Any]]:
        return self.evalImgs
