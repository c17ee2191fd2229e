"""Scores in the numpy types that the originals return. BLEU and METEOR need no numpy."""

import math

import numpy as np
from numpy.typing import NDArray

Scores = tuple[np.float64, NDArray[np.float64]]


def with_mean(scores: list[float]) -> Scores:
    """The mean, and the scores as an array. `np.mean` would double the time of a small call."""
    return np.float64(math.fsum(scores) / len(scores) if scores else math.nan), np.array(scores)
