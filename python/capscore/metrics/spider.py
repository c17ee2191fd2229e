"""SPIDEr (Liu et al. 2017), the usual score of audio captions."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from capscore._native import Corpus, Formula, Rows
from capscore.errors import Doubt, InputError
from capscore.metrics.base import Lines, Metric, Outline, Pool
from capscore.metrics.cider import Cider
from capscore.metrics.spice import Spice


@dataclass(frozen=True, kw_only=True)
class Spider(Metric):
    """The mean of `cider` and `spice`, which both read this metric's tokens."""

    cider: Cider = field(default_factory=Cider)
    spice: Spice = field(default_factory=Spice)
    name: str = "SPIDEr"

    is_slow = True

    def __post_init__(self) -> None:
        if not (isinstance(self.cider, Cider) and isinstance(self.spice, Spice)):
            raise InputError("Spider takes metric objects: Spider(cider=Cider(), spice=Spice()).")
        for part in self._parts:
            if part.tokenizer not in (None, self.tokenizer):
                raise InputError(
                    f"{part.name} has its own tokenizer, but both halves of SPIDEr read the same "
                    "tokens. Give it tokenizer=None, and set the tokenizer on Spider."
                )

    @property
    def _parts(self) -> tuple[Metric, Metric]:
        return self.cider, self.spice

    @property
    def details(self) -> tuple[str, ...]:
        return f"{self.name}-CIDEr", f"{self.name}-SPICE"

    @property
    def pool(self) -> Pool | None:
        return self.cider.pool

    def with_counts(self, counts: Any) -> "Spider":
        return replace(self, cider=self.cider.with_counts(counts))

    def as_reward(self) -> "Spider":
        return replace(self, spice=self.spice.as_reward())

    @property
    def signature(self) -> str:
        return f"{self.name}({self.cider.signature},{self.spice.signature})"

    def check(self) -> None:
        for part in self._parts:
            part.check()

    def without_weights(self, rows: Rows) -> Rows:
        return Rows(3, [x for spice in rows.column(2) for x in (math.nan, math.nan, spice)])

    def english_words(self) -> Callable[[str], bool] | None:
        return self.spice.english_words()

    def reference_doubts(self, tokenizer: str, sample: Callable[[], Corpus]) -> Iterator[Doubt]:
        return self.cider.reference_doubts(tokenizer, sample)

    def doubts(self, outline: Outline) -> Iterator[Doubt]:
        return self.cider.doubts(outline)

    def prepare(self, references: Corpus, threads: int) -> list[Any]:
        return [part.prepare(references, threads) for part in self._parts]

    def statistics(
        self, prepared: list[Any], candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows:
        cider, spice = (
            part.formula.items(part.statistics(state, candidates, items, threads), threads).column(
                0
            )
            for part, state in zip(self._parts, prepared, strict=True)
        )
        return Rows(3, [x for a, b in zip(cider, spice, strict=True) for x in ((a + b) / 2, a, b)])

    @property
    def formula(self) -> Formula:
        return Formula.mean(3)

    def explain(self, prepared: list[Any], candidates: Corpus, item: int) -> dict[str, Any]:
        return {
            "kind": "spider",
            "cider": self.cider.explain(prepared[0], candidates, item),
            "spice": self.spice.explain(prepared[1], candidates, item),
        }

    def describe(self, part: dict[str, Any]) -> Lines:
        yield "", "The mean of SPICE and CIDEr."
        for label, metric in ("SPICE", self.spice), ("CIDEr", self.cider):
            yield from ((own or label, text) for own, text in metric.describe(part[label.lower()]))
