from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from capscore._native.core import Corpus

@final
class TokenRules:
    """Which of a row's ids make its caption."""

    def __new__(cls, end: int | None, count_end: bool, skipped: Sequence[int]) -> Self: ...
    def __getnewargs__(self) -> tuple[int | None, bool, list[int]]: ...
    def references(
        self, ids: NDArray[np.int64], lengths: Sequence[int], sizes: Sequence[int]
    ) -> Corpus:
        """`ids` holds rows of `lengths` end to end, and each item has `sizes` of the rows."""

@final
class TokenEncoder:
    def __new__(cls, rules: TokenRules, references: Corpus) -> Self: ...
    def samples(self, ids: NDArray[np.int64], rows: int) -> Corpus:
        """`ids` holds rows of one length, end to end."""
