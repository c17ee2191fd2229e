"""ROUGE-L."""

from capscore.compat.pycocoevalcap.rouge.rouge import Rouge

__all__ = ["Rouge"]
