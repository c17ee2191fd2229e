"""Fixed tables of document frequencies, for CIDEr."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from capscore._native import Corpus, Frequencies
from capscore.errors import InputError, ResourceError, warn
from capscore.metrics.base import checked_count

if TYPE_CHECKING:
    from capscore.readers import ReadOptions, References
    from capscore.tokenizers import Tokenizer

# The one published table that does not say how many images it counts.
_BARE_TABLE, _BARE_DOCUMENTS = "coco-val", 40_504
_MOST_DOCUMENTS = 2**32 - 1
_MOST_ORDERS = 32


class DocumentFrequencies:
    """For each n-gram, the number of items whose references hold it.

    With `Cider(df=table)` a caption's score does not depend on what else is in the call, so even
    one caption can be scored. Make a table with `from_references`, `from_mapping` or `load`.
    """

    def __init__(self, table: Frequencies, tokenizer: str | None) -> None:
        if not isinstance(table, Frequencies):
            raise InputError("use DocumentFrequencies.from_references, .from_mapping or .load")
        self._table = table
        self._tokenizer = tokenizer

    @classmethod
    def from_references(
        cls,
        references: "References",
        *,
        n: int = 4,
        tokenizer: "str | Tokenizer | Callable[[str], Sequence[str]]" = "ptb",
        threads: int | None = None,
        read: "ReadOptions | None" = None,
    ) -> "DocumentFrequencies":
        """Count n-grams of up to `n` words. The other arguments are those of `score`."""
        from capscore import tokenizers
        from capscore.engine import NamingItems, count_threads
        from capscore.readers.items import check_applied, load_references

        n, threads = checked_count("n", n), count_threads(threads)
        resolved = tokenizers.resolve(tokenizer)
        given = load_references(references, read)
        if read is not None:
            check_applied(read, given)
        with NamingItems(given.ids):
            corpus = Corpus.of_references(given.captions, resolved, threads)
        return cls(Frequencies.count(corpus, n, True, threads), resolved.name)

    @classmethod
    def from_mapping(
        cls, frequencies: Mapping[tuple[str, ...], float], documents: float, *, n: int = 4
    ) -> "DocumentFrequencies":
        """Take counts by tuple of words, as pycocoevalcap keeps them, of `documents` items."""
        from capscore.engine import count_threads

        if not isinstance(frequencies, Mapping):
            kind = type(frequencies).__name__
            raise InputError(f"frequencies must map tuples of words to counts, not be a {kind}")
        whole = _whole(documents)
        table, highest = Frequencies.of_entries(
            frequencies.items(), whole, checked_count("n", n), count_threads(None)
        )
        if highest > whole:
            warn(
                f"an n-gram is in {highest:,} items of only {whole:,}, so its weight is negative. "
                "Give the number of items that the frequencies were counted on."
            )
        return cls(table, None)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "DocumentFrequencies":
        """Read a file from `save`, or a pickle such as `coco-train-idxs.p`.

        A saved file is mapped into memory, so processes that load it share one copy. Nothing in a
        pickle is run.
        """
        try:
            with open(os.fspath(path), "rb") as file:
                start = file.read(len(Frequencies.MAGIC))
            if Frequencies.MAGIC.startswith(start) and start:
                table, tokenizer = Frequencies.open(path)
                return cls(table, tokenizer or None)
        except (OSError, ResourceError) as error:
            problem = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read the document frequencies {path}: {problem}.") from None
        frequencies, documents = _read_pickle(os.fspath(path))
        try:
            longest = max((len(key) for key in frequencies if type(key) is tuple), default=0)
            return cls.from_mapping(frequencies, documents, n=min(max(longest, 4), _MOST_ORDERS))
        except InputError as error:
            raise InputError(f"{path} is not a table of document frequencies: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table to a file that later releases will read too."""
        from capscore._files import replacing

        with replacing(path) as temporary:
            self._table.save(temporary, self._tokenizer or "")

    def merge(self, *others: "DocumentFrequencies") -> "DocumentFrequencies":
        """A new table, equal to one counted on the items of all these together."""
        from capscore.engine import count_threads

        tables = (self, *others)
        if not all(isinstance(table, DocumentFrequencies) for table in others):
            raise InputError("merge takes tables, each as an argument: first.merge(second, third)")
        names = {table.tokenizer for table in tables}
        if len(names - {None}) > 1 or len({table.n for table in tables}) > 1:
            raise InputError(
                f"cannot merge {', '.join(map(repr, tables))}. Count them with one tokenizer and n."
            )
        merged = Frequencies.merge([table._table for table in tables], True, count_threads(None))
        return type(self)(merged, None if None in names else self.tokenizer)

    def to_dict(self) -> dict[tuple[str, ...], float]:
        """The counts by tuple of words, as pycocoevalcap keeps them."""
        return self._table.to_dict()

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

    def __repr__(self) -> str:
        return (
            f"DocumentFrequencies(documents={self.documents}, n={self.n}, "
            f"tokenizer={self.tokenizer!r})"
        )

    def __deepcopy__(self, memo: object) -> "DocumentFrequencies":
        return self


class PooledFrequencies(DocumentFrequencies):
    """The frequencies of the very items being scored, counted ahead because they come in parts."""


def _whole(documents: Any) -> int:
    try:
        number = float(documents)
    except (TypeError, ValueError, OverflowError):
        number = 0.0
    if not 1 <= number <= _MOST_DOCUMENTS or not number.is_integer():
        raise InputError(
            f"the number of documents must be a whole number from 1 up, not {documents!r}. Give "
            "the number of items itself, not its logarithm."
        )
    return int(number)


def _read_pickle(path: str) -> tuple[Mapping[Any, Any], Any]:
    from collections import Counter, defaultdict

    from capscore.readers.pickles import load_pickle
    from capscore.readers.streams import read_blocks

    allowed: dict[tuple[str, str], Any] = {
        ("collections", "defaultdict"): defaultdict,
        ("collections", "Counter"): Counter,
    }
    for module in ("builtins", "__builtin__"):
        allowed |= {(module, "float"): float, (module, "int"): int, (module, "long"): int}
    advice = "Give a file from DocumentFrequencies.save, or a pickle of CIDEr's frequencies."
    try:
        content = load_pickle(b"".join(read_blocks(path)), path, allowed, encoding="latin1")
    except InputError as error:
        raise InputError(f"cannot read the document frequencies. {advice} ({error})") from None
    if isinstance(content, dict) and isinstance(content.get("document_frequency"), dict):
        return content["document_frequency"], content.get("ref_len")
    if not isinstance(content, dict) or type(next(iter(content), None)) is not tuple:
        raise InputError(f"{path} is not a table of document frequencies. {advice}")
    if not os.path.basename(path).startswith(_BARE_TABLE):
        warn(
            f"{path} does not say how many items it counts, so {_BARE_DOCUMENTS:,} is assumed, as "
            "for coco-val-df.p. For another number, use DocumentFrequencies.from_mapping."
        )
    return content, _BARE_DOCUMENTS
