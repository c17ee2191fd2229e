"""`Spice`."""

import math
from typing import Any

from capscore._native import Corpus, SceneGraphs
from capscore.compat._arrays import with_mean
from capscore.compat._errors import CaptionsError
from capscore.compat._scoring import VERBATIM, Captions, Scorer, checked_ids, named, threads_for
from capscore.compat.pycocoevalcap.spice.get_stanford_models import get_stanford_models
from capscore.errors import ItemError
from capscore.metrics import spice

__all__ = ["Spice", "get_stanford_models"]

# Both in the order of the Java tool's output. `numImages` is always 1.
_CATEGORIES = ("All", "Relation", "Cardinality", "Attribute", "Size", "Color", "Object")
_FIELDS = ("pr", "re", "f", "fn", "numImages", "fp", "tp")


def _graphs(captions: Captions, ids: list[Any], are_references: bool) -> SceneGraphs:
    threads = threads_for(len(ids))
    try:
        corpus = Corpus.of_references([captions[key] for key in ids], VERBATIM, threads)
    except ItemError as error:
        raise named(error, ids, "reference" if are_references else "candidate") from None
    return spice.merge(spice.Spice().tuples(corpus, threads, keep=are_references), threads)


class Spice(Scorer):
    def compute_score(self, gts: Captions, res: Captions, verbose: int = 1) -> tuple[float, Any]:
        """The mean F-score, and each item's counts by category in **sorted** order of id.

        Several candidates for one item make one scene graph, as in ruotianluo/coco-caption.
        """
        try:
            ids = sorted(checked_ids(gts, res))
        except TypeError:
            raise CaptionsError("SPICE sorts the ids, so they must be of one type") from None
        spice.Spice().check()
        candidates, references = _graphs(res, ids, False), _graphs(gts, ids, True)
        items = spice.categories(references.statistics(candidates, None, threads_for(len(ids))))
        laid_out = [
            {name: {field: item[name].get(field, 1.0) for field in _FIELDS} for name in _CATEGORIES}
            for item in items
        ]
        return with_mean([item["All"]["f"] for item in items])[0], laid_out

    def float_convert(self, obj: Any) -> float:
        try:
            return float(obj)
        except (TypeError, ValueError):
            return math.nan

    def method(self) -> str:
        return "SPICE"
