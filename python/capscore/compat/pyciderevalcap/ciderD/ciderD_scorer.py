"""`CiderScorer` for CIDEr-D."""

from capscore.compat.pyciderevalcap._shared import TableScorer
from capscore.compat.pycocoevalcap.cider.cider_scorer import cook_refs, cook_test, precook

__all__ = ["CiderScorer", "cook_refs", "cook_test", "precook"]


class CiderScorer(TableScorer):
    """CIDEr-D of the items added with `+= (candidate, references)`."""
