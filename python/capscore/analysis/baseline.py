"""Which system the others are tested against: the first, a named one, or the best."""

import math
from collections.abc import Collection, Mapping, Sequence
from statistics import NormalDist, fmean

from capscore.analysis.findings import Estimate
from capscore.analysis.steps import in_order_of_steps
from capscore.engine.measured import Measured
from capscore.errors import InputError
from capscore.readers.ids import examples
from capscore.result import Key, fold

BEST = "best"
_USUAL_KEY = "CIDEr"


class Baseline:
    """The caller's `baseline` and `best_by`.

    Attributes:
        is_best: Whether the scores decide.
    """

    def __init__(self, name: str | None = None, best_by: str | None = None) -> None:
        self._name = None if name is None else str(name)
        self._best_by = None if best_by is None else str(best_by).strip()
        self._is_given = name is not None
        self.is_best = name == BEST
        if best_by is not None and not self.is_best:
            raise InputError("--best-by is for --baseline best. Add that, or leave --best-by out.")

    def check(self, systems: Collection[str]) -> None:
        """Refuse a baseline that these systems lack. The untested rows are not among them."""
        if self.is_best and BEST in systems and self._best_by is None:
            raise InputError(
                "a system is named 'best', so --baseline best could mean it or the winner. For the "
                "winner, add --best-by KEY. For that system, give it first, without --baseline."
            )
        if self._is_given and not systems:
            raise InputError("there is no system to be the baseline. Leave --baseline out.")
        if self._is_given and not self.is_best and self._name not in systems:
            raise InputError(
                f"the baseline {self._name!r} is not one of the systems: {examples(systems)}. "
                "Give one of their names, or 'best'."
            )

    def in_order(self, systems: Collection[str]) -> list[str]:
        """The systems as they are listed. Their given order stands if it names the baseline."""
        return in_order_of_steps(list(systems)) if self._is_given else list(systems)

    def deciding_key(self, tested: Sequence[Key]) -> Key | None:
        """The key by which the best is chosen, if it is."""
        if not self.is_best:
            return None
        ranking = {fold(key.name): key for key in tested if key.better}
        if not ranking:
            raise InputError(
                f"no system is best by {', '.join(key.name for key in tested)}, since neither more "
                "nor less is better. Add a metric such as cider, or name the baseline."
            )
        if self._best_by is None:
            return ranking.get(fold(_USUAL_KEY), next(iter(ranking.values())))
        if fold(self._best_by) not in ranking:
            names = ", ".join(key.name for key in ranking.values())
            raise InputError(
                "--best-by needs a tested key of which more or less is better, not "
                f"{self._best_by!r}. Choose from {names}, or add it to --metrics and --keys."
            )
        return ranking[fold(self._best_by)]

    def choose(
        self, systems: Mapping[str, Sequence[Measured]], untested: Collection[str], key: Key | None
    ) -> str:
        """The baseline's name. `key` is the deciding one, and of equal scores the first wins."""
        if key is None:
            return next(iter(systems)) if self._name is None else self._name
        merits = {
            name: key.better * fmean(run.corpus_scores()[key.name] for run in runs)
            for name, runs in systems.items()
            if name not in untested
        }
        defined = [name for name, merit in merits.items() if not math.isnan(merit)]
        if not defined:
            raise InputError(
                f"{key.name} is undefined for every system, so none is best by it. Give --best-by "
                "another key, or name the baseline."
            )
        return max(defined, key=merits.__getitem__)


def p_against_winner(
    one: Estimate, rivals: int, units: int, resamples: int, confidence: float
) -> float:
    """A test's p, allowing for the baseline's having been chosen as the best of `rivals`.

    Any of them could have won, and a two-sided p covers two of those cases at once. So Holm's
    correction of p times half the rivals bounds the chance that any system is wrongly called
    worse, whichever wins.

    That product can be too large at the smallest p that the resamples can show: with twelve systems
    and eight keys, no gap would count. So where no swap reached the gap, p is taken from the normal
    curve of the swaps. Their variance is the bootstrap's plus the squared gap over the units, and
    sums of random signs have lighter tails than that curve.
    """
    p = one.p
    if p <= 1 / (resamples + 1):
        width = 2 * NormalDist().inv_cdf((1 + confidence) / 2)
        variance = ((one.difference_high - one.difference_low) / width) ** 2
        variance += one.difference**2 / units
        if variance > 0:
            p = min(p, math.erfc(abs(one.difference) / math.sqrt(2 * variance)))
    return p if math.isnan(p) else min(1.0, p * rivals / 2)
