"""The BLEU and METEOR of `nltk.translate`."""

from capscore.compat.nltk import translate
from capscore.compat.nltk.bleu_score import SmoothingFunction, corpus_bleu, sentence_bleu
from capscore.compat.nltk.meteor_score import meteor_score, single_meteor_score
from capscore.compat.nltk.translate import bleu, meteor

__all__ = [
    "SmoothingFunction",
    "bleu",
    "corpus_bleu",
    "meteor",
    "meteor_score",
    "sentence_bleu",
    "single_meteor_score",
    "translate",
]

# In nltk this name is the function's module, and callers such as Hugging Face evaluate use that.
vars(meteor_score).update(meteor_score=meteor_score, single_meteor_score=single_meteor_score)
