"""`nltk.translate`, for imports that spell out nltk's whole path."""

import sys
from importlib import import_module

__all__ = ["bleu", "bleu_score", "meteor", "meteor_score"]

bleu_score = import_module("capscore.compat.nltk.bleu_score")
meteor_score = import_module("capscore.compat.nltk.meteor_score")
bleu = bleu_score.sentence_bleu
meteor = meteor_score.meteor_score

# As `os` does for `os.path`, so that `from ...translate.bleu_score import corpus_bleu` works.
sys.modules[f"{__name__}.bleu_score"] = bleu_score
sys.modules[f"{__name__}.meteor_score"] = meteor_score
