"""The BLEU and METEOR of `nltk.translate`."""

from capscore.compat.nltk.bleu_score import SmoothingFunction, corpus_bleu, sentence_bleu

__all__ = ["SmoothingFunction", "corpus_bleu", "sentence_bleu"]
