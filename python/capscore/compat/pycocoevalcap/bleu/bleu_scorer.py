"""`BleuScorer`, which collects items one at a time."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from capscore._native import Formula, Rows
from capscore.compat._cooking import Collecting, Counts, count_ngrams
from capscore.compat._errors import CaptionsError
from capscore.compat._scoring import Groups, statistics, threads_for, totals
from capscore.metrics.bleu import Bleu

BleuScores = tuple[list[float], list[list[float]]]
Cooked = tuple[Any, dict[tuple[str, ...], int]]


def precook(s: str, n: int = 4, out: bool = False) -> tuple[int, Counts]:
    """A caption's length and its n-gram counts."""
    return len(s.split()), count_ngrams(s, n)


def cook_refs(refs: Sequence[str], eff: str | None = None, n: int = 4) -> Cooked:
    """The references' lengths, or the one that `eff` chooses, and each n-gram's highest count."""
    highest: dict[tuple[str, ...], int] = {}
    for reference in refs:
        counts = count_ngrams(reference, n).items()
        highest.update({ngram: max(count, highest.get(ngram, 0)) for ngram, count in counts})
    lengths = [len(reference.split()) for reference in refs]
    if eff == "average":
        return sum(lengths) / len(lengths), highest
    return min(lengths) if eff == "shortest" else lengths, highest


def cook_test(test: str, refs: Cooked, eff: str | None = None, n: int = 4) -> dict[str, Any]:
    """A candidate's counts against the answer of `cook_refs`."""
    (lengths, highest), (length, counts) = refs, precook(test, n)
    if eff == "closest":
        lengths = min(lengths, key=lambda other: (abs(other - length), other))
    correct = [0] * n
    for ngram, count in counts.items():
        correct[len(ngram) - 1] += min(count, highest.get(ngram, 0))
    guess = [max(0, length - order) for order in range(n)]
    return {"reflen": lengths, "testlen": length, "guess": guess, "correct": correct}


@lru_cache(maxsize=64)
def _metric(n: int, option: Any) -> tuple[Bleu, Formula]:
    if option not in ("closest", "shortest", "average"):
        raise CaptionsError(f"the option must be closest, shortest or average, not {option!r}")
    metric = Bleu(n, reference_length=option)
    return metric, metric.formula


def _ratio(testlen: float, reflen: float) -> float:
    return (testlen + 1e-15) / (reflen + 1e-9)


def _score(
    items: tuple[Any, list[str], Groups], n: int, option: Any, verbose: int, fixed: Any = None
) -> tuple[BleuScores, int, float]:
    """The scores, the candidates' length and the references'. Prints what the original prints.

    `items` are ids, candidates and references. `fixed` replaces every reference length.
    """
    ids, candidates, references = items
    option = option or ("average" if len(candidates) == 1 else "closest")
    metric, formula = _metric(n, option)
    rows = statistics(metric, candidates, references, ids)
    length_type = float if option == "average" and candidates else int
    if fixed is not None:
        length_type = int if isinstance(fixed, int) else float
        altered = [value for row in rows.tolist() for value in (row[0], fixed, *row[2:])]
        rows = Rows(rows.width, altered)
    if verbose > 1:
        for candidate, group, length in zip(candidates, references, rows.column(1), strict=True):
            cooked = cook_test(candidate, cook_refs(group, n=max(n, 4)), n=max(n, 4))
            print(cooked, length_type(length))
    total = totals(rows)
    sums = total.sums()
    testlen, reflen = int(sums[0]), length_type(sums[1])
    if verbose > 0:
        correct, guess = [*map(int, sums[2 : 2 + n])], [*map(int, sums[2 + n :])]
        counts = {"testlen": testlen, "reflen": reflen, "guess": guess, "correct": correct}
        print(f"{counts}\nratio: {_ratio(testlen, reflen)}")
    corpus = formula.corpus(total)[:n] if candidates else [0.0] * n
    per_item = formula.items(rows, threads_for(len(rows)))
    return (corpus, [*map(per_item.column, range(n))]), testlen, reflen


class BleuScorer(Collecting):
    """BLEU of the items added with `+= (candidate, references)`."""

    def __init__(
        self, test: Any = None, refs: Any = None, n: int = 4, special_reflen: float | None = None
    ) -> None:
        self.special_reflen = special_reflen
        super().__init__(test, refs, n)

    def _cook(self, column: str, position: int, text: Any, orders: int) -> Any:
        if column == "crefs":
            return cook_refs(text, n=orders)
        return cook_test(text, self.crefs[position], n=orders)

    def __iadd__(self, other: tuple[str | None, Sequence[str]] | Collecting) -> "BleuScorer":
        if isinstance(other, Collecting) and not self.compatible(other):
            raise CaptionsError(f"only a BleuScorer with n={self.n} can be added to this one")
        return super().__iadd__(other)

    def compatible(self, other: object) -> bool:
        return isinstance(other, BleuScorer) and other.n == self.n

    def copy(self) -> "BleuScorer":
        return BleuScorer(n=self.n).__iadd__(self)

    def retest(self, new_test: str | Sequence[str]) -> "BleuScorer":
        """Replace the candidates, and keep the references."""
        candidates = [new_test] if isinstance(new_test, str) else list(new_test)
        if len(candidates) != (items := self._length("crefs")):
            raise CaptionsError(f"there are {len(candidates):,} candidates for {items:,} items")
        self.ctest = []
        self._pending["ctest"], self._score = candidates, None
        return self

    def rescore(self, new_test: str | Sequence[str]) -> Any:
        return self.retest(new_test).compute_score()

    def compute_score(self, option: str | None = None, verbose: int = 0) -> Any:
        """BLEU-1 to BLEU-n of the corpus, and of each item.

        As in the original, a second call gives only the first call's corpus scores.
        """
        if self._score is not None:
            return self._score
        items = range(self.size()), *self._items()
        scores, *self._lengths = _score(items, self.n, option, verbose, self.special_reflen)
        self._score = scores[0]
        return scores

    def recompute_score(self, option: str | None = None, verbose: int = 0) -> Any:
        self._score = None
        return self.compute_score(option, verbose)

    def testlen(self, option: str | None = None) -> int:
        self.compute_score(option)
        return int(self._lengths[0])

    def reflen(self, option: str | None = None) -> float:
        self.compute_score(option)
        return self._lengths[1]

    def single_reflen(self, option: str = "average") -> float:
        """The first item's reference length."""
        return _score((None, [""], self._texts("crefs")[:1]), self.n, option, 0)[2]

    def ratio(self, option: str | None = None) -> float:
        return _ratio(self.testlen(option), self.reflen(option))

    def score_ratio(self, option: str | None = None) -> tuple[float, float]:
        """BLEU-n and the ratio of the lengths."""
        ratio = self.ratio(option)
        return self.compute_score(option)[-1], ratio

    def score_ratio_str(self, option: str | None = None) -> str:
        return "{:.4f} ({:.2f})".format(*self.score_ratio(option))
