from collections.abc import Hashable, Sequence
from typing import final

from typing_extensions import Self

from capscore._native.core import Corpus, Formula, Rows

@final
class Bleu:
    def __new__(
        cls,
        orders: int,
        weights: Sequence[float] | None,
        reference_length: str,
        smoothing: str,
        smoothing_value: float,
        missing_orders: str,
    ) -> Self: ...
    def formula(self) -> Formula: ...
    def statistics(
        self, references: Corpus, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows: ...
    def sums_of_token_lists(
        self,
        references: Sequence[Sequence[Sequence[Hashable]]],
        candidates: Sequence[Sequence[Hashable]],
        threads: int,
    ) -> tuple[list[int], bool]: ...
    def explain(
        self, references: Corpus, candidate: Corpus, item: int
    ) -> list[tuple[str, int, int]]: ...
