"""BLEU."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal

from capscore import _native
from capscore._formatting import counted, listed, percentage
from capscore._native import Corpus, Formula, Rows
from capscore.errors import InputError, checked_number
from capscore.metrics.base import Lines, Metric, set_orders

SMOOTHING_VALUES = {"floor": 0.1, "add-k": 1.0, "add-all": 1.0}


@dataclass(frozen=True)
class Bleu(Metric):
    """BLEU-1 to BLEU-`n`. The defaults are pycocoevalcap's.

    `weights` gives one score instead, with that weight for each order. `reference_length` chooses
    the reference that sets the brevity penalty: the `"closest"` to the candidate, the `"shortest"`,
    or their `"average"`. `n` is at most 32.

    `smoothing` treats an order without a match. `"tiny"` adds 1e-15 to numerators and 1e-9 to
    denominators; `"none"` gives 0; `"floor"` counts `smoothing_value` (0.1) matches; `"exp"` counts
    1/2, then 1/4 and so on; `"add-k"` adds `smoothing_value` (1) to both counts from bigrams up,
    and `"add-all"` to those of unigrams too. `"floor"`, `"add-k"` and `"exp"` are nltk's methods 1
    to 3, and `"add-all"` is the smoothing of Hugging Face's evaluate.

    `missing_orders` treats an order longer than the candidate. `"skip"` leaves it out of the
    item's own score, as sacreBLEU does; `"count-one"` counts one unmatched n-gram, as nltk does.
    """

    n: int = 4
    _: KW_ONLY
    weights: Sequence[float] | None = None
    reference_length: Literal["closest", "shortest", "average"] = "closest"
    smoothing: Literal["tiny", "none", "floor", "exp", "add-k", "add-all"] = "tiny"
    smoothing_value: float | None = None
    missing_orders: Literal["keep", "skip", "count-one"] = "keep"
    name: str = "BLEU"

    def __post_init__(self) -> None:
        set_orders(self)
        value = SMOOTHING_VALUES.get(str(self.smoothing))
        if self.smoothing_value is not None:
            if value is None:
                raise InputError(f"smoothing={self.smoothing!r} takes no smoothing_value")
            value = checked_number("smoothing_value", self.smoothing_value)
        object.__setattr__(self, "smoothing_value", value)
        self._kernel()

    def _kernel(self) -> _native.Bleu:
        return _native.Bleu(
            self.n,
            self.weights,
            str(self.reference_length),
            str(self.smoothing),
            self.smoothing_value or 0.0,
            str(self.missing_orders),
        )

    def settings(self) -> dict[str, object]:
        return {key: value for key, value in super().settings().items() if value != "keep"}

    @cached_property
    def signature(self) -> str:
        return super().signature

    @property
    def keys(self) -> tuple[str, ...]:
        lowest = 1 if self.weights is None else self.n
        return tuple(f"{self.name}-{order}" for order in range(lowest, self.n + 1))

    @property
    def details(self) -> tuple[str, ...]:
        return (*(f"{self.name}-P{order + 1}" for order in range(self.n)), f"{self.name}-BP")

    def prepare(self, references: Corpus, threads: int) -> Corpus:
        return references

    def statistics(
        self, prepared: Corpus, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows:
        """Each row: the candidate's length, the reference length, n matches, n totals."""
        return self._kernel().statistics(prepared, candidates, items, threads)

    @property
    def formula(self) -> Formula:
        return self._kernel().formula()

    def explain(self, prepared: Corpus, candidates: Corpus, item: int) -> dict[str, Any]:
        rows = self.statistics(prepared, candidates, [item], 1)
        (row,) = rows.tolist()
        *precisions, penalty = self.formula.items(rows, 1).tolist()[0][len(self.keys) :]
        credits = self._kernel().explain(prepared, candidates, item)
        orders = [
            {
                "n": order + 1,
                "matched": int(row[2 + order]),
                "total": int(row[2 + self.n + order]),
                "precision": precision,
                "ngrams": [
                    {"ngram": ngram, "count": count, "matched": matched}
                    for ngram, count, matched in credits
                    if ngram.count(" ") == order
                ],
            }
            for order, precision in enumerate(precisions)
        ]
        return {
            "kind": "bleu",
            "orders": orders,
            "length": int(row[0]),
            "reference_length": row[1],
            "brevity_penalty": penalty,
        }

    def describe(self, part: dict[str, Any]) -> Lines:
        summary = (
            "The geometric mean of the n-gram precisions, times a brevity penalty of "
            f"{part['brevity_penalty']:.3f} ({counted(part['length'], 'token')} against "
            f"{part['reference_length']:g})."
        )
        yield "", summary
        for order in part["orders"]:
            ngrams = order["ngrams"]
            fraction = f"{order['matched']} of {order['total']}"
            yield f"{order['n']}-grams", f"{fraction}, precision {percentage(order['precision'])}"
            yield from listed("  matched", (one["ngram"] for one in ngrams if one["matched"]))
            clipped = (one for one in ngrams if 0 < one["matched"] < one["count"])
            counts = (f"{one['ngram']} ({one['count']} to {one['matched']})" for one in clipped)
            yield from listed("  clipped", counts)
            if order["n"] == 1:
                missing = (one["ngram"] for one in ngrams if not one["matched"])
                yield from listed("  unmatched", missing)
