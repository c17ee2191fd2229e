"""Metrics that run a pretrained model. PyTorch is imported only when one is first used."""

from capscore.metrics.neural.bertscore import BertScore
from capscore.metrics.neural.clipscore import ClipScore, RefClipScore
from capscore.metrics.neural.sbert import Sbert

__all__ = ["BertScore", "ClipScore", "RefClipScore", "Sbert"]
