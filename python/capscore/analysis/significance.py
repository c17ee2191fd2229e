"""Confidence intervals and tests of differences, by resampling the items' statistics."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from statistics import NormalDist
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from capscore import _native
from capscore.analysis.findings import Estimate
from capscore.analysis.runs import mean_of_runs, on_shared_items, with_equal_corpora
from capscore.analysis.weighing import Weigher
from capscore.engine.arrays import Array
from capscore.engine.measured import Measured
from capscore.errors import InputError, checked_count
from capscore.signature import spell_method

RESAMPLES = 10_000
CONFIDENCE = 0.95

MOST_RESAMPLES = 1_000_000
_MOST_FOR_ALL_SYSTEMS = 10_000_000
# Systems are resampled together, which saves drawing again, while their scores are this few.
_SCORES_AT_ONCE = 1 << 24

# By key, its score in each resample.
_Samples: TypeAlias = dict[str, Array]


@dataclass(frozen=True)
class Resampling:
    """The settings of the bootstrap and the permutation test, checked before any work."""

    resamples: int
    confidence: float
    seed: int

    def __post_init__(self) -> None:
        if checked_count("resamples", self.resamples) > MOST_RESAMPLES:
            raise InputError(f"resamples can be {MOST_RESAMPLES:,} at most, not {self.resamples:,}")
        if not isinstance(self.confidence, Real) or not 0 < self.confidence < 1:
            raise InputError(
                f"confidence must be between 0 and 1, such as 0.95, not {self.confidence!r}"
            )
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**64:
            raise InputError(f"seed must be a whole number from 0 to 2**64 - 1, not {self.seed!r}")

    def check(self, systems: int) -> None:
        if self.resamples * systems > _MOST_FOR_ALL_SYSTEMS:
            raise InputError(
                f"resamples times systems can be {_MOST_FOR_ALL_SYSTEMS:,} at most. For "
                f"{systems:,}, give --resamples {_MOST_FOR_ALL_SYSTEMS // systems} or fewer."
            )

    @property
    def method(self) -> str:
        """As a signature spells it."""
        settings = {"n": self.resamples, "confidence": self.confidence, "seed": self.seed}
        return spell_method("resampling", dict(settings))


class Estimated(NamedTuple):
    """What resampling finds on one corpus, by system.

    Attributes:
        systems: The mean of each one's runs.
        estimates: By key. Their p-values are not yet corrected.
        shared_items: For a system and key that were compared on only some items, how many.
    """

    systems: dict[str, Measured]
    estimates: dict[str, dict[str, Estimate]]
    shared_items: dict[tuple[str, str], int]


class _Difference(NamedTuple):
    """How a system's score under one key stands to the baseline's."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan


class Resampler:
    """Draws the same resamples of one corpus for every system.

    `units` has, for each item, what it shares with the items that must be drawn with it.
    """

    def __init__(self, resampling: Resampling, threads: int, units: Sequence[Any] | None) -> None:
        numbers: dict[Any, int] = {}
        drawn = None if units is None else [numbers.setdefault(one, len(numbers)) for one in units]
        self.units = len(numbers) or None
        self._draws = resampling.resamples, resampling.seed, threads, drawn
        self._weigher = Weigher(*self._draws)
        self._tail = _tail(float(resampling.confidence), drawn)

    def estimate(
        self, runs: Mapping[str, Sequence[Measured]], untested: Collection[str] = ()
    ) -> Estimated:
        """Each system's estimates. The first is the baseline."""
        found = Estimated({name: mean_of_runs(own) for name, own in runs.items()}, {}, {})
        baseline: tuple[Measured, _Samples] | None = None
        drawn = self._bootstrap(list(found.systems.values()))
        for (name, system), samples in zip(found.systems.items(), drawn, strict=True):
            baseline = baseline or (system, samples)
            differences: dict[str, _Difference] = {}
            if name not in untested:
                differences, shared_items = self._contrast(*baseline, system, samples)
                found.shared_items.update({(name, key): n for key, n in shared_items.items()})
            of_runs = [run.corpus_scores() for run in runs[name]] if len(runs[name]) > 1 else []
            found.estimates[name] = {
                key: self._estimate(
                    score,
                    samples[key],
                    differences.get(key, _Difference()),
                    [s[key] for s in of_runs],
                )
                for key, score in system.corpus_scores().items()
            }
        return found

    def _estimate(
        self, score: float, samples: Array, difference: _Difference, of_runs: Sequence[float]
    ) -> Estimate:
        low, high = self._interval(samples, score, _noise(score))
        return Estimate(
            score=score,
            low=low,
            high=high,
            difference=difference.value,
            difference_low=difference.low,
            difference_high=difference.high,
            p=difference.p,
            p_adjusted=difference.p,
            deviation=float(np.std(of_runs, ddof=1)) if of_runs else math.nan,
        )

    def _contrast(
        self, baseline: Measured, base_samples: _Samples, system: Measured, samples: _Samples
    ) -> tuple[dict[str, _Difference], dict[str, int]]:
        """Each key's difference, where it is defined, and the counts of `on_shared_items`."""
        shared_items: dict[str, int] = {}
        if system is baseline:
            p_values = dict.fromkeys(samples, 1.0)
        else:
            baseline, system, shared_items = on_shared_items(baseline, system)
            if shared_items:
                base_samples, samples = self._bootstrap([baseline, system])
            p_values = self._permute(baseline, system)
        before, differences = baseline.corpus_scores(), {}
        for key, score in system.corpus_scores().items():
            value = _snap(score - before[key], 0.0, _noise(score))
            if not math.isnan(value):
                interval = self._interval(samples[key] - base_samples[key], value, _noise(score))
                differences[key] = _Difference(value, *interval, p_values[key])
        return differences, shared_items

    def _bootstrap(self, systems: Sequence[Measured]) -> Iterator[_Samples]:
        """Each system's samples in turn."""
        for system, samples in zip(systems, self._bootstrap_rows(systems), strict=True):
            for whole in system.wholes:
                samples |= self._weigher.bootstrap(whole)
            yield samples

    def _bootstrap_rows(self, systems: Sequence[Measured]) -> Iterator[_Samples]:
        if not systems[0].series:
            yield from ({} for _ in systems)
            return
        widths = [sum(len(series.keys) for series in system.series) for system in systems]
        step = max(1, _SCORES_AT_ONCE // (self._draws[0] * max(widths)))
        for start in range(0, len(systems), step):
            some, offset = systems[start : start + step], 0
            series = [(one.whole_formula, one.rows) for system in some for one in system.series]
            drawn = _native.bootstrap(series, *self._draws)
            for system, width in zip(some, widths[start:], strict=False):
                yield {key: drawn.array(offset + at) for key, at in _outputs(system).items()}
                offset += width

    def _permute(self, baseline: Measured, system: Measured) -> dict[str, float]:
        """An item changes sides in all runs at once, so p is of the difference of their means."""
        p_values: dict[str, float] = {}
        if system.series:
            pairs = list(map(with_equal_corpora, baseline.series, system.series))
            before = [(first.whole_formula, first.rows) for first, _ in pairs]
            after = [second.rows for _, second in pairs]
            found = _native.permutation_test(before, after, *self._draws)
            p_values = {key: found[column] for key, column in _outputs(system).items()}
        for wholes in zip(baseline.wholes, system.wholes, strict=True):
            p_values |= self._weigher.permute(*wholes)
        return p_values

    def _interval(self, samples: Array, centre: float, noise: float) -> tuple[float, float]:
        """The percentile interval of the resamples in which the score is defined."""
        defined = samples[np.isfinite(samples)]
        if not len(defined):
            return math.nan, math.nan
        low, high = np.quantile(defined, [self._tail, 1 - self._tail]).tolist()
        return _snap(low, centre, noise), _snap(high, centre, noise)


def _outputs(system: Measured) -> dict[str, int]:
    """Where each key is among the outputs of all the system's formulas."""
    keys = (key for series in system.series for key in series.keys)
    return {key.name: column for column, key in enumerate(keys) if key is not None}


def _noise(score: float) -> float:
    """How far rounding alone can move a score."""
    return _native.RESAMPLING_TIE * abs(score)


def _tail(confidence: float, units: list[int] | None) -> float:
    """The share of resamples to leave out at each end of an interval.

    Units are often few, and percentiles of few are too narrow. So they are expanded (Hesterberg
    2015), to Student's quantile for Kish's effective number of units, by its usual series.
    """
    tail = (1 - confidence) / 2
    if units is None or len(sizes := np.bincount(units)) == len(units):
        return tail
    freedom = max(len(units) ** 2 / float(sizes @ sizes) - 1, 1)
    z = NormalDist().inv_cdf(tail)
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    return NormalDist().cdf(t * math.sqrt(1 + 1 / freedom))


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
