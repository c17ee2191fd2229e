from collections.abc import Sequence

from capscore._native.core import Formula, Rows

RESAMPLING_TIE: float

def bootstrap(
    series: Sequence[tuple[Formula, Rows]], resamples: int, seed: int, threads: int
) -> Rows:
    """A row for each resample of the items, with the outputs of each formula in turn."""

def permutation_test(
    baseline: Sequence[tuple[Formula, Rows]],
    system: Sequence[Rows],
    resamples: int,
    seed: int,
    threads: int,
) -> list[float]:
    """The two-sided p-value of each output of each formula."""
