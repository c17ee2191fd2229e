"""Confidence intervals and tests of differences, by resampling the items' statistics."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from statistics import NormalDist
from typing import Any

import numpy as np

from capscore import _native
from capscore._formatting import counted
from capscore.analysis.findings import Estimate, Findings
from capscore.analysis.measured import Array, Lineup, Measured, mean_of_runs
from capscore.errors import InputError, checked_count, warn
from capscore.readers.ids import examples
from capscore.result import Keyed

RESAMPLES = 10_000
CONFIDENCE = 0.95

_MOST_RESAMPLES = 1_000_000
_MOST_FOR_ALL_SYSTEMS = 10_000_000
_FEWEST_UNITS = 10
# Runs are resampled together, which saves drawing again, while their scores are this few.
_SCORES_AT_ONCE = 1 << 24

# Resamples, seed, threads and the items' units, as the kernels take them.
_Draws = tuple[int, int, int, list[int] | None]
_Estimates = dict[str, dict[str, Estimate]]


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

    def check(self, systems: int) -> None:
        if self.resamples * systems > _MOST_FOR_ALL_SYSTEMS:
            raise InputError(
                f"resamples times systems can be {_MOST_FOR_ALL_SYSTEMS:,} at most. For "
                f"{systems:,}, give --resamples {_MOST_FOR_ALL_SYSTEMS // systems} or fewer."
            )

    @property
    def signature(self) -> str:
        return f"resampling(n={self.resamples},confidence={self.confidence},seed={self.seed})"


def estimate(
    lineup: Lineup,
    resampling: Resampling,
    threads: int,
    chosen: Sequence[str] = (),
    design: str = "",
) -> Findings:
    """Resample systems that are already measured.

    `chosen` are the keys to show and test, and `design` ends the signature.
    """
    first = next(iter(lineup.systems.values()))[0].result
    spellings = Keyed[str](list(first), {key: key for key in (*first, *first.details)})
    try:
        keys = list(dict.fromkeys(spellings[key] for key in chosen or first))
    except KeyError as error:
        raise InputError(f"{error.args[0]} Choose from those, or add to --metrics.") from None
    details = [key for key in first.details if key not in keys]
    signature = f"{first.signature}|{resampling.signature}{design}"
    if chosen:
        signature += f"|keys:{','.join(keys)}"

    parts = [lineup, *lineup.groups.values()]
    numbers = [_numbered(part.units) for part in parts]
    means = [{name: mean_of_runs(runs) for name, runs in part.systems.items()} for part in parts]
    estimates = [
        _resample(part, own, resampling, (resampling.resamples, resampling.seed, threads, units))
        for part, own, units in zip(parts, means, numbers, strict=True)
    ]
    tested = [name for name in list(lineup.systems)[1:] if name not in lineup.untested]
    for family in keys, details:
        tests = [(own[name], key) for own in estimates for name in tested for key in family]
        for (own, key), p in zip(tests, holm([own[key].p for own, key in tests]), strict=True):
            own[key] = replace(own[key], p_adjusted=p)

    whole, *groups = (
        Findings(
            estimates={
                name: Keyed(keys, {key: one[key] for key in keys + details})
                for name, one in own.items()
            },
            results={name: mean.result for name, mean in measured.items()},
            keys=keys,
            details=details,
            scales=lineup.scales,
            runs={name: len(runs) for name, runs in lineup.systems.items() if len(runs) > 1},
            untested=lineup.untested,
            noun=lineup.noun,
            units=max(units) + 1 if units else None,
            confidence=float(resampling.confidence),
            signature=signature,
        )
        for own, measured, units in zip(estimates, means, numbers, strict=True)
    )
    whole = replace(whole, groups=dict(zip(lineup.groups, groups, strict=True)))
    _review(whole, resampling.resamples)
    return whole


def _numbered(units: Sequence[Any] | None) -> list[int] | None:
    numbers: dict[Any, int] = {}
    return None if units is None else [numbers.setdefault(unit, len(numbers)) for unit in units]


def _review(found: Findings, resamples: int) -> None:
    def few(part: Findings) -> bool:
        return (part.units or part.items) < _FEWEST_UNITS

    small = [name for name, group in found.groups.items() if few(group)]
    if small or few(found):
        where = "" if few(found) else f", as in the groups {examples(small)}"
        what = "units to resample" if found.units else f"{found.noun}s"
        warn(
            f"with fewer than {_FEWEST_UNITS} {what}{where}, bootstrap intervals are much too "
            f"narrow. Score more {found.noun}s before relying on them."
        )
    tests = len(found.tested) * len(found.keys) * (1 + len(found.groups))
    if tests / (resamples + 1) >= found.alpha > 0:
        warn(
            f"with {counted(resamples, 'resample')} and {counted(tests, 'test')}, no p can be "
            f"under {found.alpha:g} after Holm's correction. Give --resamples "
            f"{min(10 * math.ceil(tests / found.alpha), _MOST_RESAMPLES)}, or test fewer --keys."
        )


def _resample(
    lineup: Lineup, means: dict[str, Measured], resampling: Resampling, draws: _Draws
) -> _Estimates:
    """Each system's estimates, with p-values that are not yet corrected."""
    baseline, base_samples = next(iter(means.values())), None
    drawn = _bootstrap([run for runs in lineup.systems.values() for run in runs], draws)
    tail = _tail(float(resampling.confidence), draws[3])
    found: _Estimates = {}
    for name, runs in lineup.systems.items():
        own, samples = means[name], next(drawn)
        for _ in runs[1:]:
            samples += next(drawn)
        samples /= len(runs)
        if base_samples is None:
            base_samples, p = samples, [1.0] * len(samples)
        elif name in lineup.untested:
            p = [math.nan] * len(samples)
        else:
            before = [(series.formula, series.rows) for series in baseline.series]
            after = [series.rows for series in own.series]
            tests = _native.permutation_test(before, after, *draws)
            p = [tests[column] for column in _outputs(own).values()]
        found[name] = {}
        for row, key in enumerate(_outputs(own)):
            score = own.result[key]
            noise = _native.RESAMPLING_TIE * abs(score)
            other = math.nan if name in lineup.untested else baseline.result[key]
            difference = _snap(score - other, 0.0, noise)
            scores = _interval(samples[row], tail)
            gaps = samples[row] - base_samples[row] + 0 * difference  # NaN, if that is.
            differences = _interval(gaps, tail)
            found[name][key] = Estimate(
                score=score,
                low=_snap(scores[0], score, noise),
                high=_snap(scores[1], score, noise),
                difference=difference,
                difference_low=_snap(differences[0], difference, noise),
                difference_high=_snap(differences[1], difference, noise),
                p=math.nan if math.isnan(difference) else p[row],
                p_adjusted=math.nan if math.isnan(difference) else p[row],
                deviation=_deviation([run.result[key] for run in runs]),
            )
    return found


def _outputs(run: Measured) -> dict[str, int]:
    """Where each key is among the outputs of all the run's formulas."""
    keys = (key for series in run.series for key in series.keys)
    return {key: column for column, key in enumerate(keys) if key is not None}


def _bootstrap(runs: list[Measured], draws: _Draws) -> Iterator[Array]:
    """For each run in turn, a row of resampled scores for each of its keys."""
    widths = [sum(len(series.keys) for series in run.series) for run in runs]
    step = max(1, _SCORES_AT_ONCE // (draws[0] * max(widths)))
    for start in range(0, len(runs), step):
        some, offset = runs[start : start + step], 0
        samples = _native.bootstrap([one[1:3] for run in some for one in run.series], *draws)
        for run, width in zip(some, widths[start:], strict=False):
            yield np.array([samples.array(offset + column) for column in _outputs(run).values()])
            offset += width


def _deviation(scores: list[float]) -> float:
    return float(np.std(scores, ddof=1)) if len(scores) > 1 else math.nan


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


def _interval(samples: Array, tail: float) -> tuple[float, float]:
    """The percentile interval of the resamples in which the score is defined."""
    defined = samples[np.isfinite(samples)]
    if not len(defined):
        return math.nan, math.nan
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
