from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import ClassVar, final

from typing_extensions import Self

from capscore._native.core import Corpus

@final
class Frequencies:
    """A table of document frequencies. `keep` says whether n-grams of one item stay in it."""

    MAGIC: ClassVar[bytes]
    def __new__(cls, stored: bytes) -> Self: ...
    def __getnewargs__(self) -> tuple[bytes]: ...
    @staticmethod
    def count(references: Corpus, orders: int, keep: bool, threads: int) -> Frequencies: ...
    @staticmethod
    def of_entries(
        entries: Iterable[tuple[tuple[str, ...], float]], documents: int, orders: int, threads: int
    ) -> tuple[Frequencies, int]:
        """The table, and the highest frequency in it."""
    @staticmethod
    def merge(given: Sequence[Frequencies], keep: bool, threads: int) -> Frequencies: ...
    def divide(self, parts: int, threads: int) -> list[Frequencies]:
        """Tables that share out the n-grams, in a way that depends on their spelling alone."""
    @staticmethod
    def join(parts: Sequence[Frequencies], threads: int) -> Frequencies:
        """Undoes `divide`, without the n-grams of one item."""
    @staticmethod
    def open(path: str | PathLike[str]) -> tuple[Frequencies, str]:
        """The table, and its tokenizer's name."""
    def save(self, path: str | PathLike[str], tokenizer: str) -> None: ...
    def to_dict(self) -> dict[tuple[str, ...], float]: ...
    def __sizeof__(self) -> int: ...
    def fingerprint(self) -> int: ...
    @property
    def documents(self) -> int: ...
    @property
    def orders(self) -> int: ...
    @property
    def has_singletons(self) -> bool: ...

@final
class FrequencyCounter:
    """Counts a table on references that come in parts."""

    def __new__(cls) -> Self: ...
    def add(self, corpus: Corpus) -> bytes:
        """A text for the caller to keep."""
    def finish(
        self, texts: Callable[[int], Iterable[bytes]], orders: int, keep: bool, threads: int
    ) -> Frequencies:
        """`texts` gives all the texts. It is called several times, with the number of times."""

def pack(corpora: Sequence[Corpus]) -> bytes:
    """References, or references and their candidates, as bytes."""

def unpack(bytes: bytes) -> list[Corpus]: ...
