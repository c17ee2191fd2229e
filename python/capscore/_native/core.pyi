from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from capscore.tokenizers import Tokenizer

__version__: str

def available_threads() -> int: ...

@final
class Corpus:
    """Tokenized captions, grouped into items. Its length is the number of items."""

    @staticmethod
    def of_references(
        items: Sequence[Sequence[str]], tokenizer: Tokenizer, threads: int
    ) -> Corpus: ...
    @staticmethod
    def of_candidates(
        captions: Sequence[str], references: Corpus | None, tokenizer: Tokenizer, threads: int
    ) -> Corpus:
        """One caption for each item, with a vocabulary that extends that of `references`."""
    def __len__(self) -> int: ...
    @property
    def sentence_count(self) -> int: ...
    @property
    def token_count(self) -> int: ...
    def sizes(self) -> list[int]:
        """The number of sentences of each item."""
    def lengths(self) -> list[int]:
        """The number of tokens of each sentence."""
    def empty_items(self) -> list[int]:
        """The item of each sentence that has no tokens."""
    def texts(self, item: int | None = None) -> list[str]:
        """The sentences of one item or of all, as tokens joined by spaces."""
    def tokens(self, item: int | None = None) -> list[list[str]]: ...
    def vocabulary(self) -> list[str]:
        """The words by id, those of the references included. The first is empty."""
    def count(self, token: str) -> int: ...

@final
class Rows:
    """A table of floats with one row for each candidate."""

    def __new__(cls, width: int, values: Sequence[float] | bytes) -> Self: ...
    @staticmethod
    def concatenate(width: int, parts: Sequence[Rows]) -> Rows: ...
    def __getnewargs__(self) -> tuple[int, bytes]: ...
    def __len__(self) -> int: ...
    @property
    def width(self) -> int: ...
    def tolist(self) -> list[list[float]]: ...
    def column(self, column: int) -> list[float]: ...
    def array(self, column: int) -> NDArray[np.float64]: ...

@final
class Totals:
    """Exact column sums, which do not depend on the order of the rows."""

    def __new__(cls, width: int) -> Self: ...
    def add(self, rows: Rows) -> None: ...
    def sums(self) -> list[float]: ...

@final
class Formula:
    """A metric's last step: from statistics to scores."""

    @staticmethod
    def mean(width: int) -> Formula: ...
    @property
    def width(self) -> int: ...
    def corpus(self, totals: Totals) -> list[float]: ...
    def items(self, rows: Rows, threads: int) -> Rows: ...
