"""What comparing systems returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from types import MappingProxyType
from typing import Any

from capscore._formatting import finite, html_table
from capscore.analysis import tables
from capscore.result import Keyed, Result, item_count


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """One system's score under one key, and how it stands to the baseline's.

    The baseline's own difference is 0 and its p is 1. What is undefined is NaN.

    Attributes:
        score: The corpus score, as `capscore.score` gives it.
        low: The lower end of the score's confidence interval.
        high: Its upper end.
        difference: The score minus the baseline's.
        difference_low: The lower end of the difference's confidence interval.
        difference_high: Its upper end.
        p: The two-sided p-value of the paired permutation test.
        p_adjusted: `p` after Holm's correction for all systems and keys in the comparison.
    """

    score: float
    low: float
    high: float
    difference: float
    difference_low: float
    difference_high: float
    p: float
    p_adjusted: float


class Comparison(Mapping[str, Mapping[str, Estimate]]):
    """Estimates by system and then by key: `comparison["ours"]["CIDEr"].p`.

    The baseline is first. Keys are found as in a `Result`, secondary ones included. Printing gives
    a table. Tables show scores x100; with `details` they add the secondary values.
    """

    def __init__(
        self,
        results: Mapping[str, Result],
        estimates: Sequence[Mapping[str, Estimate]],
        confidence: float,
        signature: str,
    ) -> None:
        self._results = dict(results)
        self._estimates = {
            name: Keyed[Estimate](list(result), own)
            for (name, result), own in zip(results.items(), estimates, strict=True)
        }
        self._confidence = confidence
        self._signature = signature

    def __getitem__(self, name: str) -> Mapping[str, Estimate]:
        if name not in self._estimates:
            raise KeyError(f"there is no system {name!r}. There are: {', '.join(self)}.")
        return self._estimates[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._estimates)

    def __len__(self) -> int:
        return len(self._estimates)

    @property
    def results(self) -> Mapping[str, Result]:
        """Each system's result, with the items in the references' order."""
        return MappingProxyType(self._results)

    @property
    def confidence(self) -> float:
        """The level of the intervals."""
        return self._confidence

    @property
    def signature(self) -> str:
        """One line that pins every setting that a number depends on."""
        return self._signature

    def to_dict(self, *, details: bool = False) -> dict[str, Any]:
        """What `capscore compare --json` prints. Undefined values are None."""
        systems = [
            {
                "name": name,
                "scores": {
                    key: {field: finite(value) for field, value in asdict(own[key]).items()}
                    for key in self._keys(details)
                },
            }
            for name, own in self.items()
        ]
        return {
            "systems": systems,
            "items": item_count(self._baseline),
            "confidence": self.confidence,
            "signature": self.signature,
        }

    def to_text(self, *, details: bool = False) -> str:
        """A table for a terminal."""
        return tables.text(self._table(details))

    def to_markdown(self, *, details: bool = False) -> str:
        """A table in GitHub's Markdown."""
        return tables.markdown(self._table(details))

    def to_latex(self, *, details: bool = False) -> str:
        """A table for a paper, with a row for each system. It needs the booktabs package."""
        return tables.latex(self._table(details))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        table = self._table(details=False)
        return html_table(tables.rows(table), [*tables.notes(table), self.signature], 2)

    @property
    def _baseline(self) -> Result:
        return next(iter(self._results.values()))

    def _keys(self, details: bool) -> list[str]:
        return [*self._baseline, *(self._baseline.details if details else ())]

    def _table(self, details: bool) -> tables.Table:
        return tables.Table(self, self._keys(details), item_count(self._baseline))
