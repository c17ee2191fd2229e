"""CIDEr-D."""

from capscore.compat.pycocoevalcap.cider.cider import Cider

__all__ = ["Cider"]
