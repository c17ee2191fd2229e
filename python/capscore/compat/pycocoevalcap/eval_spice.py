"""`COCOEvalCapSpice`, from ruotianluo/coco-caption."""

from capscore.compat._errors import missing_names
from capscore.compat._evaluating import NamedScorer
from capscore.compat.pycocoevalcap.eval import COCOEvalCap, PTBTokenizer, Spice

__all__ = ["COCOEvalCapSpice", "PTBTokenizer", "Spice"]
__getattr__ = missing_names(__name__)


class COCOEvalCapSpice(COCOEvalCap):
    """SPICE alone. An image's candidates make one scene graph, which gives AllSPICE."""

    def _scorers(self) -> list[NamedScorer]:
        return [(Spice(), "SPICE")]
