"""Fixed tables of document frequencies, for CIDEr."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from capscore import tokenizers
from capscore._files import fetched, replacing
from capscore._native import Corpus, Frequencies
from capscore.engine import AnyTokenizer, NamingItems, count_threads
from capscore.errors import InputError, ResourceError, checked_count, warn
from capscore.metrics.frequencies import FrequencyTable, count_frequencies
from capscore.readers import ReadOptions, References, read_references

# The one published table that does not say how many images it counts.
_BARE_TABLE, _BARE_DOCUMENTS = "coco-val", 40_504
_MOST_DOCUMENTS = 2**32 - 1
_MOST_ORDERS = 32


class DocumentFrequencies(FrequencyTable):
    """For each n-gram, the number of items whose references hold it.

    With `Cider(df=table)` a caption's score does not depend on what else is in the call, so even
    one caption can be scored. Make a table with `from_references`, `from_mapping` or `load`.
    """

    @classmethod
    def from_references(
        cls,
        references: References,
        *,
        n: int = 4,
        tokenizer: AnyTokenizer = "ptb",
        threads: int | None = None,
        read: ReadOptions | None = None,
    ) -> "DocumentFrequencies":
        """Count n-grams of up to `n` words. The other arguments are those of `score`."""
        n, threads = checked_count("n", n), count_threads(threads)
        resolved = tokenizers.resolve(tokenizer)

        def parts() -> Iterator[Corpus]:
            for batch in read_references(references, read):
                with NamingItems(batch.ids):
                    yield Corpus.of_references(batch.references, resolved, threads)

        return cls(count_frequencies(parts(), n, threads, singletons=True), resolved.name)

    @classmethod
    def from_mapping(
        cls, frequencies: Mapping[tuple[str, ...], float], documents: float, *, n: int = 4
    ) -> "DocumentFrequencies":
        """Take counts by tuple of words, as pycocoevalcap keeps them, of `documents` items."""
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

        The file is read whole, and may be changed afterwards. Nothing in a pickle is run.
        """
        with fetched(path := os.fspath(path)) as local:
            try:
                with open(local, "rb") as file:
                    start = file.read(len(Frequencies.MAGIC))
                if Frequencies.MAGIC.startswith(start) and start:
                    table, tokenizer = Frequencies.open(local)
                    return cls(table, tokenizer or None)
            except (OSError, ResourceError) as error:
                why = getattr(error, "strerror", None) or error
                raise InputError(f"cannot read the document frequencies {path}: {why}.") from None
            frequencies, documents = _read_pickle(local, path)
        try:
            longest = max((len(key) for key in frequencies if type(key) is tuple), default=0)
            return cls.from_mapping(frequencies, documents, n=min(max(longest, 4), _MOST_ORDERS))
        except InputError as error:
            raise InputError(f"{path} is not a table of document frequencies: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table to a file that later releases will read too."""
        with replacing(path) as temporary:
            self._table.save(temporary, self._tokenizer or "")

    def merge(self, *others: "DocumentFrequencies") -> "DocumentFrequencies":
        """A new table, equal to one counted on the items of all these together."""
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

    def __repr__(self) -> str:
        return (
            f"DocumentFrequencies(documents={self.documents}, n={self.n}, "
            f"tokenizer={self.tokenizer!r})"
        )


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


def _read_pickle(local: str, path: str) -> tuple[Mapping[Any, Any], Any]:
    from collections import Counter, defaultdict

    from capscore.readers.files import File
    from capscore.readers.pickles import load_pickle

    allowed: dict[tuple[str, str], Any] = {
        ("collections", "defaultdict"): defaultdict,
        ("collections", "Counter"): Counter,
    }
    for module in ("builtins", "__builtin__"):
        allowed |= {(module, "float"): float, (module, "int"): int, (module, "long"): int}
    advice = "Give a file from DocumentFrequencies.save, or a pickle of CIDEr's frequencies."
    try:
        content = load_pickle(
            b"".join(File(local, name=path).blocks()), path, allowed, encoding="latin1"
        )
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
