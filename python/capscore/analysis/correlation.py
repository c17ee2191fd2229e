"""How well items' scores agree with people, with intervals and differences between metrics."""

import math
import sys
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from capscore import _native
from capscore.analysis.findings import Estimate
from capscore.analysis.significance import Resampling, _tail, holm
from capscore.engine.arrays import Array, to_array, to_rows

Statistic: TypeAlias = Literal["kendall-b", "kendall-c", "pearson", "spearman", "accuracy"]

# A resample costs far more than one of `compare`, and p does not need many.
RESAMPLES = 1000

# Scores that are equal on paper differ in their last bits, which must not decide a pair. The
# tolerance is relative, since smoothed BLEU tells captions apart far below any fixed one.
_DIGITS = 10
# Statistics are at most 1, so rounding alone moves a difference by less than this.
_NOISE = 1e-12


class Observations(NamedTuple):
    """Each rating that counts, with its item's score by key and the number of its unit.

    For pairs, a score is the credit that the metric gets for that vote.
    """

    ratings: list[float]
    scores: Mapping[str, Array]
    units: list[int]


def credits(scores: Array, votes: Array) -> Array:
    """1 where the candidate that a vote is for has the higher score, 0 where not, and 0.5 for ties.

    `scores` has a row of two for each vote, which is 0 for the first or 1 for the second.
    """
    settled = np.array([float(f"{score:.{_DIGITS}g}") for score in scores.flat]).reshape(-1, 2)
    agreeing: Array = np.sign(settled[:, 1] - settled[:, 0]) * np.sign(votes - 0.5)
    return (1 + agreeing) / 2


def estimate(
    statistic: Statistic, observed: Observations, baseline: str, draws: Resampling, threads: int
) -> dict[str, Estimate]:
    """Each key's statistic, and its difference from the baseline's where both have scores."""
    base = observed.scores[baseline]
    columns = list(observed.scores.values())
    # For each key, the columns of the baseline and of itself on the observations that both have.
    contrasts = []
    for place, own in enumerate(observed.scores.values()):
        if np.array_equal(np.isfinite(own), np.isfinite(base)):
            contrasts.append((list(observed.scores).index(baseline), place))
        else:
            shared = np.isfinite(own) & np.isfinite(base)
            contrasts.append((len(columns), len(columns) + 1))
            columns += [np.where(shared, base, np.nan), np.where(shared, own, np.nan)]
    values, drawn = _native.correlate(
        "mean" if statistic == "accuracy" else statistic,
        to_rows(np.stack(columns, axis=1)),
        observed.ratings,
        draws.resamples,
        draws.seed,
        threads,
        observed.units,
    )
    samples, reading = to_array(drawn).T, _Reading(float(draws.confidence), observed.units)
    gaps = {
        key: (float(_settled(np.array(values[own] - values[other]))), samples[own] - samples[other])
        for key, (other, own) in zip(observed.scores, contrasts, strict=True)
    }
    p_values = {key: reading.p(*gap) for key, gap in gaps.items()}
    tested = [key for key in gaps if key != baseline]
    adjusted = dict(zip(tested, holm([p_values[key] for key in tested]), strict=True))
    estimates = {}
    for place, (key, (difference, gap)) in enumerate(gaps.items()):
        low, high = reading.interval(samples[place])
        difference_low, difference_high = reading.interval(_settled(gap))
        estimates[key] = Estimate(
            score=values[place],
            low=low,
            high=high,
            difference=difference,
            difference_low=difference_low,
            difference_high=difference_high,
            p=p_values[key],
            p_adjusted=adjusted.get(key, p_values[key]),
        )
    return estimates


def _settled(differences: Array) -> Array:
    return np.where(np.abs(differences) < _NOISE, 0.0, differences)


class _Reading:
    """Reads intervals and p from the resamples in which a statistic is defined."""

    def __init__(self, confidence: float, units: Sequence[int]) -> None:
        self._units = max(units) + 1
        # Listing each unit twice widens the interval for few units even if each is one rating.
        self._tail = _tail(confidence, [*units, *units])
        quantile = NormalDist().inv_cdf
        self._widening = quantile(max(self._tail, math.ulp(0))) / quantile((1 - confidence) / 2)

    def interval(self, samples: Array) -> tuple[float, float]:
        defined = samples[np.isfinite(samples)]
        if not len(defined):
            return math.nan, math.nan
        low, high = np.quantile(defined, [self._tail, 1 - self._tail]).tolist()
        return low, high

    def p(self, difference: float, samples: Array) -> float:
        """From the normal curve with the resamples' spread, widened as the intervals are.

        Counting resamples would leave a floor that Holm's correction lifts too high. The squared
        difference over the units is added to the variance, as swapping signs would add it, so that
        a few units that all agree prove nothing.
        """
        defined = samples[np.isfinite(samples)]
        if difference == 0:
            return 1.0
        if len(defined) < 2 or math.isnan(difference):
            return math.nan
        variance = float(np.var(defined, ddof=1)) * self._widening**2 + difference**2 / self._units
        return max(math.erfc(abs(difference) / math.sqrt(2 * variance)), sys.float_info.min)
