"""ROUGE-N and ROUGE-L."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from capscore import _native
from capscore._native import Corpus, Formula, Rows
from capscore.metrics.base import Metric, checked_count, checked_number


@dataclass(frozen=True)
class RougeN(Metric):
    """The recall of n-grams, pooled over an item's references."""

    n: int = 1
    _: KW_ONLY
    name: str = "ROUGE"

    def __post_init__(self) -> None:
        _native.RougeN(checked_count("n", self.n))

    @property
    def keys(self) -> tuple[str, ...]:
        return (f"{self.name}-{self.n}",)

    def prepare(self, references: Corpus, threads: int) -> Corpus:
        return references

    def statistics(
        self, prepared: Corpus, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows:
        return _native.RougeN(self.n).statistics(prepared, candidates, items, threads)

    @property
    def formula(self) -> Formula:
        return Formula.mean(1)

    def explain(self, prepared: Corpus, candidates: Corpus, item: int) -> dict[str, Any]:
        counts = _native.RougeN(self.n).explain(prepared, candidates, item)
        references = [{"matched": matched, "total": total} for matched, total in counts]
        return {"kind": "rouge-n", "n": self.n, "references": references}


@dataclass(frozen=True, kw_only=True)
class RougeL(Metric):
    """The F-score of the longest common subsequence. The defaults are pycocoevalcap's.

    `beta` weighs recall against precision. With `references="separate"` the best precision and
    the best recall may come from different references; `"best"` takes both from the one with the
    best F-score.
    """

    beta: float = 1.2
    references: Literal["separate", "best"] = "separate"
    name: str = "ROUGE-L"

    def __post_init__(self) -> None:
        checked_number("beta", self.beta)
        self._kernel()

    def _kernel(self) -> _native.RougeL:
        return _native.RougeL(self.beta, str(self.references))

    @property
    def details(self) -> tuple[str, ...]:
        return (f"{self.name}-P", f"{self.name}-R")

    def prepare(self, references: Corpus, threads: int) -> Corpus:
        return references

    def statistics(
        self, prepared: Corpus, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows:
        return self._kernel().statistics(prepared, candidates, items, threads)

    @property
    def formula(self) -> Formula:
        return Formula.mean(3)

    def explain(self, prepared: Corpus, candidates: Corpus, item: int) -> dict[str, Any]:
        ((_, precision, recall),) = self.statistics(prepared, candidates, [item], 1).tolist()
        subsequences = self._kernel().explain(prepared, candidates, item)
        return {
            "kind": "rouge-l",
            "candidate": candidates.tokens()[0] or [""],
            "references": [
                {"tokens": tokens or [""], "pairs": [list(pair) for pair in pairs]}
                for tokens, pairs in zip(prepared.tokens(item), subsequences, strict=True)
            ],
            "precision": precision,
            "recall": recall,
            "beta": self.beta,
        }
