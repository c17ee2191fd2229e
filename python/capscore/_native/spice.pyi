from collections.abc import Sequence
from typing import ClassVar, final

from capscore._native import Formula, Lexicon, Rows

@final
class SceneGraphs:
    CATEGORIES: ClassVar[list[str]]
    def __new__(
        cls, tuples: Sequence[Sequence[Sequence[str]]], lexicon: Lexicon, threads: int
    ) -> SceneGraphs: ...
    @staticmethod
    def formula() -> Formula: ...
    def statistics(
        self, candidates: SceneGraphs, items: Sequence[int] | None, threads: int
    ) -> Rows: ...
    def compare(
        self, index: int, other: SceneGraphs, other_index: int
    ) -> list[tuple[list[list[str]], bool]]: ...
