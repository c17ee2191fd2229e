"""Fixed tables of document frequencies, for CIDEr."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from capscore import tokenizers
from capscore._files import fetched, replacing
from capscore._native import Corpus, Frequencies, Text
from capscore._threads import count_threads
from capscore.engine.encoded import tokenized
from capscore.engine.plan import AnyTokenizer
from capscore.errors import InputError, NamingItems, ResourceError, checked_count
from capscore.metrics.frequencies import FrequencyTable, count_frequencies
from capscore.readers import ReadOptions, References, read_references

# The one published table that does not say how many images it counts, by both its names.
_BARE_NAMES, _BARE_DOCUMENTS = ("coco-val-df", "coco-val"), 40_504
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
                    yield tokenized(Text(batch.references), resolved, threads)

        return cls(count_frequencies(parts(), n, threads, singletons=True), resolved.name)

    @classmethod
    def from_mapping(
        cls, frequencies: Mapping[tuple[str, ...], float], documents: float, *, n: int | None = None
    ) -> "DocumentFrequencies":
        """Take counts by tuple of words, as pycocoevalcap keeps them, of `documents` items.

        The table reaches as far as its longest n-gram. Give `n` if longer ones were counted, but
        no reference was long enough to have one.
        """
        if not isinstance(frequencies, Mapping):
            kind = type(frequencies).__name__
            raise InputError(f"frequencies must map tuples of words to counts, not be a {kind}")
        items = _whole(documents)
        orders = _longest_ngram(frequencies) if n is None else checked_count("n", n)
        table, highest = Frequencies.of_entries(
            frequencies.items(), items, orders, count_threads(None)
        )
        if highest > items:
            raise InputError(
                f"an n-gram is counted in {highest:,} items, but there are only {items:,}. Pass "
                "as documents= the number of items that the frequencies were counted on."
            )
        return cls(table, None)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, documents: int | None = None, n: int | None = None
    ) -> "DocumentFrequencies":
        """Read a file from `save`, or a pickle such as `coco-train-idxs.p`.

        The file is read whole, and may be changed afterwards. Nothing in a pickle is run.
        `documents` and `n` are those of `from_mapping`, for a pickle that lacks or misstates them.
        """
        path = os.fspath(path)
        with fetched(path) as local:
            saved = _read_saved(local, path)
            if saved is None:
                return cls._from_pickle(local, path, documents, n)
        table, tokenizer = saved
        if documents not in (None, table.documents) or n not in (None, table.orders):
            raise InputError(
                f"{path} was saved with documents={table.documents} and n={table.orders}. Leave "
                "those options out: they are for pickles."
            )
        return cls(table, tokenizer or None)

    @classmethod
    def _from_pickle(
        cls, local: str, path: str, documents: int | None, n: int | None
    ) -> "DocumentFrequencies":
        frequencies, stated = _read_pickle(local, path)
        if documents is None and stated is None:
            raise InputError(
                f"{path} does not say how many items it counts, and every weight in CIDEr depends "
                f"on that. Give the number: capscore.DocumentFrequencies.load({path!r}, "
                "documents=NUMBER).save('table.df'), and use table.df from then on."
            )
        try:
            return cls.from_mapping(frequencies, stated if documents is None else documents, n=n)
        except InputError as error:
            raise InputError(f"{path} is not a table of document frequencies: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table to a path or an fsspec URL. Later releases will read the file too."""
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
            f"the number of documents must be a whole number from 1 up, not {documents!r}. Pass "
            "as documents= the number of items itself, not its logarithm."
        )
    return int(number)


def _longest_ngram(frequencies: Mapping[Any, Any]) -> int:
    """A defaultdict that has been scored with holds a 0 for each n-gram that was looked up."""
    counted = (key for key, count in frequencies.items() if isinstance(key, tuple) and count != 0)
    longest = max(map(len, counted), default=1)
    return min(longest, _MOST_ORDERS)


def _read_saved(local: str, path: str) -> tuple[Frequencies, str] | None:
    """The table and its tokenizer's name, or None if the file is not from `save`."""
    try:
        with open(local, "rb") as file:
            start = file.read(len(Frequencies.MAGIC))
        return Frequencies.open(local) if start and Frequencies.MAGIC.startswith(start) else None
    except (OSError, ResourceError) as error:
        why = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the document frequencies {path}: {why}.") from None


def _read_pickle(local: str, path: str) -> tuple[Mapping[Any, Any], Any]:
    """The counts, and the number of items or None if that is not known."""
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
    name = os.path.basename(path).partition(".")[0]
    return content, _BARE_DOCUMENTS if name in _BARE_NAMES else None
