"""SPICE."""

from capscore.compat.pycocoevalcap.spice.spice import Spice

__all__ = ["Spice"]
