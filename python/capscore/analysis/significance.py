"""Confidence intervals and tests of differences, by resampling the items' statistics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from capscore import _native
from capscore.analysis.comparison import Comparison, Estimate
from capscore.analysis.systems import Lineup, Systems, line_up
from capscore.engine import AnyTokenizer, Plan
from capscore.errors import InputError, checked_count, warn
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions, References, load_references

RESAMPLES = 10_000
CONFIDENCE = 0.95

_MOST_RESAMPLES = 1_000_000
_FEWEST_ITEMS = 10


@dataclass(frozen=True)
class Resampling:
    """The settings of the bootstrap and the permutation test, checked before any work."""

    resamples: int
    confidence: float
    seed: int

    def __post_init__(self) -> None:
        if checked_count("resamples", self.resamples) > _MOST_RESAMPLES:
            raise InputError(
                f"resamples can be {_MOST_RESAMPLES:,} at most, not {self.resamples:,}"
            )
        if not isinstance(self.confidence, Real) or not 0 < self.confidence < 1:
            raise InputError(
                f"confidence must be between 0 and 1, such as 0.95, not {self.confidence!r}"
            )
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**64:
            raise InputError(f"seed must be a whole number from 0 to 2**64 - 1, not {self.seed!r}")

    @property
    def signature(self) -> str:
        return f"resampling(n={self.resamples},confidence={self.confidence},seed={self.seed})"


def compare(
    systems: Systems,
    references: References,
    metrics: Metrics = None,
    *,
    resamples: int = RESAMPLES,
    confidence: float = CONFIDENCE,
    seed: int = 0,
    common: bool = False,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
) -> Comparison:
    """Give each system's scores confidence intervals, and test them against the first system's.

    `systems` maps names to candidates in any form that `score` takes, or lists candidates. One
    system alone gets its intervals. All must have the same items, in any order; with `common`,
    only the items that all have are used. The other arguments are those of `score`.
    """
    resampling = Resampling(resamples, confidence, seed)
    plan = Plan(metrics, tokenizer, threads)
    lineup = line_up(plan, systems, load_references(references, read), read, common)
    return estimate(lineup, resampling)


def estimate(lineup: Lineup, resampling: Resampling) -> Comparison:
    """Resample systems that are already measured."""
    plan, systems = lineup.prepared.plan, list(lineup.systems.values())
    if len(lineup.ids) < _FEWEST_ITEMS:
        warn(
            f"with fewer than {_FEWEST_ITEMS} items, bootstrap intervals are much too narrow. "
            "Score more items before relying on them."
        )
    formulas = [metric.formula for metric in plan.metrics]
    keys = [key for outputs in plan.outputs for key in outputs]
    series = [list(zip(formulas, system.statistics, strict=True)) for system in systems]
    draws = (resampling.resamples, resampling.seed, plan.threads)

    p = {(0, key): 1.0 for key in keys}
    for place, system in enumerate(systems[1:], 1):
        found = _native.permutation_test(series[0], system.statistics, *draws)
        p.update(((place, key), value) for key, value in zip(keys, found, strict=True))
    adjusted = dict(p)
    for family in (plan.keys, [key for key in keys if key not in plan.keys]):
        tests = [(place, key) for place in range(1, len(systems)) for key in family]
        adjusted.update(zip(tests, holm([p[test] for test in tests]), strict=True))

    samples = _native.bootstrap([pair for pairs in series for pair in pairs], *draws)
    estimates: list[dict[str, Estimate]] = [{} for _ in systems]
    for column, key in enumerate(keys):
        baseline, baseline_samples = systems[0].result[key], samples.array(column)
        for place, system in enumerate(systems):
            score, own = system.result[key], samples.array(place * len(keys) + column)
            noise = _native.RESAMPLING_TIE * abs(score)
            difference = _snap(score - baseline, 0.0, noise)
            scores = _interval(own, resampling.confidence)
            differences = _interval(own - baseline_samples, resampling.confidence)
            estimates[place][key] = Estimate(
                score=score,
                low=_snap(scores[0], score, noise),
                high=_snap(scores[1], score, noise),
                difference=difference,
                difference_low=_snap(differences[0], difference, noise),
                difference_high=_snap(differences[1], difference, noise),
                p=math.nan if math.isnan(difference) else p[place, key],
                p_adjusted=math.nan if math.isnan(difference) else adjusted[place, key],
            )
    return Comparison(
        {name: system.result for name, system in lineup.systems.items()},
        estimates,
        float(resampling.confidence),
        f"{plan.signature}|{resampling.signature}",
    )


def _interval(samples: NDArray[np.float64], confidence: float) -> tuple[float, float]:
    """The percentile interval of the resamples in which the score is defined."""
    defined = samples[np.isfinite(samples)]
    if not len(defined):
        return math.nan, math.nan
    tail = (1 - float(confidence)) / 2
    low, high = np.quantile(defined, [tail, 1 - tail]).tolist()
    return low, high


def _snap(value: float, target: float, noise: float) -> float:
    """`target`, if `value` differs from it only by rounding."""
    return target if abs(value - target) <= noise else value


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, which holds however the tests depend on each other.

    NaN stands for a test that could not be made, and is not counted.
    """
    ranked = sorted((p, place) for place, p in enumerate(p_values) if not math.isnan(p))
    adjusted, highest = list(p_values), 0.0
    for rank, (p, place) in enumerate(ranked):
        highest = max(highest, min(1.0, p * (len(ranked) - rank)))
        adjusted[place] = highest
    return adjusted
