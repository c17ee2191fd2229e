"""Word mover's distance, which is not provided."""

from capscore.compat.pycocoevalcap.wmd.wmd import WMD

__all__ = ["WMD"]
