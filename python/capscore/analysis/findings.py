"""What resampling finds, before it is laid out as a table or a page."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from capscore.result import Key, Result

# Two scores that tables multiply by 100 and that differ by less than this look alike at one
# decimal. BLEU's smoothing alone moves a score of 0 by less.
NEGLIGIBLE = 0.0005


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """One system's score under one key, and how it stands to the baseline's.

    The baseline's own difference is 0 and its p is 1. What is undefined is NaN.

    Attributes:
        score: The corpus score, as `capscore.score` gives it, or the mean of the runs' scores.
        low: The lower end of the score's confidence interval.
        high: Its upper end.
        difference: The score minus the baseline's, on the items that both have a score for.
        difference_low: The lower end of the difference's confidence interval.
        difference_high: Its upper end.
        p: The two-sided p-value of the paired permutation test.
        p_adjusted: `p` after Holm's correction for all systems, keys and groups in the comparison.
            It also allows for a baseline that was chosen as the best.
        deviation: The sample standard deviation of the runs' scores, if there are several.
    """

    score: float
    low: float
    high: float
    difference: float
    difference_low: float
    difference_high: float
    p: float
    p_adjusted: float
    deviation: float = field(default=math.nan, compare=False)


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The estimates of one corpus, by system and then by key.

    Attributes:
        results: Each system's, unless the findings were read from JSON.
        baseline: The system that the others are tested against. It need not be the first.
        best_by: The key by which the baseline is the best in the whole set, if it was so chosen.
        keys: The names of the keys that are shown and tested, and `details` of the secondary ones.
        scales: Each key by its name.
        runs: The number of runs of each system that has several.
        untested: The names of rows that are not compared with the baseline.
        noun: What an item is.
        units: How many sets of items were resampled as one, unless each item was by itself.
    """

    estimates: Mapping[str, Mapping[str, Estimate]]
    results: Mapping[str, Result]
    baseline: str
    best_by: str | None
    keys: list[str]
    details: list[str]
    scales: Mapping[str, Key]
    runs: Mapping[str, int]
    untested: frozenset[str]
    items: int
    noun: str
    units: int | None
    confidence: float
    signature: str
    remarks: Sequence[str]
    groups: Mapping[Any, "Findings"] = field(default_factory=dict)

    @property
    def alpha(self) -> float:
        return round(1 - self.confidence, 12)

    @property
    def tested(self) -> list[str]:
        """The systems that are compared with the baseline."""
        return [name for name in self.estimates if name not in (self.baseline, *self.untested)]

    def shown(self, details: bool) -> list[str]:
        """The main keys and then, with `details`, the secondary ones."""
        return self.keys + self.details if details else self.keys

    def shift(self, name: str, key: str) -> int:
        """1 if a system's score is significantly above the baseline's, -1 if below, or else 0."""
        one = self.estimates[name][key]
        highest = max(abs(one.score), abs(one.score - one.difference))
        both_zero = self.scales[key].factor > 1 and highest < NEGLIGIBLE
        if both_zero or not one.p_adjusted < self.alpha:
            return 0
        return (one.difference > 0) - (one.difference < 0)

    def tied(self, key: str) -> list[str]:
        """The baseline and the systems that are not significantly worse, in their order.

        Where neither more nor less is better, those are the systems that do not differ from it.
        A system that has no difference, as it is untested or a score is undefined, is left out.
        """
        better = self.scales[key].better

        def is_tied(name: str) -> bool:
            is_compared = not math.isnan(self.estimates[name][key].difference)
            return is_compared and self.shift(name, key) in (0, better)

        return list(filter(is_tied, self.estimates))
