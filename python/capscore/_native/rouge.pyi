from collections.abc import Sequence
from typing import final

from typing_extensions import Self

from capscore._native.core import Corpus, Rows

@final
class RougeN:
    def __new__(cls, order: int, beta: float, references: str) -> Self: ...
    def statistics(
        self, references: Corpus, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows: ...
    def explain(
        self, references: Corpus, candidate: Corpus, item: int
    ) -> list[tuple[int, int]]: ...

@final
class RougeL:
    def __new__(cls, beta: float, references: str, units: str) -> Self: ...
    def statistics(
        self, references: Corpus, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows: ...
    def explain(
        self, references: Corpus, candidate: Corpus, item: int
    ) -> list[list[tuple[int, int]]]: ...
