"""`COCOEvalCapSpice` and `SpiceEval`, from ruotianluo/coco-caption."""

from typing import Any

from capscore.compat._errors import Partial
from capscore.compat._evaluating import NamedScorer
from capscore.compat.pycocoevalcap.eval import COCOEvalCap, PTBTokenizer, Spice

__all__ = ["COCOEvalCapSpice", "PTBTokenizer", "Spice", "SpiceEval"]


class COCOEvalCapSpice(COCOEvalCap):
    """SPICE alone. An image's candidates make one scene graph, which gives AllSPICE."""

    Spice = Spice()

    def _scorers(self) -> list[NamedScorer]:
        return [(self.Spice, "SPICE")]


class SpiceEval(Partial):
    spice = Spice = Spice()
    tokenizer = PTBTokenizer()

    def __init__(self) -> None:
        self.eval: dict[str, Any] = {}
        self.imgToEval: dict[Any, Any] = {}

    def evaluate(self, gts: Any, res: Any) -> tuple[Any, dict[Any, Any]]:
        """The mean and `imgToEval`, for two dicts from an id to `[{"caption": text}]`."""
        gts, res = map(self.tokenizer.tokenize, (gts, res))
        self.eval["spice"], items = self.Spice.compute_score(gts, res)
        for key, item in zip(sorted(gts), items, strict=True):
            self.imgToEval[key] = {"image_id": key, "spice": item}
        return self.eval["spice"], self.imgToEval
