from collections.abc import Sequence
from typing import final

from typing_extensions import Self

from capscore._native.core import Corpus, Rows
from capscore._native.frequencies import Frequencies

@final
class CiderReferences:
    def __new__(
        cls,
        references: Corpus,
        table: Frequencies | None,
        weights: Sequence[float],
        clip: bool,
        sigma: float | None,
        scale: float,
        threads: int,
    ) -> Self: ...
    def statistics(
        self, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> tuple[Rows, bool]:
        """The rows, and whether the table hardly knows the candidates' words."""
    def explain(
        self, candidate: Corpus, item: int
    ) -> tuple[list[tuple[str, float, float]], list[float]]: ...
