"""BLEU."""

from capscore.compat.pycocoevalcap.bleu.bleu import Bleu

__all__ = ["Bleu"]
