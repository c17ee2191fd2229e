"""Dense video captioning: timed events, each with a sentence."""

from capscore.dense.scoring import score_dense

__all__ = ["score_dense"]
