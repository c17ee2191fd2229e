"""sacreBLEU's BLEU: `from capscore.compat import sacrebleu`.

It has all the smoothing methods, and the tokenizers `13a`, `intl`, `zh`, `char` and `none`. It
lacks chrF, TER, `n_bootstrap`, and the MeCab and SentencePiece tokenizers.

It differs from sacreBLEU in these ways:

- Lists of unequal length are an error. So are references that are listed by hypothesis and not by
  reference set, unless there are as many of each, when the two shapes cannot be told apart.
- `BLEU.get_signature()` names capscore's version.
- Orders go up to 32.
"""

from collections.abc import Sequence

from capscore.compat.sacrebleu.metrics import BLEU, CHRF, TER, out_of_scope
from capscore.compat.sacrebleu.metrics.bleu import Streams
from capscore.compat.sacrebleu.results import BLEUScore

__all__ = [
    "BLEU",
    "CHRF",
    "TER",
    "BLEUScore",
    "corpus_bleu",
    "corpus_chrf",
    "corpus_ter",
    "raw_corpus_bleu",
    "sentence_bleu",
    "sentence_chrf",
    "sentence_ter",
]

# The release whose interface this is. Callers choose their calls by it.
__version__ = "2.6.0"

corpus_chrf = sentence_chrf = corpus_ter = sentence_ter = out_of_scope


def corpus_bleu(
    hypotheses: Sequence[str],
    references: Streams,
    smooth_method: str = "exp",
    smooth_value: float | None = None,
    force: bool = False,
    lowercase: bool = False,
    tokenize: str = "13a",
    use_effective_order: bool = False,
) -> BLEUScore:
    """`references[k][i]` is the k-th reference of hypothesis i, or None."""
    bleu = BLEU(lowercase, force, tokenize, smooth_method, smooth_value, 4, use_effective_order)
    return bleu.corpus_score(hypotheses, references)


def raw_corpus_bleu(
    hypotheses: Sequence[str], references: Streams, smooth_value: float | None = 0.1
) -> BLEUScore:
    """`corpus_bleu` for text that is already tokenized."""
    return corpus_bleu(hypotheses, references, "floor", smooth_value, True, False, "none", True)


def sentence_bleu(
    hypothesis: str,
    references: Sequence[str],
    smooth_method: str = "exp",
    smooth_value: float | None = None,
    lowercase: bool = False,
    tokenize: str = "13a",
    use_effective_order: bool = True,
) -> BLEUScore:
    """The score of one hypothesis against the list of its references."""
    bleu = BLEU(lowercase, False, tokenize, smooth_method, smooth_value, 4, use_effective_order)
    return bleu.sentence_score(hypothesis, references)
