"""`Spice`."""

import math
from typing import Any

from capscore.compat._arrays import with_mean
from capscore.compat._errors import CaptionsError
from capscore.compat._scoring import Captions, Scorer, check_verbose, checked_ids
from capscore.compat._spice import score_items
from capscore.compat.pycocoevalcap.spice.get_stanford_models import get_stanford_models

__all__ = ["Spice", "get_stanford_models"]


class Spice(Scorer):
    def compute_score(self, gts: Captions, res: Captions, verbose: int = 1) -> tuple[float, Any]:
        """The mean F-score, and each item's counts by category in **sorted** order of id.

        Several candidates for one item make one scene graph, as in ruotianluo/coco-caption.
        """
        check_verbose(self, verbose)
        try:
            ids = sorted(checked_ids(gts, res))
        except TypeError:
            raise CaptionsError("SPICE sorts the ids, so they must be of one type") from None
        items = score_items([res[key] for key in ids], [gts[key] for key in ids], ids)
        return with_mean([item["All"]["f"] for item in items])[0], items

    def float_convert(self, obj: Any) -> float:
        try:
            return float(obj)
        except (TypeError, ValueError):
            return math.nan

    def method(self) -> str:
        return "SPICE"
