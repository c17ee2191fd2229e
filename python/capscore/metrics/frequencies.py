"""CIDEr's document frequencies: a table of them, and counting one on a corpus in parts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from capscore._native import Corpus, Frequencies, FrequencyCounter
from capscore._progress import progress
from capscore._spool import Spool
from capscore.errors import InputError

# Counting has a cost for each block, so the texts of small parts are joined.
_BLOCK_BYTES = 1 << 23


class FrequencyTable:
    """What CIDEr reads of a `DocumentFrequencies`."""

    def __init__(self, table: Frequencies, tokenizer: str | None) -> None:
        if not isinstance(table, Frequencies):
            raise InputError("use DocumentFrequencies.from_references, .from_mapping or .load")
        self._table = table
        self._tokenizer = tokenizer

    @property
    def documents(self) -> int:
        """The number of items counted."""
        return self._table.documents

    @property
    def n(self) -> int:
        """The length of the longest n-grams counted."""
        return self._table.orders

    @property
    def tokenizer(self) -> str | None:
        """The tokenizer's name, or None for counts that were made elsewhere."""
        return self._tokenizer

    @cached_property
    def signature(self) -> str:
        """The number of items and a hash of the counts. Tables that share it give equal scores."""
        return f"{self.documents}:{self._table.fingerprint():016x}"

    def __deepcopy__(self, memo: object) -> "FrequencyTable":
        return self

    def __sizeof__(self) -> int:
        return self._table.__sizeof__()


class PooledFrequencies(FrequencyTable):
    """The frequencies of the very items being scored, counted ahead because they come in parts."""


def count_frequencies(
    parts: Iterable[Corpus], orders: int, threads: int, *, singletons: bool
) -> Frequencies:
    """The table of references that need not fit in memory together."""
    counter, pending, blocks = FrequencyCounter(), bytearray(), []
    with Spool() as spool, progress("Counting n-grams", 100, "%") as advance:
        for references in parts:
            if len(pending) >= _BLOCK_BYTES:
                blocks.append(spool.keep(bytes(pending), len(pending)))
                pending.clear()
            pending += counter.add(references)
        blocks.append(spool.keep(bytes(pending), len(pending)))

        def texts(rounds: int) -> Iterator[bytes]:
            for block in blocks:
                yield block.get()
                advance(100 / (rounds * len(blocks)))

        return counter.finish(texts, orders, singletons, threads)


@dataclass(frozen=True)
class NgramPool:
    """Counts n-grams of up to `key` words.

    On a cluster they are shared out by spelling. Each share is added up in one place, which can
    then tell the n-grams of a single item and drop them.
    """

    key: int

    def count(self, parts: Iterable[tuple[Corpus, Any]], threads: int) -> PooledFrequencies:
        references = (part[0] for part in parts)
        table = count_frequencies(references, self.key, threads, singletons=False)
        return PooledFrequencies(table, None)

    def share(
        self, parts: Iterable[tuple[Corpus, Any]], shares: int, threads: int
    ) -> list[Frequencies]:
        table = count_frequencies((part[0] for part in parts), self.key, threads, singletons=True)
        return table.divide(shares, threads)

    def add(self, shares: Sequence[Frequencies]) -> Frequencies:
        return Frequencies.merge(shares, False, 1)

    def join(self, sums: Sequence[Frequencies]) -> PooledFrequencies:
        return PooledFrequencies(Frequencies.join(sums, 1), None)
