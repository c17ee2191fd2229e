"""What `agreement` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal, NamedTuple, TypeAlias

from capscore._formatting import counted, finite, html_table, printable
from capscore.analysis import tables
from capscore.analysis.findings import Estimate
from capscore.result import Key, Keyed

Pool: TypeAlias = Literal["each", "mean"]

_HEADINGS = {
    "kendall-b": "Kendall's tau-b",
    "kendall-c": "Kendall's tau-c",
    "pearson": "Pearson's r",
    "spearman": "Spearman's rho",
    "accuracy": "Accuracy",
}
_HUNDREDFOLD = Key("agreement")


class Study(NamedTuple):
    """How agreement was measured, and on how much.

    Attributes:
        negated: The keys of which less is better.
        items: How many candidates or pairs were judged.
        units: How many sets of those were resampled as one.
    """

    statistic: str
    pool: Pool
    baseline: str
    negated: Sequence[str]
    items: int
    ratings: int
    units: int
    confidence: float
    signature: str
    remarks: Sequence[str]


class Agreement(Keyed[Estimate]):
    """Each key's agreement with people: `agreement["CIDEr"].score`. Printing gives a table.

    A difference is from the agreement of the key `baseline`, and its p is from the bootstrap's
    spread.
    """

    def __init__(self, estimates: Mapping[str, Estimate], study: Study) -> None:
        super().__init__(list(estimates), estimates)
        self._study = study

    @property
    def baseline(self) -> str:
        """The key that the others are tested against."""
        return self._study.baseline

    @property
    def signature(self) -> str:
        """One line that pins every setting that a number depends on."""
        return self._study.signature

    @property
    def warnings(self) -> list[str]:
        """The remarks about the input and the tests."""
        return list(dict.fromkeys(self._study.remarks))

    def to_dict(self) -> dict[str, Any]:
        """What `capscore agreement --json` prints. Undefined values are None."""
        scores = {
            key: {name: finite(x) for name, x in asdict(one).items() if name != "deviation"}
            for key, one in self.items()
        }
        study = self._study._asdict()
        del study["remarks"]
        return {
            "agreement": scores,
            **study,
            **({"warnings": self.warnings} if self.warnings else {}),
        }

    def to_text(self) -> str:
        """A table for a terminal."""
        lines = tables.aligned(self._rows(), labels=1)
        return "\n".join([*lines, "", *self._notes(), self.signature])

    def _rows(self) -> list[list[str]]:
        study = self._study
        interval, alpha = f"{100 * study.confidence:g}% interval", round(1 - study.confidence, 12)
        rows = [
            ["Metric", _HEADINGS[study.statistic], interval, *tables.difference_headings(interval)]
        ]
        for key, one in self.items():
            row = [printable(key), _HUNDREDFOLD.show(one.score, 1)]
            row.append(tables.interval(_HUNDREDFOLD, one.low, one.high, 1))
            if key != study.baseline:
                row += tables.difference_cells(_HUNDREDFOLD, one, 1, one.p_adjusted < alpha)
            rows.append(row + [""] * (len(rows[0]) - len(row)))
        return rows

    def _notes(self) -> list[str]:
        study = self._study
        is_of_pairs = study.statistic == "accuracy"
        rating, item = ("vote", "pair") if is_of_pairs else ("rating", "item")
        pooling = f"Each {rating} counts by itself."
        if study.pool == "mean":
            pooling = "The majority decides." if is_of_pairs else "An item's ratings are averaged."
        size = f"{counted(study.ratings, rating)} of {counted(study.items, item)}"
        notes = [f"Agreement x100 with {size}. {pooling}"]
        if is_of_pairs:
            notes.append("A tie counts half, so 50 is chance. Length prefers the longer caption.")
        if study.units < study.items:
            notes.append(
                f"Related {item}s are resampled together, as {counted(study.units, 'unit')}."
            )
        if study.negated:
            notes.append(f"Negated, since less is better: {printable(', '.join(study.negated))}.")
        notes.append(
            f"* Differs from {printable(study.baseline)}: p < {round(1 - study.confidence, 12):g} "
            "in a paired bootstrap, after Holm's correction."
        )
        return notes

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return html_table(self._rows(), [*self._notes(), *self.warnings, self.signature], 1)
