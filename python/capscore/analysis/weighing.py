"""The bootstrap and the permutation test for scores that are no formula of summed rows.

The tests are those that the native code makes on rows. Here each resample is a set of weights, and
the corpus is asked for its scores under them.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from capscore._native import RESAMPLING_TIE
from capscore._progress import progress
from capscore.engine.arrays import Array, to_array
from capscore.engine.measured import Weighable, WholeSeries

_WEIGHTS_AT_ONCE = 1 << 20


class Weigher:
    """Draws the same weights for every system. `units` numbers each item's unit, from 0."""

    def __init__(
        self, resamples: int, seed: int, threads: int, units: Sequence[int] | None
    ) -> None:
        self._resamples, self._seed, self._threads, self._units = resamples, seed, threads, units

    def bootstrap(self, whole: WholeSeries) -> dict[str, Array]:
        """By key, its score in each resample."""
        owners, units = self._units_of(whole)
        parts = []
        for numbers in self._random_numbers(units):
            picks = (numbers % np.uint64(units)).astype(np.intp)
            times = np.array([np.bincount(own, minlength=units) for own in picks])
            parts.append(self._scores(whole.corpora, times[:, owners]))
        return dict(zip((key.name for key in whole.keys), np.vstack(parts).T, strict=True))

    def permute(self, baseline: WholeSeries, system: WholeSeries) -> dict[str, float]:
        """By key, the two-sided p-value of the difference. It is exact if the units are few."""
        owners, units = self._units_of(baseline)
        ours, theirs = baseline.corpora, system.corpora
        pairs = [
            ours[run % len(ours)].beside(theirs[run % len(theirs)])
            for run in range(math.lcm(len(ours), len(theirs)))
        ]

        def sides(swaps: Any) -> list[Array]:
            swapped = swaps[:, owners]
            mixes = [~swapped, swapped], [swapped, ~swapped]
            return [self._scores(pairs, np.hstack(mix)) for mix in mixes]

        before, after = sides(np.zeros((1, units), bool))
        observed = np.abs(after - before)
        least = observed - RESAMPLING_TIE * (np.abs(before) + np.abs(after))
        if units < int(self._resamples).bit_length():
            every_way = np.arange(2**units)[:, None] >> np.arange(units) & 1 == 1
            gaps = np.abs(np.subtract(*sides(every_way)))
        else:
            # The observed difference counts as one more resample, so p is never 0.
            swaps = (numbers % np.uint64(2) == 1 for numbers in self._random_numbers(units))
            gaps = np.vstack([observed, *(np.abs(np.subtract(*sides(some))) for some in swaps)])
        shares = (gaps >= least).sum(axis=0) / np.maximum(np.isfinite(gaps).sum(axis=0), 1)
        p_values = np.where(np.isfinite(observed[0]), shares, math.nan).tolist()
        return dict(zip((key.name for key in system.keys), p_values, strict=True))

    def _units_of(self, whole: WholeSeries) -> tuple[Any, int]:
        """Each item's unit, and the number of units."""
        owners = np.arange(len(whole.scores)) if self._units is None else np.array(self._units)
        return owners, int(owners.max()) + 1

    def _random_numbers(self, units: int) -> Iterator[Any]:
        """A number for each resample and unit, some resamples at a time.

        NumPy keeps a bit generator's raw stream the same in every release, but not its other draws.
        """
        generator = np.random.PCG64(int(self._seed))
        step = max(1, _WEIGHTS_AT_ONCE // len(self._units or range(units)))
        with progress("resampling", self._resamples, "resample") as advance:
            for start in range(0, self._resamples, step):
                count = min(step, self._resamples - start)
                yield generator.random_raw((count, units))
                advance(count)

    def _scores(self, corpora: Sequence[Weighable], weights: Any) -> Array:
        """For each row of weights, the means of the corpora's scores."""
        flat = weights.astype(np.uint32, order="C").ravel()
        of_runs = [to_array(corpus.scores(flat, self._threads)) for corpus in corpora]
        means: Array = np.mean(of_runs, axis=0)
        return means
