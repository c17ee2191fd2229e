"""The PTB tokenizer."""

from capscore.compat.pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

__all__ = ["PTBTokenizer"]
