from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal, TypeAlias, final

from capscore._native import Corpus, Formula, Lexicon, Rows

_Description: TypeAlias = tuple[str, str, Sequence[int]]

@final
class MeteorReferences:
    def __new__(cls, lexicon: Lexicon, references: Corpus) -> MeteorReferences: ...
    @staticmethod
    def formula() -> Formula: ...
    def statistics(self, candidates: Corpus, items: Sequence[int] | None, threads: int) -> Rows: ...
    def explain(self, candidate: Corpus, item: int) -> dict[str, Any]: ...

@final
class StagedMeteor:
    UNPROVEN: ClassVar[int]
    def __new__(
        cls, version: Literal["2005", "nltk"], alpha: float, beta: float, gamma: float
    ) -> StagedMeteor: ...
    def formula(self) -> Formula: ...
    def prepare(
        self,
        references: Corpus,
        describe_reference_word: Callable[[str], _Description],
        describe_candidate_word: Callable[[str], _Description],
    ) -> StagedMeteorReferences: ...
    def scores(
        self, candidate: Sequence[_Description], references: Sequence[Sequence[_Description]]
    ) -> list[float]: ...

@final
class StagedMeteorReferences:
    def statistics(self, candidates: Corpus, items: Sequence[int] | None, threads: int) -> Rows: ...
    def explain(self, candidate: Corpus, item: int) -> dict[str, Any]: ...

def snowball_stem(word: str) -> str: ...
