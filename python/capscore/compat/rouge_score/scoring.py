"""`rouge_score.scoring`: the score tuples, and confidence intervals of their means."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

from capscore.errors import InputError

__all__ = ["AggregateScore", "BaseScorer", "BootstrapAggregator", "Score", "fmeasure"]


class Score(NamedTuple):
    precision: float
    recall: float
    fmeasure: float


class AggregateScore(NamedTuple):
    low: Score
    mid: Score
    high: Score


class BaseScorer(ABC):
    @abstractmethod
    def score(self, target: str, prediction: str) -> dict[str, Score]:
        """The scores of `prediction` against the reference `target`, by type."""


def fmeasure(precision: float, recall: float) -> float:
    """Their harmonic mean."""
    return 2 * precision * recall / (precision + recall) if precision + recall > 0 else 0.0


class BootstrapAggregator:
    """Percentiles of resampled means.

    It draws from numpy's global generator just as the original does, so that after
    `numpy.random.seed` both give the same numbers.
    """

    def __init__(self, confidence_interval: float = 0.95, n_samples: int = 1000) -> None:
        if not 0 <= confidence_interval <= 1 or n_samples <= 0:
            raise InputError("confidence_interval must be from 0 to 1, and n_samples positive")
        self._percentiles = [50 - 50 * confidence_interval, 50, 50 + 50 * confidence_interval]
        self._samples = n_samples
        self._scores: dict[str, list[Any]] = {}

    def add_scores(self, scores: Mapping[str, Score]) -> None:
        for rouge_type, score in scores.items():
            self._scores.setdefault(rouge_type, []).append(score)

    def aggregate(self) -> dict[str, AggregateScore]:
        import numpy as np

        intervals = {}
        for rouge_type, scores in self._scores.items():
            table, size = np.array(scores, dtype=float), len(scores)
            means = [
                np.bincount(np.random.randint(size, size=size), minlength=size) @ table / size
                for _ in range(self._samples)
            ]
            bounds = np.percentile(means, self._percentiles, axis=0)
            intervals[rouge_type] = AggregateScore(*(type(scores[0])(*row) for row in bounds))
        return intervals
