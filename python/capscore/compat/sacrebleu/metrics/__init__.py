"""`sacrebleu.metrics`: BLEU, and a plain refusal of the others."""

from capscore.compat.sacrebleu.metrics.bleu import BLEU, BLEUScore, BLEUSignature, out_of_scope

__all__ = ["BLEU", "CHRF", "TER", "BLEUScore", "BLEUSignature", "out_of_scope"]

CHRF = TER = out_of_scope
