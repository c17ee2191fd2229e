"""The BLEU and METEOR of `nltk.translate`.

nltk's own paths work under `translate`. `SmoothingFunction` has methods 0 to 7, and a function of
your own will do too. `bleu_score` also has `modified_precision`, `closest_ref_length` and
`brevity_penalty`. METEOR's `preprocess`, `stemmer` and `wordnet` take what nltk's take.

It differs from nltk in these ways:

- A whole sentence in place of tokens, or a reference outside a list, gets nltk's BLEU and a
  warning. In METEOR a bare string is an error, as in nltk.
- nltk compares a PyTorch tensor's elements by identity, and capscore by value.
- nltk's METEOR exhausts an iterator of tokens on the first reference. Here it meets them all.
- Orders go up to 32.
"""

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
